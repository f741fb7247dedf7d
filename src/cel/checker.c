#include "cel/checker.h"

#include "cel/device.h"

enum { PATTERN_SIZE_LIMIT = 1 << 18 }; /* instructions, in all of an expression's patterns */

/* Functions that return a type return NULL once the source is refused. */
struct checker {
    struct cel_source *source;
    struct arena *arena;
    enum cel_rigour rigour;
    VEC(struct cel_variable) scope; /* by slot */
    struct cel_needs *needs;
    size_t pattern_size;
    int formats; /* calls of format() around this place: their lists may mix types */
};

static const struct cel_type *check(struct checker *checker, struct expr *expr);

static const struct cel_type *dyn(void)
{
    return cel_simple_type(DATUM_DYN);
}

static const struct cel_type *holding(struct checker *checker, enum datum_kind kind,
                                      const struct cel_type *item)
{
    return item ? cel_collection_type(checker->arena, kind, NULL, item) : NULL;
}

static const struct cel_type *mismatch(struct checker *checker, const struct expr *expr,
                                       const struct cel_type *wanted, const struct cel_type *found)
{
    return cel_refuse(checker->source, expr->place, "expected type '%s' but found '%s'",
                      cel_type_text(checker->arena, wanted), cel_type_text(checker->arena, found));
}

static const struct cel_type *check_as(struct checker *checker, struct expr *expr, enum datum_kind kind)
{
    const struct cel_type *type = check(checker, expr);

    if (!type || type->kind == kind)
        return type;
    return type->kind == DATUM_DYN ? cel_simple_type(kind)
                                   : mismatch(checker, expr, cel_simple_type(kind), type);
}

static const struct cel_type *no_overload(struct checker *checker, const struct expr *expr, const char *name,
                                          const struct cel_type *const *types, size_t count)
{
    size_t first = *name == '.';
    AUTO(buffer) arguments = {0};

    for (size_t i = first; i < count; i++) {
        buffer_separate(&arguments, ", ");
        buffer_add(&arguments, cel_type_text(checker->arena, types[i]));
    }
    return cel_refuse(checker->source, expr->place,
                      "found no matching overload for '%s' applied to '%s%s(%s)'", name + first,
                      first ? cel_type_text(checker->arena, types[0]) : "", first ? "." : "",
                      buffer_text(&arguments));
}

static bool check_operands(struct checker *checker, struct expr *expr, const struct cel_type **types)
{
    for (size_t i = 0; i < expr->count; i++) {
        if (!(types[i] = check(checker, expr->operands[i])))
            return false;
    }
    return true;
}

/* Whether `expr` spells the first `length` bytes of a name that may have dots. */
static bool spells(const struct expr *expr, const char *name, size_t length)
{
    if (expr->kind == EXPR_NAME)
        return strlen(expr->name) == length && !memcmp(expr->name, name, length);
    if (expr->kind != EXPR_FIELD || expr->is_optional_access)
        return false;
    struct datum field = expr->operands[1]->literal;
    if (length <= field.length)
        return false;
    length -= field.length + 1;
    return name[length] == '.' && !memcmp(name + length + 1, field.text, field.length) &&
           spells(expr->operands[0], name, length);
}

static bool starts_with_name(const struct expr *expr, const char *name)
{
    while (expr->kind == EXPR_FIELD)
        expr = expr->operands[0];
    return spells(expr, name, strlen(name));
}

/* NULL, with no refusal, unless `expr` names a variable or a type. */
static const struct cel_type *resolve_name(struct checker *checker, struct expr *expr)
{
    for (size_t slot = checker->scope.count; slot-- > 0;) {
        const struct cel_variable *variable = &checker->scope.items[slot];
        if (spells(expr, variable->name, strlen(variable->name))) {
            expr->kind = EXPR_NAME;
            expr->name = variable->name;
            expr->slot = slot;
            return variable->type;
        }
        if (starts_with_name(expr, variable->name))
            return NULL;
    }
    for (enum datum_kind kind = 0; kind < DATUM_ERROR; kind++) {
        if (spells(expr, datum_kind_name(kind), strlen(datum_kind_name(kind)))) {
            expr->kind = EXPR_LITERAL;
            expr->literal = (struct datum){.kind = DATUM_TYPE, .type = kind};
            return cel_simple_type(DATUM_TYPE);
        }
    }
    return NULL;
}

