/* library.h: the operators and functions that selectors can call. */
#pragma once
#include "cel/datum.h"

struct cel_call {
    struct cel_run *run;
    const struct datum *args; /* of the kinds in the signature; a method's receiver is the first */
    size_t count;
    int variant;
    const struct pattern *pattern; /* the second argument, if it was compiled beforehand */
};

enum cel_trait {
    CEL_SCANS = 1,         /* costs by the length of its first argument, a text; other calls cost 1 */
    CEL_WALKS = 2,         /* the same, of a list */
    CEL_TAKES_PATTERN = 4, /* as its second argument */
    CEL_CONVERTS = 8,
    CEL_OPERATOR = 16, /* these two choose the words for arguments of the wrong type */
    CEL_TERSE = 32,
};

struct cel_overload {
    const char *name;                /* a method's starts with a dot */
    const char *parameters, *result; /* types, in which A and B stand for any */
    struct datum (*function)(const struct cel_call *call);
    int variant; /* for a function that serves several names */
    unsigned traits;
};

struct cel_overload_cursor {
    size_t table, row;
};

/* Each overload of `name` in turn, from a zeroed cursor, and then NULL. */
const struct cel_overload *cel_next_overload(const char *name, struct cel_overload_cursor *cursor);
struct datum cel_invoke(struct cel_run *run, const struct cel_overload *overload, const struct datum *args,
                        size_t count, const struct pattern *pattern);

/* What the language itself needs of the libraries. */
struct datum cel_to_string(struct cel_run *run, struct datum datum);
struct datum cel_sort_by(struct cel_run *run, struct datum list, struct datum keys);
struct datum cel_quantity_from(struct cel_run *run, struct datum text);
struct pattern *cel_pattern_new(struct datum text, struct error *err);

/* What they need of each other. */
struct datum cel_add(struct cel_run *run, struct datum a, struct datum b); /* numbers or durations */
struct datum cel_time_from(struct cel_run *run, enum datum_kind kind, nanos billionths); /* or an error */
struct datum cel_time_text(struct cel_run *run, struct datum time);
struct datum cel_ip_from(struct cel_run *run, struct datum text);
struct datum cel_url_from(struct cel_run *run, struct datum text);
struct datum cel_matches(struct cel_run *run, struct datum text, struct datum pattern);
