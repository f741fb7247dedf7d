#include "render/simulate/page.h"

#include "engine/owners.h"
#include "render/explain/explain.h"
#include "render/simulate/text.h"
#include "wording/explain.h"
#include "wording/rollouts.h"
#include "wording/ruling.h"

enum { FAULTS_ADVISED = 20 }; /* each costs an explanation */

static void mark_nodes(struct html_report *report, const struct pointers *nodes, const char *text)
{
    VEC_EACH (node, *nodes)
        html_mark_node(report, meta_of(*node)->name, TONE_BAD, text);
}

static void add_unplaced(struct html_report *report, const char *title, const struct placings *placings,
                         const struct cluster *cluster, const struct kept_map *whys)
{
    html_add_table(report, title, TONE_BAD, CELLS("Pod", "Workload", "Was on", "Why"));
    VEC_EACH (placing, *placings) {
        atom name = object_name(placing->pod), why = kept_map_get(whys, name, NULL);
        html_add_row(report, CELLS(name, workload_title(cluster, placing->pod), placing->from,
                                   why ? why : placing->message));
        value_sweep();
    }
}

static void add_placed(struct html_report *report, const struct placings *placed,
                       const struct cluster *cluster)
{
    html_add_table(report, "Placed", TONE_GOOD, CELLS("Pod", "Workload", "Was on", "Node"));
    VEC_EACH (placing, *placed) {
        html_add_row(report, CELLS(object_name(placing->pod), workload_title(cluster, placing->pod),
                                   placing->from, placing->pod->node_name));
        value_sweep();
    }
    html_add_table(report, "Devices given", TONE_GOOD, CELLS("Pod", "Node", "Claim", "Devices"));
    VEC_EACH (placing, *placed) {
        EACH (claim, placing->claims)
            html_add_row(report, CELLS(object_name(placing->pod), placing->pod->node_name, claim->meta->name,
                                       claim_devices_text(claim)));
    }
}

static void add_departed(struct html_report *report, const char *title, enum tone tone,
                         const struct pointers *pods)
{
    html_add_table(report, title, tone, CELLS("Pod", "Was on"));
    VEC_EACH (pod, *pods)
        html_add_row(report, CELLS(object_name(*pod), ((const struct pod *)*pod)->node_name));
}

static void add_victims(struct html_report *report, const struct simulation *simulation)
{
    html_add_table(report, "Preempted", TONE_WARNING, CELLS("Pod", "Node", "By", "Its replacement goes to"));
    VEC_EACH (victim, simulation->preempted)
        html_add_row(report, CELLS(object_name(victim->pod), victim->pod->node_name, object_name(victim->by),
                                   !victim->is_replaced || victim->is_unwanted ? "nothing replaces it"
                                   : victim->moved_to                          ? victim->moved_to
                                                                               : "no node"));
}

static atom title_of(const struct workload *workload)
{
    return atom_format("%s %s", kinds[workload->meta->kind].name, object_name(workload));
}

static void add_stuck(struct html_report *report, const struct simulation *simulation)
{
    html_add_table(report, "Rollouts that do not finish", TONE_BAD,
                   CELLS("Workload", "Why", "It finishes with"));
    VEC_EACH (stuck, simulation->stuck)
        html_add_row(report, CELLS(title_of(stuck->workload), stuck_rollout_text(stuck),
                                   rollout_remedy_text(stuck->remedy)));
}

/* What is to be done about anything but pending pods. */
static void add_steps(struct html_report *report, const struct simulation *simulation,
                      const struct setting *setting)
{
    if (!setting_took_all(setting))
        html_add_step(report, "see to the manifests that the warnings name", NULL, NULL);
    VEC_EACH (stuck, simulation->stuck)
        html_add_step(report,
                      stuck->remedy
                          ? atom_format("set its strategy to %s", rollout_remedy_text(stuck->remedy))
                          : "mend what its rollout waits for",
                      title_of(stuck->workload), stuck_rollout_text(stuck));
    VEC_EACH (placing, simulation->pending) {
        if (placing_waits_for_pods(placing))
            html_add_step(report, "mend what it waits for", object_name(placing->pod), placing->message);
    }
    VEC_EACH (placing, simulation->stranded)
        html_add_step(report, "plan to do without it while the outage lasts: more room would not help",
                      object_name(placing->pod), placing->message);
    VEC_EACH (pod, simulation->lost_pods)
        html_add_step(report, "give it a controller, or be ready to start it again", object_name(*pod), NULL);
    VEC_EACH (victim, simulation->preempted)
        html_add_step(report, "add room, unless it can be preempted", object_name(victim->pod), NULL);
}

static void add_ruling(struct html_report *report, const struct ruling *ruling, struct setting *setting)
{
    html_say(report, ruling->faults.count > 0 ? TONE_BAD : TONE_GOOD, ruling_headline(ruling));
    html_add_ranking(report, "Against the release", TONE_BAD, CELLS("Object", "Reason", "What happens"));
    VEC_EACH (fault, ruling->faults) {
        html_add_row(report, CELLS(fault->object, fault_reason_name(fault->reason), fault->detail));
        if (fault - ruling->faults.items >= FAULTS_ADVISED)
            continue;
        struct fault_advice advice = fault_advise(setting, fault);
        html_add_step(report, advice.remedy ? advice.remedy : "mend the cause", fault->object, advice.cause);
    }
    html_add_ranking(report, "Not counted", TONE_NOTE, CELLS("Note"));
    VEC_EACH (note, ruling->notes)
        html_add_row(report, CELLS(*note));
}

static void add_verdict(struct html_report *report, const struct simulation *simulation,
                        const struct setting *setting, const struct node *model)
{
    AUTO(transcript) transcript = {0};

    transcript_begin(&transcript);
    simulation_print_verdict(simulation, setting, model);
    transcript_end();
    html_say_all(report, &transcript);
}

void simulation_print_html(struct html_report *report, const struct simulation *simulation,
                           const struct ruling *ruling, struct setting *setting, const struct node *model)
{
    AUTO(causes) causes = explain_unplaced(setting, simulation);
    AUTO(kept_map) whys = {0};

    print_warnings(setting);
    if (ruling)
        add_ruling(report, ruling, setting);
    else
        add_verdict(report, simulation, setting, model);
    /* The gate asks for nothing but what the release is to blame for. */
    html_add_causes(report, setting, &causes, !ruling, &whys);
    if (!ruling)
        add_steps(report, simulation, setting);
    mark_nodes(report, &simulation->lost_nodes, "lost");
    mark_nodes(report, &simulation->unreachable_nodes, "unreachable");
    add_unplaced(report, "Pending", &simulation->pending, setting->cluster, &whys);
    add_unplaced(report, "Stranded while the outage lasts", &simulation->stranded, setting->cluster, &whys);
    add_stuck(report, simulation);
    add_victims(report, simulation);
    add_departed(report, "Lost, because no controller would replace them", TONE_BAD, &simulation->lost_pods);
    add_placed(report, &simulation->placed, setting->cluster);
    add_departed(report, "Replaced by a new revision", TONE_NOTE, &simulation->retired);
    add_departed(report, "Scaled in", TONE_NOTE, &simulation->scaled_in);
    html_add_outcome(report, setting->cluster);
    html_print(report, "berth simulate", PAGE_SIMULATION, &setting->warnings);
}
