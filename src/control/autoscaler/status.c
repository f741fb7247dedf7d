#include "control/autoscaler/status.h"

#include "base/clock.h"
#include "base/log.h"
#include "codec/format/format.h"
#include "control/autoscaler/config_map.h"
#include "control/autoscaler/groups.h"

struct yaml {
    struct buffer text;
    int64_t now_s;
};

PRINTF(3) static void line(struct yaml *yaml, int depth, const char *format, ...)
{
    va_list args;

    buffer_format(&yaml->text, "%*s", 2 * depth, "");
    va_start(args, format);
    buffer_vformat(&yaml->text, format, args);
    va_end(args);
    buffer_add_char(&yaml->text, '\n');
}

/* JSON's quoting is also YAML's. */
static atom quoted(const char *text)
{
    AUTO(buffer) printable = {0};
    AUTO(buffer) out = {0};

    buffer_add_printable(&printable, text);
    buffer_add_quoted(&out, buffer_text(&printable), printable.length);
    return atom_from(out.data);
}

static void open_condition(struct yaml *yaml, const char *name, struct condition *condition,
                           const char *status)
{
    if (!condition->status || strcmp(condition->status, status) != 0)
        *condition = (struct condition){status, yaml->now_s};
    line(yaml, 1, "%s:", name);
    line(yaml, 2, "status: %s", status);
    line(yaml, 2, "lastProbeTime: \"%s\"", time_text(yaml->now_s).text);
    line(yaml, 2, "lastTransitionTime: \"%s\"", time_text(condition->since_s).text);
}

static void write_health(struct yaml *yaml, struct conditions *conditions, bool healthy,
                         const struct node_counts *counts)
{
    open_condition(yaml, "health", &conditions->health, healthy ? "Healthy" : "Unhealthy");
    line(yaml, 2, "nodeCounts:");
    line(yaml, 3, "registered:");
    line(yaml, 4, "total: %d", registered_nodes(counts));
    line(yaml, 4, "ready: %d", counts->ready);
    line(yaml, 4, "notStarted: %d", counts->booting);
    line(yaml, 4, "beingDeleted: %d", counts->leaving);
    line(yaml, 4, "unready:");
    line(yaml, 5, "total: %d", counts->unready);
    line(yaml, 3, "longUnregistered: %d", counts->long_unregistered);
    line(yaml, 3, "unregistered: %d", counts->unregistered + counts->failed);
}

/* Of one group, or of all if that is NULL. */
static void write_scale_down(struct yaml *yaml, struct conditions *conditions, const struct scale_plan *plan,
                             const struct group_plan *group)
{
    int candidates = 0;

    VEC_EACH (verdict, plan->verdicts)
        candidates += !verdict->kept && (!group || verdict->group == group);
    open_condition(yaml, "scaleDown", &conditions->scale_down,
                   candidates ? "CandidatesPresent" : "NoCandidates");
    if (candidates)
        line(yaml, 2, "candidates: %d", candidates);
}

static bool is_growing(const struct group_plan *group)
{
    return group->increase + group->upcoming > 0;
}

static void write_group(struct yaml *yaml, struct scaling *scaling, const struct scale_plan *plan,
                        const struct group_plan *group)
{
    struct group_state *state = group_state_of(scaling, group->group);
    atom failure = kept_map_get(&scaling->history.backed_off, state->id, NULL);
    const char *activity = is_growing(group) ? "InProgress" : "NoActivity";

    line(yaml, 0, "- name: %s", state->id);
    write_health(yaml, &state->conditions, group->healthy, &group->counts);
    line(yaml, 2, "cloudProviderTarget: %d", group->group->target);
    line(yaml, 2, "minSize: %d", group->group->min_size);
    line(yaml, 2, "maxSize: %d", group->group->max_size);
    open_condition(yaml, "scaleUp", &state->conditions.scale_up, failure ? "Backoff" : activity);
    if (failure) {
        line(yaml, 2, "backoffInfo:");
        line(yaml, 3, "errorCode: %s", state->failure_code);
        line(yaml, 3, "errorMessage: %s", quoted(atom_format("%.500s", failure)));
    }
    write_scale_down(yaml, &state->conditions, plan, group);
}

/* As Go prints a time: 2006-01-02 15:04:05 +0000 UTC. */
static atom go_time(int64_t seconds)
{
    struct short_text time = time_text(seconds);

    return atom_format("%.10s %.8s +0000 UTC", time.text, time.text + 11);
}

static void write_status(struct yaml *yaml, struct scaling *scaling, const struct scale_plan *plan)
{
    bool growing = false;

    VEC_EACH (group, plan->groups)
        growing |= is_growing(group);
    line(yaml, 0, "time: %s", go_time(yaml->now_s));
    line(yaml, 0, "autoscalerStatus: Running");
    line(yaml, 0, "clusterWide:");
    write_health(yaml, &scaling->conditions, !plan->halted, &plan->counts);
    open_condition(yaml, "scaleUp", &scaling->conditions.scale_up, growing ? "InProgress" : "NoActivity");
    write_scale_down(yaml, &scaling->conditions, plan, NULL);
    line(yaml, 0, "nodeGroups:%s", plan->groups.count ? "" : " []");
    VEC_EACH (group, plan->groups)
        write_group(yaml, scaling, plan, group);
}

static void on_written(void *context, const struct reply *reply)
{
    struct scaling *scaling = context;

    scaling->status_call = NULL;
    if (reply->outcome == OUTCOME_OK)
        VALUE_ASSIGN(scaling->status_uid,
                     atom_from(doc_get_text(doc_get(reply_doc(reply), "metadata"), "uid")));
    else if (reply->outcome != OUTCOME_NOT_SENT)
        log_warning("Cannot write the status ConfigMap", "err", reply->message);
}

void status_write(struct scaling *scaling, const struct scale_plan *plan)
{
    const struct autoscaler_options *options = scaling->options;
    struct yaml yaml = {.now_s = loop_unix_s(scaling->runtime->loop)};

    if (!options->write_status || options->watch_only || scaling->status_call)
        return;
    write_status(&yaml, scaling, plan);
    scaling->status_call = config_map_apply(
        scaling, options->status_name,
        labels_with(NULL, ATOM("cluster-autoscaler.kubernetes.io/last-updated"), go_time(yaml.now_s)),
        labels_with(NULL, ATOM("status"), atom_from(yaml.text.data)), on_written, scaling);
    buffer_free(&yaml.text);
}
