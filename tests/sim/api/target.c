#include "api/target.h"

#include "api/objects.h"
#include "model/selector_text.h"

/* Takes the text up to the next of `stops`, and unescapes it. */
static atom take(const char **at, const char *stops)
{
    AUTO(buffer) text = {0};

    for (; **at && !strchr(stops, **at); ++*at) {
        char c = **at;
        if (c == '%') {
            c = (char)strtol((char[]){(*at)[1], (*at)[2], '\0'}, NULL, 16);
            *at += 2;
        }
        buffer_add_char(&text, c);
    }
    return atom_from(text.data);
}

static atom take_segment(const char **at)
{
    if (**at != '/')
        return NULL;
    ++*at;
    return take(at, "/?");
}

static bool is_selectable(const struct target *target, atom field)
{
    if (field == ATOM("metadata.name") || field == ATOM("metadata.namespace"))
        return true;
    return target->resource == &kinds[KIND_POD] &&
           (field == ATOM("spec.nodeName") || field == ATOM("status.phase"));
}

static void parse_selectors(struct target *target)
{
    struct error ignored;

    target->fields = selector_parse(atom_text(tree_text(target->query, "fieldSelector")), &ignored);
    target->labels = selector_parse(atom_text(tree_text(target->query, "labelSelector")), &ignored);
    target->is_malformed = !target->fields || !target->labels;
    EACH (requirement, target->fields ? target->fields->requirements : NULL)
        target->is_malformed |= !is_selectable(target, requirement->key);
}

struct target target_parse(const char *path)
{
    struct target target = {0};

    if (take_segment(&path) == ATOM("apis"))
        target.group = take_segment(&path);

    atom version = take_segment(&path), plural = take_segment(&path);
    target.version = version;
    target.is_discovery = !plural;
    target.name = take_segment(&path);
    if (plural == ATOM("namespaces") && *path == '/') {
        target.namespace = target.name;
        plural = take_segment(&path);
        target.name = take_segment(&path);
    }
    target.subresource = take_segment(&path);
    target.resource = resource_at(target.group, plural);
    if (target.resource && version != atom_from(target.resource->version))
        target.resource = NULL;
    while (*path++) {
        atom key = take(&path, "=");
        path++;
        target.query = tree_put(target.query, key, tree_string(take(&path, "&")));
    }
    parse_selectors(&target);
    return target;
}

static bool label_matches(const struct requirement *requirement, const struct tree *object)
{
    const struct tree *value = tree_get(tree_at(object, "metadata.labels"), requirement->key);

    return requirement_matches(requirement, value ? labels_with(NULL, requirement->key, value->text) : NULL);
}

bool target_selects(const struct target *target, const struct tree *object)
{
    if (!object || (target->namespace && target->namespace != namespace_of(object)))
        return false;
    EACH (requirement, target->fields->requirements) {
        if (!requirement_matches_value(requirement, tree_text(object, requirement->key)))
            return false;
    }
    EACH (requirement, target->labels->requirements) {
        if (!label_matches(requirement, object))
            return false;
    }
    return true;
}
