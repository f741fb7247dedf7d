#include "plan/rebalance/mend.h"

#include "base/heap.h"
#include "engine/owners.h"
#include "plan/rebalance/gauge.h"
#include "plan/rebalance/move.h"

struct family {
    struct heap_link link;
    struct pointers pods; /* as they were at first: a replacement has the same name */
    int32_t worst;        /* its greatest fault when it was last looked at */
};

static const void *family_key(const struct pod *pod)
{
    const atom own_labels[] = {ATOM("statefulset.kubernetes.io/pod-name"),
                               ATOM("apps.kubernetes.io/pod-index"),
                               ATOM("batch.kubernetes.io/job-completion-index")};
    const struct shape *shape = pod->shape;
    LIST(label) labels = pod->meta->labels;

    for (size_t i = 0; i < COUNT_OF(own_labels); i++)
        labels = labels_find(labels, own_labels[i]) ? labels_without(labels, own_labels[i]) : labels;

    const void *parts[] = {pod->meta->namespace, pod->meta->controller,   labels,
                           shape->spreads,       shape->affinity,         shape->anti_affinity,
                           shape->node_selector, shape->node_preferences, shape->tolerations,
                           shape->scheduler_name};
    return value_intern(parts, sizeof parts, COUNT_OF(parts));
}

static const void *controller_key(const struct pod *pod)
{
    const void *parts[] = {pod->meta->namespace, pod->meta->controller};

    return value_intern(parts, sizeof parts, COUNT_OF(parts));
}

static bool is_concerned(const struct rebalancing *planner, const struct pod *pod)
{
    const struct host *host = cluster_host(planner->cluster, pod->node_name);
    const struct selector *nodes = planner->options->policy->nodes;

    return host && !pod_is_finished(pod) && !pod->meta->deletion_s && !pod->unreadable &&
           !pod_is_daemon(pod) && !pod_is_mirror(pod) &&
           (!nodes || selector_matches(nodes, host->node->meta->labels));
}

static struct families group_by(const struct rebalancing *planner,
                                const void *(*key_of)(const struct pod *pod))
{
    struct families families = {0};
    AUTO(pointers) pods = {0};
    AUTO(map) numbers = {0};

    cluster_list(planner->cluster, KIND_POD, &pods);
    VEC_EACH (pod, pods) {
        if (!is_concerned(planner, *pod))
            continue;
        const void *key = key_of(*pod);
        intptr_t number = map_count_of(&numbers, key, NULL);

        if (number == 0) {
            VEC_PUSH(families, (struct family){0});
            number = map_add(&numbers, key, NULL, (intptr_t)families.count);
        }
        pointers_add(&families.items[number - 1].pods, *pod);
    }
    return families;
}

struct families families_find(const struct rebalancing *planner)
{
    return group_by(planner, family_key);
}

void families_free(struct families *families)
{
    VEC_EACH (family, *families)
        pointers_free(&family->pods);
    VEC_FREE(*families);
}

struct misfit {
    const struct pod *pod;
    int32_t fault;
    int32_t siblings; /* on its node */
    bool has_moved;
};

/* One family, as it lies now. */
struct survey {
    VEC(struct misfit) misfits;
    struct map siblings;
};

static void survey_free(struct survey *survey)
{
    VEC_FREE(survey->misfits);
    map_free(&survey->siblings);
}

static int compare_misfits(const void *a, const void *b)
{
    const struct misfit *first = a, *second = b;
    int order = COMPARE(second->fault, first->fault);

    order = order ? order : COMPARE(first->has_moved, second->has_moved);
    order = order ? order : COMPARE(first->pod->ready, second->pod->ready);
    order = order ? order : COMPARE(second->siblings, first->siblings);
    return order ? order : objects_compare(&first->pod, &second->pod);
}

struct mending {
    struct rebalancing *planner;
    const struct mandate *mandate;
    struct map tried; /* pods that could not move */
};

static const struct host *home_of(const struct mending *mending, const struct pod *pod)
{
    return cluster_host(mending->planner->cluster, pod->node_name);
}

