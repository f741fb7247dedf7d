#include "render/simulate/page.h"

#include "engine/owners.h"
#include "render/explain/explain.h"
#include "render/output.h"
#include "render/page/page.h"
#include "render/simulate/headline.h"
#include "render/terminal.h"
#include "wording/explain.h"
#include "wording/rollouts.h"
#include "wording/ruling.h"

static void add_nodes(struct html_report *report, const struct simulation *simulation,
                      const struct cluster *cluster)
{
    AUTO(map) arrivals = {0};

    html_add_cluster(report, cluster);
    VEC_EACH (node, simulation->lost_nodes) {
        if (!cluster_host(cluster, meta_of(*node)->name))
            html_add_absent_node(report, *node);
        html_mark_node(report, meta_of(*node)->name, TONE_BAD, "lost");
    }
    VEC_EACH (node, simulation->unreachable_nodes)
        html_mark_node(report, meta_of(*node)->name, TONE_BAD, "unreachable");
    VEC_EACH (node, simulation->added_nodes)
        html_mark_node(report, meta_of(*node)->name, TONE_GOOD, "new");
    VEC_EACH (placing, simulation->placed)
        map_add(&arrivals, placing->pod->node_name, NULL, 1);
    MAP_EACH (entry, arrivals)
        html_mark_node(report, entry->first, TONE_NOTE,
                       atom_format("+%zu pod%s", (size_t)entry->value, plural((size_t)entry->value)));
}

static void add_placings(struct html_report *report, const struct placings *placings,
                         const struct cluster *cluster)
{
    VEC_EACH (placing, *placings) {
        const struct pod *pod = placing->pod;
        html_add_row(report, CELLS(object_name(pod), workload_title(cluster, pod), placing->from,
                                   pod->node_name ? pod->node_name : placing->message));
        value_sweep();
    }
}

static void add_devices(struct html_report *report, const struct placings *placed)
{
    html_add_table(report, "Devices given", TONE_GOOD, CELLS("Pod", "Node", "Claim", "Devices"));
    VEC_EACH (placing, *placed) {
        EACH (claim, placing->claims)
            html_add_row(report, CELLS(object_name(placing->pod), placing->pod->node_name, claim->meta->name,
                                       claim_devices_text(claim)));
    }
}

static void add_casualties(struct html_report *report, const struct simulation *simulation)
{
    html_add_table(report, "Preempted", TONE_WARNING, CELLS("Pod", "Node", "By", "Its replacement goes to"));
    VEC_EACH (victim, simulation->preempted)
        html_add_row(report, CELLS(object_name(victim->pod), victim->pod->node_name, object_name(victim->by),
                                   !victim->is_replaced ? "nothing replaces it"
                                   : victim->moved_to   ? victim->moved_to
                                                        : "no node"));
    html_add_table(report, "Lost, because no controller would replace them", TONE_BAD,
                   CELLS("Pod", "Was on"));
    VEC_EACH (pod, simulation->lost_pods)
        html_add_row(report, CELLS(object_name(*pod), ((const struct pod *)*pod)->node_name));
}

static void add_faults(struct html_report *report, const struct ruling *ruling)
{
    html_add_table(report, "Against the release", TONE_BAD, CELLS("Object", "Reason", "What happens"));
    VEC_EACH (fault, ruling->faults)
        html_add_row(report, CELLS(fault->object, fault_reason_name(fault->reason), fault->detail));
}

static void add_stuck(struct html_report *report, const struct simulation *simulation)
{
    html_add_table(report, "Rollouts that do not finish", TONE_BAD,
                   CELLS("Workload", "Why", "It finishes with"));
    VEC_EACH (stuck, simulation->stuck)
        html_add_row(report, CELLS(atom_format("%s %s", kinds[stuck->workload->meta->kind].name,
                                               object_name(stuck->workload)),
                                   stuck_rollout_text(stuck), atom_text(rollout_remedy_text(stuck->remedy))));
}

void simulation_print_html(const struct simulation *simulation, const struct ruling *ruling,
                           struct setting *setting, const struct node *model)
{
    AUTO(html_report) report = {0};
    AUTO(causes) causes = explain_unplaced(setting, simulation);

    print_warnings(setting);
    add_nodes(&report, simulation, setting->cluster);
    if (ruling)
        add_faults(&report, ruling);
    html_add_causes(&report, setting, &causes);
    html_add_table(&report, "Pending", TONE_BAD, CELLS("Pod", "Workload", "Was on", "Why"));
    add_placings(&report, &simulation->pending, setting->cluster);
    add_placings(&report, &simulation->stranded, setting->cluster);
    add_stuck(&report, simulation);
    add_casualties(&report, simulation);
    html_add_table(&report, "Placed", TONE_GOOD, CELLS("Pod", "Workload", "Was on", "Node"));
    add_placings(&report, &simulation->placed, setting->cluster);
    add_devices(&report, &simulation->placed);
    html_add_table(&report, "Replaced by a new revision", TONE_NOTE, CELLS("Pod", "Was on"));
    VEC_EACH (pod, simulation->retired)
        html_add_row(&report, CELLS(object_name(*pod), ((const struct pod *)*pod)->node_name));
    html_print(&report, "berth simulate",
               ruling ? ruling_headline(ruling) : simulation_headline(simulation, model), &setting->warnings);
}
