#include "cel/macros.h"

#include <string.h>

static const struct macro {
    const char *name;
    size_t variables, bodies;
    enum expr_kind kind;
} macros[] = {
    {".all", 1, 1, EXPR_ALL},
    {".all", 2, 1, EXPR_ALL},
    {".exists", 1, 1, EXPR_EXISTS},
    {".exists", 2, 1, EXPR_EXISTS},
    {".exists_one", 1, 1, EXPR_EXISTS_ONE},
    {".exists_one", 2, 1, EXPR_EXISTS_ONE},
    {".existsOne", 1, 1, EXPR_EXISTS_ONE},
    {".existsOne", 2, 1, EXPR_EXISTS_ONE},
    {".filter", 1, 1, EXPR_FILTER},
    {".map", 1, 1, EXPR_TO_LIST},
    {".map", 1, 2, EXPR_TO_LIST},
    {".transformList", 2, 1, EXPR_TO_LIST},
    {".transformList", 2, 2, EXPR_TO_LIST},
    {".transformMap", 2, 1, EXPR_TO_MAP},
    {".transformMap", 2, 2, EXPR_TO_MAP},
    {".transformMapEntry", 2, 1, EXPR_TO_ENTRIES},
    {".transformMapEntry", 2, 2, EXPR_TO_ENTRIES},
    {".sortBy", 1, 1, EXPR_SORT_BY},
    {".optMap", 1, 1, EXPR_OPT_MAP},
    {".optFlatMap", 1, 1, EXPR_OPT_FLAT_MAP},
    {".or", 0, 1, EXPR_FALLBACK},
    {".orValue", 0, 1, EXPR_FALLBACK},
};

/* Moves the variables, which follow the receiver, out of the operands. */
static struct expr *take_variables(struct cel_source *source, struct expr *call, size_t count,
                                   enum expr_kind kind)
{
    for (size_t i = 0; i < count; i++) {
        const struct expr *variable = call->operands[1 + i];
        if (variable->kind != EXPR_NAME)
            return cel_refuse(source, variable->place, "argument must be a simple name");
        if (i == 1 && !strcmp(variable->name, call->variables[0]))
            return cel_refuse(source, variable->place, "duplicate variable name: %s", variable->name);
        call->variables[i] = variable->name;
    }
    call->operands[count] = call->operands[0];
    call->operands += count;
    call->count -= count;
    call->kind = kind;
    return call;
}

static struct expr *expand_has(struct cel_source *source, struct expr *call)
{
    const struct expr *field = call->operands[0];

    if (field->kind != EXPR_FIELD || field->is_optional_access)
        return cel_refuse(source, field->place, "invalid argument to has() macro");
    call->kind = EXPR_HAS;
    call->operands = field->operands;
    call->count = field->count;
    return call;
}

static bool is_bind(const struct expr *call)
{
    return call->count == 4 && !strcmp(call->name, ".bind") && call->operands[0]->kind == EXPR_NAME &&
           !strcmp(call->operands[0]->name, "cel");
}

struct expr *cel_expand_macro(struct cel_source *source, struct expr *call)
{
    if (call->count == 1 && !strcmp(call->name, "has"))
        return expand_has(source, call);
    if (is_bind(call)) {
        if (!take_variables(source, call, 1, EXPR_BIND))
            return NULL;
        call->operands++;
        call->count--;
        return call;
    }
    for (const struct macro *macro = macros; macro < macros + COUNT_OF(macros); macro++) {
        if (call->count == 1 + macro->variables + macro->bodies && !strcmp(call->name, macro->name))
            return take_variables(source, call, macro->variables, macro->kind);
    }
    return call;
}
