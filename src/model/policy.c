#include "model/policy.h"

const char *const limited_names[] = {"Container", "Pod", "PersistentVolumeClaim", NULL};

atom quota_resource(atom limit_name)
{
    const char *name = atom_text(limit_name), *of_class = strstr(name, "/requests.");

    if (strncmp(name, "requests.", strlen("requests.")) == 0 ||
        strncmp(name, "limits.", strlen("limits.")) == 0)
        return atom_from(strchr(name, '.') + 1);
    return of_class ? atom_from(strchr(of_class, '.') + 1) : limit_name;
}
