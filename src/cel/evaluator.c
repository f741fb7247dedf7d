#include "cel/evaluator.h"

#include "cel/checker.h"
#include "cel/compare.h"

#include <math.h>

enum { LIST_COST = 10, MAP_COST = 30 };

struct frame {
    struct cel_run *run;
    struct datum *slots;
};

static struct datum operand(const struct frame *frame, const struct expr *expr, size_t index)
{
    return cel_value_of(frame->run, frame->slots, expr->operands[index]);
}

/* The operand if it has that kind, and otherwise an error. */
static struct datum operand_as(const struct frame *frame, const struct expr *expr, size_t index,
                               enum datum_kind kind)
{
    struct datum datum = operand(frame, expr, index);

    return datum.kind == kind || datum.kind == DATUM_ERROR ? datum : datum_no_overload();
}

static const char *key_text(struct cel_run *run, struct datum key)
{
    struct datum text = cel_to_string(run, key);

    return text.kind == DATUM_STRING ? text.text : datum_kind_name(key.kind);
}

static bool is_index(struct datum key)
{
    return key.kind == DATUM_INT || key.kind == DATUM_UINT ||
           (key.kind == DATUM_DOUBLE && key.real == trunc(key.real));
}

static const struct datum *find(struct cel_run *run, struct datum container, struct datum key)
{
    static const struct datum empty_map = {.kind = DATUM_MAP};

    if (container.kind == DATUM_MAP) {
        const struct datum *found = datum_lookup(run, container, key);
        return !found && container.has_every_domain ? &empty_map : found;
    }
    if (container.kind != DATUM_LIST)
        return NULL;
    if (key.kind == DATUM_DOUBLE)
        return key.real >= 0 && key.real < container.length ? &container.items[(size_t)key.real] : NULL;
    return key.natural < container.length ? &container.items[key.natural] : NULL;
}

static struct datum evaluate_access(const struct frame *frame, const struct expr *expr)
{
    struct cel_run *run = frame->run;
    struct datum container = operand(frame, expr, 0);
    bool is_optional = expr->is_optional_access || container.kind == DATUM_OPTIONAL;

    if (container.kind == DATUM_OPTIONAL) {
        if (container.length == 0)
            return expr->kind == EXPR_HAS ? datum_bool(false) : container;
        container = container.items[0];
    }
    if (container.kind == DATUM_ERROR)
        return container;
    struct datum key = operand(frame, expr, 1);
    if (key.kind == DATUM_ERROR)
        return key;
    if (container.kind == DATUM_LIST && !is_index(key))
        return datum_error(run, "unsupported index type '%s' in list", datum_kind_name(key.kind));
    if (key.kind < DATUM_BOOL || key.kind > DATUM_STRING)
        return datum_error(run, "invalid qualifier type: %s",
                           key.kind == DATUM_SEMVER ? "cel.Semver" : datum_kind_name(key.kind));

    const struct datum *found = find(run, container, key);
    if (expr->kind == EXPR_HAS)
        return datum_bool(found);
    cel_charge(run, 1);
    if (found)
        return is_optional ? datum_of_items(DATUM_OPTIONAL, found, 1) : *found;
    if (is_optional)
        return datum_none();
    return datum_error(run, container.kind == DATUM_LIST ? "index out of bounds: %s" : "no such key: %s",
                       key_text(run, key));
}

static struct datum evaluate_collection(const struct frame *frame, const struct expr *expr)
{
    bool is_map = expr->kind == EXPR_MAP;
    struct datum_builder built = {0};

    cel_charge(frame->run, is_map ? MAP_COST : LIST_COST);
    for (size_t i = is_map; i < expr->count; i += 1 + is_map) {
        struct datum key = is_map ? operand(frame, expr, i - 1) : (struct datum){0};
        if (key.kind == DATUM_ERROR)
            return key;
        bool is_optional = expr->operands[i]->is_optional_item;
        struct datum item =
            is_optional ? operand_as(frame, expr, i, DATUM_OPTIONAL) : operand(frame, expr, i);
        if (item.kind == DATUM_ERROR)
            return item;
        if (is_optional && item.length == 0)
            continue;
        if (is_map)
            datum_put(frame->run, &built, key, is_optional ? item.items[0] : item);
        else
            datum_append(frame->run, &built, is_optional ? item.items[0] : item);
    }
    return datum_built(&built, is_map ? DATUM_MAP : DATUM_LIST);
}

/* Folds one term into an && or an ||. A term that decides overrides errors; otherwise the first one stays. */
static bool decides(struct datum term, bool decisive, struct datum *result)
{
    bool is_decided = term.kind == DATUM_BOOL && term.truth == decisive;

    if (is_decided || result->kind != DATUM_ERROR)
        *result = term;
    return is_decided;
}

