#include "codec/format/yaml_scalar.h"

#include "base/clock.h"

#include <errno.h>
#include <string.h>

#define DIGITS "0123456789"

static bool is_among(const char *text, const char *const *words)
{
    for (; *words; words++) {
        if (text[0] == (*words)[0] && strcmp(text, *words) == 0)
            return true;
    }
    return false;
}

static const char *after_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

static bool parse_integer(const char *text, int64_t *number)
{
    const char *digits = after_sign(text), *prefix = "xXoObB";
    const char *letter = digits[0] == '0' && digits[1] ? strchr(prefix, digits[1]) : NULL;
    int base = digits[0] == '0' ? 8 : 10;
    char *end;

    if (letter) {
        base = (const int[]){16, 8, 2}[(letter - prefix) / 2];
        digits += 2;
    }
    if (!*digits || digits[strspn(digits, DIGITS "abcdefABCDEF")])
        return false;
    errno = 0;
    *number = strtoll(digits, &end, base) * (*text == '-' ? -1 : 1);
    return !*end && errno == 0;
}

static bool is_real(const char *text)
{
    const char *at = after_sign(text);
    size_t whole = strspn(at, DIGITS), fraction = 0;

    at += whole;
    if (*at == '.') {
        fraction = strspn(at + 1, DIGITS);
        at += 1 + fraction;
    }
    if (*at == 'e' || *at == 'E') {
        const char *exponent = after_sign(at + 1);
        size_t length = strspn(exponent, DIGITS);
        at = length > 0 ? exponent + length : at;
    }
    return whole + fraction > 0 && !*at;
}

static void resolve_number(struct doc *doc)
{
    char bare[80];
    size_t length = 0;
    int64_t number;

    if (doc->length >= sizeof bare)
        return;
    for (const char *at = doc->text; *at; at++) {
        if (*at != '_')
            bare[length++] = *at;
    }
    bare[length] = '\0';
    if (parse_integer(bare, &number)) {
        doc->type = DOC_NUMBER;
        if (length != doc->length || bare[0] < '1' || bare[0] > '9') {
            struct short_text decimal = number_text(number);
            doc_set_text(doc, decimal.text, strlen(decimal.text));
        }
    } else if (is_real(bare)) {
        doc->type = DOC_NUMBER;
        if (length != doc->length)
            doc_set_text(doc, bare, length);
    }
}

void yaml_resolve_scalar(struct doc *doc)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    static const char *const truths[] = {"true", "True", "TRUE", "y",  "Y",  "yes",
                                         "Yes",  "YES",  "on",   "On", "ON", NULL};
    static const char *const falsehoods[] = {"false", "False", "FALSE", "n",   "N",   "no",
                                             "No",    "NO",    "off",   "Off", "OFF", NULL};

    if (doc->length > 0 && strchr(DIGITS "+-.", doc->text[0])) {
        resolve_number(doc);
    } else if (doc->length > strlen("false")) {
        return;
    } else if (is_among(doc->text, nulls)) {
        doc->type = DOC_NULL;
        doc_set_text(doc, "", 0);
    } else if (is_among(doc->text, truths) || is_among(doc->text, falsehoods)) {
        doc->type = DOC_BOOL;
        doc->truth = is_among(doc->text, truths);
    }
}
