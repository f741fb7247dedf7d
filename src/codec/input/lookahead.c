/* simdjson judges only whole values, and needs several times their size. So a long document is cut at commas,
 * and each piece is given the brackets that stand around it. */
#include "codec/input/lookahead.h"

#include "codec/format/format.h"
#include "codec/input/scan.h"

enum { PIECE_BYTES = 64 << 10 };

struct pieces {
    struct buffer open;  /* the brackets that are open, outermost first */
    struct buffer piece; /* starts with what stands for the text before it */
};

static void pieces_free(struct pieces *pieces)
{
    buffer_free(&pieces->open);
    buffer_free(&pieces->piece);
}

/* Ends a piece with `text` and judges it. The next is begun so that a comma may follow. */
static bool judge_piece(struct pieces *pieces, const char *text, size_t length)
{
    struct buffer *open = &pieces->open, *piece = &pieces->piece;

    buffer_append(piece, text, length);
    for (size_t i = open->length; i-- > 0;)
        buffer_add_char(piece, open->data[i] == '{' ? '}' : ']');
    bool valid = json_is_valid(piece->data, piece->length);

    buffer_set_length(piece, 0);
    for (size_t i = 0; i < open->length; i++)
        buffer_add(piece, open->data[i] == '{' ? "{\"\":" : "[");
    buffer_add_char(piece, '0');
    return valid;
}

bool lookahead_is_json(const char *text, size_t length)
{
    AUTO(pieces) pieces = {0};
    struct scan scan = {0};
    size_t start = 0, end = 0; /* of the piece, which ends after a bracket or before a comma */

    if (length <= PIECE_BYTES)
        return json_is_valid(text, length);
    for (size_t i = 0; i < MIN(length, LOOKAHEAD_BYTES); i++) {
        scan_value(&scan, text, i + 1);
        if (scan.in_string && text[i] == '\n') /* a stray quote, which may hide every later comma */
            return false;
        if (scan.depth != pieces.open.length) {
            buffer_add_char(&pieces.open, text[i]);
            buffer_set_length(&pieces.open, scan.depth);
            end = i + 1;
        } else if (text[i] == ',' && !scan.in_string) {
            end = i;
            if (end - start < PIECE_BYTES)
                continue;
            if (!judge_piece(&pieces, text + start, end - start))
                return false;
            start = end;
        }
    }
    return judge_piece(&pieces, text + start, end - start);
}