static struct survey survey_family(const struct mending *mending, struct family *family)
{
    struct rebalancing *planner = mending->planner;
    const struct pod *first = family->pods.items[0];
    AUTO(attempt) attempt = attempt_begin(planner->cluster, setting_profile(planner->setting, first), first);
    AUTO(pointers) pods = {0};
    struct survey survey = {0};
    const struct gauge gauge = gauge_take(&attempt, mending->mandate, &survey.siblings);

    VEC_EACH (original, family->pods) {
        const struct pod *pod = cluster_current(planner->cluster, *original);

        pointers_add(&pods, pod);
        map_add(&survey.siblings, home_of(mending, pod), NULL, 1);
    }
    VEC_EACH (pod, pods) {
        const struct host *home = home_of(mending, *pod);
        int32_t fault = gauge_fault(&gauge, home);

        if (fault > 0 && !map_get(&mending->tried, *pod, NULL) &&
            mandate_covers(planner, mending->mandate, *pod))
            VEC_PUSH(survey.misfits,
                     (struct misfit){*pod, fault, (int32_t)map_count_of(&survey.siblings, home, NULL),
                                     rebalancing_has_moved(planner, *pod)});
    }
    VEC_SORT(survey.misfits, compare_misfits);
    family->worst = survey.misfits.count > 0 ? survey.misfits.items[0].fault : 0;
    return survey;
}

static void give_up(const struct mending *mending, const struct pod *pod, atom why)
{
    struct rebalancing *planner = mending->planner;
    AUTO(attempt) attempt = attempt_begin(planner->cluster, setting_profile(planner->setting, pod), pod);
    const struct gauge gauge = gauge_take(&attempt, mending->mandate, NULL);

    rebalancing_give_up(planner, pod, mending->mandate->goal,
                        atom_format("pod %s on %s: %s, but %s", object_name(pod), pod->node_name,
                                    atom_text(gauge_describe_fault(&gauge, home_of(mending, pod))), why));
}

/* Until one of the worst placed has moved, or all of those have been tried. */
static void move_one(struct mending *mending, const struct survey *survey)
{
    bool told = goal_is_preference(mending->mandate->goal);

    VEC_EACH (misfit, survey->misfits) {
        struct move_order order = {
            .pod = misfit->pod, .mandate = mending->mandate, .siblings = &survey->siblings};

        if (misfit->fault < survey->misfits.items[0].fault)
            return;
        atom why = try_move(mending->planner, &order);
        if (!why)
            return;
        map_put(&mending->tried, misfit->pod, NULL, misfit->pod);
        if (!told)
            give_up(mending, misfit->pod, why);
        told = true;
    }
}

static bool is_worse(const struct heap_link *a, const struct heap_link *b)
{
    const struct family *first = (const struct family *)a, *second = (const struct family *)b;

    return first->worst != second->worst ? first->worst > second->worst : first < second;
}

void mend(struct rebalancing *planner, const struct families *families, const struct mandate *mandate)
{
    struct mending mending = {.planner = planner, .mandate = mandate};
    AUTO(heap) queue = {.before = is_worse};
    /* Pods are duplicates however they differ. */
    AUTO(families) siblings =
        mandate->goal == GOAL_NO_DUPLICATES ? group_by(planner, controller_key) : (struct families){0};

    VEC_EACH (family, *(mandate->goal == GOAL_NO_DUPLICATES ? &siblings : families)) {
        AUTO(survey) survey = survey_family(&mending, family);

        if (family->worst > 0)
            heap_push(&queue, &family->link);
    }
    for (struct family *family;
         !rebalancing_has_enough(planner) && (family = (struct family *)heap_top(&queue));) {
        int32_t expected = family->worst;

        heap_remove(&queue, &family->link);
        AUTO(survey) survey = survey_family(&mending, family);
        bool goes_on = rebalancing_works(planner, 10 * family->pods.count);

        if (family->worst >= expected || !goes_on) /* or else others that share its rule may now be worse */
            move_one(&mending, &survey);
        if (family->worst > 0 && goes_on)
            heap_push(&queue, &family->link);
    }
    map_free(&mending.tried);
}
