/* Named formats, such as format.dns1123Label(). */
#include "cel/library/library.h"
#include "cel/library/tables.h"

#include <string.h>

#define LABEL_END "([-a-z0-9]*[a-z0-9])?"
#define LABEL "[a-z0-9]" LABEL_END
#define SUBDOMAIN LABEL "(\\." LABEL ")*"
#define NAME "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
#define BASE64 "[A-Za-z0-9+/]"
#define COMMON_DAY "(0[1-9]|1[0-2])-(0[1-9]|1\\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
#define LEAP_YEAR "\\d\\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00"
#define DATE "(\\d{4}-(" COMMON_DAY ")|(" LEAP_YEAR ")-02-29)"

enum {
    IS_DNS1123_LABEL,
    IS_DNS1123_SUBDOMAIN,
    IS_DNS1035_LABEL,
    IS_DNS1123_LABEL_PREFIX,
    IS_DNS1123_SUBDOMAIN_PREFIX,
    IS_DNS1035_LABEL_PREFIX,
    IS_QUALIFIED_NAME,
    IS_LABEL_VALUE,
    IS_URI,
    IS_UUID,
    IS_BYTE,
    IS_DATE,
    IS_DATETIME
};

static const struct named_format {
    const char *name, *pattern;
    size_t longest; /* before any slash; 0 is no limit */
} formats[] = {
    [IS_DNS1123_LABEL] = {"dns1123Label", LABEL, 63},
    [IS_DNS1123_SUBDOMAIN] = {"dns1123Subdomain", SUBDOMAIN, 253},
    [IS_DNS1035_LABEL] = {"dns1035Label", "[a-z]" LABEL_END, 63},
    [IS_DNS1123_LABEL_PREFIX] = {"dns1123LabelPrefix", LABEL, 63},
    [IS_DNS1123_SUBDOMAIN_PREFIX] = {"dns1123SubdomainPrefix", SUBDOMAIN, 253},
    [IS_DNS1035_LABEL_PREFIX] = {"dns1035LabelPrefix", "[a-z]" LABEL_END, 63},
    [IS_QUALIFIED_NAME] = {"qualifiedName", "(" SUBDOMAIN "/)?" NAME, 253},
    [IS_LABEL_VALUE] = {"labelValue", "(" NAME ")?", 0},
    [IS_URI] = {"uri", NULL, 0},
    [IS_UUID] = {"uuid", "[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}", 0},
    [IS_BYTE] = {"byte", "(" BASE64 "{4})*" BASE64 "{2}(==|" BASE64 "=|" BASE64 "{2})", 0},
    [IS_DATE] = {"date", DATE, 0},
    [IS_DATETIME] = {"datetime",
                     "(?i)" DATE "t([01]\\d|2[0-3])(:[0-5]\\d){2}([^t\\n]\\d+)?(z|[-+]\\d\\d:\\d\\d)(t.*)?",
                     0},
};

static struct datum format_at(const struct cel_call *call)
{
    return (struct datum){.kind = DATUM_FORMAT, .integer = call->variant};
}

static struct datum named(const struct cel_call *call)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (datum_is_plain_text(call->args[0]) && !strcmp(formats[i].name, call->args[0].text))
            return datum_some(call->run, (struct datum){.kind = DATUM_FORMAT, .natural = i});
    }
    return datum_none();
}

static bool has_format(struct cel_run *run, struct datum text, const struct named_format *format)
{
    if (!format->pattern)
        return cel_url_from(run, text).kind == DATUM_URL;
    if (text_ends_with(format->name, "Prefix") && text.length > 1 && text.text[text.length - 1] == '-') {
        cel_draft(run, text.text, text.length - 2); /* Kubernetes overlooks the letter before the dash too */
        cel_draft(run, "a", 1);
        text = datum_from_draft(run, DATUM_STRING);
    }
    if (format->longest && strcspn(text.text, "/") > format->longest)
        return false;
    cel_draft_format(run, "^(%s)$", format->pattern);
    return datum_is_true(cel_matches(run, text, datum_from_draft(run, DATUM_STRING)));
}

/* Whether there are complaints is known, but not Kubernetes' words for them. */
static struct datum validate(const struct cel_call *call)
{
    if (has_format(call->run, call->args[1], &formats[call->args[0].integer]))
        return datum_none();
    return datum_some(call->run,
                      datum_error(call->run, "reading the messages of validate() is not supported"));
}

static const struct cel_overload overloads[] = {
    {"format.dns1123Label", "", "namedFormat", format_at, IS_DNS1123_LABEL, 0},
    {"format.dns1123Subdomain", "", "namedFormat", format_at, IS_DNS1123_SUBDOMAIN, 0},
    {"format.dns1035Label", "", "namedFormat", format_at, IS_DNS1035_LABEL, 0},
    {"format.dns1123LabelPrefix", "", "namedFormat", format_at, IS_DNS1123_LABEL_PREFIX, 0},
    {"format.dns1123SubdomainPrefix", "", "namedFormat", format_at, IS_DNS1123_SUBDOMAIN_PREFIX, 0},
    {"format.dns1035LabelPrefix", "", "namedFormat", format_at, IS_DNS1035_LABEL_PREFIX, 0},
    {"format.qualifiedName", "", "namedFormat", format_at, IS_QUALIFIED_NAME, 0},
    {"format.labelValue", "", "namedFormat", format_at, IS_LABEL_VALUE, 0},
    {"format.uri", "", "namedFormat", format_at, IS_URI, 0},
    {"format.uuid", "", "namedFormat", format_at, IS_UUID, 0},
    {"format.byte", "", "namedFormat", format_at, IS_BYTE, 0},
    {"format.date", "", "namedFormat", format_at, IS_DATE, 0},
    {"format.datetime", "", "namedFormat", format_at, IS_DATETIME, 0},
    {"format.named", "string", "optional(namedFormat)", named, 0, 0},
    {".validate", "namedFormat,string", "optional(list(string))", validate, 0, 0},
    {0},
};

const struct cel_overload *const cel_named_formats = overloads;
