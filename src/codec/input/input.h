/* input.h: Kubernetes objects from files, folders and dumps, an object at a time and in little memory. The
 * formats and limits are in docs/input.md. */
#pragma once
#include "codec/input/receiver.h"
#include "codec/input/skipped.h"

/* Reads each path, which is a file, a folder, an archive or "-". Objects before a failure have been
 * delivered. An error about an object reads "FILE:LINE: Kind namespace/name: field.path: cause". */
bool input_read(struct input *input, const char *const *paths, size_t path_count, struct error *err);
void input_free(struct input *input);
