/* Changing a node's taints with JSON patches that test what they rely on. A patch of the whole list would
 * overwrite others' taints, and one with a resourceVersion would lose to every status update. */
#include "codec/format/format.h"
#include "control/autoscaler/parts.h"

/* The node was cordoned before its removal began, so undoing that must leave it so. */
#define TAINT_KEEP_CORDON ATOM("berth/keep-cordon")

static void operate(struct json *json, const char *operation, const char *path, const char *value)
{
    json_begin_object(json, NULL);
    json_string(json, "op", operation);
    json_string(json, "path", path);
    if (value)
        json_raw(json, "value", value);
    json_end_object(json);
}

static void test_text(struct json *json, const char *path, const char *text)
{
    AUTO(buffer) quoted = {0};

    buffer_add_quoted(&quoted, atom_text(text), strlen(atom_text(text)));
    operate(json, "test", path, quoted.data);
}

static void add_taint(struct json *json, atom key, enum effect effect)
{
    operate(json, "add", "/spec/taints/-",
            atom_format("{\"key\":\"%s\",\"value\":\"%s\",\"effect\":\"%s\"}", key,
                        number_text(unix_s()).text, effect_names[effect]));
}

static void drop_taints(struct json *json, const struct node *node, atom key, atom other_key)
{
    for (size_t i = list_count(node->taints); node->taints && i-- > 0;) {
        atom found = node->taints[i]->key;
        if (found == key || found == other_key) {
            test_text(json, atom_format("/spec/taints/%zu/key", i), found);
            operate(json, "remove", atom_format("/spec/taints/%zu", i), NULL);
        }
    }
}

static void condemn(struct json *json, const struct node *node, bool cordon)
{
    add_taint(json, TAINT_TO_BE_DELETED, EFFECT_NO_SCHEDULE);
    operate(json, "test", "/spec/unschedulable", node->cordoned ? "true" : "null");
    if (node->cordoned && !node_has_taint(node, TAINT_KEEP_CORDON))
        add_taint(json, TAINT_KEEP_CORDON, EFFECT_PREFER_NO_SCHEDULE);
    else if (cordon)
        operate(json, "add", "/spec/unschedulable", "true");
}

struct call *node_edit(const struct autoscaler *autoscaler, const struct node *node, enum node_edit edit,
                       reply_callback *done, void *context)
{
    AUTO(buffer) body = {0};
    struct json json = {.out = &body};
    bool cordon = autoscaler->options->cordon;

    json_begin_array(&json, NULL);
    test_text(&json, "/metadata/uid", node->meta->uid);
    if (!node->taints) {
        operate(&json, "test", "/spec/taints", "null");
        operate(&json, "add", "/spec/taints", "[]");
    }
    switch (edit) {
    case EDIT_CONDEMN:
        condemn(&json, node, cordon);
        break;
    case EDIT_REPRIEVE:
        drop_taints(&json, node, TAINT_TO_BE_DELETED, TAINT_KEEP_CORDON);
        if (cordon && !node_has_taint(node, TAINT_KEEP_CORDON))
            operate(&json, "add", "/spec/unschedulable", "false");
        break;
    case EDIT_ADD_CANDIDATE:
        add_taint(&json, TAINT_DELETION_CANDIDATE, EFFECT_PREFER_NO_SCHEDULE);
        break;
    case EDIT_DROP_CANDIDATE:
        drop_taints(&json, node, TAINT_DELETION_CANDIDATE, TAINT_DELETION_CANDIDATE);
        break;
    }
    json_end_array(&json);
    return client_send(autoscaler->client, &(struct request){.method = "PATCH",
                                                             .path = object_path(node, NULL),
                                                             .content_type = CONTENT_JSON_PATCH,
                                                             .body = body.data,
                                                             .done = done,
                                                             .context = context});
}
