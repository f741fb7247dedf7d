#include "plan/scale/buffer_size.h"

#include "plan/admission/admission.h"
#include "plan/workloads/workloads.h"

enum { BUFFER_POD_LIMIT = 20000 };

static bool fail(struct buffer_verdict *verdict, atom problem)
{
    verdict->problem = problem;
    verdict->count = 0;
    return false;
}

/* A pod's own volumes are made once it has a node, so only those that all of them mount say where it can go.
 */
static const struct pod *without_own_volumes(const struct pod *pod, const struct pod *template)
{
    struct shape shape = *pod->shape;

    shape.mounts = NULL;
    EACH (mount, template->shape->mounts) {
        if (!mount->ephemeral_claim)
            shape.mounts = list_with(shape.mounts, mount);
    }
    return pod_intern(&(struct pod){.meta = pod->meta, .shape = shape_intern(&shape)});
}

static bool model_from_template(struct scale_planner *planner, struct buffer_verdict *verdict, atom name)
{
    const struct meta *meta = verdict->buffer->meta;
    const struct pod *template =
        kept_map_get(&planner->request->provisioning->templates, meta->namespace, name);

    if (!template)
        return fail(verdict, atom_format("PodTemplate \"%s\" is missing, or cannot be read", name));

    const struct workload maker = {
        .meta = meta_intern(&(struct meta){.kind = KIND_REPLICA_SET,
                                           .namespace = meta->namespace,
                                           .name = atom_format("%s/buffer", meta->name)}),
        .template = pod_on_node(template, NULL)};
    verdict->model =
        without_own_volumes(pod_from_template(planner->cluster, &maker, maker.meta->name, NULL), template);
    return true;
}

static bool model_from_workload(struct scale_planner *planner, struct buffer_verdict *verdict)
{
    const struct capacity_buffer *buffer = verdict->buffer;
    const struct owner *target = buffer->scalable;
    enum kind kind = kind_find(target->api_version, target->kind);

    if (kind < KIND_REPLICATION_CONTROLLER || kind > KIND_JOB || kind == KIND_DAEMON_SET)
        return fail(verdict,
                    atom_format("berth does not know the pods of a %s: use a podTemplateRef", target->kind));

    const struct workload *workload =
        cluster_get(planner->cluster, kind, buffer->meta->namespace, target->name);
    if (!workload || !workload->template)
        return fail(verdict,
                    atom_format("%s \"%s\" is missing, or cannot be read", target->kind, target->name));
    verdict->model =
        without_own_volumes(expand_one_more(planner->cluster, workload, NULL), workload->template);
    verdict->has_peers = workload->replicas > 0;
    if (buffer->percent >= 0)
        verdict->count = MAX(verdict->count, ((int64_t)buffer->percent * workload->replicas + 99) / 100);
    return true;
}

static bool apply_limits(struct buffer_verdict *verdict)
{
    int64_t most = INT64_MAX;

    EACH (limit, verdict->buffer->limits) {
        int64_t amount = shape_amount(verdict->model->shape, limit->name);
        most = amount > 0 ? MIN(most, limit->amount / amount) : most;
    }
    if (verdict->buffer->limits && most == INT64_MAX)
        return fail(verdict, ATOM("its limits name nothing that its pod requests"));
    if (verdict->count < 0 && most == INT64_MAX)
        return fail(verdict, ATOM("it needs replicas, limits, or a percentage of a scalableRef"));
    verdict->count = verdict->count < 0 ? most : MIN(verdict->count, most);
    return true;
}

static bool measure(struct scale_planner *planner, struct buffer_verdict *verdict)
{
    const struct capacity_buffer *buffer = verdict->buffer;

    verdict->count = buffer->replicas;
    if (!buffer->template_name == !buffer->scalable)
        return fail(verdict, ATOM("it needs either a podTemplateRef or a scalableRef"));
    if (!(buffer->scalable ? model_from_workload(planner, verdict)
                           : model_from_template(planner, verdict, buffer->template_name)))
        return false;
    if (pod_refused(verdict->model))
        return fail(verdict, atom_format("its pod would be refused: %s", pod_refused(verdict->model)));
    return apply_limits(verdict);
}

/* Room is of no use to pods that a quota would refuse. Buffers of one namespace share what is left. */
static void apply_quotas(struct scale_planner *planner, struct buffer_verdict *verdict)
{
    struct quota_room room = quotas_room_for(planner->cluster, verdict->model);

    if (room.limit && room.count < verdict->count) {
        verdict->count = room.count;
        verdict->quota = room.quota->meta->name;
    }
}

static void charge_quotas(struct scale_planner *planner, const struct buffer_verdict *verdict)
{
    struct meta meta = *verdict->model->meta;

    for (int64_t i = 0; has_quotas(planner->cluster, meta.namespace) && i < verdict->count; i++) {
        meta.name = atom_format("%s/charge-%d", verdict->buffer->meta->name, (int)i);
        cluster_put(planner->cluster,
                    pod_intern(&(struct pod){.meta = meta_intern(&meta), .shape = verdict->model->shape}));
    }
}

void buffers_measure(struct scale_planner *planner)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    int64_t total = 0;

    VEC_EACH (verdict, planner->plan->buffers) {
        if (!measure(planner, verdict))
            continue;
        apply_quotas(planner, verdict);
        if (verdict->count > BUFFER_POD_LIMIT - total)
            fail(verdict, atom_format("it asks for %s pods, and all buffers together may ask for %d",
                                      number_text(verdict->count).text, BUFFER_POD_LIMIT));
        total += verdict->count;
        charge_quotas(planner, verdict);
    }
}