static const struct cel_type *undeclared(struct checker *checker, struct expr *expr)
{
    const char *name = expr->name + (*expr->name == '.');

    if (checker->rigour != CEL_WITHOUT_TYPES)
        return cel_refuse(checker->source, expr->place, "undeclared reference to '%s'", name);
    expr->kind = EXPR_LITERAL;
    expr->literal = datum_no_overload();
    return dyn();
}

static const struct cel_type *field_type(struct checker *checker, const struct expr *expr,
                                         const struct cel_type *container)
{
    const char *name = expr->operands[1]->literal.text;

    if (container->kind == DATUM_DEVICE) {
        const char *type = cel_device_field_type(name);
        return type ? cel_read_type(checker->arena, &type)
                    : cel_refuse(checker->source, expr->place, "undefined field '%s'", name);
    }
    if (container->kind == DATUM_MAP)
        return container->item;
    if (container->kind == DATUM_DYN)
        return container;
    return cel_refuse(checker->source, expr->place, "type '%s' does not support field selection",
                      cel_type_text(checker->arena, container));
}

static const struct cel_type *indexed_type(struct checker *checker, const struct cel_type *container,
                                           const struct cel_type *key)
{
    if (container->kind == DATUM_DYN)
        return container;
    if (container->kind != DATUM_LIST && container->kind != DATUM_MAP)
        return NULL;
    const struct cel_type *wanted = container->key ? container->key : cel_simple_type(DATUM_INT);
    return cel_common_type(checker->arena, wanted, key) ? container->item : NULL;
}

static const struct cel_type *check_access(struct checker *checker, struct expr *expr)
{
    const struct cel_type *container = check(checker, expr->operands[0]);
    const struct cel_type *key = container ? check(checker, expr->operands[1]) : NULL, *type;

    if (!key)
        return NULL;
    bool is_chained = container->kind == DATUM_OPTIONAL;
    const struct cel_type *content = is_chained ? container->item : container;
    if (expr->kind != EXPR_INDEX)
        type = field_type(checker, expr, content);
    else if (!(type = indexed_type(checker, content, key)))
        return no_overload(checker, expr, "_[_]", (const struct cel_type *[]){container, key}, 2);
    if (type && expr->kind == EXPR_HAS)
        return cel_simple_type(DATUM_BOOL);
    return is_chained || expr->is_optional_access ? holding(checker, DATUM_OPTIONAL, type) : type;
}

/* The type of every `step`th operand of a list or a map. */
static const struct cel_type *check_items(struct checker *checker, struct expr *expr, size_t first,
                                          size_t step)
{
    const struct cel_type *all = NULL;

    for (size_t i = first; i < expr->count; i += step) {
        struct expr *item = expr->operands[i];
        const struct cel_type *type =
            item->is_optional_item ? check_as(checker, item, DATUM_OPTIONAL) : check(checker, item);
        if (!type)
            return NULL;
        type = item->is_optional_item ? type->item : type;
        const struct cel_type *common = all ? cel_common_type(checker->arena, all, type) : type;
        if (!common && all && checker->rigour == CEL_AS_KUBERNETES && !checker->formats)
            return mismatch(checker, item, all, type);
        all = common ? common : dyn();
    }
    return all ? all : dyn();
}

/* Kubernetes charges nothing for a constant list. */
static void fold_list(struct checker *checker, struct expr *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct expr *item = list->operands[i];
        if (item->kind != EXPR_LITERAL || item->is_optional_item || item->literal.kind == DATUM_ERROR)
            return;
    }
    struct datum *items = arena_zeroed(checker->arena, list->count, sizeof *items);
    for (size_t i = 0; i < list->count; i++)
        items[i] = list->operands[i]->literal;
    list->kind = EXPR_LITERAL;
    list->literal = datum_of_items(DATUM_LIST, items, list->count);
}

