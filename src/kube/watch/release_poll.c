#include "kube/watch/release_poll.h"

#include "base/log.h"
#include "io/backoff.h"
#include "kube/discovery.h"

struct release_poll {
    struct client *client;
    struct timer *timer;
    struct call *call;
    int64_t backoff_ms;
    bool has_answer;
    atom error;
    void (*found)(void *context, int release);
    void *context;
};

static void on_reply(void *context, const struct reply *reply)
{
    struct release_poll *poll = context;
    int release = server_release(reply);

    poll->call = NULL;
    if (release)
        poll->found(poll->context, release);
    else if (!poll->has_answer && is_word_on_release(reply))
        log_warning("The API server does not name its release", "err", reply->message);
    poll->has_answer |= is_word_on_release(reply);
    VALUE_ASSIGN(poll->error, poll->has_answer ? NULL : atom_format("version: %s", reply->message));
    timer_start(poll->timer,
                poll->has_answer ? MINUTE_MS : backoff_next(client_loop(poll->client), &poll->backoff_ms));
}

static void ask(void *context)
{
    struct release_poll *poll = context;

    poll->call = client_send(
        poll->client,
        &(struct request){.path = VERSION_PATH, .lane = LANE_WATCHES, .done = on_reply, .context = poll});
}

struct release_poll *release_poll_new(struct client *client, void (*found)(void *context, int release),
                                      void *context)
{
    struct release_poll *poll = NEW(release_poll);

    *poll = (struct release_poll){.client = client,
                                  .timer = timer_new(client_loop(client), ask, poll),
                                  .found = found,
                                  .context = context};
    ask(poll);
    return poll;
}

void release_poll_free(struct release_poll *poll)
{
    if (!poll)
        return;
    call_cancel(poll->call);
    timer_free(poll->timer);
    value_release(poll->error);
    free(poll);
}

bool release_poll_has_answer(const struct release_poll *poll)
{
    return poll->has_answer;
}

const char *release_poll_error(const struct release_poll *poll)
{
    return poll->error;
}
