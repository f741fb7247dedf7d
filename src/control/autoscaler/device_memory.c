#include "control/autoscaler/device_memory.h"

#include "base/log.h"
#include "codec/objects/objects.h"
#include "control/autoscaler/config_map.h"

#define RETRY_MS (5 * MINUTE_MS)

static atom name_of(const struct device_memory *memory)
{
    return atom_format("%s-devices", memory->scaling->options->status_name);
}

static void remember(struct device_memory *memory, LIST(label) records)
{
    struct kept_map *slices = &memory->scaling->history.slices;

    VALUE_ASSIGN(memory->records, records);
    kept_map_free(slices);
    EACH (entry, records) {
        struct device_record record;
        struct error err;

        if (device_record_decode(atom_text(entry->value), &record, &err))
            kept_map_put(slices, entry->key, record.machines, record.slices);
        else
            log_warning("Ignoring a group's stored devices", "configMap", name_of(memory), "key", entry->key,
                        "err", err.text);
    }
}

static void on_updated(void *context, struct doc *config_map)
{
    remember(context, field_labels(config_map, "data", 0));
}

static void on_deleted(void *context, atom namespace, atom name)
{
    struct device_memory *memory = context;

    (void)namespace, (void)name;
    remember(memory, NULL);
    kept_map_free(&memory->tried);
}

bool device_memory_load(struct device_memory *memory)
{
    const struct scaling *scaling = memory->scaling;

    if (!memory->informer && scaling->options->write_status &&
        scaling->runtime->cluster->objects[KIND_DEVICE_CLASS].count > 0)
        memory->informer = informer_new(
            scaling->runtime->client,
            &(struct informer_options){.collection = config_map_collection(scaling, name_of(memory)),
                                       .dispensable = true,
                                       .updated = on_updated,
                                       .deleted = on_deleted,
                                       .context = memory});
    return !memory->informer || informer_has_synced(memory->informer);
}

static void fail(struct device_memory *memory, const char *why)
{
    log_warning("Cannot store a group's devices, so a restart will forget them", "configMap", name_of(memory),
                "err", why);
    memory->failed_ms = scaling_now_ms(memory->scaling);
    kept_map_put(&memory->tried, memory->uid, NULL, NULL);
}

static void on_stored(void *context, const struct reply *reply)
{
    struct device_memory *memory = context;

    memory->call = NULL;
    if (reply->outcome == OUTCOME_OK && reply_doc(reply))
        on_updated(memory, reply_doc(reply));
    else
        fail(memory, reply->message);
}

static void on_slices_listed(void *context, const struct reply *reply)
{
    struct device_memory *memory = context;
    struct device_record record = {memory->group, memory->machines,
                                   kept_map_get(&memory->tried, memory->uid, NULL)};
    size_t count = list_count(record.slices);
    LIST(label) records = NULL;
    struct error err;

    memory->call = NULL;
    if (reply->outcome != OUTCOME_OK) {
        fail(memory, reply->message);
        return;
    }

    atom text = device_record_encode(&record, doc_get(reply_doc(reply), "items"));
    if (!device_record_decode(text, &record, &err) || !record.slices || list_count(record.slices) != count) {
        fail(memory, "its node's slices changed while they were read");
        return;
    }
    EACH (entry, memory->records) {
        if (list_has(memory->uids, entry->key))
            records = labels_with(records, entry->key, entry->value);
    }
    memory->call = config_map_apply(memory->scaling, name_of(memory), NULL,
                                    labels_with(records, memory->uid, text), on_stored, memory);
}

static bool have_same_devices(LIST(device_slice) a, LIST(device_slice) b)
{
    bool same = list_count(a) == list_count(b);

    for (size_t i = 0; same && i < list_count(a); i++)
        same = a[i]->devices == b[i]->devices && a[i]->counters == b[i]->counters;
    return same;
}

static bool is_news(const struct device_memory *memory, const struct group_plan *plan)
{
    atom uid = plan->group->source->meta->uid;
    LIST(device_slice) slices = plan->sampled ? plan->template->slices : NULL;

    return slices && slices != kept_map_get(&memory->tried, uid, NULL) &&
           !have_same_devices(slices, kept_map_get(&memory->scaling->history.slices, uid,
                                                   node_group_machine_stamp(plan->group)));
}

/* The model keeps too little of a slice to write it, so the server is asked for its own text. */
static void store(struct device_memory *memory, const struct scale_plan *plan, const struct group_plan *group)
{
    const struct runtime *runtime = memory->scaling->runtime;
    atom path = api_path(mirror_resource(runtime->mirror, KIND_DEVICE_SLICE), NULL, NULL, NULL);
    atom selector = atom_format("spec.nodeName=%s", group->template->slices[0]->reach->node_name);
    struct pointers uids = {0};

    VEC_EACH (each, plan->groups)
        pointers_add(&uids, each->group->source->meta->uid);
    VALUE_ASSIGN(memory->uids, pointers_to_list(&uids));
    VALUE_ASSIGN(memory->uid, group->group->source->meta->uid);
    VALUE_ASSIGN(memory->group, group->group->id);
    VALUE_ASSIGN(memory->machines, node_group_machine_stamp(group->group));
    kept_map_put(&memory->tried, memory->uid, NULL, group->template->slices);
    memory->call = client_send(runtime->client,
                               &(struct request){.path = path_with_query(path, "fieldSelector", selector),
                                                 .done = on_slices_listed,
                                                 .context = memory});
}

void device_memory_update(struct device_memory *memory, const struct scale_plan *plan)
{
    if (!memory->informer || memory->call || memory->scaling->options->watch_only ||
        scaling_is_within(memory->scaling, memory->failed_ms, RETRY_MS))
        return;
    VEC_EACH (group, plan->groups) {
        /* In a rollout the sample may be of the old machine template. */
        if (!group->group->rolling_out && is_news(memory, group)) {
            store(memory, plan, group);
            return;
        }
    }
}

void device_memory_free(struct device_memory *memory)
{
    const void *held[] = {memory->records, memory->uid, memory->group, memory->machines, memory->uids};

    call_cancel(memory->call);
    informer_free(memory->informer);
    kept_map_free(&memory->tried);
    for (size_t i = 0; i < COUNT_OF(held); i++)
        value_release(held[i]);
}
