/* machines.h: all that the autoscaler asks of whatever makes machines: what there is, a new size for a group,
 * and which machine is to go first. Cluster API and OpenShift's Machine API are found by discovery, and
 * either may appear later. */
#pragma once
#include "codec/input/input.h"
#include "control/leadership.h"
#include "control/machines/resources.h"
#include "kube/watch/watch.h"
#include "model/group.h"
#include "plan/warnings.h"

struct provider;

/* `changed` is called when a group's specification or bounds change, or a machine fails. */
struct provider *provider_new(struct client *client, const struct provider_scope *scope,
                              loop_callback *changed, void *context);
void provider_free(struct provider *provider); /* takes NULL */

const struct inventory *provider_inventory(const struct provider *provider);
void provider_catch_up(struct provider *provider);
bool provider_is_fresh(const struct provider *provider);
struct fitness provider_fitness(const struct provider *provider); /* whether it may list enough to scale */

/* Each write is refused with a 409 unless the server still has the very version that is passed. */
struct call *provider_resize(struct provider *provider, const struct scalable *group, int32_t replicas,
                             reply_callback *done, void *context);
struct call *provider_mark(struct provider *provider, const struct machine *machine,
                           const struct scalable *group, reply_callback *done, void *context);
struct call *provider_unmark(struct provider *provider, const struct machine *machine, reply_callback *done,
                             void *context);

/* The generation that its group had when provider_mark() was called, or -1 if it has no such mark. */
int64_t provider_marked_at(const struct machine *machine);

/* Reads the same objects once, and gives `take` each document that has decoded. It runs the loop. What may
 * not be read is a warning.
 */
bool provider_read_once(struct client *client, const struct provider_scope *scope,
                        bool (*take)(void *context, const struct input_object *object), void *context,
                        struct warnings *warnings, struct error *err);
