#include "codec/input/scan.h"

#include <string.h>

enum { BLOCK_BYTES = 64 };

static bool opens(char c)
{
    return c == '{' || c == '[';
}

static bool scan_bytes(struct scan *scan, const char *text, size_t end)
{
    while (scan->length < end) {
        char c = text[scan->length++];
        if (scan->escaped)
            scan->escaped = false;
        else if (c == '"')
            scan->in_string = !scan->in_string;
        else if (scan->in_string)
            scan->escaped = c == '\\';
        else if (opens(c))
            scan->depth++;
        else if (c == '}' || c == ']')
            scan->depth--;
        if (scan->depth == 0 && !scan->in_string)
            return true;
    }
    return false;
}

#ifdef __SSE2__
#include <emmintrin.h>

/* A bit for each byte of the block that equals `wanted` once the bits in `ignored` are set. */
static uint64_t positions(const char *block, char wanted, char ignored)
{
    uint64_t bits = 0;

    for (int i = 0; i < BLOCK_BYTES; i += 16) {
        __m128i bytes = _mm_or_si128(_mm_loadu_si128((const void *)(block + i)), _mm_set1_epi8(ignored));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted))) << i;
    }
    return bits;
}

/* Without escapes, a byte is in a string if an odd number of quotes precede it, so only brackets need a
 * visit. */
static bool scan_block(struct scan *scan, const char *text)
{
    const char *block = text + scan->length, brace_bit = '{' ^ '[';

    if (scan->depth == 0 || scan->escaped || positions(block, '\\', 0))
        return scan_bytes(scan, text, scan->length + BLOCK_BYTES);
    uint64_t quoted = positions(block, '"', 0) ^ scan->in_string;
    for (int shift = 1; shift < BLOCK_BYTES; shift *= 2)
        quoted ^= quoted << shift;

    uint64_t opening = positions(block, '{', brace_bit);
    for (uint64_t left = (opening | positions(block, '}', brace_bit)) & ~quoted; left; left &= left - 1) {
        int i = __builtin_ctzll(left);
        scan->depth += (opening >> i & 1) * 2 - 1;
        if (scan->depth == 0) {
            scan->length += (size_t)i + 1;
            return true;
        }
    }
    scan->in_string = quoted >> (BLOCK_BYTES - 1);
    scan->length += BLOCK_BYTES;
    return false;
}
#else
static bool scan_block(struct scan *scan, const char *text)
{
    return scan_bytes(scan, text, scan->length + BLOCK_BYTES);
}
#endif

bool scan_value(struct scan *scan, const char *text, size_t available)
{
    if (available > 0 && !opens(text[0]) && text[0] != '"') {
        while (scan->length < available && !strchr(",]} \t\r\n", text[scan->length]))
            scan->length++;
        return scan->length < available;
    }
    if (scan->length == 0 && scan_bytes(scan, text, MIN(available, 1)))
        return true;
    while (available - scan->length >= BLOCK_BYTES) {
        if (scan_block(scan, text))
            return true;
    }
    return scan_bytes(scan, text, available);
}
