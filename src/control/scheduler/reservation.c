#include "control/scheduler/reservation.h"

#include "control/scheduler/bodies.h"

struct reservation reservation_assume(struct mirror *mirror, const struct takings *takings)
{
    struct pointers awaited = {0}, unwritten = {0};

    VEC_EACH (taking, *takings) {
        if (meta_of(taking->after)->kind == KIND_DEVICE_CLAIM)
            continue;
        pointers_add(&awaited, taking->after);
        if (taking->before == taking->after)
            continue;
        /* The write names this version, so the next one either has it or makes it fail. */
        mirror_assume(mirror, taking->after, NULL);
        pointers_add(&unwritten, taking->after);
    }
    return (struct reservation){value_retain(pointers_to_list(&awaited)),
                                value_retain(pointers_to_list(&unwritten)), 0};
}

bool reservation_next_write(struct reservation *reservation, const struct mirror *mirror,
                            struct request *request, struct buffer *body)
{
    if (reservation->written == list_count(reservation->unwritten))
        return false;
    const void *object = reservation->unwritten[reservation->written++];
    if (meta_of(object)->kind == KIND_VOLUME) {
        const struct volume *reported = mirror_reported(mirror, object);
        body_for_volume(object, reported && reported->claim_name, body);
    } else {
        body_for_claim(object, body);
    }
    *request = (struct request){.method = "PATCH",
                                .path = object_path(object, NULL),
                                .content_type = CONTENT_MERGE_PATCH,
                                .body = body->data};
    return true;
}

static bool still_stands(const struct cluster *cluster, const void *reserved, atom node_name,
                         struct error *err)
{
    const void *current = cluster_current(cluster, reserved);

    if (meta_of(reserved)->kind == KIND_VOLUME) {
        const struct volume *volume = current;
        if (!volume || volume->claim_uid != ((const struct volume *)reserved)->claim_uid)
            return error_set(err, "ClaimRef got reset for pv \"%s\"", meta_of(reserved)->name);
        return true;
    }
    const struct claim *claim = current;
    if (!claim ||
        (!claim->bound && labels_get(claim->meta->annotations, ANNOTATION_SELECTED_NODE) != node_name))
        return error_set(err, "provisioning failed for PVC \"%s\"", meta_of(reserved)->name);
    return true;
}

static enum reservation_state check_mount(const struct cluster *cluster, const struct pod *placed,
                                          const struct mount *mount, const struct node *node,
                                          struct error *err)
{
    atom name = pod_claim_name(placed, mount);
    const struct claim *claim = cluster_get(cluster, KIND_CLAIM, placed->meta->namespace, name);

    if (!claim) {
        error_set(err, "persistentvolumeclaim \"%s\" not found", atom_text(name));
        return RESERVATION_FAILED;
    }
    const struct volume *volume = cluster_get(cluster, KIND_VOLUME, NULL, claim->volume_name);
    if (volume && !node_selector_matches(volume->affinity, node)) {
        error_set(err, "pv \"%s\" node affinity doesn't match node \"%s\"", volume->meta->name,
                  node->meta->name);
        return RESERVATION_FAILED;
    }
    return volume && claim->bound ? RESERVATION_BOUND : RESERVATION_WAITING;
}

enum reservation_state reservation_check(const struct reservation *reservation, const struct cluster *cluster,
                                         const struct pod *placed, struct error *err)
{
    const struct host *host = cluster_host(cluster, placed->node_name);
    enum reservation_state state = RESERVATION_BOUND;

    if (!host) {
        error_set(err, "node \"%s\" is gone", placed->node_name);
        return RESERVATION_FAILED;
    }
    EACH (object, reservation->awaited) {
        if (!still_stands(cluster, object, placed->node_name, err))
            return RESERVATION_FAILED;
    }
    EACH (mount, reservation->awaited ? placed->shape->mounts : NULL) {
        enum reservation_state its = check_mount(cluster, placed, mount, host->node, err);
        if (its == RESERVATION_FAILED)
            return its;
        state = its == RESERVATION_WAITING ? its : state;
    }
    return state;
}

void reservation_release(const struct reservation *reservation, struct mirror *mirror)
{
    EACH (object, reservation->unwritten) {
        if (cluster_current(mirror_cluster(mirror), object) == object)
            mirror_forget(mirror, object);
    }
}

void reservation_free(struct reservation *reservation)
{
    value_release(reservation->awaited);
    value_release(reservation->unwritten);
}
