#include "plan/setting.h"

const struct profile *setting_profile(struct setting *setting, const struct pod *pod)
{
    atom warning = config_profile_warning(&setting->config, pod->shape->scheduler_name);

    if (warning)
        warnings_add(&setting->warnings, "%s", warning);
    return config_profile_or_first(&setting->config, pod->shape->scheduler_name);
}

void setting_free(struct setting *setting)
{
    cluster_free(setting->cluster);
    config_free(&setting->config);
    kept_map_free(&setting->created);
    kept_map_free(&setting->refusals);
    kept_map_free(&setting->other_refusals);
    kept_map_free(&setting->unconfirmed);
    warnings_free(&setting->warnings);
    *setting = (struct setting){0};
}
