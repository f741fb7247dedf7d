/* Pending pods, by cause. */
#include "engine/owners.h"
#include "render/explain/explain.h"
#include "render/explain/suggestions.h"
#include "render/terminal.h"
#include "wording/explain.h"

enum { CAUSES_SHOWN = 6, NAMES_SHOWN = 4 };

/* "Deployment shop/web (3), shop/debug" */
static atom list_owners(const struct cluster *cluster, const struct pointers *pods)
{
    AUTO(map) counts = {0};
    AUTO(pointers) names = {0};

    VEC_EACH (pod, *pods) {
        atom title = workload_title(cluster, *pod);
        map_add(&counts, title ? title : object_name(*pod), NULL, 1);
    }
    for (size_t i = 0; i < MIN(counts.count, NAMES_SHOWN); i++) {
        atom title = counts.items[i].first;
        size_t count = (size_t)counts.items[i].value;
        pointers_add(&names, count > 1 && counts.count > 1 ? atom_format("%s (%zu)", title, count) : title);
    }
    return list_some(&names, counts.count);
}

static const struct verdict *nearest_miss(const struct explanation *explanation)
{
    return explanation->node || explanation->refused || explanation->misses.count == 0
               ? NULL
               : explanation->misses.items[0];
}

static void print_cause(const struct cause *cause, struct setting *setting)
{
    const struct pod *pod = cause->pods.items[0];
    AUTO(explanation) explanation = explain_pod(setting, pod, DEPTH_FULL);
    AUTO(suggestions) suggestions = suggest(setting, &explanation, NULL);
    const struct verdict *nearest = nearest_miss(&explanation);

    print_heading("%zu pending: %s", cause->pods.count, list_owners(setting->cluster, &cause->pods));
    print_line(STYLE_PLAIN, "  %s %s.", object_name(pod), explanation.headline);
    if (explanation.detail)
        print_line(STYLE_PLAIN, "  %s.", explanation.detail);
    if (nearest)
        print_line(STYLE_PLAIN, "  On %s: %s.", nearest->node->meta->name, verdict_text(nearest));
    if (suggestions.count > 0)
        print_suggestion("  To make it fit: ", &suggestions.items[0], pod);
}

void print_causes(struct setting *setting, const struct causes *causes)
{
    size_t rest = causes->pod_count;

    for (size_t i = 0; i < MIN(causes->count, CAUSES_SHOWN); i++) {
        print_cause(&causes->items[i], setting);
        rest -= causes->items[i].pods.count;
    }
    if (rest > 0)
        print_heading("%zu more pending, with other causes; -o json lists all", rest);
}

static void print_headline(const struct setting *setting, const struct causes *causes)
{
    size_t count = causes->pod_count;

    if (count == 0 && setting_knows(setting, KIND_POD))
        print_line(STYLE_GOOD, "No pod is pending.");
    else if (count == 0)
        print_line(STYLE_WARNING, "None of the pods that could be read is pending.");
    else
        print_line(causes->fit_count == count ? STYLE_GOOD : STYLE_BAD,
                   "%zu pod%s pending, with %zu cause%s.", count, count == 1 ? " is" : "s are", causes->count,
                   plural(causes->count));
}

static void write_causes(const struct setting *setting, const struct causes *causes)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    json_integer(&json, "pendingCount", (int64_t)causes->pod_count);
    json_begin_array(&json, "causes");
    VEC_EACH (cause, *causes) {
        json_begin_object(&json, NULL);
        json_string(&json, "cause", cause->summary);
        json_bool(&json, "fits", cause->fits);
        json_begin_array(&json, "pods");
        VEC_EACH (pod, cause->pods) {
            json_string(&json, NULL, object_name(*pod));
            print_json_so_far(&json);
        }
        json_end_array(&json);
        json_end_object(&json);
    }
    json_end_array(&json);
    end_result(&json, setting);
}

static void show_causes(struct setting *setting, const struct causes *causes)
{
    AUTO(html_report) report = html_begin(OUTPUT_HTML, setting->cluster);
    AUTO(transcript) headline = {0};

    transcript_begin(&headline);
    print_headline(setting, causes);
    transcript_end();
    html_say_all(&report, &headline);
    html_add_pending(&report, setting, causes);
    html_print(&report, "berth explain", PAGE_REPORT, &setting->warnings);
}

void output_causes(struct setting *setting, enum output_format format, const struct causes *causes)
{
    if (format == OUTPUT_JSON) {
        write_causes(setting, causes);
        return;
    }
    print_warnings(setting);
    if (format == OUTPUT_HTML) {
        show_causes(setting, causes);
        return;
    }
    print_headline(setting, causes);
    print_causes(setting, causes);
}
