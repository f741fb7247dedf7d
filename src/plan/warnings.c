#include "plan/warnings.h"

#include "base/buffer.h"

void warnings_add(struct warnings *warnings, const char *format, ...)
{
    AUTO(buffer) text = {0};
    va_list args;

    if (!warnings || warnings->texts.count > WARNING_LIMIT)
        return;
    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);

    atom warning = atom_from(text.data);
    if (!warning || pointers_has(&warnings->texts, warning))
        return;
    if (warnings->texts.count == WARNING_LIMIT)
        warning = ATOM("further warnings are left out");
    pointers_add(&warnings->texts, value_retain(warning));
}

void warnings_add_keys(struct warnings *warnings, const struct map *texts)
{
    MAP_EACH (entry, *texts)
        warnings_add(warnings, "%s", (atom)entry->first);
}

void warnings_free(struct warnings *warnings)
{
    pointers_release(&warnings->texts);
}
