#include "plan/admission/pods.h"

#include "plan/admission/classes.h"
#include "plan/admission/device_claims.h"
#include "plan/admission/injection.h"
#include "plan/admission/limit_ranges.h"
#include "plan/admission/namespaces.h"
#include "plan/admission/pod_security.h"
#include "plan/admission/quotas.h"
#include "plan/admission/validation.h"

/* For five minutes, which is long enough to be placed. */
static void tolerate_lost_nodes(struct draft *draft)
{
    const atom keys[] = {ATOM("node.kubernetes.io/not-ready"), ATOM("node.kubernetes.io/unreachable")};
    const struct toleration *added[COUNT_OF(keys)];
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!tolerates(draft->shape.tolerations,
                       &(struct taint){.key = keys[i], .effect = EFFECT_NO_EXECUTE}))
            added[count++] = toleration_intern(
                &(struct toleration){.key = keys[i], .effect = EFFECT_NO_EXECUTE, .any_value = true});
    }
    draft_tolerate(draft, list_from(added, count));
}

static void apply_plugins(const struct cluster *cluster, struct draft *draft, struct warnings *warnings)
{
    apply_limit_ranges(cluster, draft);
    apply_namespace(cluster, draft, warnings);
    apply_priority_class(cluster, draft, warnings);
    tolerate_lost_nodes(draft);
    apply_runtime_class(cluster, draft, warnings);
}

static void apply_webhooks(const struct cluster *cluster, const struct pod *witness, struct draft *draft,
                           struct warnings *warnings)
{
    struct evidence evidence;

    if (!witness || !evidence_find(cluster, witness, &evidence, warnings))
        return;

    struct draft expected = draft_of(evidence.template);
    apply_plugins(cluster, &expected, NULL);
    evidence.expected = draft_finish(&expected, evidence.template);
    apply_injection(&evidence, draft);
}

/* The server was shown the template, so what a controller adds for one pod is kept: its claims and its node.
 */
static void apply_server_answer(struct draft *draft)
{
    const struct shape own = draft->shape, *answer = draft->spec.server_answer;
    struct node_selector selector =
        answer->node_selector ? *answer->node_selector : (struct node_selector){0};

    draft->shape = *answer;
    draft->shape.mounts = own.mounts;
    draft_tolerate(draft, own.tolerations);
    if (own.node_selector && own.node_selector->any_of && own.node_selector->any_of[0]->names) {
        selector.any_of = own.node_selector->any_of;
        draft->shape.node_selector = node_selector_intern(&selector);
    }
    draft->spec = *answer->spec;
    draft->spec.confirmed = true;
}

/* What does not depend on other pods. */
static atom lasting_refusal(const struct cluster *cluster, const struct pod *pod)
{
    static atom (*const rules[])(const struct cluster *, const struct pod *) = {
        namespace_refuses, classes_refuse, limit_ranges_refuse, pod_security_refuses};
    const struct pod_spec *spec = pod->shape->spec;

    if (spec->confirmed || spec->server_refusal)
        return spec->server_refusal;

    atom why = pod->meta->controller ? NULL : invalid_object(pod);
    why = why ? why : invalid_resources(spec); /* a LimitRange may have put a limit below a request */
    for (size_t i = 0; !why && i < COUNT_OF(rules); i++)
        why = rules[i](cluster, pod);
    return why;
}

const struct pod *admission_mark_pod(const struct pod *pod, atom why)
{
    if (why == pod_refused(pod))
        return pod;

    struct draft draft = draft_of(pod);
    draft.spec.refused = why;
    return draft_finish(&draft, pod);
}

static const struct pod *finish(const struct cluster *cluster, struct draft *draft, const struct pod *pod,
                                struct warnings *warnings)
{
    draft->spec.predicted = true;
    draft_merge_label_keys(draft);
    pod = draft_finish(draft, pod);
    pod_security_warn(cluster, pod, warnings);
    return admission_mark_pod(pod, lasting_refusal(cluster, pod));
}

