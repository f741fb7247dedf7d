#include "cel/library/library.h"

#include "cel/library/tables.h"

#include <string.h>

const struct cel_overload *cel_next_overload(const char *name, struct cel_overload_cursor *cursor)
{
    const struct cel_overload *const tables[] = {
        cel_operators, cel_conversions, cel_strings,      cel_regex, cel_lists,
        cel_optionals, cel_quantities,  cel_versions,     cel_times, cel_formatting,
        cel_addresses, cel_urls,        cel_named_formats};

    while (cursor->table < COUNT_OF(tables)) {
        const struct cel_overload *overload = &tables[cursor->table][cursor->row++];
        if (!overload->name)
            *cursor = (struct cel_overload_cursor){.table = cursor->table + 1};
        else if (!strcmp(overload->name, name))
            return overload;
    }
    return NULL;
}

struct datum cel_invoke(struct cel_run *run, const struct cel_overload *overload, const struct datum *args,
                        size_t count, const struct pattern *pattern)
{
    if (overload->traits & CEL_SCANS)
        cel_charge(run, cel_scan_cost(args[0].length));
    else
        cel_charge(run, overload->traits & CEL_WALKS ? args[0].length : 1);
    for (size_t i = 0; i < count; i++) {
        enum datum_kind kind = args[i].kind;
        if (kind == DATUM_STRING || kind == DATUM_BYTES || kind == DATUM_SEMVER || kind == DATUM_URL)
            cel_exert(run, args[i].length);
    }
    return overload->function(&(struct cel_call){run, args, count, overload->variant, pattern});
}
