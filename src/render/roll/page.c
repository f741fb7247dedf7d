#include "render/roll/page.h"

#include "render/blockers.h"
#include "render/explain/explain.h"
#include "render/roll/words.h"
#include "render/stoppages.h"

static void show_pods(struct html_report *report, const struct roll *roll, const struct pod_list *list)
{
    html_add_table(report, list->heading, TONE_WARNING, CELLS("Wave", "Pod", "Node"));
    VEC_EACH (wave, roll->waves) {
        EACH (pod, list->in(wave))
            html_add_row(report, CELLS(number_text(wave - roll->waves.items + 1).text, object_name(pod),
                                       pod->node_name));
    }
}

static void add_waves(struct html_report *report, const struct roll *roll)
{
    html_add_table(report, "Waves", TONE_GOOD, CELLS("Wave", "Zone", "Evictions", "Nodes"));
    VEC_EACH (wave, roll->waves) {
        struct short_text number = number_text(wave - roll->waves.items + 1);
        EACH (name, wave->nodes)
            html_mark_node(report, name, TONE_NOTE, atom_format("wave %s", number.text));
        html_add_row(report, CELLS(number.text, wave->zone, number_text((int64_t)wave->evictions).text,
                                   html_list(wave->nodes)));
    }
}

void show_roll(struct html_report *report, struct setting *setting, const struct roll *roll,
               const struct roll_options *options)
{
    html_say(report, plan_tone(roll->blockers.count, &roll->unknown), roll_headline(roll, options));
    show_blockers(report, roll->blockers.items, roll->blockers.count);
    if (options->outdated)
        show_next_step(report, "roll", roll->blockers.count, &roll->unknown);
    add_waves(report, roll);
    for (size_t i = 0; i < COUNT_OF(pod_lists); i++)
        show_pods(report, roll, &pod_lists[i]);
    show_stoppages(report, &roll->stoppages);
    html_add_outcome(report, setting->cluster);
    html_explain_pending(report, setting);
    html_print(report, "berth roll", PAGE_PLAN, &setting->warnings);
}
