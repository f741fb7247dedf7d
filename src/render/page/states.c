#include "render/page/states.h"

#include "engine/owners.h"
#include "plan/simulate/simulate.h"
#include "render/page/series.h"

/* Writes the key's position. Returns whether it is new, in which case the caller adds its entry. */
static bool write_number(struct json *json, struct dictionary *dictionary, const void *first,
                         const void *second)
{
    intptr_t number = map_count_of(&dictionary->numbers, first, second);
    bool is_new = number == 0;

    if (is_new)
        number = map_add(&dictionary->numbers, value_retain(first), value_retain(second),
                         (intptr_t)dictionary->numbers.count + 1);
    json_integer(json, NULL, number - 1);
    return is_new;
}

static void release_keys(struct map *map)
{
    MAP_EACH (entry, *map) {
        value_release(entry->first);
        value_release(entry->second);
    }
    map_free(map);
}

static void dictionary_free(struct dictionary *dictionary)
{
    release_keys(&dictionary->numbers);
    buffer_free(&dictionary->entries);
}

static void write_amount(struct json *json, const char *resource, int64_t amount)
{
    json_begin_array(json, NULL);
    json_string(json, NULL, resource);
    json_integer(json, NULL, amount);
    json_end_array(json);
}

static void add_requests(struct buffer *entries, const struct shape *shape)
{
    struct json json = series_next(entries);

    json_begin_array(&json, NULL);
    EACH (request, shape->requests)
        write_amount(&json, request->resource, request->amount);
    if (shape->device_claims)
        write_amount(&json, "device claims", (int64_t)list_count(shape->device_claims));
    json_end_array(&json);
}

static void write_pod(struct json *json, struct states *states, const struct cluster *cluster,
                      const struct pod *pod)
{
    atom owner = workload_title(cluster, pod);

    json_begin_array(json, NULL);
    json_string(json, NULL, object_name(pod));
    if (write_number(json, &states->owners, owner, NULL)) {
        struct json entry = series_next(&states->owners.entries);
        json_string(&entry, NULL, atom_text(owner));
    }
    if (write_number(json, &states->requests, pod->shape->requests, pod->shape->device_claims))
        add_requests(&states->requests.entries, pod->shape);
    if (pod->meta->deletion_s)
        json_bool(json, NULL, true);
    json_end_array(json);
}

static void write_pods(struct json *json, struct states *states, const struct cluster *cluster,
                       const struct host *host)
{
    AUTO(pointers) pods = {0};

    VEC_EACH (pod, host->pods)
        pointers_add(&pods, *pod);
    VEC_SORT(pods, objects_compare);
    json_begin_array(json, "pods");
    VEC_EACH (pod, pods)
        write_pod(json, states, cluster, *pod);
    json_end_array(json);
}

