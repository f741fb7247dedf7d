#include "model/gang.h"

static const struct gang_key *key_of(const struct meta *meta, enum kind kind, atom name)
{
    return gang_key_intern(&(struct gang_key){.namespace = meta->namespace, .name = name, .kind = kind});
}

const struct gang_key *gang_key_from(const struct meta *pod, const struct gang_key *named)
{
    atom name;

    if (named) {
        struct gang_key key = *named;
        key.namespace = pod->namespace;
        return gang_key_intern(&key);
    }
    if ((name = labels_get(pod->labels, LABEL_COSCHEDULING_GROUP)))
        return key_of(pod, KIND_COSCHEDULING_GROUP, name);
    if (!pod->annotations)
        return NULL;
    if ((name = labels_get(pod->annotations, ANNOTATION_VOLCANO_GROUP)))
        return key_of(pod, KIND_VOLCANO_GROUP, name);
    if (!labels_find(pod->annotations, ANNOTATION_GANG_SIZE))
        return NULL;
    return gang_key_intern(&(struct gang_key){.namespace = pod->namespace,
                                              .name = pod->controller ? pod->controller->name : pod->name,
                                              .part = pod->controller ? pod->controller->kind : NULL,
                                              .kind = KIND_COUNT});
}

const struct gang_key *gang_key_of_group(const struct pod_group *group)
{
    return key_of(group->meta, group->meta->kind, group->meta->name);
}

atom gang_name(const struct gang_key *key)
{
    if (key->kind != KIND_GANG_WORKLOAD)
        return atom_format("%s/%s", key->namespace, atom_text(key->name));
    return atom_format("%s/%s/%s%s%s", key->namespace, atom_text(key->name), atom_text(key->part),
                       key->replica ? "/" : "", atom_text(key->replica));
}

atom gang_role(const struct meta *pod)
{
    atom role = labels_get(pod->annotations, VOLCANO_ROLE);

    return role ? role : labels_get(pod->labels, VOLCANO_ROLE);
}

atom_list topology_keys_parse(const char *text)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
    static const char spaces[] = " \t\r\n";
    atom_list keys = NULL;

    for (const char *at = atom_text(text); list_count(keys) < TOPOLOGY_LEVEL_LIMIT; at++) {
        at += strspn(at, spaces);

        atom key = atom_from_bytes(at, strspn(at, letters));
        at += strspn(at, letters);
        at += strspn(at, spaces);
        if (!key || (*at && *at != ','))
            return NULL;
        keys = list_has(keys, key) ? keys : list_with(keys, key);
        if (!*at)
            return keys;
    }
    return NULL;
}
