#include "plan/scale/domains.h"

#include "plan/scale/own_labels.h"

static bool spans(const struct node_group *group, const struct label *label)
{
    VEC_EACH (member, group->members) {
        const struct label *own = member->node ? labels_find(member->node->meta->labels, label->key) : NULL;
        if (own && own != label)
            return true;
    }
    return false;
}

/* Returns why its next node is in no domain that is known, or NULL. */
static atom locate(const struct supply *supply, atom_list keys, struct scale_domain *domain)
{
    LIST(label) labels = supply->plan->template->node->meta->labels;

    *domain = (struct scale_domain){0};
    EACH (key, keys) {
        const struct label *label = labels_find(own_labels_fill(labels, ATOM("one")), key);

        if (!label)
            return atom_format("its nodes have no label %s", key);
        if (label != labels_find(own_labels_fill(labels, ATOM("another")), key))
            domain->only = supply;
        else if (spans(supply->plan->group, label))
            return atom_format("its nodes differ in label %s, so the next one's is not known", key);
        else
            domain->labels = list_with(domain->labels, label);
    }
    return NULL;
}

static bool is_same(const struct scale_domain *a, const struct scale_domain *b)
{
    return a->labels == b->labels && a->only == b->only;
}

struct scale_domains scale_domains_find(const struct scale_planner *planner, atom_list keys)
{
    struct scale_domains domains = {0};
    AUTO(map) seen = {0};

    VEC_EACH (supply, planner->supplies) {
        struct scale_domain domain;
        if (supply->plan->template && !locate(supply, keys, &domain) &&
            map_add(&seen, domain.labels, domain.only, 1) == 1)
            VEC_PUSH(domains, domain);
    }
    if (domains.count == 0)
        VEC_PUSH(domains, (struct scale_domain){0});
    return domains;
}

static bool has_node(const struct scale_domain *domain, const struct node *node)
{
    EACH (label, domain->labels) {
        if (labels_find(node->meta->labels, label->key) != label)
            return false;
    }
    return !domain->only;
}

void scale_domain_confine(struct scale_planner *planner, atom_list keys, const struct scale_domain *domain)
{
    const struct nodes *nodes = &planner->cluster->nodes;

    VEC_EACH (supply, planner->supplies) {
        struct scale_domain own;
        if (supply->plan->template && !(supply->barred = locate(supply, keys, &own)) &&
            !is_same(&own, domain))
            supply->barred = ATOM("its nodes are in another domain");
    }
    planner->outside =
        (struct bitset){xcalloc(nodes->present.word_count + 1, sizeof(uint64_t)), nodes->present.word_count};
    BITSET_EACH (slot, nodes->present)
        bitset_set(planner->outside, slot, !has_node(domain, nodes->hosts[slot]->node));
}

void scale_domain_release(struct scale_planner *planner)
{
    VEC_EACH (supply, planner->supplies)
        supply->barred = NULL;
    free(planner->outside.words);
    planner->outside = (struct bitset){0};
}

atom scale_domain_name(const struct scale_domain *domain)
{
    AUTO(buffer) name = {0};

    EACH (label, domain->labels) {
        buffer_separate(&name, ",");
        buffer_format(&name, "%s=%s", label->key, atom_text(label->value));
    }
    return atom_from(name.data);
}
