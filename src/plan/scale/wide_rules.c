#include "plan/scale/wide_rules.h"

LIST(spread) spreads_of(const struct scale_options *options, const struct pod *pod)
{
    const struct shape *shape = pod->shape;

    return shape->spreads ? shape->spreads
                          : config_profile_or_first(options->config, shape->scheduler_name)->default_spreads;
}

static atom_list with_key(atom_list keys, atom key)
{
    return key == LABEL_HOSTNAME || list_has(keys, key) ? keys : list_with(keys, key);
}

atom_list wide_keys_of(const struct scale_options *options, const struct pod *pod)
{
    atom_list keys = NULL;

    EACH (spread, spreads_of(options, pod))
        keys = spread->hard ? with_key(keys, spread->key) : keys;
    EACH (term, pod->shape->affinity)
        keys = with_key(keys, term->key);
    EACH (term, pod->shape->anti_affinity)
        keys = with_key(keys, term->key);
    return keys;
}

atom_list wide_keys_with_followers(const struct cluster *cluster, const struct pod *pod, atom_list keys)
{
    AUTO(pointers) terms = {0};

    pod_index_terms_matching(&cluster->pods, pod, &terms);
    VEC_EACH (item, terms) {
        const struct placed_term *term = *item;
        keys = term->role == TERM_AFFINITY ? with_key(keys, term->key) : keys;
    }
    return keys;
}

bool share_domain(atom_list keys, const struct node *a, const struct node *b)
{
    EACH (key, keys) {
        if (labels_get(a->meta->labels, key) != labels_get(b->meta->labels, key))
            return false;
    }
    return true;
}
