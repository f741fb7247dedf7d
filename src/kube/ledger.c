#include "kube/ledger.h"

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

enum ledger_change ledger_record(struct ledger *ledger, const struct object_version *object)
{
    struct entry now = {hash_of(object->resource_version), (uint32_t)hash_of(object->uid), ledger->round};
    struct entry *entry = map_get(&ledger->entries, object->namespace, object->name);
    enum ledger_change change = LEDGER_CHANGED;

    if (!entry) {
        entry = NEW(entry);
        map_put(&ledger->entries, value_retain(object->namespace), value_retain(object->name), entry);
    } else if (entry->uid_hash != now.uid_hash) {
        change = LEDGER_REPLACED;
    } else if (entry->version_hash == now.version_hash) {
        change = LEDGER_SAME;
    }
    *entry = now;
    remove_name(&ledger->suspects, object->namespace, object->name);
    return change;
}

bool ledger_forget(struct ledger *ledger, atom namespace, atom name)
{
    struct entry *entry = remove_name(&ledger->entries, namespace, name);
    bool known = entry != NULL;

    free(entry);
    remove_name(&ledger->suspects, namespace, name);
    if (ledger->auditing)
        add_name(&ledger->deleted_in_audit, namespace, name);
    return known;
}

void ledger_free(struct ledger *ledger)
{
    MAP_EACH (entry, ledger->entries)
        free(entry->value);
    clear_names(&ledger->entries);
    ledger_end_audit(ledger);
}

void ledger_begin_list(struct ledger *ledger)
{
    ledger_end_audit(ledger);
    ledger->round++;
}

static bool was_seen(const struct ledger *ledger, const struct entry *entry)
{
    return entry->round == ledger->round;
}

void ledger_end_list(struct ledger *ledger, void (*deleted)(void *context, atom namespace, atom name),
                     void *context)
{
    for (size_t i = ledger->entries.count; i-- > 0;) {
        struct map_entry known = ledger->entries.items[i];
        if (was_seen(ledger, known.value))
            continue;
        ledger_forget(ledger, known.first, known.second);
        deleted(context, known.first, known.second);
    }
}

void ledger_begin_audit(struct ledger *ledger)
{
    ledger_begin_list(ledger);
    ledger->auditing = true;
}

void ledger_compare(struct ledger *ledger, const struct object_version *object)
{
    struct entry *entry = map_get(&ledger->entries, object->namespace, object->name);
    bool watch_spoke = entry ? was_seen(ledger, entry)
                             : map_get(&ledger->deleted_in_audit, object->namespace, object->name) != NULL;

    if (!watch_spoke && (!entry || entry->version_hash != hash_of(object->resource_version)))
        add_name(&ledger->suspects, object->namespace, object->name);
    if (entry)
        entry->round = ledger->round;
}

void ledger_suspect_unlisted(struct ledger *ledger)
{
    MAP_EACH (known, ledger->entries) {
        if (!was_seen(ledger, known->value))
            add_name(&ledger->suspects, known->first, known->second);
    }
}

void ledger_end_audit(struct ledger *ledger)
{
    clear_names(&ledger->suspects);
    clear_names(&ledger->deleted_in_audit);
    ledger->auditing = false;
}
