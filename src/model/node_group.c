#include "model/node_group.h"

atom node_group_machine_stamp(const struct node_group *group)
{
    const struct template_reference *template = group->source->template;
    LIST(resource) capacity = group->described ? group->described->capacity : NULL;

    return atom_format("%s/%s cpu=%s memory=%s", atom_text(template ? template->kind : NULL),
                       atom_text(template ? template->name : NULL),
                       amount_text(RESOURCE_CPU, resources_get(capacity, RESOURCE_CPU)).text,
                       amount_text(RESOURCE_MEMORY, resources_get(capacity, RESOURCE_MEMORY)).text);
}
