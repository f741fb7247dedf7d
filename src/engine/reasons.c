#include "engine/reasons.h"

atom rejection_reason(const struct rejection *rejection)
{
    return rejection->subject ? atom_format("%s%s", rejection->reason, rejection->subject)
                              : atom_from(rejection->reason);
}

void reason_counts_add(struct reason_counts *reasons, atom reason, size_t nodes)
{
    if (nodes > 0 && reason && map_add(&reasons->counts, reason, NULL, (intptr_t)nodes) == (intptr_t)nodes)
        value_retain(reason);
}

void reason_counts_add_attempt(struct reason_counts *reasons, const struct attempt *attempt)
{
    for (const struct rejection *rejection = attempt->rejections; rejection; rejection = rejection->next)
        reason_counts_add(reasons, rejection_reason(rejection), bitset_count(rejection->counted));
}

void reason_counts_describe(const struct reason_counts *reasons, size_t node_count, struct buffer *out)
{
    AUTO(pointers) items = {0};

    MAP_EACH (entry, reasons->counts)
        pointers_add(&items, atom_format("%zu %s", (size_t)entry->value, (atom)entry->first));
    VEC_SORT(items, atoms_compare); /* as text, so 10 comes before 2 */
    buffer_format(out, "0/%zu nodes are available:", node_count);
    for (size_t i = 0; i < items.count; i++)
        buffer_format(out, " %s%s", (atom)items.items[i], i + 1 < items.count ? "," : ".");
}

void reason_counts_free(struct reason_counts *reasons)
{
    MAP_EACH (entry, reasons->counts)
        value_release(entry->first);
    map_free(&reasons->counts);
}

void attempt_describe_failure(const struct attempt *attempt, struct buffer *out)
{
    size_t node_count = bitset_count(attempt->among);
    AUTO(reason_counts) reasons = {0};

    if (node_count == 0) {
        buffer_add(out, "no nodes available to schedule pods");
    } else if (attempt->error) {
        buffer_add(out, attempt->error);
    } else if (attempt->refusal) {
        buffer_format(out, "0/%zu nodes are available: %s.", node_count, attempt->refusal);
    } else {
        reason_counts_add_attempt(&reasons, attempt);
        reason_counts_describe(&reasons, node_count, out);
    }
}
