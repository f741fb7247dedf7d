/* URLs, which are kept as their text. One with an unusual host or fragment ends the evaluation, since Go's
 * releases differ on those. */
#include "cel/compare.h"
#include "cel/library/library.h"
#include "cel/library/tables.h"

#include <ctype.h>
#include <string.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define PLAIN_IN_PATH ALPHANUMERIC "-._~$&+,/:;=@"
#define KEPT_IN_PATH PLAIN_IN_PATH "!'()*[]%"

/* Each part ends where the next starts, and includes its punctuation. */
enum { SCHEME, USER, HOSTNAME, PORT, PATH, QUERY, FRAGMENT, END };

struct url_parts {
    const char *at[END + 1];
};

static struct url_parts split_url(const char *text)
{
    struct url_parts url = {{text}};
    size_t scheme = isalpha((unsigned char)*text) ? strspn(text, ALPHANUMERIC "+-.") : 0;
    const char *rest = scheme > 0 && text[scheme] == ':' ? text + scheme + 1 : text;

    url.at[USER] = url.at[HOSTNAME] = url.at[PORT] = url.at[PATH] = rest;
    if (text_starts_with(rest, "//")) {
        const char *start = rest + 2, *end = start + strcspn(start, "/?#"),
                   *sign = memrchr(start, '@', end - start);
        const char *host = sign ? sign + 1 : start, *bracket = memrchr(host, ']', end - host);
        const char *port = bracket ? bracket + 1 : memchr(host, ':', end - host);
        url.at[HOSTNAME] = host;
        url.at[PORT] = port ? port : end;
        url.at[PATH] = end;
    }
    url.at[QUERY] = url.at[PATH] + strcspn(url.at[PATH], "?#");
    url.at[FRAGMENT] = url.at[QUERY] + strcspn(url.at[QUERY], "#");
    url.at[END] = url.at[FRAGMENT] + strlen(url.at[FRAGMENT]);
    return url;
}

static struct datum between(struct cel_run *run, const char *start, const char *end)
{
    return datum_copy(run, DATUM_STRING, start, start < end ? end - start : 0);
}

static bool has_only(const struct url_parts *url, int part, const char *letters)
{
    return url->at[part] + strspn(url->at[part], letters) >= url->at[part + 1];
}

static struct datum unescaped(struct cel_run *run, const char *at, const char *end, bool is_query)
{
    for (; at < end; at++) {
        char c = (char)(is_query && *at == '+' ? ' ' : *at);
        if (c == '%') {
            if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
                return datum_error(run, "invalid URL escape");
            c = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        cel_draft(run, &c, 1);
    }
    return datum_from_draft(run, DATUM_STRING);
}

static bool is_opaque(const struct url_parts *url) /* as mailto:a@b is */
{
    return url->at[USER] == url->at[PATH] && *url->at[PATH] != '/';
}

static bool is_usual(struct cel_run *run, const struct url_parts *url)
{
    struct datum host = between(run, url->at[HOSTNAME], url->at[PORT]);
    bool has_authority = url->at[USER] < url->at[PATH];

    if (has_authority && (url->at[USER] == url->at[SCHEME] || *url->at[PATH] == '#'))
        return false;
    if (*host.text == '['
            ? !strchr(host.text, ':') || host.text[host.length - 1] != ']' ||
                  cel_ip_from(run, between(run, host.text + 1, host.text + host.length - 1)).kind != DATUM_IP
            : !has_only(url, HOSTNAME, ALPHANUMERIC "-._~"))
        return false;
    struct datum port = between(run, url->at[PORT], url->at[PATH]);
    return has_only(url, USER, ALPHANUMERIC "-._~/:@") && has_only(url, FRAGMENT, PLAIN_IN_PATH "#?") &&
           (port.length == 0 ||
            (*port.text == ':' && 1 + strspn(port.text + 1, "0123456789") == port.length));
}

/* Written again as Go would, so that equal URLs have equal texts. */
static struct datum normalized(struct cel_run *run, const struct url_parts *url, struct datum path)
{
    for (const char *at = url->at[SCHEME]; at < url->at[USER]; at++)
        cel_draft(run, &(char){(char)tolower((unsigned char)*at)}, 1);
    cel_draft(run, url->at[USER], url->at[PATH] - url->at[USER]);
    if (is_opaque(url) || has_only(url, PATH, KEPT_IN_PATH)) {
        cel_draft(run, url->at[PATH], url->at[QUERY] - url->at[PATH]);
    } else {
        for (size_t i = 0; i < path.length; i++)
            cel_draft_format(run, path.text[i] && strchr(PLAIN_IN_PATH, path.text[i]) ? "%c" : "%%%02X",
                             (unsigned char)path.text[i]);
    }
    cel_draft_format(run, "%s", url->at[QUERY]);
    return datum_from_draft(run, DATUM_URL);
}

struct datum cel_url_from(struct cel_run *run, struct datum text)
{
    struct url_parts url = split_url(text.text);
    const char *flaw = NULL;

