#include "plan/admission/objects.h"

atom admission_refuses_object(const struct cluster *cluster, const void *earlier, const void *object)
{
    const struct meta *meta = meta_of(object);

    (void)cluster;
    if (meta->created_s || meta->uid || !earlier || !meta_of(earlier)->created_s)
        return NULL;
    if (meta->kind >= KIND_REPLICA_SET && meta->kind <= KIND_DAEMON_SET &&
        ((const struct workload *)earlier)->selector != ((const struct workload *)object)->selector)
        return ATOM("spec.selector: field is immutable");
    return NULL;
}