static const struct cel_type *check_collection(struct checker *checker, struct expr *expr)
{
    if (expr->kind == EXPR_LIST) {
        const struct cel_type *item = check_items(checker, expr, 0, 1);
        fold_list(checker, expr);
        return holding(checker, DATUM_LIST, item);
    }
    const struct cel_type *key = check_items(checker, expr, 0, 2),
                          *item = key ? check_items(checker, expr, 1, 2) : NULL;
    return item ? cel_collection_type(checker->arena, DATUM_MAP, key, item) : NULL;
}

static const struct cel_type *check_chain(struct checker *checker, struct expr *expr)
{
    for (size_t i = 0; i < expr->count; i++) {
        if (!check_as(checker, expr->operands[i], DATUM_BOOL))
            return NULL;
    }
    return cel_simple_type(DATUM_BOOL);
}

static const struct cel_type *check_choice(struct checker *checker, struct expr *expr)
{
    const struct cel_type *condition = check_as(checker, expr->operands[0], DATUM_BOOL);
    const struct cel_type *then = condition ? check(checker, expr->operands[1]) : NULL;
    const struct cel_type *otherwise = then ? check(checker, expr->operands[2]) : NULL;

    if (!otherwise)
        return NULL;
    const struct cel_type *type = cel_common_type(checker->arena, then, otherwise);
    return type ? type
                : no_overload(checker, expr, "_?_:_", (const struct cel_type *[]){condition, then, otherwise},
                              3);
}

/* Turns a method of a namespace, such as sets.contains, into the function that it is. */
static void resolve_namespace(struct checker *checker, struct expr *call)
{
    if (*call->name != '.' || call->operands[0]->kind != EXPR_NAME)
        return;
    const char *name = arena_format(checker->arena, "%s%s", call->operands[0]->name, call->name);
    if (cel_next_overload(name, &(struct cel_overload_cursor){0})) {
        call->name = name;
        call->operands++;
        call->count--;
    }
}

/* The result's type, or NULL if the overload does not apply. */
static const struct cel_type *try_overload(struct checker *checker, struct expr *call,
                                           const struct cel_type **types, struct cel_candidate *candidate)
{
    const char *parameters = candidate->overload->parameters, *result = candidate->overload->result;
    const struct cel_type *bound[2] = {0};

    for (size_t i = 0; i < call->count; i++) {
        if (!*parameters)
            return NULL;
        candidate->parameters[i] = cel_read_type(checker->arena, &parameters);
        if (i == 0)
            call->first_kinds |= 1U << candidate->parameters[0]->kind;
        if (!cel_type_fits(checker->arena, candidate->parameters[i], types[i], bound))
            return NULL;
    }
    return *parameters ? NULL : cel_bound_type(checker->arena, cel_read_type(checker->arena, &result), bound);
}

static const struct cel_type *choose_overloads(struct checker *checker, struct expr *call,
                                               const struct cel_type **types)
{
    const struct cel_candidate **last = &call->candidates;
    const struct cel_type *result = NULL;
    struct cel_overload_cursor cursor = {0};

    for (struct cel_candidate tried = {0}; (tried.overload = cel_next_overload(call->name, &cursor));) {
        const struct cel_type *type = try_overload(checker, call, types, &tried);
        if (!type)
            continue;
        struct cel_candidate *kept = arena_alloc(checker->arena, sizeof *kept);
        *kept = tried;
        *last = kept;
        last = &kept->next;
        result = !result || result == type ? type : dyn();
    }
    if (result || checker->rigour == CEL_WITHOUT_TYPES)
        return result ? result : dyn();
    return no_overload(checker, call, call->name, types, call->count);
}

static bool compile_pattern(struct checker *checker, struct expr *call)
{
    const struct expr *text = call->operands[1];
    struct error cause;

    if (text->kind != EXPR_LITERAL || text->literal.kind != DATUM_STRING)
        return true;
    struct pattern *pattern = cel_pattern_new(text->literal, &cause);
    if (!pattern)
        return checker->rigour != CEL_AS_KUBERNETES ||
               cel_refuse(checker->source, text->place, "%s", cause.text);
    VEC_PUSH(checker->needs->patterns, pattern);
    call->pattern = pattern;
    checker->pattern_size += pattern_size(pattern);
    return checker->pattern_size <= PATTERN_SIZE_LIMIT ||
           cel_refuse(checker->source, text->place, "the regular expressions are too large");
}

