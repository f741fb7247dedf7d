#include "cel/unicode.h"

bool unicode_is_scalar(uint32_t point)
{
    return point < 0xd800 || (point > 0xdfff && point <= 0x10ffff);
}

size_t utf8_decode(const char *text, uint32_t *point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned lead = (unsigned char)*text;
    size_t width = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

    *point = lead;
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0 || lead > 0xf4)
        return 0;
    *point &= 0x7fU >> width;
    for (size_t i = 1; i < width; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (text[i] & 0x3f);
    }
    return *point >= least[width] && unicode_is_scalar(*point) ? width : 0;
}

size_t utf8_encode(uint32_t point, char out[4])
{
    size_t width = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;

    for (size_t i = width - 1; i > 0; i--, point >>= 6)
        out[i] = (char)(0x80 | (point & 0x3f));
    out[0] = (char)(width == 1 ? point : point | 0xff00U >> width);
    return width;
}

size_t utf8_width(const char *text)
{
    uint32_t point;
    size_t width = utf8_decode(text, &point);

    return width ? width : 1;
}

size_t utf8_count(const char *text, size_t length)
{
    size_t count = 0;

    for (size_t at = 0; at < length; at += utf8_width(text + at))
        count++;
    return count;
}

size_t utf8_valid_length(const char *text, size_t length)
{
    size_t at = 0, width;
    uint32_t point;

    while (at < length && (width = utf8_decode(text + at, &point)))
        at += width;
    return at;
}
