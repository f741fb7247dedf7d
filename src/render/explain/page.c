#include "render/explain/page.h"

#include "engine/owners.h"
#include "engine/pod_devices.h"
#include "render/explain/suggestions.h"
#include "render/explain/text.h"
#include "wording/explain.h"

/* An explanation judges every node, so a larger cluster gets fewer. */
enum { VERDICTS_AFFORDED = 100000, FEWEST_ACCOUNTS = 20, MOST_ACCOUNTS = 500 };

static atom fix_text(const struct suggestion *suggestion, const struct pod *pod)
{
    return atom_format("%s%s", suggestion_describe(suggestion, pod),
                       atom_text(suggestion_result(suggestion)));
}

/* For a pod without a suggestion. NULL if it needs nothing. */
static const char *other_advice(const struct explanation *explanation)
{
    if (explanation->bound_to || !pod_is_pending(explanation->pod))
        return NULL;
    if (explanation->node)
        return explanation->pod->meta->created_s ? "check that its scheduler is running, if it stays pending"
                                                 : NULL;
    if (explanation->preemption)
        return "see that the pods that it would preempt can be spared";
    return "mend the cause: no small change that berth tried makes it fit";
}

static void add_account(struct html_report *report, const struct pointers *pods,
                        const struct explanation *explanation, const struct suggestions *suggestions)
{
    AUTO(transcript) transcript = {0};

    transcript_begin(&transcript);
    explanation_print(explanation, suggestions);
    if (explanation->message) {
        print_heading("As the scheduler says it");
        print_line(STYLE_PLAIN, "%s", explanation->message);
    }
    transcript_end();
    html_add_account(report, pods, &transcript);
}

static void add_verdicts(struct html_report *report, const struct explanation *explanation)
{
    html_add_ranking(report, "Nodes that it fits, the best first", TONE_GOOD, CELLS("Node", "Score"));
    VEC_EACH (item, explanation->ranking) {
        const struct verdict *verdict = *item;
        html_add_row(report, CELLS(verdict->node->meta->name, number_text(verdict->total).text));
        html_mark_node(report, verdict->node->meta->name, TONE_GOOD,
                       verdict->node->meta->name == explanation->node ? "would take it" : "fits");
    }
    html_add_ranking(report, "Nodes that it does not fit, the nearest first", TONE_NOTE,
                     CELLS("Node", "Why"));
    VEC_EACH (item, explanation->misses) {
        const struct verdict *verdict = *item;
        html_add_row(report, CELLS(verdict->node->meta->name, verdict_text(verdict)));
    }
    if (!explanation->node && !explanation->refused && explanation->meant_count > 0 &&
        explanation->misses.count > 0) {
        const struct verdict *nearest = explanation->misses.items[0];
        html_mark_node(report, nearest->node->meta->name, TONE_WARNING, "nearest miss");
    }
}

void html_add_explanation(struct html_report *report, const struct explanation *explanation,
                          const struct suggestions *suggestions)
{
    AUTO(pointers) pods = {0};

    VEC_EACH (suggestion, *suggestions)
        html_add_step(report,
                      atom_format("%s%s", suggestion == suggestions->items ? "" : "or ",
                                  fix_text(suggestion, explanation->pod)),
                      NULL, NULL);
    if (suggestions->count == 0 && other_advice(explanation))
        html_add_step(report, other_advice(explanation), NULL, NULL);
    pointers_add(&pods, explanation->pod);
    add_account(report, &pods, explanation, suggestions);
    add_verdicts(report, explanation);
}

/* Pods with one cause may still differ in amounts, and so in their fixes. This explains the first that is
 * left of a cause, from `next` on, and the run of those that fare alike. */
