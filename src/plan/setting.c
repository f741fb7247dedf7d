#include "plan/setting.h"

const struct profile *setting_profile(struct setting *setting, const struct pod *pod)
{
    const struct profile *profile = config_profile(&setting->config, pod->shape->scheduler_name);

    if (profile)
        return profile;
    profile = &setting->config.profiles.items[0];
    warnings_add(&setting->warnings,
                 "no profile is called %s, so pods of that scheduler are judged as %s would",
                 pod->shape->scheduler_name, profile->scheduler_name);
    return profile;
}

void setting_free(struct setting *setting)
{
    cluster_free(setting->cluster);
    config_free(&setting->config);
    warnings_free(&setting->warnings);
    *setting = (struct setting){0};
}
