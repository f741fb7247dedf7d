/* expr.h: the syntax tree. The parser builds it, and the checker fills in what names refer to. */
#pragma once
#include "cel/datum.h"

enum { CEL_NESTING_LIMIT = 250, CEL_ARGUMENT_LIMIT = 4 };

/* The comments list the operands. */
enum expr_kind {
    EXPR_LITERAL,
    EXPR_NAME,
    EXPR_FIELD,    /* container, name as a literal */
    EXPR_HAS,      /* the same */
    EXPR_INDEX,    /* container, key */
    EXPR_LIST,     /* items */
    EXPR_MAP,      /* keys and values in turn */
    EXPR_AND,      /* two or more */
    EXPR_OR,       /* two or more */
    EXPR_CHOICE,   /* condition, then, else */
    EXPR_CALL,     /* a method's receiver, then the arguments */
    EXPR_FALLBACK, /* optional, alternative: or() and orValue() */
    /* Macros: the subject, a filter if there is one, and the body. */
    EXPR_BIND,
    EXPR_OPT_MAP,
    EXPR_OPT_FLAT_MAP,
    EXPR_ALL,
    EXPR_EXISTS,
    EXPR_EXISTS_ONE,
    EXPR_FILTER,
    EXPR_TO_LIST,
    EXPR_TO_MAP,
    EXPR_TO_ENTRIES,
    EXPR_SORT_BY,
};

struct expr {
    enum expr_kind kind;
    size_t start, end; /* in the text, with any parentheses around it */
    size_t place;      /* where an error points */
    int height;
    struct expr **operands;
    size_t count;

    struct datum literal;
    const char *name;         /* of a variable or a function; a method's starts with a dot */
    const char *variables[2]; /* a macro's; the second may be NULL */
    bool is_optional_access;  /* .?name or [?key] */
    bool is_optional_item;    /* ?item in a list, or the value after ?key in a map */

    size_t slot; /* of the variable, or of a macro's first */
    const struct cel_candidate *candidates;
    uint32_t first_kinds;          /* a bit for each kind that some overload of this name takes first */
    const struct pattern *pattern; /* a call's regular expression, if it is a literal */
};
