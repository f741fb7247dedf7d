/* stream.h: splits one file into documents and list items. It reads JSON for as long as the text is
 * JSON, which is much the faster, and YAML from the first document that is not. */
#pragma once
#include "codec/input/objects.h"
#include "codec/input/text.h"

/* A failure is left in `objects`. */
bool stream_read(struct text *text, struct objects *objects);
