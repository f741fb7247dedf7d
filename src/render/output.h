/* output.h: what the results of all commands share: their formats, and their warnings. */
#pragma once
#include "codec/format/format.h"
#include "plan/setting.h"

enum output_format { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_HTML };

void print_warnings(const struct setting *setting);                    /* on standard error */
void print_live_warnings(const struct setting *setting);               /* likewise, as kubectl drain would */
void write_warnings(struct json *json, const struct setting *setting); /* as the member "warnings" */

/* The atoms that are a map's keys, as a member or as "a, b". */
void write_keys(struct json *json, const char *key, const struct map *names);
const char *keys_text(const struct map *names);
