/* Functions of semantic versions. */
#include "cel/library/library.h"
#include "cel/library/tables.h"
#include "cel/semver.h"

static struct datum from_string(const struct cel_call *call)
{
    return semver_from(call->run, call->args[0], call->count == 2 && call->args[1].truth);
}

static struct datum is_semver(const struct cel_call *call)
{
    return datum_bool(from_string(call).kind == DATUM_SEMVER);
}

static struct datum part(const struct cel_call *call)
{
    return datum_int((int64_t)semver_part(call->args[0], call->variant));
}

static struct datum compare(const struct cel_call *call)
{
    int order = semver_compare(call->args[0], call->args[1]);

    return call->variant ? datum_bool(order == call->variant) : datum_int(order);
}

static const struct cel_overload overloads[] = {
    {"semver", "string", "semver", from_string, 0, CEL_SCANS},
    {"semver", "string,bool", "semver", from_string, 0, CEL_SCANS},
    {"isSemver", "string", "bool", is_semver, 0, CEL_SCANS},
    {"isSemver", "string,bool", "bool", is_semver, 0, CEL_SCANS},
    {".major", "semver", "int", part, 0, 0},
    {".minor", "semver", "int", part, 1, 0},
    {".patch", "semver", "int", part, 2, 0},
    {".compareTo", "semver,semver", "int", compare, 0, 0},
    {".isGreaterThan", "semver,semver", "bool", compare, 1, 0},
    {".isLessThan", "semver,semver", "bool", compare, -1, 0},
    {0},
};

const struct cel_overload *const cel_versions = overloads;
