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

enum roster_change roster_record(struct roster *roster, const struct object_version *object)
{
    struct entry now = {hash_of(object->resource_version), (uint32_t)hash_of(object->uid), roster->round};
    struct entry *entry = map_get(&roster->entries, object->namespace, object->name);
    enum roster_change change = ROSTER_CHANGED;

    if (!entry) {
        entry = NEW(entry);
        map_put(&roster->entries, value_retain(object->namespace), value_retain(object->name), entry);
    } else if (entry->uid_hash != now.uid_hash) {
        change = ROSTER_REPLACED;
    } else if (entry->version_hash == now.version_hash) {
        change = ROSTER_SAME;
    }
    *entry = now;
    remove_name(&roster->suspects, object->namespace, object->name);
    return change;
}

bool roster_forget(struct roster *roster, atom namespace, atom name)
{
    struct entry *entry = remove_name(&roster->entries, namespace, name);
    bool known = entry != NULL;

    free(entry);
    remove_name(&roster->suspects, namespace, name);
    if (roster->auditing)
        add_name(&roster->deleted_in_audit, namespace, name);
    return known;
}

void roster_free(struct roster *roster)
{
    MAP_EACH (entry, roster->entries)
        free(entry->value);
    clear_names(&roster->entries);
    roster_end_audit(roster);
}

void roster_begin_list(struct roster *roster)
{
    roster_end_audit(roster);
    roster->round++;
}

static bool was_seen(const struct roster *roster, const struct entry *entry)
{
    return entry->round == roster->round;
}

void roster_end_list(struct roster *roster, void (*deleted)(void *context, atom namespace, atom name),
                     void *context)
{
    for (size_t i = roster->entries.count; i-- > 0;) {
        struct map_entry known = roster->entries.items[i];
        if (was_seen(roster, known.value))
            continue;
        roster_forget(roster, known.first, known.second);
        deleted(context, known.first, known.second);
    }
}

void roster_begin_audit(struct roster *roster)
{
    roster_begin_list(roster);
    roster->auditing = true;
}

void roster_compare(struct roster *roster, const struct object_version *object)
{
    struct entry *entry = map_get(&roster->entries, object->namespace, object->name);
    bool watch_spoke = entry ? was_seen(roster, entry)
                             : map_get(&roster->deleted_in_audit, object->namespace, object->name) != NULL;

    if (!watch_spoke && (!entry || entry->version_hash != hash_of(object->resource_version)))
        add_name(&roster->suspects, object->namespace, object->name);
    if (entry)
        entry->round = roster->round;
}

void roster_suspect_unlisted(struct roster *roster)
{
    MAP_EACH (known, roster->entries) {
        if (!was_seen(roster, known->value))
            add_name(&roster->suspects, known->first, known->second);
    }
}

void roster_end_audit(struct roster *roster)
{
    clear_names(&roster->suspects);
    clear_names(&roster->deleted_in_audit);
    roster->auditing = false;
}
