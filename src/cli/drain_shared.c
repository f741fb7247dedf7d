#include "cli/drain_shared.h"

#include "base/log.h"
#include "base/nearest.h"
#include "codec/config/config.h"
#include "model/selector_text.h"
#include "render/terminal.h"

const struct flag eviction_flags[] = {
    {"force", "Delete pods that have no controller, though nothing will replace them.",
     FLAG_BOOL(eviction_flags, force)},
    {"ignore-daemonsets", "Leave DaemonSet pods running.", FLAG_BOOL(eviction_flags, ignore_daemon_sets)},
    {"delete-emptydir-data", "Evict pods with emptyDir volumes, whose data is lost.",
     FLAG_BOOL(eviction_flags, delete_empty_dir_data)},
    {"disable-eviction", "Delete pods instead of evicting them, whatever their budgets say.",
     FLAG_BOOL(eviction_flags, disable_eviction)},
    {"grace-period", "Seconds that each pod gets to stop; negative for its own.",
     FLAG_INTEGER(eviction_flags, grace_s, INT32_MIN, INT32_MAX), .fallback = "-1"},
    {"skip-wait-for-delete-timeout",
     "Do not wait for a pod that is this many seconds past its grace period; 0 always waits.",
     FLAG_INTEGER(eviction_flags, skip_wait_s, INT32_MIN, INT32_MAX)},
    {"pod-selector", "Evict only the pods with these labels.", FLAG_STRING(eviction_flags, pod_selector),
     .value_name = "SELECTOR"},
    {"chunk-size", "Taken for kubectl's sake.", FLAG_IGNORED(INTEGER, "berth chooses the size of its pages")},
    {"allow-pending", "Evict pods that have no room elsewhere, as far as their budgets allow.",
     FLAG_BOOL(eviction_flags, allow_pending)},
    {"surge", "Start an extra replica first, for a Deployment that cannot spare one.",
     FLAG_BOOL(eviction_flags, surge)},
    {0},
};

const char *dry_run_suffix(int dry_run)
{
    static const char *const suffixes[] = {"", " (dry run)", " (server dry run)"};

    return suffixes[dry_run];
}

bool drainer_options_from(const struct eviction_flags *flags, int64_t seed, struct drainer_options *options,
                          struct held *pod_selector, struct error *err)
{
    if (flags->pod_selector && !(*pod_selector = hold(selector_parse(flags->pod_selector, err))).value)
        return error_wrap(err, "--pod-selector");
    *options = (struct drainer_options){.plan = {.seed = (uint64_t)seed,
                                                 .now_s = unix_s(),
                                                 .force = flags->force,
                                                 .ignore_daemon_sets = flags->ignore_daemon_sets,
                                                 .delete_empty_dir_data = flags->delete_empty_dir_data,
                                                 .disable_eviction = flags->disable_eviction,
                                                 .pod_selector = pod_selector->value,
                                                 .allow_pending = flags->allow_pending,
                                                 .surge = flags->surge},
                                        .grace_s = flags->grace_s,
                                        .skip_wait_s = flags->skip_wait_s};
    return true;
}

bool check_node_choice(const struct arguments *arguments, const char *selector, struct error *err)
{
    if (!selector)
        return arguments->positional.count > 0 || error_set(err, "name some nodes, or select them with -l");
    if (arguments->positional.count > 0)
        return error_set(err, "give the nodes' names or -l, not both");

    const struct selector *parsed = selector_parse(selector, err);
    if (!parsed)
        return error_wrap(err, "--selector");

    /* An unset shell variable must not select the whole cluster. */
    return parsed->requirements ||
           error_set(err, "--selector is empty; -l kubernetes.io/hostname selects every node");
}

static bool add_named_node(const struct cluster *cluster, const char *operand, struct map *names,
                           struct error *err)
{
    static const char *const prefixes[] = {"node/", "nodes/", "no/"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (strncmp(operand, prefixes[i], strlen(prefixes[i])) == 0)
            operand += strlen(prefixes[i]);
    }
    if (cluster_host(cluster, atom_from(operand))) {
        map_put(names, atom_from(operand), NULL, operand);
        return true;
    }

    struct nearest nearest = {.typed = operand};
    MAP_EACH (entry, cluster->objects[KIND_NODE])
        nearest_offer(&nearest, entry->second);
    if (nearest.best)
        return error_set(err, "node \"%.300s\" not found; did you mean \"%s\"?", operand, nearest.best);
    return error_set(err, "node \"%.300s\" not found", operand);
}

bool choose_nodes(const struct cluster *cluster, const struct arguments *arguments, const char *selector,
                  struct held *names, struct error *err)
{
    const struct selector *parsed = selector ? selector_parse(selector, err) : NULL;
    AUTO(map) chosen = {0};
    struct pointers sorted = {0};