static void add_next_run(struct html_report *report, struct setting *setting, const struct cause *cause,
                         size_t *next, bool with_step, struct kept_map *whys)
{
    const struct pod *pod = cause->pods.items[*next];
    AUTO(explanation) explanation = explain_pod(setting, pod, DEPTH_FULL);
    AUTO(suggestions) suggestions = suggest(setting, &explanation, NULL);
    const char *action =
        suggestions.count > 0 ? fix_text(&suggestions.items[0], pod) : other_advice(&explanation);
    AUTO(pointers) alike = {0};

    do {
        pointers_add(&alike, cause->pods.items[*next]);
        kept_map_put(whys, object_name(cause->pods.items[*next]), NULL, explanation.headline);
    } while (++*next < cause->pods.count &&
             pods_fare_alike(setting->cluster, pod, cause->pods.items[*next]) &&
             (!pod_gang(pod) || explanation_waits_for_gang(&explanation)));
    add_account(report, &alike, &explanation, &suggestions);
    if (action && with_step)
        html_add_step(report, action,
                      alike.count > 1
                          ? atom_format("%s (the first of %zu alike)", object_name(pod), alike.count)
                          : object_name(pod),
                      atom_format("%s %s.", object_name(pod), explanation.headline));
}

/* Those from `first` on get their cause alone. */
static void add_rest(struct html_report *report, const struct cause *cause, size_t first,
                     struct kept_map *whys)
{
    struct pointers rest = {.items = cause->pods.items + first, .count = cause->pods.count - first};
    AUTO(transcript) transcript = {0};

    if (rest.count == 0)
        return;
    VEC_EACH (pod, rest)
        kept_map_put(whys, object_name(*pod), NULL, cause->summary);
    transcript_begin(&transcript);
    print_line(STYLE_PLAIN, "%s %s.", object_name(rest.items[0]), cause->summary);
    print_line(STYLE_PLAIN,
               "This page has too many pending pods to try fixes for each. Name it to berth explain.");
    transcript_end();
    html_add_account(report, &rest, &transcript);
}

void html_add_causes(struct html_report *report, struct setting *setting, const struct causes *causes,
                     bool with_steps, struct kept_map *whys)
{
    size_t afforded = VERDICTS_AFFORDED / MAX(setting->cluster->nodes.count, 1);
    size_t left = MIN(MAX(afforded, FEWEST_ACCOUNTS), MOST_ACCOUNTS), unexplained = 0;
    size_t *next = xcalloc(causes->count + 1, sizeof *next);

    /* The causes take turns, so that one of many different pods does not crowd out the others. */
    for (size_t before = 0; left > 0 && left != before;) {
        before = left;
        for (size_t i = 0; i < causes->count && left > 0; i++) {
            if (next[i] == causes->items[i].pods.count)
                continue;
            add_next_run(report, setting, &causes->items[i], &next[i], with_steps, whys);
            left--;
            value_sweep();
        }
    }
    for (size_t i = 0; i < causes->count; i++) {
        unexplained += causes->items[i].pods.count - next[i];
        add_rest(report, &causes->items[i], next[i], whys);
    }
    free(next);
    if (unexplained > 0 && with_steps)
        html_say(
            report, TONE_NOTE,
            atom_format("For %zu of the pods this page has the cause but no fix. Name one to berth explain "
                        "for its own.",
                        unexplained));
}

void html_explain_pending(struct html_report *report, struct setting *setting)
{
    AUTO(causes) causes = explain_pending(setting, NULL);
    AUTO(kept_map) whys = {0};

    html_add_causes(report, setting, &causes, false, &whys);
}

void html_add_pending(struct html_report *report, struct setting *setting, const struct causes *causes)
{
    AUTO(kept_map) whys = {0};

    html_add_causes(report, setting, causes, true, &whys);
    html_add_table(report, "Pending", causes->fit_count == causes->pod_count ? TONE_NOTE : TONE_BAD,
                   CELLS("Pod", "Workload", "Why"));
    VEC_EACH (cause, *causes) {
        VEC_EACH (pod, cause->pods)
            html_add_row(report, CELLS(object_name(*pod), workload_title(setting->cluster, *pod),
                                       kept_map_get(&whys, object_name(*pod), NULL)));
    }
}