/* Kubernetes converts constants as it compiles, so no operator can absorb a failure. */
static bool try_conversion(struct checker *checker, const struct expr *call)
{
    if (checker->rigour != CEL_AS_KUBERNETES || call->operands[0]->kind != EXPR_LITERAL)
        return true;
    struct cel_run *run = NEW(cel_run);
    const struct cel_overload *overload = call->candidates->overload;
    if (!setjmp(run->stop)) {
        struct datum result = overload->function(&(struct cel_call){
            .run = run, .args = &call->operands[0]->literal, .count = 1, .variant = overload->variant});
        if (result.kind == DATUM_ERROR)
            cel_refuse(checker->source, call->operands[0]->place, "invalid %s argument: %s", call->name,
                       result.text);
    }
    cel_run_free(run);
    free(run);
    return !checker->source->failed;
}

/* Kubernetes makes a set of a constant list of scalars, and does not look for anything in an empty one. */
static void treat_as_set(struct checker *checker, struct expr *call, const struct cel_type **types)
{
    struct datum list = call->operands[1]->literal;

    if (call->operands[1]->kind != EXPR_LITERAL || list.kind != DATUM_LIST)
        return;
    for (size_t i = 0; i < list.length; i++) {
        if (list.items[i].kind < DATUM_BOOL || list.items[i].kind > DATUM_STRING)
            return;
    }
    if (list.length == 0) {
        call->kind = EXPR_LITERAL;
        call->literal = datum_bool(false);
        return;
    }
    call->name = "@in_constants";
    choose_overloads(checker, call, types);
}

static const struct cel_type *check_call(struct checker *checker, struct expr *call)
{
    const struct cel_type *types[CEL_ARGUMENT_LIMIT] = {0};

    resolve_namespace(checker, call);
    if (!cel_next_overload(call->name, &(struct cel_overload_cursor){0}))
        return undeclared(checker, call);
    if (call->count > CEL_ARGUMENT_LIMIT)
        return cel_refuse(checker->source, call->place, "too many arguments");

    bool is_format = !strcmp(call->name, ".format");
    checker->formats += is_format;
    const struct cel_type *result =
        check_operands(checker, call, types) ? choose_overloads(checker, call, types) : NULL;
    checker->formats -= is_format;
    if (!result || !call->candidates)
        return result;
    if (checker->rigour == CEL_AS_KUBERNETES && !strcmp(call->name, "@in"))
        treat_as_set(checker, call, types);
    unsigned traits = call->candidates->overload->traits;
    if ((traits & CEL_TAKES_PATTERN) && !compile_pattern(checker, call))
        return NULL;
    return (traits & CEL_CONVERTS) && !try_conversion(checker, call) ? NULL : result;
}

static void declare(struct checker *checker, const char *name, const struct cel_type *type)
{
    VEC_PUSH(checker->scope, (struct cel_variable){name, type});
    checker->needs->slot_count = MAX(checker->needs->slot_count, checker->scope.count);
}

static const struct cel_type *check_binding(struct checker *checker, struct expr *expr)
{
    struct expr *subject = expr->operands[0], *body = expr->operands[1];
    const struct cel_type *type =
        expr->kind == EXPR_BIND ? check(checker, subject) : check_as(checker, subject, DATUM_OPTIONAL);

    if (!type)
        return NULL;
    expr->slot = checker->scope.count;
    declare(checker, expr->variables[0], expr->kind == EXPR_BIND ? type : type->item);
    type = expr->kind == EXPR_OPT_FLAT_MAP ? check_as(checker, body, DATUM_OPTIONAL) : check(checker, body);
    checker->scope.count = expr->slot;
    return expr->kind == EXPR_OPT_MAP ? holding(checker, DATUM_OPTIONAL, type) : type;
}

