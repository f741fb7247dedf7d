#include "render/roll/page.h"

#include "render/blockers.h"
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

void show_roll(const struct setting *setting, const struct roll *roll, const struct roll_options *options)
{
    AUTO(html_report) report = {0};

    html_add_cluster(&report, setting->cluster);
    show_blockers(&report, roll->blockers.items, roll->blockers.count);
    html_add_table(&report, "Waves", TONE_GOOD, CELLS("Wave", "Node", "Zone"));
    VEC_EACH (wave, roll->waves) {
        struct short_text number = number_text(wave - roll->waves.items + 1);
        EACH (name, wave->nodes) {
            html_add_row(&report, CELLS(number.text, name, wave->zone));
            html_mark_node(&report, name, TONE_NOTE, atom_format("wave %s", number.text));
        }
    }
    for (size_t i = 0; i < COUNT_OF(pod_lists); i++)
        show_pods(&report, roll, &pod_lists[i]);
    show_stoppages(&report, &roll->stoppages);
    html_print(&report, "berth roll", roll_headline(roll, options), &setting->warnings);
}
