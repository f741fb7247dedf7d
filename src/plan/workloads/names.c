#include "plan/workloads/names.h"

atom unused_name(const struct cluster *cluster, enum kind kind, atom namespace, atom prefix, unsigned *serial)
{
    atom name;

    do
        name = atom_format("%s-%05u", prefix, ++*serial);
    while (cluster_get(cluster, kind, namespace, name));
    return name;
}
