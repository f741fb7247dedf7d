/* price_file.h: the CSV file of OpenCost's CSV provider. docs/cost.md has the format. */
#pragma once
#include "base/error.h"
#include "model/price_list.h"

/* Replaces the list, unless it fails. The error then starts "PATH: " or "PATH:LINE: ". */
bool price_file_read(const char *path, struct price_list *list, struct error *err);

/* Adds to the list, from text that a NUL follows. On failure `line` is the one at fault, or 0. */
bool price_file_parse(const char *text, size_t length, struct price_list *list, uint32_t *line,
                      struct error *err);
