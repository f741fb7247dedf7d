#include "engine/ordinal_index.h"

#include "engine/query.h"

int64_t pod_ordinal(const struct pod *pod, atom set_name)
{
    const char *name = atom_text(pod->meta->name);
    size_t length = strlen(atom_text(set_name));
    const char *digits =
        strncmp(name, atom_text(set_name), length) == 0 && name[length] == '-' ? name + length + 1 : "";

    return *digits && !digits[strspn(digits, "0123456789")] ? strtoll(digits, NULL, 10) : -1;
}

void ordinal_index_count(struct ledger *index, const struct pod *pod, int sign)
{
    const struct owner *set = pod->meta->controller;

    if (!set || set->kind != ATOM("StatefulSet") || pod_state(pod) != POD_READY)
        return;

    int64_t ordinal = pod_ordinal(pod, set->name);
    /* "web-03" must not count for "web-3". */
    if (ordinal >= 0 && ordinal <= UINT32_MAX &&
        strcmp(strrchr(pod->meta->name, '-') + 1, number_text(ordinal).text) == 0)
        ledger_add(index, pod->meta->namespace, set->name, (size_t)(ordinal / ORDINAL_BLOCK), sign);
}

bool ordinal_index_has_block(const struct ledger *index, const struct meta *set, int64_t ordinal)
{
    return ordinal % ORDINAL_BLOCK == 0 && counts_at(ledger_get(index, set->namespace, set->name),
                                                     (size_t)(ordinal / ORDINAL_BLOCK)) == ORDINAL_BLOCK;
}
