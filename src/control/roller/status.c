#include "control/roller/status.h"

#include "io/metrics.h"
#include "plan/roll/roll.h"

static atom current_revision(const struct roll_status *status)
{
    const struct roll_record *latest = NULL;

    VEC_EACH (rolled, status->nodes) {
        const struct roll_record *record = &rolled->record;
        if (record->revision && record->state != ROLL_DONE)
            return record->revision;
        if (record->revision && (!latest || record->since_s > latest->since_s))
            latest = record;
    }
    return latest ? latest->revision : NULL;
}

bool roll_status_read(const struct cluster *cluster, atom_list pool, const char *revision,
                      struct roll_status *status, struct error *err)
{
    EACH (name, pool) {
        struct rolled_node rolled = {.node = cluster_get(cluster, KIND_NODE, NULL, name)};
        if (rolled.node->marks.roll)
            rolled.record = *rolled.node->marks.roll;
        if (rolled.record.problem)
            return error_set(err, "node %s: %s", name, rolled.record.problem);
        VEC_PUSH(status->nodes, rolled);
    }
    status->revision = value_retain(revision ? atom_from(revision) : current_revision(status));
    VEC_EACH (rolled, status->nodes) {
        rolled->updated = rolled->record.revision == status->revision && rolled->record.state == ROLL_DONE;
        rolled->unavailable = node_unavailability(rolled->node);
        if (status->revision && rolled->record.revision == status->revision)
            status->run = MAX(status->run, rolled->updated ? RUN_FINISHED : RUN_UNKNOWN);
        status->updated += rolled->updated;
        status->ready += rolled->updated && !rolled->unavailable;
        status->unavailable += rolled->unavailable != NULL;
        status->degraded += rolled->record.state == ROLL_DEGRADED;
    }
    return true;
}

void roll_status_free(struct roll_status *status)
{
    VEC_FREE(status->nodes);
    value_release(status->revision);
    value_release(status->runner);
}

void roll_status_write_metrics(const struct roll_status *status, struct buffer *out)
{
    const struct {
        const char *state;
        size_t count;
    } counts[] = {{"total", status->nodes.count},
                  {"updated", status->updated},
                  {"ready", status->ready},
                  {"unavailable", status->unavailable},
                  {"degraded", status->degraded}};

    metrics_write_header(out, "berth_roll_nodes", "The pool's nodes, as berth roll --status counts them.",
                         METRIC_GAUGE);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        metrics_write_sample(out, "berth_roll_nodes", (const char *const[]){"state", counts[i].state, NULL},
                             (double)counts[i].count);
    metrics_write_header(out, "berth_roll_drain_error",
                         "1 if a roll has stopped because this node did not drain.", METRIC_GAUGE);
    VEC_EACH (rolled, status->nodes)
        metrics_write_sample(
            out, "berth_roll_drain_error", (const char *const[]){"node", rolled->node->meta->name, NULL},
            rolled->record.state == ROLL_DEGRADED && rolled->record.failed_step == ROLL_DRAINING);
}
