/* NodePorts: two pods cannot listen on one host port. */
#include "engine/plugins/plugin.h"

static bool ports_clash(const struct host_port *a, const struct host_port *b)
{
    return a->number == b->number && a->protocol == b->protocol &&
           (!a->address || !b->address || a->address == b->address);
}

static bool uses(const struct pod *pod, const struct host_port *wanted)
{
    EACH (port, pod->shape->ports) {
        if (ports_clash(port, wanted))
            return true;
    }
    return false;
}

static const struct pod *user_of(const struct host_port *wanted, const struct host *host)
{
    VEC_EACH (pod, host->pods) {
        if (uses(*pod, wanted))
            return *pod;
    }
    return NULL;
}

static bool weigh(const struct attempt *attempt, const struct rejection *rejection, const struct host *host,
                  int64_t *spare, struct map *shares)
{
    (void)attempt;
    *spare = 0;
    VEC_EACH (pod, host->pods) {
        if (uses(*pod, rejection->context))
            *spare -= map_add(shares, *pod, rejection, 1);
    }
    return true;
}

static void describe(const struct attempt *attempt, const void *context, const struct host *host,
                     struct buffer *out)
{
    const struct host_port *port = context;

    (void)attempt;
    buffer_format(out, "port %d/%s is taken by pod %s", (int)port->number, port->protocol,
                  object_name(user_of(port, host)));
}

static void filter(struct attempt *attempt)
{
    EACH (port, attempt->pod->shape->ports) {
        const struct counts *users = ledger_get(&attempt->cluster->ports, port_on_all_addresses(port), NULL);
        struct bitset taken = attempt_empty_set(attempt);
        VEC_EACH (entry, *users) {
            size_t slot = entry->slot;
            if (bitset_has(attempt->candidates, slot) &&
                (!port->address || user_of(port, attempt_host(attempt, slot))))
                bitset_set(taken, slot, true);
        }
        attempt_reject(attempt, (struct rejection){
                                    .reason = "node(s) didn't have free ports for the requested pod ports",
                                    .nodes = taken,
                                    .curable = true,
                                    .weigh = weigh,
                                    .describe = describe,
                                    .context = port});
    }
}

static bool may_help(const struct change *change, const struct pod *pod)
{
    (void)pod;
    return ((const struct pod *)change->before)->shape->ports != NULL;
}

const struct plugin ports_plugin = {.filter = filter, .retry_on = CHANGE_POD_LEFT, .may_help = may_help};