    VEC_EACH (operand, arguments->positional) {
        if (!add_named_node(cluster, *operand, &chosen, err))
            return false;
    }
    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        if (selector_matches(parsed, meta_of(entry->value)->labels) || map_get(&chosen, entry->second, NULL))
            pointers_add(&sorted, entry->second);
    }
    VEC_SORT(sorted, atoms_compare);
    *names = hold(pointers_to_list(&sorted));
    return names->value || error_set(err, "no node matches \"%.300s\"", atom_text(selector));
}

bool open_live(const struct source_options *options, struct link *link, struct setting *setting,
               struct error *err)
{
    if (options->files || options->live)
        return error_set(err, "-f and --live are for --plan; without it the live cluster is changed");
    if (options->output != OUTPUT_TEXT)
        return error_set(err, "-o json and -o html are for --plan");
    config_init(&setting->config);
    if (options->config && !config_load(&setting->config, options->config, err))
        return false;
    if (setting->config.extenders.count > 0)
        warnings_add(&setting->warnings, "extenders are skipped, and may rule out nodes that seem to fit");
    log_configure(LOG_TEXT, -1); /* a person is watching, and wants only the log's warnings */
    return link_open(link,
                     &(struct kubeconfig_options){.path = options->kubeconfig, .context = options->context},
                     DRAINER_KINDS, err);
}

const char *nodes_text(atom_list names)
{
    AUTO(buffer) text = {0};

    if (list_count(names) > 3)
        return atom_format("%zu nodes", list_count(names));
    EACH (name, names) {
        buffer_separate(&text, ", ");
        buffer_add(&text, name);
    }
    return atom_from(text.data);
}

void take_warnings(struct setting *setting, const struct map *warnings)
{
    MAP_EACH (entry, *warnings)
        warnings_add(&setting->warnings, "%s", (atom)entry->first);
}

void write_names(struct json *json, const char *key, const struct map *names)
{
    json_begin_array(json, key);
    MAP_EACH (entry, *names)
        json_string(json, NULL, entry->first);
    json_end_array(json);
}

const char *names_text(const struct map *names)
{
    AUTO(buffer) text = {0};

    MAP_EACH (entry, *names) {
        buffer_separate(&text, ", ");
        buffer_add(&text, entry->first);
    }
    return atom_from(text.data);
}

static const char *subject_of(const struct blocker *blocker)
{
    return blocker->pod ? atom_format("%s on %s", object_name(blocker->pod), blocker->node)
                        : atom_format("node %s", blocker->node);
}

void print_blockers(const struct blocker *blockers, size_t count)
{
    if (count > 0)
        print_heading("Blockers");
    for (const struct blocker *blocker = blockers; count-- > 0; blocker++) {
        print_text(STYLE_PLAIN, "  %s: ", subject_of(blocker));
        print_line(STYLE_BAD, "%s", blocker_names[blocker->reason]);
        print_line(STYLE_PLAIN, "    %s", blocker->detail);
        print_line(STYLE_PLAIN, "    Remedy: %s", blocker->remedy);
    }
}

void write_blockers(struct json *json, const struct blocker *blockers, size_t count)
{
    json_begin_array(json, "blockers");
    for (const struct blocker *blocker = blockers; count-- > 0; blocker++) {
        json_begin_object(json, NULL);
        json_string(json, "node", blocker->node);
        json_string(json, "pod", blocker->pod ? object_name(blocker->pod) : NULL);
        json_string(json, "reason", blocker_names[blocker->reason]);
        json_string(json, "detail", blocker->detail);
        json_string(json, "remedy", blocker->remedy);
        json_end_object(json);
        print_json_so_far(json);
    }
    json_end_array(json);
}

void show_blockers(struct html_report *report, const struct blocker *blockers, size_t count)
{
    AUTO(map) marked = {0};

    html_add_table(report, "Blockers", TONE_BAD, CELLS("Pod", "Node", "Reason", "Detail", "Remedy"));
    for (const struct blocker *blocker = blockers; count-- > 0; blocker++) {
        html_add_row(report, CELLS(blocker->pod ? object_name(blocker->pod) : NULL, blocker->node,
                                   blocker_names[blocker->reason], blocker->detail, blocker->remedy));
        if (map_add(&marked, blocker->node, NULL, 1) == 1)
            html_mark_node(report, blocker->node, TONE_BAD, "blocked");
    }
}

enum exit_status refuse(const char *what, const struct blocker *blockers, size_t count)
{
    report_error("cannot %s, so nothing has been changed:", what);
    for (const struct blocker *blocker = blockers; count-- > 0; blocker++) {
        say_aside("  %s: %s", subject_of(blocker), blocker_names[blocker->reason]);
        say_aside("    %s", blocker->detail);
        say_aside("    Remedy: %s", blocker->remedy);
    }
    return EXIT_NO;
}

struct html_report begin_page(const char *title, const char *summary, const struct setting *setting)
{
    const struct pointers *texts = &setting->warnings.texts;

    return html_begin(title, summary, (const char *const *)texts->items, texts->count);
}
