#include "cli/scheduler_config.h"

#include "base/log.h"
#include "codec/config/config.h"

static void log_warnings(const struct config *config)
{
    EACH (warning, config->warnings)
        log_warning("A setting changes nothing", "warning", warning);
    if (config->extenders.count > 0)
        log_warning("Extenders are skipped: nodes may be added for pods that they turn away");
}

static atom_list list_warnings(const struct config *config, const char *path, enum config_use use)
{
    static const char *const without_extenders[] = {
        [CONFIG_FOR_PLANNING] = "extenders are skipped: only the scheduler calls them, and they may rule out "
                                "nodes or rank them differently",
        [CONFIG_FOR_DRAINING] = "extenders are skipped, and may rule out nodes that seem to fit",
    };
    struct pointers texts = {0};

    EACH (warning, config->warnings) {
        if (use != CONFIG_FOR_DRAINING)
            pointers_add(&texts,
                         use == CONFIG_FOR_SCHEDULING ? atom_format("%s: %s", path, warning) : warning);
    }
    if (config->extenders.count > 0 && without_extenders[use])
        pointers_add(&texts, atom_from(without_extenders[use]));
    return pointers_to_list(&texts);
}

bool scheduler_config_load(struct config *config, const char *path, enum config_use use, atom_list *warnings,
                           struct error *err)
{
    if (!path)
        config_init(config);
    else if (!config_load(config, path, err))
        return false;
    if (use == CONFIG_FOR_AUTOSCALING)
        log_warnings(config);
    else
        *warnings = list_warnings(config, path, use);
    return true;
}

bool setting_load_config(struct setting *setting, const char *path, enum config_use use, struct error *err)
{
    atom_list warnings = NULL;

    if (!scheduler_config_load(&setting->config, path, use, &warnings, err))
        return false;
    EACH (warning, warnings)
        warnings_add(&setting->warnings, "%s", warning);
    return true;
}