const struct pod *admit_pod(const struct cluster *cluster, const struct pod *pod, struct warnings *warnings)
{
    if (!pod->shape->spec)
        return pod;

    struct draft draft = draft_of(pod);
    if (draft.spec.server_answer) {
        apply_server_answer(&draft);
    } else {
        apply_plugins(cluster, &draft, warnings);
        apply_webhooks(cluster, admission_index_witness(&cluster->admission, pod), &draft, warnings);
    }
    return finish(cluster, &draft, pod, warnings);
}

const struct pod *admit_successor(const struct cluster *cluster, const struct pod *pod,
                                  const struct pod *predecessor)
{
    if (!pod->shape->spec || pod->shape->spec->confirmed)
        return pod;

    struct draft draft = draft_of(pod);
    apply_webhooks(cluster, predecessor, &draft, NULL);
    return finish(cluster, &draft, pod, NULL);
}

atom admission_doubtful_container(const struct cluster *cluster, const struct pod *successor,
                                  const struct pod *predecessor)
{
    const struct pod_spec *spec = successor->shape->spec;
    atom name = spec && !spec->confirmed && pod_shows_admission(predecessor)
                    ? container_left_out(predecessor, successor)
                    : NULL;
    const struct pod *witness = name ? admission_index_witness(&cluster->admission, successor) : NULL;
    struct evidence evidence;

    return witness && evidence_find(cluster, witness, &evidence, NULL) ? NULL : name;
}

const struct pod *admit_copy(const struct cluster *cluster, const struct pod *pod, struct warnings *warnings)
{
    if (!pod->shape->spec)
        return pod;

    struct draft draft = draft_of(pod);
    apply_plugins(cluster, &draft, warnings);
    return finish(cluster, &draft, pod, warnings);
}

const struct pod *admit_existing(const struct cluster *cluster, const struct pod *pod,
                                 struct warnings *warnings)
{
    if (!pod->shape->spec || (pod->meta->created_s && pod->shape->has_priority))
        return pod;

    struct draft draft = draft_of(pod);
    apply_priority_class(cluster, &draft, warnings);
    draft_merge_label_keys(&draft);
    return draft_finish(&draft, pod);
}

static atom refused_claim(const struct cluster *cluster, const struct pod *pod)
{
    EACH (mount, pod->shape->mounts) {
        const struct claim *claim =
            cluster_get(cluster, KIND_CLAIM, pod->meta->namespace, pod_claim_name(pod, mount));
        if (claim && claim->refused)
            return atom_format("claim %s: %s", claim->meta->name, claim->refused);
    }
    return NULL;
}

/* What depends on the objects that there are now. */
static atom passing_refusal(const struct cluster *cluster, const struct pod *pod)
{
    atom why = refused_claim(cluster, pod);

    why = why ? why : quotas_refuse_replica_set(cluster, pod);
    why = why ? why : quotas_refuse(cluster, pod);
    return why ? why : made_claims_refusal(cluster, pod);
}

atom admission_refuses_pod(const struct cluster *cluster, const struct pod *pod)
{
    if (!pod->shape->spec)
        return NULL;

    atom why = lasting_refusal(cluster, pod);
    return why ? why : passing_refusal(cluster, pod);
}

static const struct pod *judge(struct cluster *cluster, const struct pod *pod, atom why)
{
    pod = admit_device_claims(cluster, pod, &why);
    return pod->shape->spec ? admission_mark_pod(pod, why) : pod;
}

const struct pod *admission_judge_pod(struct cluster *cluster, const struct pod *pod)
{
    return judge(cluster, pod, admission_refuses_pod(cluster, pod));
}

const struct pod *admit_and_judge_pod(struct cluster *cluster, const struct pod *pod,
                                      struct warnings *warnings)
{
    pod = admit_pod(cluster, pod, warnings);
    return judge(cluster, pod,
                 !pod->shape->spec || pod_refused(pod) ? pod_refused(pod) : passing_refusal(cluster, pod));
}