static struct datum evaluate_chain(const struct frame *frame, const struct expr *expr)
{
    struct datum result = {0};

    for (size_t i = 0; i < expr->count; i++) {
        if (!decides(operand_as(frame, expr, i, DATUM_BOOL), expr->kind == EXPR_OR, &result))
            continue;
        if (expr->kind == EXPR_AND && expr->operands[i]->kind != EXPR_AND)
            frame->run->false_term = expr->operands[i];
        break;
    }
    return result;
}

static struct datum evaluate_choice(const struct frame *frame, const struct expr *expr)
{
    struct datum condition = operand_as(frame, expr, 0, DATUM_BOOL);

    return condition.kind == DATUM_ERROR ? condition : operand(frame, expr, condition.truth ? 1 : 2);
}

/* Kubernetes has three wordings for this. */
static struct datum unmatched_call(struct cel_run *run, const struct expr *expr, const struct datum *args)
{
    const uint32_t take_any_call = 1U << DATUM_STRING | 1U << DATUM_DURATION | 1U << DATUM_TIMESTAMP;
    unsigned traits = expr->candidates ? expr->candidates->overload->traits : CEL_TERSE;
    const char *name = expr->name + (*expr->name == '.');

    if ((traits & CEL_OPERATOR) && !((expr->first_kinds | take_any_call) & 1U << args[0].kind))
        return datum_error(run, "no such overload: %s", name);
    if (traits & (CEL_OPERATOR | CEL_TERSE))
        return datum_no_overload();
    cel_draft_format(run, "no such overload: %s(", name);
    for (size_t i = 0; i < expr->count; i++)
        cel_draft_format(run, "%s%s", i ? ", " : "", datum_kind_name(args[i].kind));
    cel_draft(run, ")", 1);
    return datum_from_draft(run, DATUM_ERROR);
}

static bool takes(const struct cel_candidate *candidate, const struct datum *args, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!cel_type_admits(candidate->parameters[i], args[i]))
            return false;
    }
    return true;
}

static struct datum evaluate_call(const struct frame *frame, const struct expr *expr)
{
    struct datum args[CEL_ARGUMENT_LIMIT] = {0};

    for (size_t i = 0; i < expr->count; i++) {
        if ((args[i] = operand(frame, expr, i)).kind == DATUM_ERROR)
            return args[i];
    }
    for (const struct cel_candidate *candidate = expr->candidates; candidate; candidate = candidate->next) {
        if (takes(candidate, args, expr->count))
            return cel_invoke(frame->run, candidate->overload, args, expr->count, expr->pattern);
    }
    return unmatched_call(frame->run, expr, args);
}

static struct datum evaluate_fallback(const struct frame *frame, const struct expr *expr)
{
    struct datum optional = operand(frame, expr, 0);

    if (optional.kind != DATUM_OPTIONAL) /* such as an attribute that was read without a ? */
        return optional;
    if (optional.length == 0)
        return operand(frame, expr, 1);
    return !strcmp(expr->name, ".orValue") ? optional.items[0] : optional;
}

static struct datum evaluate_binding(const struct frame *frame, const struct expr *expr)
{
    if (expr->kind == EXPR_BIND) { /* an error counts only where the variable is used */
        frame->slots[expr->slot] = operand(frame, expr, 0);
        return operand(frame, expr, 1);
    }
    struct datum optional = operand_as(frame, expr, 0, DATUM_OPTIONAL);
    if (optional.kind == DATUM_ERROR || optional.length == 0)
        return optional;
    frame->slots[expr->slot] = optional.items[0];
    struct datum result = operand(frame, expr, 1);
    return expr->kind == EXPR_OPT_MAP && result.kind != DATUM_ERROR ? datum_some(frame->run, result) : result;
}

static void begin_turn(const struct frame *frame, const struct expr *loop, struct datum range, size_t turn)
{
    struct datum *variables = &frame->slots[loop->slot];

    cel_charge(frame->run, 1);
    if (range.kind == DATUM_MAP)
        variables[0] = range.items[2 * turn];
    else
        variables[0] = loop->variables[1] ? datum_int((int64_t)turn) : range.items[turn];
    if (loop->variables[1])
        variables[1] = range.items[range.kind == DATUM_MAP ? 2 * turn + 1 : turn];
}

static struct datum quantify(const struct frame *frame, const struct expr *loop, struct datum range)
{
    struct datum result = datum_bool(loop->kind == EXPR_ALL);

