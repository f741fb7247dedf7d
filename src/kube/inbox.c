#include "kube/inbox.h"

#include "base/work.h"

struct letter {
    struct http_reply reply;
    struct buffer body;
    char *error;
};

static void list(struct inbox *inbox, struct mail *mail)
{
    if (mail->is_listed)
        return;
    TAILQ_INSERT_TAIL(&inbox->waiting, mail, link);
    inbox->count++;
    mail->is_listed = true;
}

static void unlist(struct inbox *inbox, struct mail *mail)
{
    if (!mail->is_listed)
        return;
    TAILQ_REMOVE(&inbox->waiting, mail, link);
    inbox->count--;
    mail->is_listed = false;
}

size_t inbox_add_stream(struct inbox *inbox, struct mail *mail, struct buffer *received)
{
    buffer_append(&mail->unread, received->data, received->length);
    buffer_set_length(received, 0);
    mail->has_news = true;
    list(inbox, mail);
    return mail->unread.length;
}

void inbox_add_answer(struct inbox *inbox, struct mail *mail, const struct http_reply *answer)
{
    struct letter *letter = mail->answer = NEW(letter);

    if (answer->storage) { /* a page of a list is megabytes */
        letter->body = *answer->storage;
        *answer->storage = (struct buffer){0};
    } else if (answer->length > 0) {
        buffer_append(&letter->body, answer->body, answer->length);
    }
    letter->reply = *answer;
    letter->reply.storage = NULL;
    letter->reply.body = buffer_text(&letter->body);
    letter->reply.error = letter->error = answer->error ? xstrdup(answer->error) : NULL;
    list(inbox, mail);
}

static void letter_free(struct letter *letter)
{
    if (!letter)
        return;
    buffer_free(&letter->body);
    free(letter->error);
    free(letter);
}

void inbox_drop(struct inbox *inbox, struct mail *mail)
{
    unlist(inbox, mail);
    buffer_free(&mail->unread);
    letter_free(mail->answer);
    mail->answer = NULL;
    if (inbox->in_hand == mail)
        inbox->in_hand = NULL;
}

/* The reader gets a buffer of its own, since more may come while it reads. False if it drops the mail. */
static bool hand_over_stream(struct inbox *inbox, struct mail *mail)
{
    AUTO(buffer) received = mail->unread;

    mail->unread = (struct buffer){0};
    mail->has_news = false;
    inbox->in_hand = mail;
    inbox->stream(mail->addressee, &received);
    if (!inbox->in_hand)
        return false;
    inbox->in_hand = NULL;
    if (received.length > 0) { /* the start of what follows */
        struct buffer later = mail->unread;

        buffer_append(&received, buffer_text(&later), later.length);
        mail->unread = received;
        received = later;
    }
    return true;
}

static bool hand_over(void *context)
{
    struct inbox *inbox = context;

    for (size_t left = inbox->count; left > 0 && inbox->count > 0; left--) {
        struct mail *mail = TAILQ_FIRST(&inbox->waiting);

        unlist(inbox, mail);
        if ((!mail->has_news || hand_over_stream(inbox, mail)) && mail->answer && !mail->has_news) {
            struct letter *answer = mail->answer;

            mail->answer = NULL;
            inbox->done(mail->addressee, &answer->reply);
            letter_free(answer);
        }
        work_tick();
    }
    return inbox->count > 0;
}

void inbox_open(struct inbox *inbox)
{
    TAILQ_INIT(&inbox->waiting);
    loop_add_hook(inbox->loop, hand_over, inbox);
}

void inbox_close(struct inbox *inbox, void (*cancel)(void *addressee))
{
    while (inbox->count > 0)
        cancel(TAILQ_FIRST(&inbox->waiting)->addressee);
    loop_remove_hook(inbox->loop, hand_over, inbox);
}
