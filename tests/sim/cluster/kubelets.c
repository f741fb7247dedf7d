#include "cluster/kubelets.h"

#include "base/map.h"

#define HEARTBEAT_MS (10 * SECOND_MS)
#define SILENCE_MS (50 * SECOND_MS) /* after which a node is unreachable */

static const char actor[] = "kubelet";

/* Times are kept in maps' values, under UIDs that the store retains. */
struct kubelets {
    struct store *store;
    struct reconciler *reconciler;
    struct map ready_ms, stopped_ms;    /* of pods */
    struct map heartbeat_ms, booted_ms; /* of nodes; the second only while one is down */
    int64_t now_ms, due_ms;             /* of this pass */
};

static int64_t time_of(const struct map *times, const struct tree *object)
{
    return map_count_of(times, uid_of(object), NULL);
}

static void set_time(struct map *times, const struct tree *object, int64_t ms)
{
    map_add(times, uid_of(object), NULL, ms - time_of(times, object));
}

static bool has_come(struct kubelets *kubelets, int64_t ms)
{
    if (ms > kubelets->now_ms)
        kubelets->due_ms = MIN(kubelets->due_ms, ms);
    return ms <= kubelets->now_ms;
}

static const struct tree *readiness(const struct store *store, const char *status)
{
    return tree_yaml("status: {conditions: [{type: Ready, status: '%s', lastTransitionTime: '%s'}]}", status,
                     store_time(store, 0).text);
}

static const struct tree *booted(const struct store *store, const struct tree *node)
{
    return tree_merge(
        is_ready(node) ? node : tree_merge(node, readiness(store, "True"), true),
        tree_yaml(
            "status: {nodeInfo: {bootID: boot-%d}, conditions: [{type: Ready, lastHeartbeatTime: '%s'}]}",
            (int)store_version(store), store_time(store, 0).text),
        true);
}

const struct tree *node_new(const struct store *store, const char *name, int millicpu)
{
    return booted(
        store,
        tree_yaml("{kind: Node, metadata: {name: &name %s, labels: {kubernetes.io/hostname: *name}},"
                  " spec: {providerID: 'sim://%s'},"
                  " status: {capacity: &room {cpu: %dm, memory: 16Gi, pods: '110'}, allocatable: *room}}",
                  name, name, millicpu));
}

static void run_pod(struct store *store, const struct tree *pod, const char *ready)
{
    const struct tree *patch = tree_set(readiness(store, ready), "status.phase", tree_string("Running"));

    if (!tree_at(pod, "status.startTime"))
        patch = tree_set(patch, "status.startTime", tree_string(store_time(store, 0).text));
    store_patch(store, actor, pod, patch);
}

void pod_make_ready(struct store *store, const struct tree *pod)
{
    run_pod(store, pod, "True");
}

/* Whether the pod's delay has passed since this was first asked. */
static bool has_waited(struct kubelets *kubelets, struct map *times, const struct tree *pod,
                       const char *delay_path)
{
    int64_t delay_ms;

    if (!time_of(times, pod)) {
        if (!duration_parse(atom_text(tree_text(pod, delay_path)), &delay_ms))
            delay_ms = loop_jitter(store_loop(kubelets->store), SECOND_MS, 5 * SECOND_MS);
        set_time(times, pod, kubelets->now_ms + delay_ms);
    }
    return has_come(kubelets, time_of(times, pod));
}

static void sync_pod(struct kubelets *kubelets, const struct tree *pod)
{
    if (is_terminating(pod)) {
        if (has_waited(kubelets, &kubelets->stopped_ms, pod, "metadata.annotations.sim/stop"))
            store_remove(kubelets->store, actor, pod);
    } else if (!is_ready(pod)) {
        if (has_waited(kubelets, &kubelets->ready_ms, pod, "metadata.annotations.sim/start"))
            run_pod(kubelets->store, pod, "True");
        else if (tree_is(pod, "status.phase", "Pending"))
            run_pod(kubelets->store, pod, "False");
    }
}

static void stop_pods_on(struct kubelets *kubelets, const struct tree *node)
{
    EACH (pod, store_list(kubelets->store, "Pod")) {
        if (node_of(pod) == name_of(node) && is_ready(pod)) {
            set_time(&kubelets->ready_ms, pod, 0);
            run_pod(kubelets->store, pod, "False");
        }
    }
}

