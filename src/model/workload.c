#include "model/workload.h"

int32_t portion_of(struct portion portion, int32_t total)
{
    return portion.is_percent ? (int32_t)MIN(((int64_t)portion.number * total + 99) / 100, INT32_MAX)
                              : portion.number;
}

int32_t portion_rounded_down(struct portion portion, int32_t total)
{
    return portion.is_percent ? (int32_t)MIN((int64_t)portion.number * total / 100, INT32_MAX)
                              : portion.number;
}

bool workload_scales_in(const struct workload *workload)
{
    return workload->previous && workload->previous->replicas > workload->replicas;
}

bool job_is_hook(const struct workload *job)
{
    return labels_find(job->meta->annotations, ATOM("helm.sh/hook")) ||
           labels_find(job->meta->annotations, ATOM("argocd.argoproj.io/hook"));
}

static bool have_one_scheme(atom a, atom b)
{
    return a && b && strncmp(a, b, strcspn(a, ":") + 1) == 0;
}

enum template_change templates_compare(const struct workload *a, const struct workload *b)
{
    if (!a->template || !b->template)
        return TEMPLATE_NOT_KNOWN;
    if (have_one_scheme(a->digest, b->digest))
        return a->digest == b->digest && a->restarted_at == b->restarted_at ? TEMPLATE_SAME
                                                                            : TEMPLATE_CHANGED;
    if (!shapes_place_alike(a->template->shape, b->template->shape) ||
        labels_without(a->template->meta->labels, LABEL_TEMPLATE_HASH) !=
            labels_without(b->template->meta->labels, LABEL_TEMPLATE_HASH))
        return TEMPLATE_CHANGED;
    return TEMPLATE_NOT_KNOWN;
}

const struct workload *workload_over(const struct workload *earlier, const struct workload *manifest)
{
    struct workload applied = *manifest;
    struct meta meta = *manifest->meta;

    meta.uid = earlier->meta->uid;
    meta.created_s = earlier->meta->created_s;
    applied.meta = meta_intern(&meta);
    applied.previous = earlier->previous ? earlier->previous : earlier;
    if (!manifest->names_replicas && meta.created_s) /* an autoscaler may own the number */
        applied.replicas = earlier->replicas;
    if (!manifest->restarted_at) /* applying keeps what others have set */
        applied.restarted_at = earlier->restarted_at;
    if (!manifest->update_revision && !manifest->is_updating) {
        applied.current_revision = earlier->current_revision;
        applied.update_revision = earlier->update_revision;
        applied.is_updating = earlier->is_updating;
    }
    applied.change = (uint8_t)templates_compare(applied.previous, &applied);
    if (applied.change == TEMPLATE_NOT_KNOWN && !manifest->digest) /* two snapshots of it */
        applied.change = TEMPLATE_SAME;
    return workload_intern(&applied);
}
