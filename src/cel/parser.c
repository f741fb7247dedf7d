#include "cel/parser.h"

#include "cel/lexer.h"
#include "cel/macros.h"

#include <string.h>

/* Once the source is refused, every function here returns NULL or false. */
struct parser {
    struct cel_source *source;
    struct cel_token token;
    size_t previous_end;
    int depth;
};

static struct expr *parse_expression(struct parser *parser);

static void advance(struct parser *parser)
{
    parser->previous_end = parser->token.end;
    parser->token = cel_token_at(parser->source, parser->token.end);
}

static bool sees(const struct parser *parser, const char *text)
{
    size_t length = parser->token.end - parser->token.start;

    return !parser->source->failed && length == strlen(text) &&
           !memcmp(parser->source->text + parser->token.start, text, length);
}

static bool sees_any(const struct parser *parser, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (sees(parser, texts[i]))
            return true;
    }
    return false;
}

static bool take(struct parser *parser, const char *text)
{
    if (!sees(parser, text))
        return false;
    advance(parser);
    return true;
}

static void *unexpected(struct parser *parser, const char *wanted)
{
    const struct cel_token *token = &parser->token;

    if (token->kind == CEL_TOKEN_END)
        return cel_refuse(parser->source, token->start, "Syntax error: expected %s, found the end", wanted);
    return cel_refuse(parser->source, token->start, "Syntax error: expected %s, found '%.*s'", wanted,
                      (int)MIN(token->end - token->start, 40), parser->source->text + token->start);
}

static bool expect(struct parser *parser, const char *sign)
{
    const char quoted[] = {'\'', *sign, '\'', '\0'};

    return take(parser, sign) || unexpected(parser, quoted);
}

static void *too_deep(struct parser *parser)
{
    return cel_refuse(parser->source, parser->token.start, "the expression is nested more than %d deep",
                      CEL_NESTING_LIMIT);
}

static bool add_operand(struct parser *parser, struct expr *expr, struct expr *operand)
{
    if (!operand)
        return false;
    if ((expr->count & (expr->count - 1)) == 0) { /* full at each power of two */
        struct expr **operands =
            arena_zeroed(parser->source->arena, MAX(1, 2 * expr->count), sizeof *operands);
        for (size_t i = 0; i < expr->count; i++)
            operands[i] = expr->operands[i];
        expr->operands = operands;
    }
    expr->operands[expr->count++] = operand;
    expr->start = MIN(expr->start, operand->start);
    expr->height = MAX(expr->height, operand->height + 1);
    return true;
}

/* Starts an expression at the current token. */
static struct expr *begin(struct parser *parser, enum expr_kind kind, struct expr *first_operand)
{
    struct expr *expr = arena_zeroed(parser->source->arena, 1, sizeof *expr);

    expr->kind = kind;
    expr->start = expr->place = parser->token.start;
    add_operand(parser, expr, first_operand);
    return expr;
}

static struct expr *finish(struct parser *parser, struct expr *expr)
{
    expr->end = parser->previous_end;
    if (expr->height > CEL_NESTING_LIMIT)
        return too_deep(parser);
    return parser->source->failed ? NULL : expr;
}

static const char *parse_word(struct parser *parser)
{
    static const char *const keywords[] = {"in", "true", "false", "null"};
    struct cel_token token = parser->token;

    if (token.kind != CEL_TOKEN_WORD || sees_any(parser, keywords, COUNT_OF(keywords)))
        return unexpected(parser, "a name");
    advance(parser);
    return arena_copy(parser->source->arena, parser->source->text + token.start, token.end - token.start);
}

/* After the opening parenthesis. */
static struct expr *parse_arguments(struct parser *parser, struct expr *call)
{
    call->kind = EXPR_CALL;
    if (!sees(parser, ")")) {
        while (add_operand(parser, call, parse_expression(parser)) && take(parser, ","))
            continue;
    }
    return expect(parser, ")") && finish(parser, call) ? cel_expand_macro(parser->source, call) : NULL;
}

