#include "base/clock.h"
#include "codec/format/json.h"

#include <math.h>
#include <string.h>

static void break_line(struct json *json)
{
    if (!json->pretty)
        return;
    buffer_add_char(json->out, '\n');
    for (int i = 0; i < json->depth; i++)
        buffer_append(json->out, "  ", 2);
}

static void begin_value(struct json *json, const char *key)
{
    if (json->after_value)
        buffer_add_char(json->out, ',');
    if (json->depth > 0)
        break_line(json);
    if (key) {
        buffer_add_quoted(json->out, key, strlen(key));
        buffer_add(json->out, json->pretty ? ": " : ":");
    }
    json->after_value = true;
}

static void open_bracket(struct json *json, const char *key, const char *bracket)
{
    json_raw(json, key, bracket);
    json->depth++;
    json->after_value = false;
}

static void close_bracket(struct json *json, char bracket)
{
    json->depth--;
    if (json->after_value)
        break_line(json);
    buffer_add_char(json->out, bracket);
    json->after_value = true;
}

void json_begin_object(struct json *json, const char *key)
{
    open_bracket(json, key, "{");
}

void json_end_object(struct json *json)
{
    close_bracket(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
    open_bracket(json, key, "[");
}

void json_end_array(struct json *json)
{
    close_bracket(json, ']');
}

void json_raw(struct json *json, const char *key, const char *text)
{
    begin_value(json, key);
    buffer_add(json->out, text);
}

void json_string(struct json *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (text)
        buffer_add_quoted(json->out, text, strlen(text));
    else
        buffer_add(json->out, "null");
}

void json_integer(struct json *json, const char *key, int64_t number)
{
    json_raw(json, key, number_text(number).text);
}

void json_real(struct json *json, const char *key, double number)
{
    begin_value(json, key);
    if (isfinite(number))
        buffer_format(json->out, "%.15g", number);
    else
        buffer_add(json->out, "null");
}

void json_bool(struct json *json, const char *key, bool truth)
{
    json_raw(json, key, truth ? "true" : "false");
}

static const char *after_digits(const char *text)
{
    size_t count = strspn(text, "0123456789");

    return count > 0 ? text + count : NULL;
}

/* YAML also writes numbers as .5, +1 and 1., which JSON does not allow. */
static bool is_json_number(const char *text)
{
    text += *text == '-';
    text = *text == '0' ? text + 1 : after_digits(text);
    if (text && *text == '.')
        text = after_digits(text + 1);
    if (text && (*text == 'e' || *text == 'E'))
        text = after_digits(text + 1 + (text[1] == '+' || text[1] == '-'));
    return text && !*text;
}

void json_doc(struct json *json, const char *key, const struct doc *doc)
{
    ASSERT(doc->type != DOC_MESSAGE);
    if (doc->type == DOC_MAP || doc->type == DOC_LIST) {
        open_bracket(json, key, doc->type == DOC_MAP ? "{" : "[");
        DOC_EACH (child, doc)
            json_doc(json, doc->type == DOC_MAP ? child->key : NULL, child);
        close_bracket(json, doc->type == DOC_MAP ? '}' : ']');
    } else if (doc->type == DOC_NULL) {
        json_raw(json, key, "null");
    } else if (doc->type == DOC_BOOL) {
        json_bool(json, key, doc->truth);
    } else if (doc->type == DOC_NUMBER && is_json_number(doc->text)) {
        json_raw(json, key, doc->text);
    } else {
        begin_value(json, key);
        buffer_add_quoted(json->out, doc->text, doc->length);
    }
}
