#include "plan/explain/devices.h"

#include "engine/extended_claims.h"
#include "engine/pod_devices.h"

enum { MOST_CHANGES = 100 };

static LIST(device_claim) wanted_on(const struct cluster *cluster, const struct pod *pod,
                                    const struct host *host)
{
    const struct device_claim *extended = extended_claim_on(cluster, pod, host->node).claim;
    AUTO(pointers) all = {0};
    struct pointers wanted = {0};

    pod_find_claims(cluster, pod, &all);
    VEC_EACH (claim, all) {
        if (!((const struct device_claim *)*claim)->allocation)
            pointers_add(&wanted, *claim);
    }
    if (extended)
        pointers_add(&wanted, extended);
    return pointers_to_list(&wanted);
}

struct device_gap claims_gap_on(const struct cluster *cluster, const struct pod *pod, const struct host *host)
{
    return devices_measure_gap(cluster->devices, wanted_on(cluster, pod, host), host);
}

atom claims_describe_briefly(const struct cluster *cluster, const struct pod *pod, const struct host *host)
{
    AUTO(buffer) text = {0};

    devices_describe_failure(cluster->devices, wanted_on(cluster, pod, host), host, true, &text);
    return atom_from(text.data);
}

static void add_change(struct pointers *remedies, struct remedy remedy)
{
    if (remedies->count < MOST_CHANGES)
        pointers_add(remedies, remedy_intern(&remedy));
}

static void list_for_request(const struct claim_entry *entry, const struct device_alternative *request,
                             struct pointers *remedies)
{
    struct remedy remedy = {.entry = entry, .key = request->name, .action = ACTION_DROP_DEVICE_SELECTOR};

    EACH (selector, request->selectors) {
        remedy.value = selector;
        add_change(remedies, remedy);
    }
    remedy.action = ACTION_LOWER_DEVICE_COUNT;
    remedy.value = request->count ? atom_from(number_text(request->count).text) : ATOM("all");
    remedy.number = request->count ? MIN(request->count - 1, CLAIM_DEVICE_LIMIT) : CLAIM_DEVICE_LIMIT;
    for (; remedy.number > 0; remedy.number--)
        add_change(remedies, remedy);
}

void claims_list_changes(const struct cluster *cluster, const struct pod *pod, struct pointers *remedies)
{
    EACH (entry, pod->shape->device_claims) {
        const struct device_claim *claim = open_claim(cluster, pod, entry);
        if (!claim)
            continue;
        EACH (constraint, claim->spec->constraints)
            add_change(remedies, (struct remedy){.entry = entry,
                                                 .key = constraint->attribute,
                                                 .action = ACTION_DROP_DEVICE_CONSTRAINT});
        EACH (request, claim->spec->requests) {
            EACH (alternative, request->alternatives)
                list_for_request(entry, alternative, remedies);
        }
    }
}
