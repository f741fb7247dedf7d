/* lexer.h: splits an expression into tokens. */
#pragma once
#include "cel/datum.h"
#include "cel/source.h"

enum cel_token_kind { CEL_TOKEN_END, CEL_TOKEN_SIGN, CEL_TOKEN_WORD, CEL_TOKEN_LITERAL };

struct cel_token {
    enum cel_token_kind kind;
    size_t start, end;
    struct datum literal; /* an int is without its sign, in `natural` */
};

/* The first token at or after `offset`. A malformed one is refused, and reads as the end. */
struct cel_token cel_token_at(struct cel_source *source, size_t offset);
