#include "kube/watch/seen_versions.h"

#include <xxhash.h>

struct entry {
    uint64_t version_hash;
    uint32_t uid_hash;
    uint32_t round; /* the last list or audit during which it was seen */
};

static uint64_t hash_of(const char *text)
{
    return XXH3_64bits(atom_text(text), strlen(atom_text(text)));
}

static void add_name(struct map *names, atom namespace, atom name)
{
    if (!map_get(names, namespace, name))
        map_put(names, value_retain(namespace), value_retain(name), names);
}

static void *remove_name(struct map *names, atom namespace, atom name)
{
    void *value = map_remove(names, namespace, name);

    if (value) {
        value_release(namespace);
        value_release(name);
    }
    return value;
}

static void clear_names(struct map *names)
{
    MAP_EACH (entry, *names) {
        value_release(entry->first);
        value_release(entry->second);
    }
    map_free(names);
}

enum version_change seen_versions_record(struct seen_versions *seen, const struct object_version *object)
{
    struct entry now = {hash_of(object->resource_version), (uint32_t)hash_of(object->uid), seen->round};
    struct entry *entry = map_get(&seen->entries, object->namespace, object->name);
    enum version_change change = VERSION_CHANGED;

    if (!entry) {
        entry = NEW(entry);
        map_put(&seen->entries, value_retain(object->namespace), value_retain(object->name), entry);
    } else if (entry->uid_hash != now.uid_hash) {
        change = VERSION_REPLACED;
    } else if (entry->version_hash == now.version_hash) {
        change = VERSION_SAME;
    }
    *entry = now;
    remove_name(&seen->suspects, object->namespace, object->name);
    return change;
}

void seen_versions_distrust(struct seen_versions *seen)
{
    MAP_EACH (entry, seen->entries)
        ((struct entry *)entry->value)->version_hash = 0;
}

bool seen_versions_forget(struct seen_versions *seen, atom namespace, atom name)
{
    struct entry *entry = remove_name(&seen->entries, namespace, name);
    bool known = entry != NULL;

    free(entry);
    remove_name(&seen->suspects, namespace, name);
    if (seen->auditing)
        add_name(&seen->deleted_in_audit, namespace, name);
    return known;
}

void seen_versions_free(struct seen_versions *seen)
{
    MAP_EACH (entry, seen->entries)
        free(entry->value);
    clear_names(&seen->entries);
    seen_versions_end_audit(seen);
}

void seen_versions_begin_list(struct seen_versions *seen)
{
    seen_versions_end_audit(seen);
    seen->round++;
}

static bool was_seen(const struct seen_versions *seen, const struct entry *entry)
{
    return entry->round == seen->round;
}

void seen_versions_end_list(struct seen_versions *seen,
                            void (*deleted)(void *context, atom namespace, atom name), void *context)
{
    for (size_t i = seen->entries.count; i-- > 0;) {
        struct map_entry known = seen->entries.items[i];
        if (was_seen(seen, known.value))
            continue;
        seen_versions_forget(seen, known.first, known.second);
        deleted(context, known.first, known.second);
    }
}

void seen_versions_begin_audit(struct seen_versions *seen)
{
    seen_versions_begin_list(seen);
    seen->auditing = true;
}

void seen_versions_compare(struct seen_versions *seen, const struct object_version *object)
{
    struct entry *entry = map_get(&seen->entries, object->namespace, object->name);
    bool watch_spoke = entry ? was_seen(seen, entry)
                             : map_get(&seen->deleted_in_audit, object->namespace, object->name) != NULL;

    if (!watch_spoke && (!entry || entry->version_hash != hash_of(object->resource_version)))
        add_name(&seen->suspects, object->namespace, object->name);
    if (entry)
        entry->round = seen->round;
}

void seen_versions_suspect_unlisted(struct seen_versions *seen)
{
    MAP_EACH (known, seen->entries) {
        if (!was_seen(seen, known->value))
            add_name(&seen->suspects, known->first, known->second);
    }
}

void seen_versions_end_audit(struct seen_versions *seen)
{
    clear_names(&seen->suspects);
    clear_names(&seen->deleted_in_audit);
    seen->auditing = false;
}
