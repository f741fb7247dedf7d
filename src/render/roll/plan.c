#include "render/blockers.h"
#include "render/messages.h"
#include "render/roll/page.h"
#include "render/roll/roll.h"
#include "render/roll/words.h"
#include "render/stoppages.h"
#include "render/terminal.h"
#include "wording/blockers.h"

static const char *nodes_of(const struct roll_wave *wave)
{
    AUTO(buffer) text = {0};

    EACH (name, wave->nodes) {
        buffer_separate(&text, " ");
        buffer_add(&text, name);
    }
    return atom_from(text.data);
}

static void print_pods(const struct roll *roll, const struct pod_list *list)
{
    AUTO(table) pods = {.has_header = true};

    TABLE_ROW(&pods, "WAVE", "POD", "NODE");
    VEC_EACH (wave, roll->waves) {
        EACH (pod, list->in(wave))
            TABLE_ROW(&pods, number_text(wave - roll->waves.items + 1).text, object_name(pod),
                      pod->node_name);
    }
    if (pods.cells.count > pods.column_count) {
        print_heading("%s", list->heading);
        table_print(&pods);
    }
}

static void write_pods(struct json *json, const struct roll *roll, const struct pod_list *list)
{
    json_begin_array(json, list->key);
    VEC_EACH (wave, roll->waves) {
        EACH (pod, list->in(wave)) {
            json_begin_object(json, NULL);
            json_string(json, "pod", object_name(pod));
            json_string(json, list->node_key, pod->node_name);
            json_integer(json, "wave", wave - roll->waves.items + 1);
            json_end_object(json);
        }
    }
    json_end_array(json);
}

void add_roll_warnings(struct warnings *warnings, const struct roll *roll)
{
    struct pointers left = {0};

    VEC_EACH (wave, roll->waves) {
        EACH (pod, wave->left)
            pointers_add(&left, pod);
    }
    LIST(pod) all = pointers_to_list(&left);
    if (all)
        warnings_add(warnings, "%s", left_pods_warning(all));
    warnings_add_keys(warnings, &roll->warnings);
}

static void print_roll(const struct roll *roll, const struct roll_options *options)
{
    AUTO(table) waves = {.has_header = true};
    enum style good = roll->unknown.count > 0 ? STYLE_WARNING : STYLE_GOOD;

    print_line(roll->blockers.count > 0 ? STYLE_BAD : good, "%s", roll_headline(roll, options));
    print_blockers(roll->blockers.items, roll->blockers.count);
    TABLE_ROW(&waves, "WAVE", "ZONE", "EVICTIONS", "NODES");
    VEC_EACH (wave, roll->waves) {
        struct short_text number = number_text(wave - roll->waves.items + 1);
        TABLE_ROW(&waves, number.text, wave->zone ? wave->zone : "-",
                  number_text((int64_t)wave->evictions).text, nodes_of(wave));
    }
    if (roll->waves.count > 0) {
        print_heading("Waves");
        table_print(&waves);
    }
    for (size_t i = 0; i < COUNT_OF(pod_lists); i++)
        print_pods(roll, &pod_lists[i]);
    print_stoppages(&roll->stoppages);
}

static void write_roll(const struct setting *setting, const struct roll *roll,
                       const struct roll_options *options)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    json_begin_array(&json, "waves");
    VEC_EACH (wave, roll->waves) {
        json_begin_array(&json, NULL);
        EACH (name, wave->nodes)
            json_string(&json, NULL, name);
        json_end_array(&json);
    }
    json_end_array(&json);
    write_blockers(&json, roll->blockers.items, roll->blockers.count);
    for (size_t i = 0; i < COUNT_OF(pod_lists); i++)
        write_pods(&json, roll, &pod_lists[i]);
    write_stoppages(&json, &roll->stoppages);
    json_integer(&json, "maxUnavailable", (int64_t)options->max_unavailable);
    write_keys(&json, "unknown", &roll->unknown);
    end_result(&json, setting);
}

void output_roll(struct setting *setting, enum output_format format, struct html_report *page,
                 const struct roll *roll, const struct roll_options *options)
{
    if (format == OUTPUT_JSON) {
        write_roll(setting, roll, options);
    } else if (format == OUTPUT_HTML) {
        show_roll(page, setting, roll, options);
    } else {
        print_warnings(setting);
        print_roll(roll, options);
    }
}

void print_roll_check(const struct setting *setting, const struct roll *roll)
{
    print_live_warnings(setting);
    if (roll->blockers.count > 0)
        print_refusal("roll these nodes", roll->blockers.items, roll->blockers.count);
}

void print_roll_stop(const char *revision, const char *why, const char *abandon)
{
    print_failure("roll %s has stopped: %s", revision, why);
    print_aside("Run the same command to carry on. To give it up, run:");
    print_aside("  %s", abandon);
}