/* cpu, memory and pods; then extended resources, whatever else is asked for, and devices. */
static void write_fills(struct json *json, const struct cluster *cluster, const struct host *host)
{
    AUTO(utilisations) fills = {0};
    AUTO(map) resources = {0};

    map_slot(&resources, RESOURCE_CPU, NULL);
    map_slot(&resources, RESOURCE_MEMORY, NULL);
    map_slot(&resources, RESOURCE_PODS, NULL);
    EACH (resource, host->node->allocatable) {
        if ((resource->amount > 0 && resource_is_extended(resource->name)) ||
            host_requested(host, resource->name) > 0)
            map_slot(&resources, resource->name, NULL);
    }
    MAP_EACH (entry, resources)
        VEC_PUSH(fills, (struct utilisation){entry->first, host_requested(host, entry->first),
                                             host_allocatable(host, entry->first)});
    host_add_device_utilisation(cluster, host, &fills);
    json_begin_array(json, "fills");
    VEC_EACH (fill, fills) {
        json_begin_array(json, NULL);
        json_string(json, NULL, fill->resource);
        json_integer(json, NULL, fill->requested);
        json_integer(json, NULL, fill->allocatable);
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_traits(struct json *json, struct states *states, const struct node *node)
{
    json_begin_array(json, "labels");
    EACH (label, node->meta->labels) {
        if (write_number(json, &states->labels, label, NULL)) {
            struct json entry = series_next(&states->labels.entries);
            json_string(&entry, NULL, atom_format("%s=%s", atom_text(label->key), atom_text(label->value)));
        }
    }
    json_end_array(json);
    json_begin_array(json, "taints");
    EACH (taint, node->taints) {
        AUTO(buffer) text = {0};
        taint_describe(taint, &text);
        json_string(json, NULL, buffer_text(&text));
    }
    json_end_array(json);
}

static struct buffer describe_node(struct states *states, const struct cluster *cluster,
                                   const struct node *node)
{
    const struct host *host = cluster_host(cluster, node->meta->name);
    struct buffer text = {0};
    struct json json = {.out = &text};

    json_begin_object(&json, NULL);
    json_string(&json, "name", node->meta->name);
    json_string(&json, "zone", atom_text(node_zone(node)));
    json_bool(&json, "cordoned", node->cordoned);
    json_bool(&json, "ready", node->ready);
    write_fills(&json, cluster, host);
    write_traits(&json, states, node);
    write_pods(&json, states, cluster, host);
    json_end_object(&json);
    return text;
}

static void add_waiting(struct states *states, struct state *state, const struct cluster *cluster)
{
    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        struct json json = series_next(&state->waiting);
        if (pod_is_pending(entry->value))
            write_pod(&json, states, cluster, entry->value);
    }
}

void states_take_present(struct states *states, const struct cluster *cluster)
{
    struct buffer *all = &states->present.nodes;
    AUTO(pointers) nodes = {0};

    cluster_list(cluster, KIND_NODE, &nodes);
    VEC_EACH (node, nodes) {
        AUTO(buffer) text = describe_node(states, cluster, *node);
        buffer_separate(all, ",");
        map_add(&states->present_nodes, value_retain(meta_of(*node)->name), NULL, (intptr_t)all->length + 1);
        buffer_add(all, text.data);
    }
    add_waiting(states, &states->present, cluster);
}

static bool is_as_present(const struct states *states, atom name, const struct buffer *text)
{
    intptr_t start = map_count_of(&states->present_nodes, name, NULL) - 1;

    return start >= 0 && strncmp(states->present.nodes.data + start, text->data, text->length) == 0;
}

void states_take_outcome(struct states *states, const struct cluster *cluster)
{
    AUTO(pointers) nodes = {0};

    ASSERT(!states->has_outcome);
    states->has_outcome = true;
    cluster_list(cluster, KIND_NODE, &nodes);
    VEC_EACH (node, nodes) {
        AUTO(buffer) text = describe_node(states, cluster, *node);
        struct json json = series_next(&states->outcome.nodes);
        if (!is_as_present(states, meta_of(*node)->name, &text))
            json_raw(&json, NULL, text.data);
    }
    MAP_EACH (entry, states->present_nodes) {
        struct json json = series_next(&states->gone);
        if (!cluster_host(cluster, entry->first))
            json_string(&json, NULL, entry->first);
    }
    add_waiting(states, &states->outcome, cluster);
}

static void write_state(struct json *json, const char *key, const struct state *state)
{
    json_begin_object(json, key);
    series_write(json, "nodes", &state->nodes);
    series_write(json, "waiting", &state->waiting);
    json_end_object(json);
}

void states_write(const struct states *states, struct json *json)
{
    series_write(json, "labels", &states->labels.entries);
    series_write(json, "owners", &states->owners.entries);
    series_write(json, "requests", &states->requests.entries);
    write_state(json, "present", &states->present);
    if (states->has_outcome)
        write_state(json, "outcome", &states->outcome);
    series_write(json, "gone", &states->gone);
}

static void state_free(struct state *state)
{
    buffer_free(&state->nodes);
    buffer_free(&state->waiting);
}

void states_free(struct states *states)
{
    state_free(&states->present);
    state_free(&states->outcome);
    buffer_free(&states->gone);
    release_keys(&states->present_nodes);
    dictionary_free(&states->labels);
    dictionary_free(&states->owners);
    dictionary_free(&states->requests);
}
