#include "codec/config/settings.h"

enum { WARNING_LIMIT = 50 };

void config_ignore(struct config *config, const struct doc *parent, const char *key, const char *why)
{
    AUTO(buffer) path = {0};

    if (list_count(config->warnings) >= WARNING_LIMIT)
        return;
    doc_describe_path(parent, &path);
    buffer_separate(&path, ".");
    VALUE_ASSIGN(config->warnings, list_with(config->warnings, atom_format("%s%s is ignored: %s",
                                                                           buffer_text(&path), key, why)));
}

int64_t config_duration_ms(struct doc *parent, const char *name, int64_t fallback)
{
    const char *text = field_text(parent, name, 0);
    int64_t ms = 0;

    if (text && !duration_parse(text, &ms))
        doc_fail(parent, name, "\"%.60s\" is not a duration such as 15s or 1m30s", text);
    else if (ms < 0)
        doc_fail(parent, name, "%.60s is negative", text);
    return ms > 0 ? ms : fallback;
}

#define LOWER_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

/* From 1 to `longest` of these characters, with no punctuation at either end. */
static bool is_word(const char *text, size_t length, size_t longest, const char *characters)
{
    return length > 0 && length <= longest && strspn(text, characters) == length && !strchr("-_.", text[0]) &&
           !strchr("-_.", text[length - 1]);
}

void config_check_label_name(const struct doc *doc, const char *key, const char *name)
{
    const char *slash = strchr(name, '/'), *last = slash ? slash + 1 : name;

    if ((slash && !is_word(name, (size_t)(slash - name), 253, LOWER_AND_DIGITS "-.")) ||
        !is_word(last, strlen(last), 63, LOWER_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_."))
        doc_fail(doc, key, "\"%.80s\" is not a name such as zone or example.com/gpu", name);
}

/* Checks for repeats are quadratic, and no real configuration comes near this. */
enum { LIST_LIMIT = 1000 };

static void check_sizes(const struct doc *doc)
{
    if (doc_count(doc) > LIST_LIMIT)
        doc_fail(doc, NULL, "has more than the limit of %d entries", LIST_LIMIT);
    DOC_EACH (child, doc)
        check_sizes(child);
}

bool config_check_outline(struct doc *top, const char *api_version, const char *kind)
{
    if (top->type != DOC_MAP) {
        doc_fail(top, NULL, "expected a %s, found %s", kind,
                 top->type == DOC_NULL   ? "nothing"
                 : top->type == DOC_LIST ? "a list"
                                         : "text");
        return false;
    }
    field_choice(top, "kind", 0, CHOICES(kind), -1);
    field_choice(top, "apiVersion", 0, CHOICES(api_version), -1);
    check_sizes(top);
    return !top->document->failed;
}

void config_refuse_unread(const struct doc *top)
{
    const struct doc *unread = doc_first_unread(top);
    const struct doc *last = unread && unread->key ? doc_get(unread->parent, unread->key) : unread;

    if (unread != last)
        doc_fail(last, NULL, "is given twice");
    else if (unread)
        doc_fail(unread, NULL, "unknown field");
}
