#include "control/scheduler/advice.h"

void advice_init(struct advice *advice, const struct attempt *attempt)
{
    BITSET_EACH (slot, attempt->fits) {
        struct opinion *opinion = NEW(opinion);
        opinion->node_name = value_retain(attempt->cluster->nodes.hosts[slot]->name);
        map_put(&advice->opinions, opinion->node_name, NULL, opinion);
    }
    advice->approved = advice->opinions.count;
}

void advice_free(struct advice *advice)
{
    MAP_EACH (entry, advice->opinions) {
        struct opinion *opinion = entry->value;
        value_release(opinion->node_name);
        value_release(opinion->veto);
        free(opinion);
    }
    map_free(&advice->opinions);
}

/* An object that has gone since is left out. */
static void write_whole(struct json *json, const char *key, const struct mirror *mirror, const void *object)
{
    const char *text = object ? mirror_json(mirror, object) : NULL;

    if (text)
        json_raw(json, key, text);
}

void advice_ask_about_nodes(const struct advice *advice, const struct mirror *mirror,
                            const struct extender *settings, const struct pod *pod, struct buffer *body)
{
    struct json json = {.out = body};
    bool by_name = settings->node_cache_capable;

    json_begin_object(&json, NULL);
    write_whole(&json, "Pod", mirror, pod);
    json_raw(&json, by_name ? "Nodes" : "NodeNames", "null");
    if (!by_name) {
        json_begin_object(&json, "Nodes");
        json_raw(&json, "metadata", "{}");
    }
    json_begin_array(&json, by_name ? "NodeNames" : "items");
    MAP_EACH (entry, advice->opinions) {
        const struct opinion *opinion = entry->value;
        if (!opinion->vetoed && by_name)
            json_string(&json, NULL, opinion->node_name);
        else if (!opinion->vetoed)
            write_whole(&json, NULL, mirror,
                        cluster_get(mirror_cluster(mirror), KIND_NODE, NULL, opinion->node_name));
    }
    json_end_array(&json);
    if (!by_name)
        json_end_object(&json);
    json_end_object(&json);
}

static struct opinion *opinion_of(const struct advice *advice, const char *node_name)
{
    return map_get(&advice->opinions, atom_from(node_name), NULL);
}

static void take_reasons(const struct advice *advice, const struct doc *failures, bool curable)
{
    DOC_EACH (failure, failures) {
        struct opinion *opinion = opinion_of(advice, failure->key);
        if (opinion && opinion->vetoed && !opinion->veto) {
            opinion->veto = value_retain(atom_from(failure->text));
            opinion->curable = curable;
        }
    }
}

void advice_take_filter(struct advice *advice, const struct extender *settings, const struct doc *answer)
{
    const struct doc *names = settings->node_cache_capable ? answer_get(answer, "NodeNames") : NULL;

    advice->answers++;
    DOC_EACH (item, names ? names : answer_get(answer_get(answer, "Nodes"), "items")) {
        struct opinion *opinion =
            opinion_of(advice, names ? item->text : answer_atom(answer_get(item, "metadata"), "name"));
        if (opinion)
            opinion->last_listed = advice->answers;
    }
    MAP_EACH (entry, advice->opinions) {
        struct opinion *opinion = entry->value;
        if (!opinion->vetoed && opinion->last_listed != advice->answers) {
            opinion->vetoed = true;
            advice->approved--;
        }
    }
    take_reasons(advice, answer_get(answer, "FailedAndUnresolvableNodes"), false);
    take_reasons(advice, answer_get(answer, "FailedNodes"), true);
}

void advice_take_priorities(struct advice *advice, const struct extender *settings, const struct doc *answer)
{
    const double to_plugin_scale = 10; /* extenders score from 0 to 10 */

    DOC_EACH (item, answer) {
        struct opinion *opinion = opinion_of(advice, answer_atom(item, "Host"));
        const struct doc *score = answer_get(item, "Score");
        if (opinion && score && score->type == DOC_NUMBER)
            opinion->score +=
                (double)strtoll(score->text, NULL, 10) * (double)settings->weight * to_plugin_scale;
    }
}

