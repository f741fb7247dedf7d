/* macros.h: the calls that are syntax, since they name variables or do not evaluate every argument. */
#pragma once
#include "cel/expr.h"
#include "cel/source.h"

/* Rewrites `call` in place if it is a macro. Returns it, or NULL if it is refused. */
struct expr *cel_expand_macro(struct cel_source *source, struct expr *call);
