#include "model/node.h"

const char *const effect_names[] = {"", "NoSchedule", "PreferNoSchedule", "NoExecute", NULL};

/* Nodes list an untagged image as :latest. */
atom image_name(const char *reference)
{
    const char *last_part = strrchr(atom_text(reference), '/');

    return !reference || strchr(last_part ? last_part : reference, ':') ? atom_from(reference)
                                                                        : atom_format("%s:latest", reference);
}

/* Only the shortest spelling of a 64-bit integer counts: not 007, +7 or -0. */
static bool parse_decimal(atom text, int64_t *number)
{
    *number = strtoll(atom_text(text), NULL, 10);
    return strcmp(number_text(*number).text, atom_text(text)) == 0;
}

static bool tolerates_value(const struct toleration *toleration, atom value)
{
    int64_t number, bound;

    if (!toleration->order)
        return toleration->any_value || toleration->value == value;
    return parse_decimal(value, &number) && parse_decimal(toleration->value, &bound) &&
           COMPARE(number, bound) == toleration->order;
}

bool tolerates(LIST(toleration) tolerations, const struct taint *taint)
{
    EACH (toleration, tolerations) {
        if ((toleration->effect == EFFECT_ANY || toleration->effect == taint->effect) &&
            (!toleration->key || toleration->key == taint->key) && tolerates_value(toleration, taint->value))
            return true;
    }
    return false;
}

bool tolerates_cordon(LIST(toleration) tolerations)
{
    const struct taint cordon = {.key = ATOM("node.kubernetes.io/unschedulable"),
                                 .effect = EFFECT_NO_SCHEDULE};

    return tolerates(tolerations, &cordon);
}

const struct taint *untolerated_taint(LIST(toleration) tolerations, const struct node *node)
{
    EACH (taint, node->taints) {
        if (taint->effect != EFFECT_PREFER_NO_SCHEDULE && !tolerates(tolerations, taint))
            return taint;
    }
    return NULL;
}

void taint_describe(const struct taint *taint, struct buffer *out)
{
    buffer_format(out, "%s%s%s:%s", atom_text(taint->key), taint->value ? "=" : "", atom_text(taint->value),
                  effect_names[taint->effect]);
}

static const struct requirement *unmet_name(const struct node_term *term, const struct node *node)
{
    EACH (requirement, term->names) {
        if (!requirement_matches_value(requirement, node->meta->name))
            return requirement;
    }
    return NULL;
}

bool node_term_matches(const struct node_term *term, const struct node *node)
{
    return (term->labels || term->names) && !unmet_name(term, node) &&
           requirements_match(term->labels, node->meta->labels);
}

static bool any_term_matches(LIST(node_term) terms, const struct node *node)
{
    EACH (term, terms) {
        if (node_term_matches(term, node))
            return true;
    }
    return !terms;
}

bool node_selector_matches(const struct node_selector *selector, const struct node *node)
{
    return !selector || (requirements_match(selector->all_of, node->meta->labels) &&
                         any_term_matches(selector->any_of, node));
}

/* Describes the first requirement that the node does not meet, if there is one. */
static bool describe_unmet(LIST(requirement) requirements, const struct node *node, struct buffer *out)
{
    EACH (requirement, requirements) {
        if (requirement_matches(requirement, node->meta->labels))
            continue;
        const struct label *label = labels_find(node->meta->labels, requirement->key);
        buffer_add(out, "needs ");
        requirement_describe(requirement, out);
        if (label)
            buffer_format(out, ", has %s=%s", atom_text(label->key), atom_text(label->value));
        else
            buffer_add(out, ", has no such label");
        return true;
    }
    return false;
}

void node_selector_describe_miss(const struct node_selector *selector, const struct node *node,
                                 struct buffer *out)
{
    if (describe_unmet(selector->all_of, node, out))
        return;
    for (size_t i = 0; i < list_count(selector->any_of); i++) {
        const struct requirement *name = unmet_name(selector->any_of[i], node);
        buffer_add(out, i ? "; or " : "");
        if (name) {
            buffer_add(out, "needs ");
            requirement_describe(name, out);
        } else if (!describe_unmet(selector->any_of[i]->labels, node, out)) {
            buffer_add(out, "an empty term matches no node");
        }
    }
}

LIST(hold) node_listed_holds(const struct node *node)
{
    return node && node->holds ? node->holds->holds : NULL;
}

const struct node *node_with_holds(const struct node *node, const struct hold_list *holds)
{
    struct node copy = *node;

    copy.holds = holds;
    return node_intern(&copy);
}

atom node_zone(const struct node *node)
{
    atom zone = labels_get(node->meta->labels, LABEL_ZONE);

    return zone ? zone : labels_get(node->meta->labels, LABEL_BETA_ZONE);
}

bool taint_is_transient(const struct taint *taint)
{
    static const char *const prefixes[] = {
        "node.kubernetes.io/",
        "node.cloudprovider.kubernetes.io/",
        "node.cluster.x-k8s.io/uninitialized",
        "ToBeDeletedByClusterAutoscaler",
        "DeletionCandidateOfClusterAutoscaler",
        "ignore-taint.cluster-autoscaler.kubernetes.io/",
        "startup-taint.cluster-autoscaler.kubernetes.io/",
        "status-taint.cluster-autoscaler.kubernetes.io/",
        "berth/",
    };

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (strncmp(atom_text(taint->key), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}

bool node_has_taint(const struct node *node, atom key)
{
    EACH (taint, node->taints) {
        if (taint->key == key)
            return true;
    }
    return false;
}

bool tolerates_for_ever(LIST(toleration) tolerations, const struct taint *taint)
{
    EACH (toleration, tolerations) {
        if (tolerates(list_with(NULL, toleration), taint))
            return !toleration->has_time_limit;
    }
    return false;
}