/* `first` is the type of the loop's first variable. */
static const struct cel_type *check_loop_body(struct checker *checker, struct expr *loop,
                                              const struct cel_type *first)
{
    struct expr *body = loop->operands[loop->count - 1];
    const struct cel_type *type;

    if (loop->count == 3 && !check_as(checker, loop->operands[1], DATUM_BOOL))
        return NULL;
    switch (loop->kind) {
    case EXPR_FILTER:
        return check_as(checker, body, DATUM_BOOL) ? holding(checker, DATUM_LIST, first) : NULL;
    case EXPR_SORT_BY:
        return check(checker, body) ? holding(checker, DATUM_LIST, first) : NULL;
    case EXPR_TO_LIST:
        return holding(checker, DATUM_LIST, check(checker, body));
    case EXPR_TO_MAP:
        return (type = check(checker, body)) ? cel_collection_type(checker->arena, DATUM_MAP, first, type)
                                             : NULL;
    case EXPR_TO_ENTRIES:
        return check_as(checker, body, DATUM_MAP);
    default:
        return check_as(checker, body, DATUM_BOOL);
    }
}

static const struct cel_type *check_loop(struct checker *checker, struct expr *loop)
{
    struct expr *subject = loop->operands[0];
    const struct cel_type *range =
        loop->kind == EXPR_SORT_BY ? check_as(checker, subject, DATUM_LIST) : check(checker, subject);

    if (!range)
        return NULL;
    if (range->kind == DATUM_DYN)
        range = cel_simple_type(DATUM_MAP);
    if (range->kind != DATUM_LIST && range->kind != DATUM_MAP)
        return cel_refuse(
            checker->source, subject->place,
            "expression of type '%s' cannot be range of a comprehension (must be list, map, or dynamic)",
            cel_type_text(checker->arena, range));

    const struct cel_type *first = range->key           ? range->key
                                   : loop->variables[1] ? cel_simple_type(DATUM_INT)
                                                        : range->item;
    loop->slot = checker->scope.count;
    declare(checker, loop->variables[0], first);
    if (loop->variables[1])
        declare(checker, loop->variables[1], range->item);
    const struct cel_type *type = check_loop_body(checker, loop, first);
    checker->scope.count = loop->slot;
    return type;
}

static const struct cel_type *deduce(struct checker *checker, struct expr *expr)
{
    const struct cel_type *named = resolve_name(checker, expr);

    if (named)
        return named;
    switch (expr->kind) {
    case EXPR_LITERAL:
        return cel_simple_type(expr->literal.kind);
    case EXPR_NAME:
        return undeclared(checker, expr);
    case EXPR_FIELD:
    case EXPR_HAS:
    case EXPR_INDEX:
        return check_access(checker, expr);
    case EXPR_LIST:
    case EXPR_MAP:
        return check_collection(checker, expr);
    case EXPR_AND:
    case EXPR_OR:
        return check_chain(checker, expr);
    case EXPR_CHOICE:
        return check_choice(checker, expr);
    case EXPR_CALL:
    case EXPR_FALLBACK:
        return check_call(checker, expr);
    case EXPR_BIND:
    case EXPR_OPT_MAP:
    case EXPR_OPT_FLAT_MAP:
        return check_binding(checker, expr);
    default:
        return check_loop(checker, expr);
    }
}

static const struct cel_type *check(struct checker *checker, struct expr *expr)
{
    const struct cel_type *type = deduce(checker, expr);

    return type && checker->rigour == CEL_WITHOUT_TYPES ? dyn() : type;
}

const struct cel_type *cel_check(struct cel_source *source, const struct cel_environment *environment,
                                 struct expr *root, struct cel_needs *needs)
{
    struct checker checker = {
        .source = source, .arena = source->arena, .rigour = environment->rigour, .needs = needs};

    for (size_t i = 0; i < environment->variable_count; i++)
        declare(&checker, environment->variables[i].name, environment->variables[i].type);
    const struct cel_type *type = check(&checker, root);
    VEC_FREE(checker.scope);
    return type;
}
