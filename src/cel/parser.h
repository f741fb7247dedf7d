/* parser.h: builds the syntax tree of an expression. */
#pragma once
#include "cel/expr.h"
#include "cel/source.h"

struct expr *cel_parse(struct cel_source *source); /* NULL if it is refused */