    for (size_t turn = 0; turn < range.length; turn++) {
        begin_turn(frame, loop, range, turn);
        cel_charge(frame->run, 2);
        if (decides(operand_as(frame, loop, 1, DATUM_BOOL), loop->kind == EXPR_EXISTS, &result))
            break;
    }
    return result;
}

static struct datum merge_entries(struct cel_run *run, struct datum_builder *built, struct datum entries)
{
    if (entries.kind != DATUM_MAP)
        return datum_no_overload();
    for (size_t i = 0; i < entries.length; i++) {
        struct datum key = entries.items[2 * i];
        if (!datum_put(run, built, key, entries.items[2 * i + 1]))
            return datum_error(run, "insert failed: key %s already exists", key_text(run, key));
    }
    return entries;
}

static bool only_filters(const struct expr *loop)
{
    return loop->kind == EXPR_FILTER || loop->kind == EXPR_EXISTS_ONE;
}

/* Adds what one turn yields. Only an error matters in what it returns. */
static struct datum collect_turn(const struct frame *frame, const struct expr *loop,
                                 struct datum_builder *built)
{
    struct datum first = frame->slots[loop->slot];

    if (only_filters(loop) || loop->count == 3) {
        struct datum wanted = operand_as(frame, loop, 1, DATUM_BOOL);
        if (!datum_is_true(wanted))
            return wanted;
    }
    struct datum item = only_filters(loop) ? first : operand(frame, loop, loop->count - 1);
    if (item.kind == DATUM_ERROR)
        return item;
    if (loop->kind == EXPR_TO_ENTRIES)
        return merge_entries(frame->run, built, item);
    if (loop->kind == EXPR_TO_MAP)
        datum_append(frame->run, built, first);
    else if (loop->kind != EXPR_EXISTS_ONE)
        cel_charge(frame->run, LIST_COST);
    cel_charge(frame->run, 1);
    datum_append(frame->run, built, item);
    return item;
}

static struct datum evaluate_loop(const struct frame *frame, const struct expr *loop)
{
    struct datum range =
        loop->kind == EXPR_SORT_BY ? operand_as(frame, loop, 0, DATUM_LIST) : operand(frame, loop, 0);
    struct datum_builder built = {0};
    struct datum failure = {0};

    if (range.kind == DATUM_ERROR)
        return range;
    if (range.kind != DATUM_LIST && range.kind != DATUM_MAP)
        return datum_error(frame->run, "got '%s', expected iterable type", datum_kind_name(range.kind));
    if (loop->kind == EXPR_ALL || loop->kind == EXPR_EXISTS)
        return quantify(frame, loop, range);
    for (size_t turn = 0; turn < range.length; turn++) {
        begin_turn(frame, loop, range, turn);
        struct datum outcome = collect_turn(frame, loop, &built);
        if (outcome.kind == DATUM_ERROR && (failure.kind != DATUM_ERROR || only_filters(loop)))
            failure = outcome; /* Kubernetes reports a filter's last error, and a body's first */
    }
    if (failure.kind == DATUM_ERROR)
        return failure;
    if (loop->kind == EXPR_EXISTS_ONE)
        return datum_bool(built.count == 1);
    if (loop->kind == EXPR_SORT_BY)
        return cel_sort_by(frame->run, range, datum_built(&built, DATUM_LIST));
    return datum_built(&built,
                       loop->kind == EXPR_TO_MAP || loop->kind == EXPR_TO_ENTRIES ? DATUM_MAP : DATUM_LIST);
}

struct datum cel_value_of(struct cel_run *run, struct datum *slots, const struct expr *expr)
{
    const struct frame frame = {run, slots};

    cel_exert(run, CEL_STEP_EFFORT);
    switch (expr->kind) {
    case EXPR_LITERAL:
        return expr->literal;
    case EXPR_NAME:
        cel_charge(run, 1);
        return slots[expr->slot];
    case EXPR_FIELD:
    case EXPR_HAS:
    case EXPR_INDEX:
        return evaluate_access(&frame, expr);
    case EXPR_LIST:
    case EXPR_MAP:
        return evaluate_collection(&frame, expr);
    case EXPR_AND:
    case EXPR_OR:
        return evaluate_chain(&frame, expr);
    case EXPR_CHOICE:
        return evaluate_choice(&frame, expr);
    case EXPR_CALL:
        return evaluate_call(&frame, expr);
    case EXPR_FALLBACK:
        return evaluate_fallback(&frame, expr);
    case EXPR_BIND:
    case EXPR_OPT_MAP:
    case EXPR_OPT_FLAT_MAP:
        return evaluate_binding(&frame, expr);
    default:
        return evaluate_loop(&frame, expr);
    }
}
