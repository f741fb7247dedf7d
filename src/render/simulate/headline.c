#include "render/simulate/headline.h"

#include "render/terminal.h"

static void add_count(struct buffer *text, size_t count, const char *what)
{
    if (count > 0)
        buffer_format(text, ", %zu %s", count, what);
}

atom simulation_headline(const struct simulation *simulation, const struct node *model)
{
    size_t placed = simulation->placed.count, lost = simulation->lost_nodes.count;
    size_t added = simulation->added_nodes.count, down = simulation->unreachable_nodes.count;
    AUTO(buffer) text = {0};

    if (lost == 1)
        buffer_format(&text, "Without %s", object_name(simulation->lost_nodes.items[0]));
    else if (lost > 1)
        buffer_format(&text, "Without %zu nodes", lost);
    if (down > 0)
        buffer_format(&text, "%s %s unreachable", lost ? " and with" : "With",
                      down == 1 ? object_name(simulation->unreachable_nodes.items[0])
                                : atom_format("%zu nodes", down));
    if (model)
        buffer_format(&text, "%s %s more node%s like %s", text.length > 0 ? " and with" : "With",
                      added ? number_text((int64_t)added).text : "no", plural(added), model->meta->name);
    buffer_separate(&text, ": ");
    if (placed + simulation->pending.count + simulation->stranded.count == 0)
        buffer_add(&text, text.length > 0 ? "no pod needs a node" : "No pod needs a node");
    else
        buffer_format(&text, "%zu pod%s placed, %s pending", placed, plural(placed),
                      simulation->pending.count ? number_text((int64_t)simulation->pending.count).text
                                                : "none");
    add_count(&text, simulation->stranded.count, "stranded");
    add_count(&text, simulation->preempted.count, "preempted");
    add_count(&text, simulation->lost_pods.count, "lost");
    add_count(&text, simulation->retired.count, "replaced by a new revision");
    add_count(&text, simulation->scaled_in.count, "scaled in");
    return atom_format("%s.", text.data);
}