bool advice_apply(const struct advice *advice, struct attempt *attempt)
{
    const struct nodes *nodes = &attempt->cluster->nodes;

    BITSET_EACH (slot, attempt->fits) {
        const struct opinion *opinion = map_get(&advice->opinions, nodes->hosts[slot]->name, NULL);
        if (!opinion || opinion->vetoed)
            attempt_veto(attempt, nodes->hosts[slot], opinion ? atom_text(opinion->veto) : "",
                         opinion && opinion->curable);
    }
    if (bitset_is_empty(attempt->fits))
        return false;
    attempt_score(attempt);
    BITSET_EACH (slot, attempt->fits) {
        const struct opinion *opinion = map_get(&advice->opinions, nodes->hosts[slot]->name, NULL);
        attempt->totals[slot] =
            (int32_t)MAX(INT32_MIN, MIN(attempt->totals[slot] + opinion->score, INT32_MAX));
    }
    return true;
}

void advice_ask_about_victims(LIST(candidate) candidates, const struct mirror *mirror,
                              const struct extender *settings, const struct pod *pod, struct buffer *body)
{
    struct json json = {.out = body};

    json_begin_object(&json, NULL);
    write_whole(&json, "Pod", mirror, pod);
    json_begin_object(&json, settings->node_cache_capable ? "NodeNameToMetaVictims" : "NodeNameToVictims");
    EACH (candidate, candidates) {
        json_begin_object(&json, candidate->node_name);
        json_begin_array(&json, "Pods");
        EACH (victim, candidate->victims) {
            if (!settings->node_cache_capable) {
                write_whole(&json, NULL, mirror, victim);
                continue;
            }
            json_begin_object(&json, NULL);
            json_string(&json, "UID", victim->meta->uid);
            json_end_object(&json);
        }
        json_end_array(&json);
        json_integer(&json, "NumPDBViolations", candidate->violations);
        json_end_object(&json);
    }
    json_end_object(&json);
    json_end_object(&json);
}

static const struct pod *pod_with_uid(const void *const *pods, size_t count, atom uid)
{
    for (size_t i = 0; i < count; i++) {
        if (meta_of(pods[i])->uid == uid)
            return pods[i];
    }
    return NULL;
}

static void add_candidate(struct pointers *candidates, atom node_name, struct pointers *victims,
                          int64_t violations)
{
    if (victims->count > 0)
        pointers_add(candidates, candidate_of(node_name, victims, violations));
    pointers_free(victims);
}

LIST(candidate) advice_take_victims(LIST(candidate) candidates, const struct cluster *cluster,
                                    const struct doc *answer, bool only_narrow)
{
    const struct doc *by_node = answer_get(answer, "NodeNameToMetaVictims");
    struct pointers kept = {0};

    EACH (candidate, candidates) {
        const struct doc *said = doc_get(by_node, candidate->node_name);
        const struct host *host = cluster_host(cluster, candidate->node_name);
        struct pointers victims = {0};
        DOC_EACH (item, host ? answer_get(said, "Pods") : NULL) {
            atom uid = answer_atom(item, "UID");
            const struct pod *victim = only_narrow ? pod_with_uid((const void *const *)candidate->victims,
                                                                  list_count(candidate->victims), uid)
                                                   : pod_with_uid(host->pods.items, host->pods.count, uid);
            if (victim && !pointers_has(&victims, victim))
                pointers_add(&victims, victim);
        }
        add_candidate(&kept, candidate->node_name, &victims,
                      strtoll(atom_text(answer_atom(said, "NumPDBViolations")), NULL, 10));
    }
    return pointers_to_list(&kept);
}

LIST(candidate) candidates_refresh(LIST(candidate) candidates, const struct cluster *cluster)
{
    struct pointers kept = {0};

    EACH (candidate, candidates) {
        const struct host *host = cluster_host(cluster, candidate->node_name);
        struct pointers victims = {0};
        EACH (victim, host ? candidate->victims : NULL) {
            const struct pod *current = pod_with_uid(host->pods.items, host->pods.count, victim->meta->uid);
            if (current)
                pointers_add(&victims, current);
        }
        add_candidate(&kept, candidate->node_name, &victims, candidate->violations);
    }
    return pointers_to_list(&kept);
}
