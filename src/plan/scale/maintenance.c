#include "plan/scale/maintenance.h"

#include "engine/holds.h"

static bool is_being_emptied(const struct node *node)
{
    const struct marks *marks = &node->marks;

    return node->cordoned && ((marks->drain && !marks->drain->finished) ||
                              (roll_has_begun(marks->roll) && marks->roll->state == ROLL_DRAINING));
}

static void move_their_pods(struct maintenance *maintenance, struct cluster *cluster,
                            const struct drain_options *given, atom_list nodes)
{
    const struct drain_options options = drain_options_of_another(given);
    AUTO(drain) drain = drain_begin(cluster, &options);

    drain_empty(&drain, nodes);
    VEC_EACH (move, drain.moves) {
        if (move_destination(move))
            map_put(&maintenance->promised, move_destination(move), NULL, move->pod->node_name);
    }
}

void maintenance_survey(struct maintenance *maintenance, struct cluster *cluster,
                        const struct drain_options *options)
{
    struct pointers without_holds = {0}, replanned = {0};

    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        const struct node *node = entry->value;
        atom source = holds_source_on(cluster, cluster_host(cluster, node->meta->name));

        if (roll_is_unfinished(node->marks.roll))
            map_put(&maintenance->revisions, node->marks.roll->revision, NULL, node);
        if (source)
            map_put(&maintenance->promised, node->meta->name, NULL, source);
        if (node->marks.scale_down) /* the scale plan moves its pods itself */
            pointers_add(&replanned, node->meta->name);
        if (is_being_emptied(node) && !(node->holds && node->holds->holds))
            pointers_add(&without_holds, node->meta->name);
    }
    VEC_SORT(without_holds, atoms_compare);

    holds_seal(cluster, pointers_to_list(&replanned), false);
    atom_list nodes = pointers_to_list(&without_holds);
    if (nodes)
        move_their_pods(maintenance, cluster, options, nodes);
}

void maintenance_free(struct maintenance *maintenance)
{
    map_free(&maintenance->revisions);
    map_free(&maintenance->promised);
}

atom maintenance_need_of(const struct maintenance *maintenance, const struct node *node)
{
    const struct roll_record *roll = node->marks.roll;
    atom source = map_get(&maintenance->promised, node->meta->name, NULL);

    if (marks_problem(&node->marks))
        return marks_problem(&node->marks);
    if (roll_is_unfinished(roll))
        return atom_format("roll %s has it, in state %s", roll->revision, roll_state_names[roll->state]);
    if (marks_maintainer(&node->marks, node->cordoned))
        return ATOM("a drain has it, until it is uncordoned");
    /* It is empty just after its turn, and the next wave's pods are meant for it. */
    if (roll && map_get(&maintenance->revisions, roll->revision, NULL))
        return atom_format("roll %s has not finished, and counts on its room", roll->revision);
    if (source && strchr(source, '/'))
        return atom_format("it has room that is held for the gang of pod %s", source);
    if (source == node->meta->name)
        return ATOM("it has room that is held for the pending pods that it was bought for");
    return source ? atom_format("it has room that the pods of node %s are to move to", source) : NULL;
}
