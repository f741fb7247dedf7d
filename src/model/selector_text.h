/* selector_text.h: label selectors as kubectl's -l takes them: `pool=web,zone in (a, b),!spot`. */
#pragma once
#include "base/error.h"
#include "model/labels.h"

/* An empty text selects everything. NULL, with `err` set, if it is malformed. */
const struct selector *selector_parse(const char *text, struct error *err);
