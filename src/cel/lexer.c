#include "cel/lexer.h"

#include "cel/unicode.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

static const char decimal_digits[] = "0123456789", hex_digits[] = "0123456789abcdefABCDEF";

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\n\r\f");
        if (!text_starts_with(at, "//"))
            return at;
        at += strcspn(at, "\n");
    }
}

static const char *skip_fraction_and_exponent(const char *at)
{
    if (*at == '.' && isdigit((unsigned char)at[1]))
        at += 1 + strspn(at + 1, decimal_digits);
    if (*at != 'e' && *at != 'E')
        return at;
    const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
    return isdigit((unsigned char)*exponent) ? exponent + strspn(exponent, decimal_digits) : at;
}

/* Each reader returns the token's end, or NULL once it has refused it. */
static const char *read_number(struct cel_source *source, const char *start, struct datum *literal)
{
    bool is_hex = text_starts_with(start, "0x") && isxdigit((unsigned char)start[2]);
    const char *whole_end =
        is_hex ? start + 2 + strspn(start + 2, hex_digits) : start + strspn(start, decimal_digits);
    const char *end = is_hex ? whole_end : skip_fraction_and_exponent(whole_end);

    if (end != whole_end) {
        *literal = datum_double(strtod(start, NULL));
        return isinf(literal->real) ? cel_refuse(source, start - source->text, "invalid double literal")
                                    : end;
    }
    bool is_unsigned = *end == 'u' || *end == 'U';
    errno = 0;
    *literal = datum_uint(strtoull(start, NULL, is_hex ? 16 : 10));
    literal->kind = is_unsigned ? DATUM_UINT : DATUM_INT;
    if (errno)
        return cel_refuse(source, start - source->text, "invalid %s literal", datum_kind_name(literal->kind));
    return end + is_unsigned;
}

/* `at` follows a backslash. */
static const char *read_escape(const char *at, bool is_bytes, struct buffer *out)
{
    static const char letters[] = "abfnrtv\\?\"'`", meanings[] = "\a\b\f\n\r\t\v\\?\"'`";
    const char *letter = *at ? strchr(letters, *at) : NULL;
    bool is_octal = *at >= '0' && *at <= '3';
    size_t count = is_octal ? 3 : *at == 'x' || *at == 'X' ? 2 : *at == 'u' ? 4 : *at == 'U' ? 8 : 0;
    char digits[9] = {0}, encoded[4];

    if (letter) {
        buffer_add_char(out, meanings[letter - letters]);
        return at + 1;
    }
    at += !is_octal;
    if (count == 0 || (is_bytes && count > 3) || strspn(at, is_octal ? "01234567" : hex_digits) < count)
        return NULL;
    uint32_t point = (uint32_t)strtoul(memcpy(digits, at, count), NULL, is_octal ? 8 : 16);
    if (!unicode_is_scalar(point))
        return NULL;
    if (is_bytes)
        buffer_add_char(out, (char)point);
    else
        buffer_append(out, encoded, utf8_encode(point, encoded));
    return at + count;
}

static const char *opening_quote(const char *at)
{
    at += *at == 'b' || *at == 'B';
    at += *at == 'r' || *at == 'R';
    return *at == '"' || *at == '\'' ? at : NULL;
}

static const char *read_string(struct cel_source *source, const char *start, const char *quote,
                               struct datum *literal)
{
    bool is_bytes = *start == 'b' || *start == 'B';
    bool is_raw = quote > start + is_bytes;
    size_t quotes = quote[1] == *quote && quote[2] == *quote ? 3 : 1;
    const char *at = quote + quotes;
    AUTO(buffer) text = {0};

    while (strncmp(at, quote, quotes) != 0) {
        size_t place = at - source->text;
        if (!*at || (quotes == 1 && (*at == '\n' || *at == '\r')))
            return cel_refuse(source, start - source->text, "Syntax error: the string has no end");
        if (*at == '\r') {
            buffer_add_char(&text, '\n');
            at += at[1] == '\n' ? 2 : 1;
        } else if (*at != '\\' || is_raw) {
            buffer_add_char(&text, *at++);
        } else if (!(at = read_escape(at + 1, is_bytes, &text))) {
            return cel_refuse(source, place, "Syntax error: invalid escape sequence");
        }
    }
    *literal = (struct datum){.kind = is_bytes ? DATUM_BYTES : DATUM_STRING,
                              .length = (uint32_t)text.length,
                              .text = arena_copy(source->arena, text.data, text.length)};
    return at + quotes;
}

static const char *read_sign(struct cel_source *source, const char *at)
{
    static const char *const pairs[] = {"==", "!=", "<=", ">=", "&&", "||"};

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (text_starts_with(at, pairs[i]))
            return at + 2;
    }
    if (strchr("()[]{}.,?:+-*/%!<>", *at))
        return at + 1;
    return cel_refuse(source, at - source->text, "Syntax error: unexpected '%.*s'", (int)utf8_width(at), at);
}

struct cel_token cel_token_at(struct cel_source *source, size_t offset)
{
    const char *at = skip_blanks(source->text + offset), *quote = opening_quote(at), *end = at;
    struct cel_token token = {.kind = CEL_TOKEN_LITERAL, .start = at - source->text};

    if (!*at) {
        end = NULL;
    } else if (quote) {
        end = read_string(source, at, quote, &token.literal);
    } else if (isdigit((unsigned char)at[*at == '.'])) {
        end = read_number(source, at, &token.literal);
    } else if (isalpha((unsigned char)*at) || *at == '_') {
        token.kind = CEL_TOKEN_WORD;
        while (isalnum((unsigned char)*end) || *end == '_')
            end++;
    } else {
        token.kind = CEL_TOKEN_SIGN;
        end = read_sign(source, at);
    }
    if (!end)
        token.kind = CEL_TOKEN_END;
    token.end = end ? (size_t)(end - source->text) : token.start;
    return token;
}
