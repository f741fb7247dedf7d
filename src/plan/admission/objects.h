/* objects.h: whether the API server would take a manifest, and what it makes of the object that it holds. */
#pragma once
#include "plan/setting.h"

bool is_manifest(const void *object); /* nothing in it shows that a server has held it */

/* Why it would refuse to apply `object` over `earlier`, which may be NULL; or NULL. It never refuses a node
 * or what came from a server, and a pod is judged as in pods.h. What a new object's namespace has against it
 * is only known to admit_cluster(). */
atom admission_refuses_object(const struct cluster *cluster, const void *earlier, const void *object);

/* What applying `manifest` makes of `earlier`, the object of the same name, which may be NULL. */
const void *admit_over(const void *earlier, const void *manifest);

/* Puts an object that has been read into the setting's cluster, or else among its refusals. */
void admission_apply(struct setting *setting, const void *object);
void admission_accept(struct setting *setting, const void *object);           /* whatever berth thinks */
void admission_refuse(struct setting *setting, const void *object, atom why); /* likewise */

bool is_created(const struct kept_map *created, const void *object); /* see setting.created */
