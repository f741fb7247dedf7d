/* json.h: JSON text to a document tree, and back. */
#pragma once
#include "codec/format/document.h"

/* Parses one whole value into `document`, copying what it keeps. NULL, with `err` set, if it is malformed. */
struct doc *json_parse(struct document *document, const char *text, size_t length, struct error *err);

/* Whether json_parse would take the text. It builds no tree. */
bool json_is_valid(const char *text, size_t length);

/* Gives each node its line, which json_parse does not. `text` is what `top` was parsed from. */
void json_set_lines(struct doc *top, const char *text, size_t length, uint32_t first_line);

/* Writes JSON into `out`. Each call takes the member's key, or NULL in an array and at the top. */
struct json {
    struct buffer *out;
    bool pretty;
    bool after_value;
    int depth;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);
void json_string(struct json *json, const char *key, const char *text); /* NULL is written as null */
void json_integer(struct json *json, const char *key, int64_t number);
void json_real(struct json *json, const char *key, double number);
void json_bool(struct json *json, const char *key, bool truth);
void json_raw(struct json *json, const char *key, const char *text); /* `text` is JSON already */
void json_doc(struct json *json, const char *key, const struct doc *doc);