static struct expr *parse_name(struct parser *parser)
{
    static const char *const reserved[] = {"as",        "break",  "const",  "continue", "else", "for",
                                           "function",  "if",     "import", "let",      "loop", "package",
                                           "namespace", "return", "var",    "void",     "while"};
    struct expr *expr = begin(parser, EXPR_NAME, NULL);

    take(parser, ".");
    if (sees_any(parser, reserved, COUNT_OF(reserved)))
        return cel_refuse(parser->source, expr->place, "reserved identifier: %s", parse_word(parser));
    if (!(expr->name = parse_word(parser)))
        return NULL;
    return take(parser, "(") ? parse_arguments(parser, expr) : finish(parser, expr);
}

static struct expr *parse_collection(struct parser *parser, enum expr_kind kind, const char *closer)
{
    struct expr *expr = begin(parser, kind, NULL);

    advance(parser);
    bool is_empty = take(parser, ",");
    while (!is_empty && !sees(parser, closer)) {
        bool is_optional = take(parser, "?");
        if (kind == EXPR_MAP && !(add_operand(parser, expr, parse_expression(parser)) && expect(parser, ":")))
            return NULL;
        if (!add_operand(parser, expr, parse_expression(parser)))
            return NULL;
        expr->operands[expr->count - 1]->is_optional_item = is_optional;
        if (!take(parser, ","))
            break;
    }
    return expect(parser, closer) ? finish(parser, expr) : NULL;
}

static bool sees_negative_number(struct parser *parser)
{
    if (!sees(parser, "-"))
        return false;
    enum datum_kind next = cel_token_at(parser->source, parser->token.end).literal.kind;
    return next == DATUM_INT || next == DATUM_DOUBLE;
}

static struct expr *parse_literal(struct parser *parser)
{
    struct expr *expr = begin(parser, EXPR_LITERAL, NULL);
    bool negative = take(parser, "-");
    struct datum *literal = &expr->literal;

    *literal = sees(parser, "true") || sees(parser, "false") ? datum_bool(sees(parser, "true"))
                                                             : parser->token.literal;
    if (literal->kind == DATUM_INT && literal->natural > (uint64_t)INT64_MAX + negative)
        return cel_refuse(parser->source, expr->place, "invalid int literal");
    if (negative && literal->kind == DATUM_INT)
        literal->natural = -literal->natural;
    else if (negative)
        literal->real = -literal->real;
    advance(parser);
    return finish(parser, expr);
}

static struct expr *parse_primary(struct parser *parser)
{
    static const char *const constants[] = {"true", "false", "null"};
    size_t start = parser->token.start;

    if (parser->token.kind == CEL_TOKEN_LITERAL || sees_any(parser, constants, COUNT_OF(constants)) ||
        sees_negative_number(parser))
        return parse_literal(parser);
    if (parser->token.kind == CEL_TOKEN_WORD || sees(parser, "."))
        return parse_name(parser);
    if (sees(parser, "["))
        return parse_collection(parser, EXPR_LIST, "]");
    if (sees(parser, "{"))
        return parse_collection(parser, EXPR_MAP, "}");
    if (!take(parser, "("))
        return unexpected(parser, "an operand");

    struct expr *inner = parse_expression(parser);
    if (!inner || !expect(parser, ")"))
        return NULL;
    inner->start = start;
    return finish(parser, inner);
}

static struct expr *parse_field_or_method(struct parser *parser, struct expr *receiver)
{
    struct expr *expr = begin(parser, EXPR_FIELD, receiver);

    advance(parser);
    expr->is_optional_access = take(parser, "?");
    expr->place = parser->token.start;
    const char *name = parse_word(parser);
    if (!name)
        return NULL;
    if (!expr->is_optional_access && take(parser, "(")) {
        expr->name = arena_format(parser->source->arena, ".%s", name);
        return parse_arguments(parser, expr);
    }
    struct expr *key = begin(parser, EXPR_LITERAL, NULL);
    key->literal = datum_string(name);
    add_operand(parser, expr, key);
    return finish(parser, expr);
}

static struct expr *parse_index(struct parser *parser, struct expr *container)
{
    struct expr *expr = begin(parser, EXPR_INDEX, container);

