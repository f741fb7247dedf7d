#include "cli/common_flags.h"

#include "render/status_line.h"

static bool applies(const struct arguments *only, const char *name)
{
    return !only || flag_given(only, name);
}

void lease_flags_apply(const struct lease_flags *flags, const struct arguments *only,
                       struct election_config *election)
{
    if (applies(only, "leader-elect"))
        election->enabled = flags->enabled;
    if (applies(only, "leader-elect-lease-duration"))
        election->lease_duration_ms = flags->duration_ms;
    if (applies(only, "leader-elect-renew-deadline"))
        election->renew_deadline_ms = flags->renew_deadline_ms;
    if (applies(only, "leader-elect-retry-period"))
        election->retry_period_ms = flags->retry_period_ms;
    if (applies(only, "leader-elect-resource-name"))
        VALUE_ASSIGN(election->name, atom_from(flags->name));
    if (applies(only, "leader-elect-resource-namespace"))
        VALUE_ASSIGN(election->namespace, atom_from(flags->namespace));
}

void log_flags_apply(const struct log_flags *flags)
{
    status_line_stop(); /* a container's log may be a terminal */
    log_configure(flags->format, (int)flags->verbosity);
}
