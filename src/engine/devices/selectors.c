#include "engine/devices/selectors.h"

enum { SELECTOR_LIMIT = 512, VERDICT_LIMIT = 1 << 21 };

/* So much is free, so that ordinary selectors never leave a large cluster undecided the first time. */
enum { ORDINARY_EFFORT = 8000 };

struct compiled {
    struct cached cached;
    struct cel_selector *selector; /* NULL if it does not compile */
    atom flaw;
    struct map verdicts; /* by traits, which it retains: a cel_verdict plus one */
};

static void evict(void *context, struct cached *item)
{
    struct selectors *selectors = context;
    struct compiled *compiled = (struct compiled *)item;

    selectors->verdict_count -= compiled->verdicts.count;
    MAP_EACH (entry, compiled->verdicts)
        value_release(entry->first);
    map_free(&compiled->verdicts);
    value_release(compiled->flaw);
    cel_selector_free(compiled->selector);
    free(compiled);
}

void selectors_init(struct selectors *selectors)
{
    *selectors =
        (struct selectors){.compiled = {.limit = SELECTOR_LIMIT, .evict = evict, .context = selectors}};
}

void selectors_free(struct selectors *selectors)
{
    cache_clear(&selectors->compiled);
}

void selectors_trim(struct selectors *selectors)
{
    if (selectors->verdict_count > VERDICT_LIMIT) /* mostly of devices that are long gone */
        cache_clear(&selectors->compiled);
    cache_trim(&selectors->compiled);
}

static struct compiled *compile(struct selectors *selectors, atom expression)
{
    struct compiled *compiled = cache_get(&selectors->compiled, expression, NULL);
    struct error err;

    if (compiled)
        return compiled;
    compiled = NEW(compiled);
    if (!expression)
        compiled->flaw = value_retain(ATOM("CEL expression empty (unsupported selector type?)"));
    else if (expression == SELECTOR_WITH_NUL)
        compiled->flaw = value_retain(ATOM("berth cannot read a raw NUL byte: write it as \\x00"));
    else if (!(compiled->selector = cel_compile(expression, &err)))
        compiled->flaw = value_retain(atom_format("CEL compile error: %s", err.text));
    cache_put(&selectors->compiled, expression, NULL, &compiled->cached);
    return compiled;
}

/* A device as the interpreter takes it. That has no lists, so a selector that reads one fails. */
struct view {
    VEC(struct cel_attribute) attributes;
    VEC(struct cel_capacity) capacities;
};

static void view_free(struct view *view)
{
    VEC_FREE(view->attributes);
    VEC_FREE(view->capacities);
}

static struct cel_device view_of(struct view *view, const struct device_traits *traits)
{
    static const enum cel_attribute_type types[] = {[ATTRIBUTE_INT] = CEL_ATTRIBUTE_INT,
                                                    [ATTRIBUTE_BOOL] = CEL_ATTRIBUTE_BOOL,
                                                    [ATTRIBUTE_STRING] = CEL_ATTRIBUTE_STRING,
                                                    [ATTRIBUTE_VERSION] = CEL_ATTRIBUTE_VERSION};

    EACH (attribute, traits->attributes) {
        if (attribute->is_list)
            continue;
        const struct attribute_value *value = attribute->values[0];
        VEC_PUSH(view->attributes, (struct cel_attribute){.name = atom_text(attribute->name),
                                                          .type = types[value->type],
                                                          .number = value->number,
                                                          .text = value->text});
    }
    EACH (capacity, traits->capacities)
        VEC_PUSH(view->capacities, (struct cel_capacity){atom_text(capacity->name), capacity->amount->text});
    return (struct cel_device){.driver = atom_text(traits->driver),
                               .attributes = view->attributes.items,
                               .attribute_count = view->attributes.count,
                               .capacities = view->capacities.items,
                               .capacity_count = view->capacities.count,
                               .allows_multiple_allocations = traits->shareable};
}

static enum cel_verdict judge(struct selectors *selectors, atom expression,
                              const struct device_traits *traits, int64_t *work)
{
    struct compiled *compiled = compile(selectors, expression);
    intptr_t known = map_count_of(&compiled->verdicts, traits, NULL);
    struct error err;

    if (!compiled->selector)
        return CEL_FAILED;
    if (known)
        return (enum cel_verdict)(known - 1);

    AUTO(view) view = {0};
    struct cel_device device = view_of(&view, traits);
    uint64_t effort;
    enum cel_verdict verdict = cel_evaluate_measured(compiled->selector, &device, &effort, &err);
    *work -= MAX((int64_t)effort - ORDINARY_EFFORT, 0);
    map_add(&compiled->verdicts, value_retain(traits), NULL, (intptr_t)verdict + 1);
    selectors->verdict_count++;
    return verdict;
}

struct selection selectors_apply(struct selectors *selectors, atom_list expressions,
                                 const struct device_traits *traits, int64_t *work)
{
    struct selection selection = {CEL_TRUE, 0};

    for (size_t count = list_count(expressions); selection.position < count; selection.position++) {
        selection.verdict = judge(selectors, expressions[selection.position], traits, work);
        if (selection.verdict != CEL_TRUE)
            break;
    }
    return selection;
}

atom selectors_explain(struct selectors *selectors, atom expression, const struct device_traits *traits)
{
    const struct compiled *compiled = compile(selectors, expression);
    AUTO(view) view = {0};
    struct cel_device device = view_of(&view, traits);
    struct error err;

    if (!compiled->selector)
        return compiled->flaw;
    if (cel_evaluate(compiled->selector, &device, &err) == CEL_FAILED)
        return atom_format("CEL runtime error: %s", err.text);
    return atom_from(cel_false_term(compiled->selector, &device));
}