    advance(parser);
    expr->is_optional_access = take(parser, "?");
    return add_operand(parser, expr, parse_expression(parser)) && expect(parser, "]") ? finish(parser, expr)
                                                                                      : NULL;
}

static struct expr *parse_member(struct parser *parser)
{
    struct expr *expr = parse_primary(parser);

    while (expr && (sees(parser, ".") || sees(parser, "[")))
        expr = sees(parser, ".") ? parse_field_or_method(parser, expr) : parse_index(parser, expr);
    return expr;
}

static struct expr *parse_unary(struct parser *parser)
{
    const char *sign = sees(parser, "!") ? "!" : "-";
    bool applies = false; /* pairs of signs cancel */

    if (!sees(parser, sign) || sees_negative_number(parser))
        return parse_member(parser);
    struct expr *expr = begin(parser, EXPR_CALL, NULL);
    expr->name = *sign == '!' ? "!_" : "-_";
    while (take(parser, sign))
        applies = !applies;
    if (!add_operand(parser, expr, parse_member(parser)))
        return NULL;
    return finish(parser, applies ? expr : expr->operands[0]);
}

enum precedence { RELATION, SUM, PRODUCT, UNARY };

static const char *operator_seen(const struct parser *parser, enum precedence precedence)
{
    static const struct {
        enum precedence precedence;
        const char *sign, *function;
    } operators[] = {
        {RELATION, "==", "_==_"}, {RELATION, "!=", "_!=_"}, {RELATION, "<", "_<_"},  {RELATION, "<=", "_<=_"},
        {RELATION, ">", "_>_"},   {RELATION, ">=", "_>=_"}, {RELATION, "in", "@in"}, {SUM, "+", "_+_"},
        {SUM, "-", "_-_"},        {PRODUCT, "*", "_*_"},    {PRODUCT, "/", "_/_"},   {PRODUCT, "%", "_%_"},
    };

    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (operators[i].precedence == precedence && sees(parser, operators[i].sign))
            return operators[i].function;
    }
    return NULL;
}

static struct expr *parse_binary(struct parser *parser, enum precedence precedence)
{
    if (precedence == UNARY)
        return parse_unary(parser);

    struct expr *left = parse_binary(parser, precedence + 1);
    for (const char *function; left && (function = operator_seen(parser, precedence));) {
        struct expr *call = begin(parser, EXPR_CALL, left);
        call->name = function;
        advance(parser);
        add_operand(parser, call, parse_binary(parser, precedence + 1));
        left = finish(parser, call);
    }
    return left;
}

/* A chain is one expression, so that its length does not count as nesting. */
static struct expr *parse_chain(struct parser *parser, enum expr_kind kind)
{
    const char *sign = kind == EXPR_OR ? "||" : "&&";
    struct expr *chain = NULL;

    do {
        struct expr *term = kind == EXPR_OR ? parse_chain(parser, EXPR_AND) : parse_binary(parser, RELATION);
        if (!chain && !sees(parser, sign))
            return term;
        chain = chain ? chain : begin(parser, kind, NULL);
        add_operand(parser, chain, term);
    } while (take(parser, sign));
    return finish(parser, chain);
}

static struct expr *parse_choice(struct parser *parser, struct expr *condition)
{
    struct expr *choice = begin(parser, EXPR_CHOICE, condition);

    advance(parser);
    if (add_operand(parser, choice, parse_chain(parser, EXPR_OR)) && expect(parser, ":"))
        add_operand(parser, choice, parse_expression(parser));
    return finish(parser, choice);
}

static struct expr *parse_expression(struct parser *parser)
{
    if (parser->depth > CEL_NESTING_LIMIT)
        return too_deep(parser);
    parser->depth++;
    struct expr *expr = parse_chain(parser, EXPR_OR);
    if (sees(parser, "?"))
        expr = parse_choice(parser, expr);
    parser->depth--;
    return expr;
}

struct expr *cel_parse(struct cel_source *source)
{
    struct parser parser = {.source = source};

    advance(&parser);
    struct expr *expr = parse_expression(&parser);
    if (parser.token.kind != CEL_TOKEN_END)
        unexpected(&parser, "an operator");
    return source->failed ? NULL : expr;
}
