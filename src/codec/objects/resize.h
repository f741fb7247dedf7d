/* resize.h: the room that a pod holds, which is not always what its spec asks for. While it is being resized
 * it holds the most of what it asks for, what it was allocated and what it actually has. */
#pragma once
#include "codec/format/format.h"
#include "model/requests.h"

/* Sets the shape's `requests` and `pooled_requests`. `needs` come from the spec, and are changed. */
void decode_held_requests(struct shape *shape, struct pod_needs *needs, struct doc *status,
                          struct doc *conditions);
