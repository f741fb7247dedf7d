#include "model/prices.h"

#include <math.h>

double price_of(const struct prices *prices, const struct node_group *group, const struct node *node)
{
    double price = strtod(atom_text(labels_get(group->source->meta->annotations, ANNOTATION_PRICE)), NULL);

    (void)prices, (void)node;
    return isfinite(price) && price > 0 ? price : 0;
}
