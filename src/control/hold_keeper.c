#include "control/hold_keeper.h"

#include "base/log.h"
#include "kube/watch/watch.h"
#include "model/lease_holder.h"

struct hold_keeper {
    struct informer *informer;
    bool is_berth;
};

/* Between two leaders it has no holder, and the next is most likely the same program. */
static void on_updated(void *context, struct doc *lease)
{
    struct hold_keeper *keeper = context;
    atom holder = field_atom(field_object(lease, "spec", 2), "holderIdentity", 1);

    if (!holder || holder_is_berth(holder) == keeper->is_berth)
        return;
    keeper->is_berth = !keeper->is_berth;
    log_info(keeper->is_berth ? "The scheduler is berth, which keeps holds" : "The scheduler keeps no holds",
             "holder", holder);
}

static void on_deleted(void *context, atom namespace, atom name)
{
    (void)namespace, (void)name;
    ((struct hold_keeper *)context)->is_berth = false;
}

struct hold_keeper *hold_keeper_new(struct client *client, const struct election_config *lease,
                                    enum hold_keeping told)
{
    struct hold_keeper *keeper = NEW(hold_keeper);
    const struct informer_options options = {
        .collection = {.resource = {"coordination.k8s.io", "v1", "leases", false},
                       .namespace = lease->namespace,
                       .field_selector = atom_format("metadata.name=%s", lease->name)},
        .dispensable = true,
        .updated = on_updated,
        .deleted = on_deleted,
        .context = keeper};

    *keeper = (struct hold_keeper){.is_berth = told == HOLDS_KEPT};
    if (told == HOLDS_BY_LEASE)
        keeper->informer = informer_new(client, &options);
    return keeper;
}

void hold_keeper_free(struct hold_keeper *keeper)
{
    if (keeper)
        informer_free(keeper->informer);
    free(keeper);
}

bool hold_keeper_is_known(const struct hold_keeper *keeper)
{
    return !keeper->informer || informer_has_synced(keeper->informer);
}

bool hold_keeper_is_berth(const struct hold_keeper *keeper)
{
    return keeper->is_berth;
}
