#include "plan/release/ruling.h"

const char *fault_reason_name(enum fault_reason reason)
{
    static const char *const names[] = {"Refused", "NoRoom", "Displaces", "NotKnown"};

    return names[reason];
}

void ruling_add(struct ruling *ruling, struct fault fault)
{
    value_retain(fault.object);
    value_retain(fault.detail);
    value_retain(fault.unplaced);
    value_retain(fault.summary);
    VEC_PUSH(ruling->faults, fault);
}

void ruling_note(struct ruling *ruling, atom note)
{
    pointers_add(&ruling->notes, value_retain(note));
}

static int compare_faults(const void *a, const void *b)
{
    const struct fault *first = a, *second = b;

    if (first->reason != second->reason)
        return COMPARE(first->reason, second->reason);
    return first->object != second->object ? atom_compare(first->object, second->object)
                                           : atom_compare(first->detail, second->detail);
}

void ruling_sort(struct ruling *ruling)
{
    VEC_SORT(ruling->faults, compare_faults);
}

void ruling_free(struct ruling *ruling)
{
    VEC_EACH (fault, ruling->faults) {
        value_release(fault->object);
        value_release(fault->detail);
        value_release(fault->unplaced);
        value_release(fault->summary);
    }
    VEC_FREE(ruling->faults);
    pointers_release(&ruling->notes);
}

atom fault_object(const char *kind, atom name)
{
    return atom_format("%s/%s", kind, name);
}

atom fault_object_of(const void *object)
{
    return fault_object(kind_title(meta_of(object)->kind), object_name(object));
}

atom fault_workload_of(const struct cluster *cluster, const struct pod *pod)
{
    return fault_object(workload_kind(cluster, pod), workload_name(cluster, pod));
}
