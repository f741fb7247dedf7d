#include "plan/drain/record.h"

#include "plan/replacement.h"

void drain_record(struct drain *drain, struct move move)
{
    const struct meta *meta = move.pod->meta;
    size_t position = (size_t)map_count_of(&drain->origins, meta->namespace, meta->name);

    if (position == 0) {
        VEC_PUSH(drain->moves, move);
        position = drain->moves.count;
    } else {
        struct move *first = &drain->moves.items[position - 1];
        VEC_PUSH(drain->revisions, (struct drain_revision){position - 1, *first});
        first->replacement = move.replacement;
        first->why_pending = move.why_pending;
        first->why_lost = move.why_lost;
        first->pinned = move.pinned;
    }
    if (move.replacement) {
        meta = move.replacement->meta;
        map_remove(&drain->origins, meta->namespace, meta->name);
        map_add(&drain->origins, meta->namespace, meta->name, (intptr_t)position);
    }
}

void drain_note_placed(struct drain *drain, const struct pod *pod)
{
    size_t position = (size_t)map_count_of(&drain->origins, pod->meta->namespace, pod->meta->name);

    if (position > 0 && drain->moves.items[position - 1].why_pending)
        drain_record(drain, (struct move){.pod = pod, .replacement = pod});
}

const struct pod *drain_original(const struct drain *drain, const struct pod *pod)
{
    size_t position = (size_t)map_count_of(&drain->origins, pod->meta->namespace, pod->meta->name);

    return position > 0 ? drain->moves.items[position - 1].pod : pod;
}

void drain_warn(struct drain *drain, const char *format, ...)
{
    AUTO(buffer) text = {0};
    va_list args;

    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    atom warning = atom_from(text.data);
    map_put(&drain->warnings, warning, NULL, warning);
}

void drain_lacks(struct drain *drain, atom name, atom phrase)
{
    map_put(&drain->unknown, name, NULL, phrase);
}

void drain_lacks_search(struct drain *drain)
{
    drain_lacks(drain, ATOM("Search"), ATOM("a search that ran to its end"));
}

void drain_lacks_disk_rule(struct drain *drain)
{
    drain_lacks(drain, ATOM("SharedDisk"), ATOM("a rule that keeps the users of a disk together"));
}

void drain_doubt_exempt_disks(struct drain *drain, const struct pod *pod, LIST(mount) exempt)
{
    EACH (mount, exempt) {
        drain_lacks(drain, ATOM("SharedDisk"), ATOM("a CSIDriver that lets a disk serve many nodes"));
        drain_warn(drain,
                   "claim %s/%s is planned as if its disk served many nodes, since it has Ready pods on two, "
                   "but no CSIDriver says so",
                   pod->meta->namespace, mount->claim_name);
    }
}

void drain_doubt_gang_disk(struct drain *drain, const struct pod *pod)
{
    drain_lacks_disk_rule(drain);
    drain_warn(
        drain,
        "pod %s shares a disk that attaches to one node, and its gang is placed without regard to that",
        object_name(pod));
}

/* A mirror may come to lack these while it runs. */
uint64_t drain_unknown_kinds(const struct drain *drain)
{
    return drain->options->unknown_kinds | (drain->cluster->unknown_kinds & (DEVICE_KINDS | GANG_KINDS));
}

void drain_rests_on(struct drain *drain, enum kind kind)
{
    if (drain_unknown_kinds(drain) & KIND_BIT(kind))
        drain_lacks(drain, kind_title(kind), kind_title(kind));
}

void drain_note_unknown(struct drain *drain, const struct pod *pod)
{
    struct replacement replacement = replacement_judge(pod, drain_unknown_kinds(drain));

    drain_rests_on(drain, KIND_BUDGET);
    if (replacement.outcome != REPLACEMENT_UNKNOWN)
        return;
    if (replacement.doubts & DOUBT_VOLUMES) {
        drain_rests_on(drain, KIND_CLAIM);
        drain_rests_on(drain, KIND_VOLUME);
    }

    uint64_t special = replacement_special_kinds(pod);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (KIND_BIT(kind) & special)
            drain_rests_on(drain, kind);
    }
}

static void truncate_map(struct map *map, size_t count)
{
    while (map->count > count)
        map_remove(map, map->items[map->count - 1].first, map->items[map->count - 1].second);
}

static void forget_origin(struct drain *drain, const struct move *move)
{
    if (move->replacement)
        map_remove(&drain->origins, move->replacement->meta->namespace, move->replacement->meta->name);
}

void drain_roll_back(struct drain *drain, const struct drain *before)
{
    while (drain->revisions.count > before->revisions.count) {
        struct drain_revision revision = drain->revisions.items[--drain->revisions.count];
        const struct meta *meta = revision.move.replacement->meta;
        forget_origin(drain, &drain->moves.items[revision.position]);
        drain->moves.items[revision.position] = revision.move;
        forget_origin(drain, &revision.move);
        map_add(&drain->origins, meta->namespace, meta->name, (intptr_t)revision.position + 1);
    }
    while (drain->moves.count > before->moves.count)
        forget_origin(drain, &drain->moves.items[--drain->moves.count]);
    drain->conditions.count = before->conditions.count;
    drain->stoppages.count = before->stoppages.count;
    drain->skipped.count = before->skipped.count;
    drain->leaving.count = before->leaving.count;
    drain->wave_count = before->wave_count;
    truncate_map(&drain->warnings, before->warnings.count);
    truncate_map(&drain->unknown, before->unknown.count);
    truncate_map(&drain->emptied, before->emptied.count);
}
