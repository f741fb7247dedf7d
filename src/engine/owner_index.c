#include "engine/owner_index.h"

static atom owner_name(const void *object)
{
    return object && meta_of(object)->controller ? meta_of(object)->controller->name : NULL;
}

static void file(struct owner_index *index, const void *object, int sign)
{
    if (!owner_name(object))
        return;
    const struct meta *meta = meta_of(object);
    multimap_change(&index->names[meta->kind], meta->namespace, owner_name(object), meta->name, sign);
}

void owner_index_replace(struct owner_index *index, const void *before, const void *after)
{
    if (!(index->kinds & KIND_BIT(meta_of(after ? after : before)->kind)) ||
        owner_name(before) == owner_name(after))
        return;
    file(index, before, -1);
    file(index, after, 1);
}

void owner_index_find(struct owner_index *index, const struct map *objects, enum kind kind,
                      const struct meta *owner, struct pointers *found)
{
    if (!(index->kinds & KIND_BIT(kind))) {
        index->kinds |= KIND_BIT(kind);
        MAP_EACH (entry, objects[kind])
            file(index, entry->value, 1);
    }

    const struct map *names = multimap_get(&index->names[kind], owner->namespace, owner->name);
    MAP_EACH (entry, *names)
        pointers_add(found, map_get(&objects[kind], owner->namespace, entry->value));
}
