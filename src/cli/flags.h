/* flags.h: command lines, read as kubectl and kube-scheduler read them. Tables describe the flags and where
 * their values go, and help, completion and the manual page are made from the same tables.
 *
 *     static const struct flag drain_flags[] = {
 *         {"force", "Evict pods that nothing would replace.", FLAG_BOOL(drain_options, force)},
 *         {"timeout", "Give up after this long.", FLAG_DURATION(drain_options, timeout_ms), .fallback =
 * "5m"},
 *         {"output", "The format.", FLAG_CHOICE(drain_options, format, "text", "json"), .letter = 'o'},
 *         {0},
 *     };
 *     static const struct flag_group groups[] = {
 *         {"Flags", drain_flags, 0},
 *         {"Cluster flags", cluster_flags, offsetof(struct drain_options, cluster)},
 *         {0},
 *     };
 *
 * Strings point into argv, and lists last until arguments_free. */
#pragma once
#include "base/error.h"
#include "base/value.h"

enum flag_type {
    FLAG_TYPE_BOOL,
    FLAG_TYPE_STRING,
    FLAG_TYPE_INTEGER,
    FLAG_TYPE_REAL,
    FLAG_TYPE_DURATION,
    FLAG_TYPE_CHOICE,
    FLAG_TYPE_LIST,
    FLAG_TYPE_REPEATED,
};

struct flag {
    const char *name; /* NULL ends a table */
    const char *help; /* NULL hides the flag from help and completion */
    enum flag_type type;
    char letter;
    size_t offset;
    const char *fallback;   /* the default, as it would be typed; without one the field is left alone */
    const char *value_name; /* for help; FILE, PATH and DIR also complete as such */
    const char *when_bare;  /* makes the value optional, as in --dry-run[=client] */
    const char *const *choices;
    int64_t least, most;
    const char *ignored; /* why the flag changes nothing */
};

/* Each takes the tag of a struct and a field of it, which must have the type shown. */
#define FLAG_BOOL(tag, field) FLAG_AT(BOOL, bool, tag, field)
#define FLAG_STRING(tag, field) FLAG_AT(STRING, const char *, tag, field)
#define FLAG_INTEGER(tag, field, from, to)                                                                   \
    FLAG_AT(INTEGER, int64_t, tag, field), .least = (from), .most = (to)
#define FLAG_REAL(tag, field) FLAG_AT(REAL, double, tag, field)
#define FLAG_DURATION(tag, field)                                                                            \
    FLAG_AT(DURATION, int64_t, tag, field)                         /* in ms; negative only if .least is */
#define FLAG_LIST(tag, field) FLAG_AT(LIST, atom_list, tag, field) /* repeatable, and split at commas */
#define FLAG_REPEATED(tag, field) FLAG_AT(REPEATED, atom_list, tag, field) /* repeatable, and not split */
#define FLAG_CHOICE(tag, field, ...)                                       /* the position of the choice */  \
    FLAG_AT(CHOICE, int, tag, field), .choices = (const char *const[])                                       \
    {                                                                                                        \
        __VA_ARGS__, NULL                                                                                    \
    }

/* A flag of the program that berth replaces. Its value is checked and dropped, with one warning. */
#define FLAG_IGNORED(type_name, why)                                                                         \
    .type = FLAG_TYPE_##type_name, .ignored = (why), .least = INT64_MIN, .most = INT64_MAX

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and fields
#define FLAG_AT(type_name, c_type, tag, field)                                                               \
    .type = FLAG_TYPE_##type_name, .offset = _Generic(((struct tag *)0)->field, c_type                       \
                                                      : offsetof(struct tag, field))
// NOLINTEND(bugprone-macro-parentheses)

struct flag_group {
    const char *title;
    const struct flag *flags; /* NULL ends a table of groups */
    size_t offset;            /* of the struct that the flags describe, within the command's options */
};

/* Visits each flag of each group. `break` leaves only the group. */
#define FLAGS_EACH(each, group, groups)                                                                      \
    for (const struct flag_group *(group) = (groups); (group) && (group)->flags; (group)++)                  \
        for (const struct flag *(each) = (group)->flags; (each)->name; (each)++)

struct given_flag {
    const struct flag *flag;
    void *field;
    struct pointers values; /* of a list */
};

/* A zeroed one is empty. */
struct arguments {
    VEC(const char *) positional;
    VEC(char *) warnings; /* one for each ignored flag that was given */
    bool wants_help;      /* -h or --help, after which nothing more is read */
    VEC(struct given_flag) given;
    struct pointers retained;
};

/* `argv` holds neither the program's name nor the command's. Free `arguments` even after a failure. */
bool flags_parse(const struct flag_group *groups, void *options, int argc, char *const *argv,
                 struct arguments *arguments, struct error *err);
bool flag_given(const struct arguments *arguments, const char *name);
void arguments_free(struct arguments *arguments);

bool flag_takes_value(const struct flag *flag);      /* from the next argument, if none is attached */
bool flag_parse_bool(const char *text, bool *truth); /* Go's spellings */
