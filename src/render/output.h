/* output.h: what the results of all commands share: their formats, and their warnings. */
#pragma once
#include "codec/format/format.h"
#include "plan/setting.h"

enum output_format { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_HTML, OUTPUT_MARKDOWN };

void print_warnings(const struct setting *setting);      /* on standard error */
void print_live_warnings(const struct setting *setting); /* likewise, as kubectl drain would */

/* A result in JSON is one object, which gathers in `text`. Its last member is the warnings. */
struct json begin_result(struct buffer *text);
void print_json_so_far(struct json *json); /* so that a long one is never all in memory */
void end_result(struct json *json, const struct setting *setting);

void write_names(struct json *json, const char *key, const struct pointers *objects);
void write_kinds(struct json *json, const char *key, uint64_t kind_bits);

/* The atoms that are a map's keys, as a member or as "a, b". */
void write_keys(struct json *json, const char *key, const struct map *names);
const char *values_text(const struct map *names);
void write_devices(struct json *json, LIST(device_claim) claims); /* of allocated claims */
