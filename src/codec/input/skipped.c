#include "codec/input/skipped.h"

enum { DEPTH_SEARCHED = 8 };

static bool asks_for_pods(const struct doc *doc, int depth)
{
    static const char *const counts[] = {"replicas", "replicaCount", "instances"};
    const struct doc *resources = doc_get(doc, "resources");

    if (doc_first(doc_get(doc, "containers")) || doc_first(doc_get(resources, "requests")) ||
        doc_first(doc_get(resources, "limits")))
        return true;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        const struct doc *count = doc_get(doc, counts[i]);
        if (count && count->type == DOC_NUMBER)
            return true;
    }
    DOC_EACH (child, depth < DEPTH_SEARCHED ? doc : NULL) {
        if (asks_for_pods(child, depth + 1))
            return true;
    }
    return false;
}

/* These speak of replicas or containers, and make no pods. */
static bool is_harmless(const struct input_object *object)
{
    static const char *const groups[] = {
        "apiextensions.k8s.io/", "cluster.x-k8s.io/", "machine.openshift.io/", "autoscaling.k8s.io/",
        "metrics.k8s.io/",       "kyverno.io/",       "autoscaling.x-k8s.io/"};

    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (strstr(object->api_version, groups[i]))
            return true;
    }
    return false;
}

bool input_is_skipped_workload(const struct input_object *object)
{
    return kind_find(object->api_version, object->kind) == KIND_COUNT && !is_harmless(object) &&
           asks_for_pods(doc_get(object->doc, "spec"), 0);
}