    if (url.at[USER] == text.text && *text.text != '/' && strcmp(text.text, "*") != 0)
        flaw = text.length ? "invalid URI for request" : "empty url";
    for (size_t i = 0; i < text.length; i++) {
        if (iscntrl((unsigned char)text.text[i]))
            flaw = "net/url: invalid control character in URL";
    }
    if (!flaw && (*text.text == '*' || !is_usual(run, &url)))
        cel_stop(run, "a URL with such a host or fragment is not supported");
    struct datum path = unescaped(run, url.at[PATH], url.at[is_opaque(&url) ? PATH : QUERY], false);
    if (flaw || path.kind == DATUM_ERROR)
        return datum_error(run, "URL parse error during conversion from string: parse \"%s\": %s", text.text,
                           flaw ? flaw : path.text);
    return normalized(run, &url, path);
}

static struct datum from_string(const struct cel_call *call)
{
    return cel_url_from(call->run, call->args[0]);
}

static struct datum is_url(const struct cel_call *call)
{
    return datum_bool(from_string(call).kind == DATUM_URL);
}

static struct datum get_part(const struct cel_call *call)
{
    struct url_parts url = split_url(call->args[0].text);
    int part = call->variant;
    const char *start = url.at[part], *end = url.at[part + 1];
    bool is_bracketed = part == HOSTNAME && *start == '[' && end > start;

    if (part == PATH && is_opaque(&url))
        return datum_string("");
    return between(call->run, start + (part == PORT || is_bracketed),
                   end - ((part == SCHEME && end > start) || is_bracketed));
}

static struct datum get_host(const struct cel_call *call)
{
    struct url_parts url = split_url(call->args[0].text);

    return between(call->run, url.at[HOSTNAME], url.at[PATH]);
}

/* Malformed pairs are left out. */
static struct datum get_query(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    struct url_parts url = split_url(call->args[0].text);
    struct datum_builder query = {0};

    for (const char *end = url.at[QUERY]; end < url.at[FRAGMENT];) {
        const char *start = end + 1, *sign = start + strcspn(start, "=&#");
        end = start + strcspn(start, "&#");
        struct datum key = unescaped(run, start, sign, true),
                     value = unescaped(run, MIN(sign + 1, end), end, true);
        if (start == end || memchr(start, ';', end - start) || key.kind == DATUM_ERROR ||
            value.kind == DATUM_ERROR)
            continue;
        const struct datum *earlier = datum_lookup(run, datum_built(&query, DATUM_MAP), key);
        struct datum_builder values = {0};
        for (size_t i = 0; earlier && i < earlier->length; i++)
            datum_append(run, &values, earlier->items[i]);
        datum_append(run, &values, value);
        datum_put(run, &query, key, datum_built(&values, DATUM_LIST));
    }
    return datum_built(&query, DATUM_MAP);
}

static const struct cel_overload overloads[] = {
    {"url", "string", "url", from_string, 0, CEL_SCANS},
    {"isURL", "string", "bool", is_url, 0, 0},
    {".getScheme", "url", "string", get_part, SCHEME, 0},
    {".getHost", "url", "string", get_host, 0, 0},
    {".getHostname", "url", "string", get_part, HOSTNAME, 0},
    {".getPort", "url", "string", get_part, PORT, 0},
    {".getEscapedPath", "url", "string", get_part, PATH, 0},
    {".getQuery", "url", "map(string,list(string))", get_query, 0, 0},
    {0},
};

const struct cel_overload *const cel_urls = overloads;
