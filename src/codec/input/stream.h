/* stream.h: splits one file into documents and list items. Documents go to the JSON parser, which is much
 * the faster, up to the first that is not JSON. The rest of the file goes to the YAML parser. */
#pragma once
#include "codec/input/objects.h"
#include "codec/input/text.h"

/* A failure is left in `objects`. */
bool stream_read(struct text *text, struct objects *objects);
