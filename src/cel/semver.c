#include "cel/semver.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static const char digits[] = "0123456789";
static const char identifier_letters[] = "0123456789-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/* Errors are worded as Kubernetes' own, since they reach events. */
static struct datum check_number(struct cel_run *run, const char *text, int length, const char *title)
{
    if (length > 1 && *text == '0')
        return datum_error(run, "%s must not contain leading zeroes \"%.*s\"", title, length, text);
    errno = 0;
    (void)strtoull(text, NULL, 10);
    if (length == 0 || errno)
        return datum_error(run, "strconv.ParseUint: parsing \"%.*s\": %s", length, text,
                           length ? "value out of range" : "invalid syntax");
    return datum_bool(true);
}

static struct datum check_core(struct cel_run *run, const char **at)
{
    static const char *const names[] = {"major", "minor", "patch"};
    static const char *const titles[] = {"Major number", "Minor number", "Patch number"};
    struct datum sound = datum_bool(true);

    for (int i = 0; i < 3 && datum_is_true(sound); i++) {
        int length = (int)strcspn(*at, i < 2 ? "." : "+-");
        if ((int)strspn(*at, digits) < length)
            return datum_error(run, "Invalid character(s) found in %s number \"%.*s\"", names[i], length,
                               *at);
        sound = check_number(run, *at, length, titles[i]);
        *at += length + (i < 2);
    }
    return sound;
}

/* `*at` is the sign before the first identifier. */
static struct datum check_identifiers(struct cel_run *run, const char **at)
{
    bool is_build = **at == '+';
    struct datum sound = datum_bool(true);

    do {
        const char *start = *at + 1;
        int length = (int)strcspn(start, is_build ? "." : ".+");
        if (length == 0)
            return datum_error(run, "%s is empty", is_build ? "Build meta data" : "Prerelease");
        if ((int)strspn(start, identifier_letters) < length)
            return datum_error(run, "Invalid character(s) found in %s \"%.*s\"",
                               is_build ? "build meta data" : "prerelease", length, start);
        if (!is_build && (int)strspn(start, digits) == length)
            sound = check_number(run, start, length, "Numeric PreRelease version");
        *at = start + length;
    } while (**at == '.' && datum_is_true(sound));
    return sound;
}

static struct datum normalize(struct cel_run *run, const char *text)
{
    text += *text == 'v';
    for (int part = 0;; part++) {
        while (text[0] == '0' && isdigit((unsigned char)text[1]))
            text++;
        size_t length = part < 2 ? strcspn(text, ".") : strlen(text);
        if (length > 1 && !isdigit((unsigned char)*text))
            cel_draft(run, "0", 1);
        cel_draft(run, text, length);
        if (!text[length]) {
            if (part < 2 && strpbrk(text, "+-"))
                return datum_error(run, "short version cannot contain PreRelease/Build meta data");
            cel_draft(run, ".0.0", 2 * (2 - part));
            return datum_from_draft(run, DATUM_STRING);
        }
        cel_draft(run, ".", 1);
        text += length + 1;
    }
}

struct datum semver_from(struct cel_run *run, struct datum text, bool forgiving)
{
    if (!datum_is_plain_text(text))
        return datum_error(run, "Invalid character(s) found in version");
    if (forgiving && (text = normalize(run, text.text)).kind == DATUM_ERROR)
        return text;
    if (text.length == 0)
        return datum_error(run, "Version string empty");
    const char *at = text.text;
    if (strchr(at, '.') == strrchr(at, '.'))
        return datum_error(run, "No Major.Minor.Patch elements found");

    struct datum sound = check_core(run, &at);
    while (datum_is_true(sound) && *at)
        sound = check_identifiers(run, &at);
    text.kind = DATUM_SEMVER;
    return datum_is_true(sound) ? text : sound;
}

uint64_t semver_part(struct datum version, int index)
{
    const char *at = version.text;

    for (; index > 0; index--)
        at += strcspn(at, ".") + 1;
    return strtoull(at, NULL, 10);
}

static int compare_identifiers(const char *a, size_t a_length, const char *b, size_t b_length)
{
    bool a_is_number = strspn(a, digits) == a_length, b_is_number = strspn(b, digits) == b_length;
    int order = memcmp(a, b, MIN(a_length, b_length));

    if (a_is_number != b_is_number)
        return a_is_number ? -1 : 1;
    if (order == 0 || (a_is_number && a_length != b_length))
        return COMPARE(a_length, b_length);
    return COMPARE(order, 0);
}

int semver_compare(struct datum a, struct datum b)
{
    for (int i = 0; i < 3; i++) {
        uint64_t mine = semver_part(a, i), theirs = semver_part(b, i);
        if (mine != theirs)
            return COMPARE(mine, theirs);
    }
    const char *x = a.text + strcspn(a.text, "+-"), *y = b.text + strcspn(b.text, "+-");
    if (*x != '-' || *y != '-') /* a prerelease comes before its release */
        return COMPARE(*y == '-', *x == '-');
    do {
        size_t x_length = strcspn(++x, ".+"), y_length = strcspn(++y, ".+");
        int order = compare_identifiers(x, x_length, y, y_length);
        if (order)
            return order;
        x += x_length;
        y += y_length;
    } while (*x == '.' && *y == '.');
    return COMPARE(*x == '.', *y == '.');
}
