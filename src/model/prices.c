#include "model/prices.h"

#include "model/node_facts.h"

enum lack { LACK_SOURCE, LACK_ANNOTATION, LACK_ROW, LACK_GPU_ROW, LACK_GPU_PRICE, LACK_ZERO };

struct quote {
    double hourly;
    enum lack lack; /* if that is 0 */
    atom subject;
};

static bool has_units(const struct prices *prices)
{
    return prices->per_cpu > 0 || prices->per_gib > 0;
}

bool prices_are_given(const struct prices *prices)
{
    return prices && (has_units(prices) || !price_list_is_empty(&prices->list));
}

static struct quote by_annotation(const char *text)
{
    char *end;
    double hourly = strtod(text, &end);

    if (end[strspn(end, " \t\r\n")] || strpbrk(text, "xX") || !(hourly > 0 && hourly <= PRICE_LIMIT))
        return (struct quote){.lack = LACK_ANNOTATION, .subject = text};
    return (struct quote){.hourly = hourly};
}

/* What is paid for, which a manifest may give only as allocatable. */
static double size_of(const struct node *node, atom resource)
{
    return (double)node_capacity(node, resource);
}

static double count_gpus(const struct node_group *group, const struct node *node)
{
    double count = 0;

    EACH (resource, resources_or(node->capacity, node->allocatable))
        count += text_ends_with(resource->name, "/gpu") ? size_of(node, resource->name) : 0;
    return MAX(count, (double)group->gpu_devices);
}

static struct quote by_units(const struct prices *prices, const struct node *node, double gpus)
{
    if (gpus > 0 && prices->per_gpu == 0)
        return (struct quote){.lack = LACK_GPU_PRICE};
    return (struct quote){.hourly = prices->per_cpu * size_of(node, RESOURCE_CPU) / 1000 +
                                    prices->per_gib * size_of(node, RESOURCE_MEMORY) / (1 << 30) +
                                    prices->per_gpu * gpus,
                          .lack = LACK_ZERO};
}

static struct quote quote_for(const struct prices *prices, const struct node_group *group,
                              const struct node *node)
{
    atom annotation = labels_get(group->source->meta->annotations, ANNOTATION_PRICE);
    double hourly, per_gpu = 0;

    annotation = annotation ? annotation : labels_get(node->meta->annotations, ANNOTATION_PRICE);
    if (annotation)
        return by_annotation(annotation);
    if (!prices_are_given(prices))
        return (struct quote){.lack = LACK_SOURCE};

    double gpus = count_gpus(group, node);
    if (!price_list_find_node(&prices->list, node, &hourly))
        return has_units(prices) ? by_units(prices, node, gpus) : (struct quote){.lack = LACK_ROW};

    const struct label *model = gpus > 0 ? price_list_gpu_label(&prices->list, node) : NULL;
    if (model && !price_list_find_gpu(&prices->list, node, model, &per_gpu) &&
        (per_gpu = prices->per_gpu) == 0)
        return (struct quote){.lack = LACK_GPU_ROW,
                              .subject = atom_format("%s=%s", model->key, model->value)};
    return (struct quote){.hourly = hourly + gpus * per_gpu, .lack = LACK_ZERO};
}

double price_of(const struct prices *prices, const struct node_group *group, const struct node *node)
{
    double dearest = 0;

    for (size_t i = 0; !node->meta->name && i < group->members.count; i++) {
        const struct node *member = group->members.items[i].node;
        double hourly = member ? quote_for(prices, group, member).hourly : 0;
        dearest = MAX(dearest, hourly);
    }
    return dearest > 0 ? dearest : quote_for(prices, group, node).hourly;
}

static atom why_unlisted(const struct node *node)
{
    atom type = node_instance_type(node), region = node_region(node);

    if (!type)
        return ATOM("no row of the price file matches it, and no label gives its instance type");
    return atom_format("no row of the price file matches it, or its instance type %s%s%s", type,
                       region ? " in region " : "", atom_text(region));
}

atom price_why_missing(const struct prices *prices, const struct node_group *group, const struct node *node)
{
    struct quote quote = quote_for(prices, group, node);

    switch (quote.lack) {
    case LACK_SOURCE:
        return atom_format("it has no annotation %s", ANNOTATION_PRICE);
    case LACK_ANNOTATION:
        return atom_format("annotation %s: \"%.100s\" is not a number above 0 and up to %g, such as 0.192",
                           ANNOTATION_PRICE, quote.subject, PRICE_LIMIT);
    case LACK_ROW:
        return why_unlisted(node);
    case LACK_GPU_ROW:
        return atom_format("no gpu row of the price file matches its label %s", quote.subject);
    case LACK_GPU_PRICE:
        return ATOM("it has GPUs, and no unit price is given for those");
    case LACK_ZERO:
        break;
    }
    return ATOM("its prices add up to 0");
}
