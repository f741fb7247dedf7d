#include "plan/scale/exclusions.h"

#include "engine/pod_devices.h"
#include "plan/scale/wide_rules.h"

struct tagger {
    struct map numbers; /* by a query, a port or NULL: its tag plus one */
    struct query_index queries;
};

static size_t tag_of(struct tagger *tagger, const void *subject)
{
    if (!map_get(&tagger->numbers, subject, NULL))
        map_add(&tagger->numbers, subject, NULL, (intptr_t)tagger->numbers.count + 1);
    return (size_t)map_count_of(&tagger->numbers, subject, NULL) - 1;
}

static void shun(struct tagger *tagger, struct tags *tags, const struct query *query)
{
    if (!map_get(&tagger->queries.filings, query, NULL))
        query_index_add(&tagger->queries, query, query);
    tag_set(tags->shunned, tag_of(tagger, query));
}

static void take_alone(struct tagger *tagger, struct tags *tags, const void *subject)
{
    tag_set(tags->borne, tag_of(tagger, subject));
    tag_set(tags->shunned, tag_of(tagger, subject));
}

/* A spread over nodes, and devices, may allow more than one pod to a node. One is what is sure. */
static void tag_own_rules(struct tagger *tagger, const struct cluster *cluster,
                          const struct scale_options *options, const struct pod *pod, struct tags *tags)
{
    const struct meta *meta = pod->meta;

    EACH (term, pod->shape->anti_affinity)
        shun(tagger, tags, query_of_term(term, meta->namespace));
    EACH (spread, spreads_of(options, pod)) {
        if (spread->hard && spread->key == LABEL_HOSTNAME && spread->selector)
            shun(tagger, tags,
                 query_in_namespace(
                     meta->namespace,
                     selector_with_keys(spread->selector, spread->match_label_keys, MATCH_IN, meta->labels),
                     POD_UNREADY));
    }
    EACH (port, pod->shape->ports)
        take_alone(tagger, tags, port_on_all_addresses(port));
    if (pod_uses_devices(cluster, pod))
        take_alone(tagger, tags, NULL);
}

void exclusions_tag(const struct cluster *cluster, const struct scale_options *options,
                    const struct pointers *pods, struct pile *piles)
{
    struct tagger tagger = {0};
    AUTO(pointers) answered = {0};

    for (size_t i = 0; i < pods->count; i++)
        tag_own_rules(&tagger, cluster, options, pods->items[i], &piles[i].tags);
    for (size_t i = 0; i < pods->count; i++) {
        const struct identity identity = pod_index_identify(&cluster->pods, pods->items[i]);

        answered.count = 0;
        query_index_find(&tagger.queries, &identity, &answered);
        VEC_EACH (query, answered)
            tag_set(piles[i].tags.borne, tag_of(&tagger, *query));
    }
    MAP_EACH (entry, tagger.numbers) {
        if (map_get(&tagger.queries.filings, entry->first, NULL))
            query_index_remove(&tagger.queries, entry->first);
    }
    map_free(&tagger.numbers);
}
