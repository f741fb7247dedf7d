/* conditions.h: the conditions in an object's status. */
#pragma once
#include "codec/format/format.h"

/* The condition with this type and status in a list from field_objects, or NULL. */
struct doc *find_condition(struct doc *conditions, const char *type, const char *status);
