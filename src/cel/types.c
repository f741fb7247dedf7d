#include "cel/types.h"

#include <string.h>
#include <strings.h>

enum { NESTED_LIMIT = 32 };

const struct cel_type *cel_simple_type(enum datum_kind kind)
{
    static struct cel_type types[DATUM_KIND_COUNT];
    struct cel_type *type = &types[kind];

    type->kind = kind;
    if (kind == DATUM_LIST || kind == DATUM_MAP || kind == DATUM_OPTIONAL)
        type->item = cel_simple_type(DATUM_DYN);
    if (kind == DATUM_MAP)
        type->key = type->item;
    return type;
}

const struct cel_type *cel_collection_type(struct arena *arena, enum datum_kind kind,
                                           const struct cel_type *key, const struct cel_type *item)
{
    size_t nested = 1 + item->nested + (key ? 1 + key->nested : 0);

    if (nested > NESTED_LIMIT)
        return cel_simple_type(kind);
    struct cel_type *type = arena_alloc(arena, sizeof *type);
    *type = (struct cel_type){kind, key, item, nested};
    return type;
}

/* Signatures leave out a type's package, and its "_type". */
static enum datum_kind kind_called(const char *word, size_t length)
{
    for (enum datum_kind kind = 0;; kind++) {
        ASSERT(kind < DATUM_KIND_COUNT);
        const char *name = datum_kind_name(kind), *dot = strrchr(name, '.');
        name = dot ? dot + 1 : name;
        if (strcspn(name, "_") == length && !strncasecmp(name, word, length))
            return kind;
    }
}

const struct cel_type *cel_read_type(struct arena *arena, const char **text)
{
    size_t length = strcspn(*text, "(),");
    const struct cel_type *type = cel_simple_type(kind_called(*text, length));

    *text += length;
    if (**text == '(') {
        ++*text;
        const struct cel_type *key = type->key ? cel_read_type(arena, text) : NULL;
        type = cel_collection_type(arena, type->kind, key, cel_read_type(arena, text));
        ++*text;
    }
    *text += **text == ',';
    return type;
}

const char *cel_type_text(struct arena *arena, const struct cel_type *type)
{
    const char *name = datum_kind_name(type->kind);

    if (type->key)
        return arena_format(arena, "%s(%s, %s)", name, cel_type_text(arena, type->key),
                            cel_type_text(arena, type->item));
    return type->item ? arena_format(arena, "%s(%s)", name, cel_type_text(arena, type->item)) : name;
}

static bool is_nullable(const struct cel_type *type)
{
    return type->kind >= DATUM_DURATION;
}

const struct cel_type *cel_common_type(struct arena *arena, const struct cel_type *a,
                                       const struct cel_type *b)
{
    if (a == b || a->kind == DATUM_DYN || (b->kind == DATUM_NULL && is_nullable(a)))
        return a;
    if (b->kind == DATUM_DYN || (a->kind == DATUM_NULL && is_nullable(b)))
        return b;
    if (a->kind != b->kind || !a->item)
        return NULL;
    const struct cel_type *key = a->key ? cel_common_type(arena, a->key, b->key) : NULL;
    const struct cel_type *item = cel_common_type(arena, a->item, b->item);
    return item && (key || !a->key) ? cel_collection_type(arena, a->kind, key, item) : NULL;
}

bool cel_type_fits(struct arena *arena, const struct cel_type *wanted, const struct cel_type *given,
                   const struct cel_type *bound[2])
{
    if (wanted->kind >= DATUM_FIRST_PARAMETER) {
        const struct cel_type **meaning = &bound[wanted->kind - DATUM_FIRST_PARAMETER];
        *meaning = *meaning ? cel_common_type(arena, *meaning, given) : given;
        return *meaning;
    }
    if (wanted->kind == DATUM_DYN)
        return true;
    if (given->kind == DATUM_DYN)
        given = cel_simple_type(wanted->kind);
    return wanted->kind == given->kind &&
           (!wanted->key || cel_type_fits(arena, wanted->key, given->key, bound)) &&
           (!wanted->item || cel_type_fits(arena, wanted->item, given->item, bound));
}

const struct cel_type *cel_bound_type(struct arena *arena, const struct cel_type *type,
                                      const struct cel_type *bound[2])
{
    if (type->kind >= DATUM_FIRST_PARAMETER) {
        const struct cel_type *meaning = bound[type->kind - DATUM_FIRST_PARAMETER];
        return meaning ? meaning : cel_simple_type(DATUM_DYN);
    }
    if (!type->item)
        return type;
    return cel_collection_type(arena, type->kind, type->key ? cel_bound_type(arena, type->key, bound) : NULL,
                               cel_bound_type(arena, type->item, bound));
}

bool cel_type_admits(const struct cel_type *type, struct datum datum)
{
    if (type->kind != datum.kind)
        return type->kind >= DATUM_DYN;
    return datum.kind != DATUM_LIST || datum.length == 0 || cel_type_admits(type->item, datum.items[0]);
}
