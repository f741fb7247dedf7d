/* checker.h: resolves names and overloads, and refuses what the API server would as ill-typed. */
#pragma once
#include "base/vec.h"
#include "cel/expr.h"
#include "cel/library/library.h"
#include "cel/source.h"
#include "cel/types.h"

struct cel_variable {
    const char *name;
    const struct cel_type *type;
};

enum cel_rigour {
    CEL_AS_KUBERNETES, /* a literal's items have one type, and constant patterns and conversions must be sound
                        */
    CEL_AS_SPECIFIED,  /* the language's own type rules */
    CEL_WITHOUT_TYPES, /* every mismatch is left to the evaluation */
};

struct cel_environment {
    const struct cel_variable *variables; /* they take the first slots */
    size_t variable_count;
    enum cel_rigour rigour;
};

/* An overload that a call may turn out to need. */
struct cel_candidate {
    const struct cel_overload *overload;
    const struct cel_type *parameters[CEL_ARGUMENT_LIMIT];
    const struct cel_candidate *next;
};

/* What a checked tree needs when it runs. The caller frees the patterns, even after a refusal. */
struct cel_needs {
    size_t slot_count;
    VEC(struct pattern *) patterns;
};

/* The type of `root`, or NULL if it is refused. */
const struct cel_type *cel_check(struct cel_source *source, const struct cel_environment *environment,
                                 struct expr *root, struct cel_needs *needs);
