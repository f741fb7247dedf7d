#include "render/explain/node.h"

#include "render/explain/suggestions.h"
#include "render/terminal.h"
#include "wording/explain.h"

enum { PODS_SHOWN = 10 };

static void print_verdict(const struct explanation *explanation, const struct verdict *verdict)
{
    AUTO(table) table = {0};

    VEC_EACH (objection, verdict->objections)
        TABLE_ROW(&table, plugin_infos[objection->plugin].name,
                  objection->detail ? atom_format("%s: %s", objection->reason, objection->detail)
                                    : objection->reason);
    for (enum plugin_id id = 0; id < PLUGIN_COUNT && verdict->objections.count == 0; id++) {
        if (explanation->scorers & PLUGIN_BIT(id))
            TABLE_ROW(&table, plugin_infos[id].name, atom_format("%d", verdict->scores[id]));
    }
    print_heading(verdict->objections.count > 0 ? "Rules that it fails" : "Scores");
    table_print(&table);
}

static void print_room(const struct explanation *explanation, const struct host *host)
{
    bool is_there = explanation->bound_to == host->name && !pod_is_finished(explanation->pod);
    AUTO(table) table = {.has_header = true};

    print_heading("Room%s", is_there                    ? ", were it not there"
                            : explanation->gang.decides ? ", before its gang"
                                                        : "");
    TABLE_ROW(&table, "Resource", "Asks", "Free", "Allocatable");
    EACH (request, explanation->judged->shape->requests) {
        atom resource = request->resource;
        int64_t allocatable = host_allocatable(host, resource);
        int64_t free = allocatable - host_requested(host, resource) + (is_there ? request->amount : 0);
        TABLE_ROW(&table, resource, amount_text(resource, request->amount).text,
                  amount_text(resource, MAX(free, 0)).text, amount_text(resource, allocatable).text);
    }

    int64_t slots = host_allocatable(host, RESOURCE_PODS);
    TABLE_ROW(&table, "pods", "1", number_text(MAX(slots - (int64_t)host->pods.count + is_there, 0)).text,
              number_text(slots).text);
    table_print(&table);
}

static void print_traits(const struct node *node)
{
    if (node->taints)
        print_heading("Taints");
    EACH (taint, node->taints) {
        AUTO(buffer) text = {0};
        taint_describe(taint, &text);
        print_line(STYLE_PLAIN, "  %s", text.data);
    }
    if (node->meta->labels)
        print_heading("Labels");
    EACH (label, node->meta->labels)
        print_line(STYLE_PLAIN, "  %s=%s", atom_text(label->key), atom_text(label->value));
}

static int compare_sizes(const void *a, const void *b)
{
    int order = COMPARE(shape_amount((*(const struct pod *const *)b)->shape, RESOURCE_CPU),
                        shape_amount((*(const struct pod *const *)a)->shape, RESOURCE_CPU));

    return order ? order : objects_compare(a, b);
}

static void print_residents(const struct host *host)
{
    AUTO(table) table = {.has_header = true};
    AUTO(pointers) pods = {0};

    if (host->pods.count == 0)
        return;
    VEC_EACH (pod, host->pods)
        pointers_add(&pods, *pod);
    VEC_SORT(pods, compare_sizes);
    TABLE_ROW(&table, "Pod", "cpu", "memory", "Priority", NULL);
    for (size_t i = 0; i < MIN(pods.count, PODS_SHOWN); i++) {
        const struct pod *pod = pods.items[i];
        TABLE_ROW(&table, object_name(pod),
                  amount_text(RESOURCE_CPU, shape_amount(pod->shape, RESOURCE_CPU)).text,
                  amount_text(RESOURCE_MEMORY, shape_amount(pod->shape, RESOURCE_MEMORY)).text,
                  number_text(pod->shape->priority).text, pod->meta->deletion_s ? "terminating" : NULL);
    }
    print_heading("Pods there, the largest first");
    table_print(&table);
    if (pods.count > PODS_SHOWN)
        print_line(STYLE_FAINT, "  and %zu more", pods.count - PODS_SHOWN);
}

void explanation_print_node(const struct explanation *explanation, const struct suggestions *suggestions,
                            const struct host *host)
{
    const struct verdict *verdict = explanation_verdict(explanation, host->name);
    size_t better = 0;

    VEC_EACH (other, explanation->ranking)
        better += ((const struct verdict *)*other)->total > verdict->total;
    if (explanation->gang.decides)
        print_line(STYLE_PLAIN, "%s %s. With the pods before it placed:", object_name(explanation->pod),
                   explanation->headline);
    if (verdict->objections.count > 0)
        print_line(STYLE_BAD, "%s does not fit on %s: %s.", object_name(explanation->judged), host->name,
                   verdict_text(verdict));
    else
        print_line(STYLE_GOOD, "%s fits on %s, which scores %d and ranks %zu of %zu.",
                   object_name(explanation->pod), host->name, verdict->total, better + 1,
                   explanation->fit_count);
    print_verdict(explanation, verdict);
    print_suggestions(suggestions, explanation->pod);
    print_room(explanation, host);
    print_traits(host->node);
    print_residents(host);
}
