/* simdjson keeps no positions. A tree's nodes are in the order of the text's tokens, so the two are walked in
 * step. */
#include "codec/format/json.h"

#include <string.h>

struct cursor {
    const char *at, *end;
    uint32_t line, tokens;
};

static bool at_gap(const struct cursor *cursor)
{
    return strchr(" \t\r\n,:]}", *cursor->at);
}

/* Passes a scalar or an opening bracket, and returns its line. */
static uint32_t pass_token(struct cursor *cursor)
{
    cursor->tokens++;
    while (cursor->at < cursor->end && at_gap(cursor))
        cursor->line += *cursor->at++ == '\n';
    if (cursor->at >= cursor->end)
        return cursor->line;

    char first = *cursor->at++;
    if (first == '"') {
        for (bool escaped = false; cursor->at < cursor->end;) {
            char c = *cursor->at++;
            if (c == '"' && !escaped)
                break;
            escaped = c == '\\' && !escaped;
        }
    } else if (first != '{' && first != '[') {
        while (cursor->at < cursor->end && !at_gap(cursor))
            cursor->at++;
    }
    return cursor->line;
}

static void set_lines(struct doc *doc, struct cursor *cursor)
{
    while (cursor->tokens < doc->token)
        pass_token(cursor);
    doc->line = pass_token(cursor);
    DOC_EACH (child, doc)
        set_lines(child, cursor);
}

void json_set_lines(struct doc *top, const char *text, size_t length, uint32_t first_line)
{
    set_lines(top, &(struct cursor){text, text + length, first_line, 0});
}
