#include "model/device.h"

#include <inttypes.h>

atom device_id_text(const struct device_id *id)
{
    return atom_format("%s/%s/%s", atom_text(id->driver), atom_text(id->pool), atom_text(id->name));
}

bool device_reach_has(const struct device_reach *reach, const struct node *node)
{
    if (!reach)
        return false;
    return reach->node_name ? reach->node_name == node->meta->name
                            : node_selector_matches(reach->selector, node);
}

bool device_slice_reaches(const struct device_slice *slice, const struct node *node)
{
    if (slice->reach)
        return device_reach_has(slice->reach, node);
    EACH (device, slice->devices) {
        if (device_reach_has(device->reach, node))
            return true;
    }
    return false;
}

LIST(attribute_value) device_attribute_values(const struct device_traits *traits, atom name)
{
    const char *driver = atom_text(traits->driver);
    const char *rest = text_starts_with(name, driver) ? atom_text(name) + strlen(driver) : "";
    LIST(attribute_value) bare = NULL;

    EACH (attribute, traits->attributes) {
        if (attribute->name == name)
            return attribute->values;
        if (*rest == '/' && strcmp(atom_text(attribute->name), rest + 1) == 0)
            bare = attribute->values;
    }
    return bare;
}

const struct device_quantity *device_quantity_of(nanos value)
{
    int64_t whole = (int64_t)(value / NANOS_PER_UNIT), fraction = (int64_t)(value % NANOS_PER_UNIT);
    atom text = fraction ? atom_format("%" PRId64 ".%09" PRId64, whole, fraction)
                         : atom_from(amount_text(RESOURCE_MEMORY, whole).text);

    return device_quantity_intern(&(struct device_quantity){text, value});
}

const struct device_capacity *device_capacities_find(LIST(device_capacity) capacities, atom name)
{
    EACH (capacity, capacities) {
        if (capacity->name == name)
            return capacity;
    }
    return NULL;
}

static const struct device_quantity *share_in_range(const struct capacity_policy *policy,
                                                    const struct device_quantity *asked)
{
    nanos above = asked->value - policy->least->value, step = policy->step ? policy->step->value : 0;

    if (above < 0)
        asked = policy->least;
    else if (step > 0 && above % step != 0)
        asked = device_quantity_of(asked->value + step - above % step);
    return policy->most && asked->value > policy->most->value ? NULL : asked;
}

const struct device_quantity *device_capacity_share(const struct device_capacity *capacity,
                                                    const struct device_quantity *asked)
{
    const struct capacity_policy *policy = capacity->policy;

    if (!asked)
        return policy && policy->fallback ? policy->fallback : capacity->amount;
    if (policy && policy->least)
        return share_in_range(policy, asked);
    if (!policy || !policy->choices)
        return asked;
    EACH (choice, policy->choices) {
        if (choice->value >= asked->value)
            return choice;
    }
    return NULL;
}