static void renew_lease(struct kubelets *kubelets, const struct tree *node)
{
    struct store *store = kubelets->store;
    const struct tree *lease = store_get(store, "Lease", "kube-node-lease", name_of(node));

    if (!lease)
        lease = tree_yaml("{kind: Lease, metadata: {namespace: kube-node-lease, name: &name %s},"
                          " spec: {holderIdentity: *name, leaseDurationSeconds: 40}}",
                          name_of(node));
    store_put(store, actor,
              tree_set(lease, "spec.renewTime",
                       tree_string(micro_time_text(loop_unix_us(store_loop(store))).text)));
    set_time(&kubelets->heartbeat_ms, node, kubelets->now_ms);
}

/* As the node lifecycle controller does, so that it races with whoever else edits the node. */
static void sync_taints(struct store *store, const struct tree *node)
{
    const struct tree *tainted =
        with_taint(node, "node.kubernetes.io/unschedulable", has_cordon(node) ? "NoSchedule" : NULL);

    tainted = with_taint(tainted, "node.kubernetes.io/unreachable", is_ready(node) ? NULL : "NoSchedule");
    if (tainted != node)
        store_put(store, "lifecycle", tainted);
}

static void sync_node(struct kubelets *kubelets, const struct tree *node)
{
    struct store *store = kubelets->store;
    int64_t booted_ms = time_of(&kubelets->booted_ms, node),
            heartbeat_ms = time_of(&kubelets->heartbeat_ms, node);

    if (!booted_ms) {
        if (has_come(kubelets, heartbeat_ms + HEARTBEAT_MS))
            renew_lease(kubelets, node);
        has_come(kubelets, kubelets->now_ms + HEARTBEAT_MS);
    } else if (has_come(kubelets, booted_ms)) {
        set_time(&kubelets->booted_ms, node, 0);
        node = store_put(store, actor, booted(store, node));
        stop_pods_on(kubelets, node);
    } else if (is_ready(node) && has_come(kubelets, heartbeat_ms + SILENCE_MS)) {
        node = store_patch(store, "lifecycle", node, readiness(store, "Unknown"));
        stop_pods_on(kubelets, node);
    }
    sync_taints(store, node);
}

static int64_t reconcile(struct store *store, void *context)
{
    struct kubelets *kubelets = context;

    kubelets->now_ms = loop_now_ms(store_loop(store));
    kubelets->due_ms = INT64_MAX;
    EACH (node, store_list(store, "Node"))
        sync_node(kubelets, node);
    EACH (pod, store_list(store, "Pod")) {
        const struct tree *node = is_serving(pod) ? NULL : store_get(store, "Node", NULL, node_of(pod));
        if (node && !time_of(&kubelets->booted_ms, node))
            sync_pod(kubelets, pod);
    }
    return kubelets->due_ms;
}

void kubelets_crash_pod(struct kubelets *kubelets, const struct tree *pod, int64_t down_ms)
{
    set_time(&kubelets->ready_ms, pod, loop_now_ms(store_loop(kubelets->store)) + down_ms);
    store_patch(kubelets->store, "crash", pod, readiness(kubelets->store, "False"));
}

void kubelets_reboot(struct kubelets *kubelets, const char *node_name, int64_t down_ms)
{
    const struct tree *node = store_get(kubelets->store, "Node", NULL, node_name);

    if (node)
        set_time(&kubelets->booted_ms, node, loop_now_ms(store_loop(kubelets->store)) + down_ms);
    reconciler_wake(kubelets->reconciler);
}

bool kubelets_is_down(const struct kubelets *kubelets, const char *node_name)
{
    return time_of(&kubelets->booted_ms, store_get(kubelets->store, "Node", NULL, node_name)) != 0;
}

struct kubelets *kubelets_new(struct store *store)
{
    struct kubelets *kubelets = NEW(kubelets);

    kubelets->store = store;
    kubelets->reconciler = reconciler_new(store, CHOICES("Pod", "Node"), reconcile, kubelets);
    return kubelets;
}

void kubelets_free(struct kubelets *kubelets)
{
    reconciler_free(kubelets->reconciler);
    map_free(&kubelets->ready_ms);
    map_free(&kubelets->stopped_ms);
    map_free(&kubelets->heartbeat_ms);
    map_free(&kubelets->booted_ms);
    free(kubelets);
}
