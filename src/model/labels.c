#include "model/labels.h"

#include <ctype.h>
#include <errno.h>

const char *const match_names[] = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", NULL};

static atom key_at(const struct pointers *labels, size_t index)
{
    return ((const struct label *)labels->items[index])->key;
}

static int compare_keys(const void *a, const void *b)
{
    return atom_compare((*(const struct label *const *)a)->key, (*(const struct label *const *)b)->key);
}

LIST(label) labels_from(struct pointers *labels)
{
    size_t kept = 0;

    VEC_SORT(*labels, compare_keys);
    for (size_t i = 0; i < labels->count; i++) {
        if (i + 1 == labels->count || key_at(labels, i) != key_at(labels, i + 1))
            labels->items[kept++] = labels->items[i];
    }
    labels->count = kept;
    return pointers_to_list(labels);
}

const struct label *labels_find(LIST(label) labels, atom key)
{
    EACH (label, labels) {
        if (label->key == key)
            return label;
    }
    return NULL;
}

atom labels_get(LIST(label) labels, atom key)
{
    const struct label *label = labels_find(labels, key);

    return label ? label->value : NULL;
}

static struct pointers all_but(LIST(label) labels, atom key)
{
    struct pointers kept = {0};

    EACH (label, labels) {
        if (label->key != key)
            pointers_add(&kept, label);
    }
    return kept;
}

LIST(label) labels_with(LIST(label) labels, atom key, atom value)
{
    struct pointers kept = all_but(labels, key);

    pointers_add(&kept, label_intern(&(struct label){key, value}));
    return labels_from(&kept);
}

LIST(label) labels_without(LIST(label) labels, atom key)
{
    struct pointers kept = all_but(labels, key);

    return pointers_to_list(&kept);
}

const struct requirement *requirement_of(atom key, enum match match, atom value)
{
    return requirement_intern(
        &(struct requirement){.key = key, .values = list_from(&value, 1), .match = match});
}

static bool parse_integer(atom text, long long *number)
{
    char *end;

    if (!text || isspace((unsigned char)*text))
        return false;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return !*end && errno == 0;
}

bool requirement_matches_value(const struct requirement *requirement, atom value)
{
    long long have, bound;

    switch (requirement->match) {
    case MATCH_IN:
        return list_has(requirement->values, value);
    case MATCH_NOT_IN:
        return !list_has(requirement->values, value);
    case MATCH_EXISTS:
        return true;
    case MATCH_DOES_NOT_EXIST:
        return false;
    case MATCH_GT:
    case MATCH_LT:
        break;
    }
    return list_count(requirement->values) == 1 && parse_integer(value, &have) &&
           parse_integer(requirement->values[0], &bound) &&
           (requirement->match == MATCH_GT ? have > bound : have < bound);
}

bool requirement_matches(const struct requirement *requirement, LIST(label) labels)
{
    const struct label *label = labels_find(labels, requirement->key);

    if (!label)
        return requirement->match == MATCH_NOT_IN || requirement->match == MATCH_DOES_NOT_EXIST;
    return requirement_matches_value(requirement, label->value);
}

bool requirements_match(LIST(requirement) requirements, LIST(label) labels)
{
    EACH (requirement, requirements) {
        if (!requirement_matches(requirement, labels))
            return false;
    }
    return true;
}

void requirement_describe(const struct requirement *requirement, struct buffer *out)
{
    static const char *const signs[] = {
        [MATCH_IN] = "=", [MATCH_NOT_IN] = "!=", [MATCH_GT] = ">", [MATCH_LT] = "<"};
    const char *key = atom_text(requirement->key);
    size_t count = list_count(requirement->values);

    if (requirement->match == MATCH_EXISTS || requirement->match == MATCH_DOES_NOT_EXIST) {
        buffer_format(out, "%s%s", requirement->match == MATCH_EXISTS ? "" : "!", key);
    } else if (count == 1) {
        buffer_format(out, "%s%s%s", key, signs[requirement->match], atom_text(requirement->values[0]));
    } else {
        buffer_format(out, "%s %s (", key, requirement->match == MATCH_NOT_IN ? "notin" : "in");
        for (size_t i = 0; i < count; i++)
            buffer_format(out, "%s%s", i ? "," : "", atom_text(requirement->values[i]));
        buffer_add(out, ")");
    }
}

const struct selector *selector_from_labels(LIST(label) labels)
{
    struct pointers requirements = {0};

    EACH (label, labels)
        pointers_add(&requirements, requirement_of(label->key, MATCH_IN, label->value));
    return selector_intern(&(struct selector){pointers_to_list(&requirements)});
}

static const struct selector *selector_with(const struct selector *selector, const struct requirement *more)
{
    if (list_has(selector->requirements, more))
        return selector;
    return selector_intern(&(struct selector){list_with(selector->requirements, more)});
}

const struct selector *selector_and(const struct selector *a, const struct selector *b)
{
    if (!a || !b)
        return NULL;
    EACH (requirement, b->requirements)
        a = selector_with(a, requirement);
    return a;
}

bool selector_matches(const struct selector *selector, LIST(label) labels)
{
    return selector && requirements_match(selector->requirements, labels);
}

void selector_describe(const struct selector *selector, struct buffer *out)
{
    if (!selector || !selector->requirements) {
        buffer_add(out, selector ? "<any>" : "<none>");
        return;
    }
    for (size_t i = 0; i < list_count(selector->requirements); i++) {
        buffer_add(out, i ? "," : "");
        requirement_describe(selector->requirements[i], out);
    }
}

const struct selector *selector_with_keys(const struct selector *selector, atom_list keys, enum match match,
                                          LIST(label) labels)
{
    EACH (key, keys) {
        const struct label *label = labels_find(labels, key);
        if (selector && label)
            selector = selector_with(selector, requirement_of(key, match, label->value));
    }
    return selector;
}
