#include "plan/workloads/rollout.h"

#include "engine/pod_devices.h"
#include "plan/admission/admission.h"

const struct pod *journal_make(struct journal *journal, const struct pod *pod)
{
    pod = admission_judge_pod(journal->cluster, pod);
    cluster_put(journal->cluster, pod);
    pointers_add(&journal->made, value_retain(pod));
    return pod;
}

void journal_delete(struct journal *journal, const struct pod *pod, enum deletion_cause cause)
{
    VEC_PUSH(
        journal->deleted,
        (struct deletion){value_retain(pod), value_retain(pod_held_claims(journal->cluster, pod)), cause});
    cluster_remove(journal->cluster, pod);
    pod_release_claims(journal->cluster, pod);
}

void journal_clear(struct journal *journal)
{
    pointers_release(&journal->made);
    VEC_EACH (deletion, journal->deleted) {
        value_release(deletion->pod);
        value_release(deletion->claims);
    }
    VEC_FREE(journal->deleted);
}

bool counts_as_ready(const struct pod *pod)
{
    bool has_status = pod->phase != PHASE_PENDING || pod->started_s;

    return pod->node_name && !pod->meta->deletion_s && (pod->ready || !has_status);
}

struct rollout *rollout_new(struct journal *journal, const struct workload *workload,
                            void (*step)(struct rollout *rollout))
{
    struct rollout *rollout = NEW(rollout);

    *rollout = (struct rollout){.journal = journal, .workload = value_retain(workload), .step = step};
    return rollout;
}

static void count(const struct replica *member, int sign)
{
    struct rollout *rollout = member->rollout;
    struct replica_count *heads = member->is_old ? &rollout->old : &rollout->fresh;

    heads->all += sign;
    heads->ready += member->is_ready ? sign : 0;
    if (member->pod->node_name)
        map_add(&rollout->crowding, member->pod->node_name, NULL, sign);
}

struct replica *rollout_adopt(struct rollout *rollout, const struct pod *pod, bool is_old)
{
    struct replica *member = NEW(replica);

    *member = (struct replica){
        .pod = value_retain(pod), .rollout = rollout, .is_old = is_old, .is_ready = counts_as_ready(pod)};
    VEC_PUSH(rollout->members, member);
    map_put(&rollout->journal->members, pod->meta->namespace, pod->meta->name, member);
    rollout->replaces_pods |= is_old;
    count(member, 1);
    return member;
}

struct replica *rollout_make(struct rollout *rollout, const struct pod *pod, bool is_old)
{
    struct replica *member = rollout_adopt(rollout, journal_make(rollout->journal, pod), is_old);

    member->is_new_here = true;
    return member;
}

void rollout_delete(struct replica *member, enum deletion_cause cause)
{
    struct journal *journal = member->rollout->journal;

    ASSERT(!member->is_gone);
    count(member, -1);
    member->is_gone = true;
    map_remove(&journal->members, member->pod->meta->namespace, member->pod->meta->name);
    journal_delete(journal, member->pod, member->is_new_here ? DELETION_WITHDRAWN : cause);
}

void rollout_note(struct replica *member, const struct pod *pod, bool is_ready)
{
    count(member, -1);
    VALUE_ASSIGN(member->pod, pod);
    member->is_ready = is_ready;
    count(member, 1);
    if (!is_ready)
        member->rollout->started = 0;
}

static int urgency(const struct replica *member)
{
    return member->is_gone || member->is_ready ? 0 : 1 + !member->is_old + 2 * !member->pod->node_name;
}

const struct pod *rollout_blocker(const struct rollout *rollout)
{
    const struct replica *first = NULL;

    VEC_EACH (member, rollout->members) {
        if (urgency(*member) > (first ? urgency(first) : 0))
            first = *member;
    }
    return first ? first->pod : NULL;
}

bool rollout_is_stuck(const struct rollout *rollout)
{
    const struct pod *blocker = rollout->replaces_pods ? rollout_blocker(rollout) : NULL;

    return blocker && (rollout->old.all > 0 || !blocker->node_name);
}

void rollout_destroy(struct rollout *rollout)
{
    VEC_EACH (member, rollout->members) {
        value_release((*member)->pod);
        free(*member);
    }
    VEC_FREE(rollout->members);
    VEC_FREE(rollout->outgoing);
    VEC_FREE(rollout->slots);
    VEC_FREE(rollout->surging);
    map_free(&rollout->crowding);
    value_release(rollout->workload);
    value_release(rollout->maker);
    free(rollout);
}
