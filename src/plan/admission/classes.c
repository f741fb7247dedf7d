#include "plan/admission/classes.h"

#include "model/policy.h"

const struct priority_class *built_in_priority_class(atom name)
{
    bool for_node = name == ATOM("system-node-critical");

    if (!for_node && name != ATOM("system-cluster-critical"))
        return NULL;
    return priority_class_intern(&(struct priority_class){
        .meta = meta_intern(&(struct meta){.kind = KIND_PRIORITY_CLASS, .name = name}),
        .value = for_node ? 2000001000 : 2000000000});
}

static const struct priority_class *find_priority_class(const struct cluster *cluster, atom name)
{
    const struct priority_class *class = cluster_get(cluster, KIND_PRIORITY_CLASS, NULL, name);

    return class ? class : built_in_priority_class(name);
}

static const struct priority_class *default_priority_class(const struct cluster *cluster)
{
    const struct priority_class *lowest = NULL;

    MAP_EACH (entry, cluster->objects[KIND_PRIORITY_CLASS]) {
        const struct priority_class *class = entry->value;
        if (class->is_default && (!lowest || class->value < lowest->value))
            lowest = class;
    }
    return lowest;
}

void apply_priority_class(const struct cluster *cluster, struct draft *draft, struct warnings *warnings)
{
    struct shape *shape = &draft->shape;

    if (shape->has_priority)
        return;

    const struct priority_class *class = shape->priority_class
                                             ? find_priority_class(cluster, shape->priority_class)
                                             : default_priority_class(cluster);
    if (class) {
        shape->priority_class = class->meta->name;
        shape->priority = class->value;
        shape->never_preempts |= class->never_preempts;
        shape->has_priority = true;
    } else if (shape->priority_class && cluster_knows(cluster, KIND_PRIORITY_CLASS)) {
        warnings_add(warnings, "PriorityClass %s was not found, so the API server would refuse its pods",
                     shape->priority_class);
    } else if (shape->priority_class) {
        warnings_add(warnings, "PriorityClass %s is not known, so its pods get priority 0 here",
                     shape->priority_class);
    }
}

void apply_runtime_class(const struct cluster *cluster, struct draft *draft, struct warnings *warnings)
{
    atom name = draft->spec.runtime_class;
    const struct runtime_class *class = cluster_get(cluster, KIND_RUNTIME_CLASS, NULL, name);

    if (class) {
        draft->spec.overhead = class->overhead;
        draft_select(draft, class->node_labels);
        draft_tolerate(draft, class->tolerations);
    } else if (name && !cluster_knows(cluster, KIND_RUNTIME_CLASS)) {
        warnings_add(warnings,
                     "RuntimeClass %s is not known, so its overhead and node selector may be missed", name);
    }
}

atom classes_refuse(const struct cluster *cluster, const struct pod *pod)
{
    atom priority = pod->shape->priority_class, runtime = pod->shape->spec->runtime_class;
    const struct runtime_class *class = cluster_get(cluster, KIND_RUNTIME_CLASS, NULL, runtime);
    atom conflict = class ? conflicting_node_label(pod->shape, class->node_labels) : NULL;

    if (priority && cluster_knows(cluster, KIND_PRIORITY_CLASS) && !find_priority_class(cluster, priority))
        return atom_format("no PriorityClass with name %s was found", priority);
    if (runtime && cluster_knows(cluster, KIND_RUNTIME_CLASS) && !class)
        return atom_format("RuntimeClass \"%s\" not found", runtime);
    return conflict ? atom_format("conflict: RuntimeClass %s and the pod's nodeSelector differ in %s",
                                  runtime, conflict)
                    : NULL;
}
