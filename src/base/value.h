/* value.h: immutable, interned, reference-counted values: strings, lists and structs.
 *
 * Equal values are one value, so they compare by pointer, and ten thousand pods share one toleration list. A
 * value keeps alive the values that it refers to. One that nothing holds lasts until the next value_sweep(),
 * so code that builds values has nothing to release, even on an error. Retain what must outlive a sweep: the
 * event loop sweeps between turns, and file readers between objects.
 *
 * NULL is the empty string and the empty list. */
#pragma once
#include "base/vec.h"

/* The first `ref_count` words of `data` point at other values, or are NULL. The rest is plain bytes. */
__attribute__((returns_nonnull)) const void *value_intern(const void *data, size_t size, size_t ref_count);

/* It stands before each value, and is here only so that list_count can be inlined. */
struct value_header {
    struct value_header *lodger;
    uint32_t hash, size, holders;
    uint32_t ref_count : 30;
    uint32_t listed_unheld : 1, lodges : 1;
};

static inline struct value_header *value_header_of(const void *value)
{
    return (struct value_header *)value - 1;
}

const void *value_retain(const void *value); /* returns `value` */
void value_release(const void *value);
void value_sweep(void);
size_t value_count(void); /* of live values */

/* Asks the processor to fetch the values that are `depth` references away. It reads those on the way. */
void value_prefetch(const void *value, unsigned depth);

/* Keeps a value alive until the scope ends: `AUTO(retained) path = retain(api_path(...));` */
struct retained {
    const void *value;
};

static inline struct retained retain(const void *value)
{
    return (struct retained){value_retain(value)};
}

static inline void retained_free(struct retained *retained)
{
    value_release(retained->value);
}

/* Makes `holder`, which retains what it points at, point at `value`. */
#define VALUE_ASSIGN(holder, value) ((holder) = value_exchange(holder, value))
const void *value_exchange(const void *released, const void *retained);

/* Defines NAME_intern() for a struct that lists its references first. Padding would make equal values differ,
 * so declare such structs between VALUES_BEGIN and VALUES_END, where the compiler refuses it. */
#define VALUE_TYPE(name, last_reference)                                                                     \
    static inline const struct name *name##_intern(const struct name *value)                                 \
    {                                                                                                        \
        return value_intern(value, sizeof *value,                                                            \
                            offsetof(struct name, last_reference) / sizeof(void *) + 1);                     \
    }                                                                                                        \
    struct name
#define VALUES_BEGIN _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic error \"-Wpadded\"")
#define VALUES_END _Pragma("GCC diagnostic pop")

/* Atoms: interned strings. They read as C strings, unless NULL. */
typedef const char *atom;

atom atom_from(const char *text);
atom atom_from_bytes(const char *text, size_t length);
PRINTF(1) atom atom_format(const char *format, ...);
int atom_compare(atom a, atom b);
int atoms_compare(const void *a, const void *b); /* for qsort */

static inline const char *atom_text(atom text)
{
    return text ? text : "";
}

/* The atom of a literal. It is looked up once, and lives for ever. */
#define ATOM(literal)                                                                                        \
    __extension__({                                                                                          \
        static atom interned;                                                                                \
        interned ? interned : (interned = value_retain(atom_from("" literal)));                              \
    })

/* Lists: interned arrays of values. */
#define LIST(type) const struct type *const *
typedef const atom *atom_list;

const void *list_from(const void *items, size_t count);

static inline size_t list_count(const void *list)
{
    return list ? value_header_of(list)->ref_count : 0;
}

bool list_has(const void *list, const void *item);
const void *list_with(const void *list, const void *item); /* `list` and then `item` */
const void *list_without(const void *list, const void *item);

/* `item` is each of the list's values in turn. `break` and `continue` work as usual. */
#define EACH(item, list)                                                                                     \
    for (const void *const *item##_at = (const void *const *)(list),                                         \
                           *const *item##_end = list_end(item##_at), *item##_left = NULL;                    \
         item##_at && !item##_left && item##_at != item##_end; item##_at++)                                  \
        for (__typeof__ (&**(list))(item) = (item##_left = item##_at, *item##_at); item##_left;              \
             item##_left = NULL)

static inline const void *const *list_end(const void *const *list)
{
    return list ? list + list_count(list) : NULL;
}

/* Borrowed pointers, usually values on their way into a list. A zeroed one is empty. */
struct pointers {
    const void **items;
    size_t count, capacity;
};

void pointers_add(struct pointers *pointers, const void *item);
bool pointers_has(const struct pointers *pointers, const void *item);
const void *pointers_to_list(struct pointers *pointers); /* also frees `pointers` */
void pointers_free(struct pointers *pointers);
void pointers_release(struct pointers *values); /* frees them, where each was retained */
