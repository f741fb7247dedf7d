#include "plan/explain/words.h"

#include "plan/explain/gang.h"
#include "plan/explain/terms.h"
#include "plan/gates.h"

static const struct {
    const char *clue; /* part of kube-scheduler's reason; the first that matches wins */
    const char *one, *many, *rest;
    const char *term;
} phrases[] = {
    {"were unschedulable", "is", "are", "cordoned", "cordons"},
    {"untolerated taint", "has", "have", "a taint that it does not tolerate", "taints"},
    {"scheduler-enforced", "is", "are", "outside its scheduler profile's node affinity",
     "the profile's node affinity"},
    {"Pod's node affinity", "is", "are", "ruled out by its node selector or affinity",
     "its node selector or affinity"},
    {"[NodeAffinity]", "is", "are", "ruled out by its node selector or affinity",
     "its node selector or affinity"},
    {"free ports", "has", "have", "its host port taken", "host ports"},
    {"an object that berth cannot read", "is", "are", "closed by an object that berth cannot read",
     "unreadable objects"},
    {"Too many pods", "has", "have", "no room for another pod", TERM_SHORTAGE TERM_POD_SLOTS},
    {"no available disk", "has", "have", "its disk in use", "a disk in use"},
    {"ReadWriteOncePod", "is", "are", "ruled out while another pod uses its ReadWriteOncePod claim",
     "a ReadWriteOncePod claim"},
    {"max volume count", "is", "are", "at the limit of attached volumes", "volume attachment limit"},
    {"PersistentVolume's node affinity", "is", "are", "out of reach of its volume", "volume node affinity"},
    {"volume zone", "is", "are", "outside its volume's zone", "volume zone"},
    {"persistent volumes to bind", "has", "have", "no volume for its claim", "a claim with no volume"},
    {"enough free storage", "has", "have", "too little storage for its claim", TERM_SHORTAGE "storage"},
    {"non-existent pv", "is", "are", "ruled out because its claim's volume does not exist",
     "a missing volume"},
    {"missing required label", "lacks", "lack", "the label that it spreads over", "a missing topology label"},
    {"topology spread", "would", "would", "break its topology spread", "topology spread"},
    {"pod affinity rules", "is", "are", "away from the pods that it must be near", "pod affinity"},
    {"existing pods anti-affinity", "is", "are", "near a pod that keeps it away",
     "another pod's anti-affinity"},
    {"pod anti-affinity rules", "is", "are", "near a pod that it must avoid", "anti-affinity"},
    {REASON_DEVICES_LACKING, "has", "have", "too few free devices that match",
     TERM_SHORTAGE "matching devices"},
    {REASON_DEVICES_UNDECIDED, "was", "were", "not searched to the end for devices",
     "an unfinished device search"},
    {"resourceclaim not available", "is", "are", "out of reach of the devices that its claim has already",
     "devices allocated elsewhere"},
    {"invalid resource pools", "has", "have", "too few devices outside a broken pool",
     "a broken device pool"},
    {"devices on another node", "is", "are", "ruled out by an error in its claim on another node",
     "a claim's error"},
    {"failed to allocate devices", "meets", "meet", "an error in its claim", "a claim's error"},
    {"extended resource claim", "is", "are",
     "ruled out until its earlier claim for extended resources is deleted", "a stale claim"},
    {"devices for a nominated pod", "has", "have", "devices that are kept for a nominated pod",
     "reserved devices"},
    {"devices held for a gang", "has", "have", "devices that are held for a gang", "held devices"},
    {"gang's topology", "is", "are", "outside its gang's domain", "gang topology"},
    {REASON_WITHOUT_GANG, "has", "have", "room for it, but not for its gang",
     TERM_SHORTAGE "room for its gang"},
};

atom reason_phrase(atom reason, size_t count)
{
    if (reason_shortage(reason))
        return atom_format("%s too little %s", count == 1 ? "has" : "have", reason_shortage(reason));
    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        if (strstr(reason, phrases[i].clue))
            return atom_format("%s %s", count == 1 ? phrases[i].one : phrases[i].many, phrases[i].rest);
    }
    return atom_format("%s ruled out (%s)", count == 1 ? "is" : "are", reason);
}

/* Of a long text, and with the next if it is too short to say much. A short text stays whole. */
static atom first_clause(atom text)
{
    enum { LEAST_BYTES = 40, MOST_BYTES = 100 };
    static const char *const breaks[] = {": ", "; ", ", ", " ("};
    size_t length = strlen(atom_text(text)), cut = MOST_BYTES;

    if (length <= MOST_BYTES)
        return text;
    for (size_t i = 0; i < COUNT_OF(breaks); i++) {
        const char *found = strstr(text + LEAST_BYTES, breaks[i]);
        length = found ? MIN(length, (size_t)(found - text)) : length;
    }
    if (length <= MOST_BYTES)
        return atom_from_bytes(text, length);
    while (cut > 1 && text[cut] != ' ')
        cut--;
    return atom_format("%.*s ..", (int)cut, text); /* the sentence's full stop is the third */
}

atom reason_term(atom reason)
{
    if (reason_shortage(reason))
        return atom_format(TERM_SHORTAGE "%s", reason_shortage(reason));
    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        if (strstr(reason, phrases[i].clue))
            return atom_from(phrases[i].term);
    }
    return first_clause(reason);
}

atom reasons_phrase(atom_list reasons, size_t count)
{
    AUTO(buffer) text = {0};

    for (size_t i = 0; i < list_count(reasons); i++) {
        bool continues = i > 0 && reason_shortage(reasons[i - 1]) && reason_shortage(reasons[i]);
        buffer_separate(&text, " and ");
        buffer_add(&text, continues ? reason_shortage(reasons[i]) : reason_phrase(reasons[i], count));
    }
    return atom_from(text.data);
}

static void add_counts(const struct explanation *explanation, struct buffer *out)
{
    enum { SHOWN = 3 };
    const struct verdict_groups *groups = &explanation->rejected;
    size_t shown = groups->count > SHOWN ? SHOWN - 1 : groups->count, rest = explanation->meant_count;

    for (size_t i = 0; i < shown; i++) {
        buffer_format(out, "%s%zu %s", i + 1 < groups->count ? ", " : ", and ", groups->items[i].count,
                      groups->items[i].phrase);
        rest -= groups->items[i].count;
    }
    if (rest > 0)
        buffer_format(out, ", and %zu fail in other ways", rest);
}

static atom describe_nodes(const struct explanation *explanation, atom_list shared)
{
    size_t count = explanation->meant_count;
    const char *meant = count < explanation->node_count ? " meant for it" : "";
    AUTO(buffer) text = {0};

    if (shared && count == 1)
        return atom_format("the only node%s %s", meant, reasons_phrase(shared, 1));
    if (shared && count == 2)
        return atom_format("both nodes%s %s", meant, reasons_phrase(shared, 2));
    if (shared)
        return atom_format("all %zu nodes%s %s", count, meant, reasons_phrase(shared, count));
    buffer_format(&text, "of the %zu nodes%s", count, meant);
    add_counts(explanation, &text);
    return atom_from(text.data);
}

/* kube-scheduler does not say which claim is unbound, or why. */
static atom describe_unbound(const struct setting *setting, const struct pod *pod)
{
    EACH (mount, pod->shape->mounts) {
        const struct claim *claim =
            cluster_get(setting->cluster, KIND_CLAIM, pod->meta->namespace, pod_claim_name(pod, mount));
        if (!claim || claim->bound)
            continue;
        const struct storage_class *class =
            cluster_get(setting->cluster, KIND_STORAGE_CLASS, NULL, claim->class_name);
        atom name = claim->meta->name;
        if (claim->volume_name)
            return atom_format("its claim %s is not yet bound to volume %s", name, claim->volume_name);
        if (!claim->class_name)
            return atom_format("its claim %s has no volume, and no storage class to make one", name);
        if (!class)
            return atom_format("its claim %s has no volume, and its storage class %s %s", name,
                               claim->class_name,
                               setting_knows(setting, KIND_STORAGE_CLASS) ? "does not exist" : "is unknown");
        if (!class->waits_for_consumer && storage_class_provisions(class))
            return atom_format("its claim %s waits for %s to make its volume", name, class->provisioner);
        if (!class->waits_for_consumer)
            return atom_format("its claim %s has no volume, and its storage class %s makes none", name,
                               claim->class_name);
    }
    return NULL;
}

/* kube-scheduler would only say that the claim is not there yet. */
static atom describe_missing_template(const struct setting *setting, const struct pod *pod)
{
    EACH (entry, pod->shape->device_claims) {
        if (entry->template_name && !labels_find(pod->made_claims, entry->name))
            return atom_format("its ResourceClaimTemplate %s %s", entry->template_name,
                               setting_knows(setting, KIND_DEVICE_CLAIM_TEMPLATE) ? "does not exist"
                                                                                  : "is unknown");
    }
    return NULL;
}

static void lead_with(struct explanation *explanation, atom verdict, atom why)
{
    explanation->headline = atom_format("%s: %s", verdict, atom_text(first_clause(why)));
    explanation->detail = first_clause(why) == why ? NULL : atom_format("In full: %s", why);
}

static atom with_obstacle(const struct explanation *explanation, const char *verdict)
{
    return explanation->obstacle ? atom_format("%s, because of %s", verdict, explanation->obstacle)
                                 : atom_from(verdict);
}

static void word_refusal(struct explanation *explanation, const struct setting *setting, const char *refusal)
{
    atom unbound =
        strstr(refusal, "unbound immediate") ? describe_unbound(setting, explanation->judged) : NULL;
    atom missing =
        strstr(refusal, "not created yet") ? describe_missing_template(setting, explanation->judged) : NULL;

    refusal = missing ? missing : refusal;
    explanation->cause = atom_format("cannot be %s: %s", explanation->undecided ? "judged" : "placed",
                                     unbound ? unbound : refusal);
    lead_with(explanation, explanation->undecided ? ATOM("cannot be judged") : ATOM("cannot be placed"),
              unbound ? unbound : atom_from(refusal));
    explanation->summary = unbound ? ATOM("cannot be placed: a claim has no volume yet") : explanation->cause;
}

static void word_gates(struct explanation *explanation)
{
    atom_list gates = explanation->pod->shape->gates;
    AUTO(buffer) names = {0};

    EACH (gate, gates) {
        buffer_separate(&names, ", ");
        buffer_add(&names, atom_text(gate));
    }
    explanation->cause = explanation->summary = atom_format(
        "is held back by scheduling gate%s %s", list_count(gates) > 1 ? "s" : "", buffer_text(&names));
}

static void word_fit(struct explanation *explanation)
{
    const struct gang_verdict *gang = &explanation->gang;

    explanation->summary = ATOM("fits now");
    if (gang->decides)
        explanation->cause =
            atom_format("fits with its gang %s, which would place %zu pod%s%s%s, and would go to %s",
                        gang_name(gang->key), list_count(gang->fitted), plural(list_count(gang->fitted)),
                        gang->domain ? " in " : "", atom_text(gang->domain), explanation->node);
    else if (explanation->fit_count == 1)
        explanation->cause = atom_format("fits on %s%s", explanation->node,
                                         explanation->node_count > 1 ? ", and on no other node" : "");
    else
        explanation->cause = atom_format("fits on %zu of %zu nodes, and would go to %s%s",
                                         explanation->fit_count, explanation->node_count, explanation->node,
                                         explanation->into_hold ? ", where room is held for it" : "");
}

static atom terms_of(const struct verdict *verdict)
{
    AUTO(map) terms = {0};

    VEC_EACH (objection, verdict->objections)
        map_add(&terms, reason_term(objection->reason), NULL, 1);
    return terms_describe(&terms, 1, false);
}

static void word_bound(struct explanation *explanation)
{
    const struct verdict *own = explanation_verdict(explanation, explanation->bound_to);
    const struct verdict *best = explanation_verdict(explanation, explanation->node);
    atom where =
        atom_format("%s on %s", pod_is_finished(explanation->pod) ? "ran" : "is", explanation->bound_to);
    atom_list reasons = NULL;

    if (!own || explanation->refused) {
        atom lead =
            atom_format("%s%s; without a node, it", where, own ? "" : ", which is not among the nodes");
        explanation->cause = atom_format("%s %s", lead, explanation->cause);
        explanation->headline =
            explanation->headline ? atom_format("%s %s", lead, explanation->headline) : NULL;
        return;
    }
    VEC_EACH (objection, own->objections)
        reasons = list_with(reasons, objection->reason);
    explanation->headline =
        reasons ? atom_format("%s, but would not be put there now, because of %s", where, terms_of(own))
                : NULL;
    if (reasons)
        explanation->cause =
            atom_format("%s, but would not be put there now: the node %s", where, reasons_phrase(reasons, 1));
    else if (explanation->fit_count == 1)
        explanation->cause = atom_format("%s, the only node that it fits", where);
    else if (own == best && explanation->into_hold)
        explanation->cause = atom_format("%s, where room was held for it", where);
    else if (!explanation->into_hold && own->total == best->total &&
             own->node->cordoned == best->node->cordoned)
        explanation->cause = atom_format("%s, which still has the top score of the %zu nodes that it fits",
                                         where, explanation->fit_count);
    else
        explanation->cause =
            atom_format("%s, and still fits there, but would now go to %s", where, explanation->node);
}

static void word_failure(struct explanation *explanation, atom_list shared, atom nearest)
{
    bool is_alone = !explanation_waits_for_gang(explanation);
    const struct candidate *preemption = is_alone ? explanation->preemption : NULL;
    atom nodes = describe_nodes(explanation, shared);
    atom detailed = shared && nearest ? atom_format("%s (%s)", nodes, nearest) : nodes;

    if (preemption) {
        size_t victims = list_count(preemption->victims);
        explanation->summary = atom_format("fits only by preemption: %s", nodes);
        atom verdict = atom_format("fits only by preempting %zu pod%s on %s", victims, plural(victims),
                                   preemption->node_name);
        explanation->cause = atom_format("%s: %s", verdict, detailed);
        explanation->headline = with_obstacle(explanation, verdict);
    } else if (is_alone && explanation->waiting) {
        explanation->summary = ATOM("is waiting for a pod that it preempted to leave");
        explanation->cause = atom_format("is %s", explanation->waiting);
        explanation->headline = explanation->summary;
        explanation->detail = atom_format("It %s", explanation->cause);
    } else {
        bool is_open = is_alone || strstr(atom_text(explanation->message), REASON_DEVICES_UNDECIDED);
        const char *verdict = explanation->undecided && is_open ? "is not known to fit" : "fits on no node";
        explanation->summary = atom_format("%s: %s", verdict, nodes);
        explanation->cause = atom_format("%s: %s", verdict, detailed);
        explanation->headline = with_obstacle(explanation, verdict);
    }
}

static void word_terminating(struct explanation *explanation, int64_t now_s)
{
    const struct terminating_obstacle *obstacle = &explanation->terminating;
    atom clause = atom_format(obstacle->is_alone ? "the pod in the way, %s, is already terminating"
                                                 : "the pods in the way, such as %s, are already terminating",
                              object_name(obstacle->pod));
    AUTO(buffer) progress = {0};

    victim_describe(obstacle->pod, now_s, &progress);
    explanation->headline = atom_format("%s; %s", explanation->headline, clause);
    explanation->cause = atom_format("%s; %s", explanation->cause, clause);
    explanation->detail = atom_format("To fit on %s, it is %s", obstacle->node, progress.data);
}

static atom gang_lead(const struct explanation *explanation)
{
    atom name = gang_name(explanation->gang.key);
    size_t victims = explanation->preemption ? list_count(explanation->preemption->victims) : 0;

    if (victims > 0)
        return atom_format("fits only if its gang %s preempts %zu pod%s", name, victims, plural(victims));
    if (explanation->waiting)
        return atom_format("is in gang %s, which is %s", name, explanation->waiting);
    return atom_format("%s its gang %s", explanation->undecided ? "is not known to fit with" : "waits for",
                       name);
}

/* So far the words are about the pod that was judged. */
static void word_gang(struct explanation *explanation)
{
    const struct gang_verdict *gang = &explanation->gang;
    atom lead = gang_lead(explanation);
    atom reach = gang->next ? atom_format("%zu of %d fit%s%s", list_count(gang->fitted), gang->needed,
                                          gang->domain ? ", at best in " : "", atom_text(gang->domain))
                            : gang->cause;

    if (gang->next) {
        explanation->headline = with_obstacle(explanation, atom_format("%s: %s", first_clause(lead), reach));
        explanation->detail = atom_format("The next, %s, %s", gang->next->meta->name, explanation->cause);
    } else {
        lead_with(explanation, first_clause(lead), reach);
    }
    explanation->summary = atom_format("%s: %s", lead, reach);
    explanation->cause = gang->next ? atom_format("%s. The next, %s, %s", explanation->summary,
                                                  gang->next->meta->name, explanation->cause)
                                    : explanation->summary;
}

static void word_left_over(struct explanation *explanation)
{
    atom lead = atom_format("is left over once its gang %s has started", gang_name(explanation->gang.key));

    explanation->cause = atom_format("%s, and %s", lead, explanation->cause);
    explanation->headline = with_obstacle(explanation, lead);
}

void explanation_word(struct explanation *explanation, const struct setting *setting, const char *refusal,
                      atom_list shared, atom nearest)
{
    if (gate_message(explanation->profile, explanation->pod))
        word_gates(explanation);
    else if (explanation->node)
        word_fit(explanation);
    else if (explanation->node_count == 0)
        explanation->cause = explanation->summary = setting_knows(setting, KIND_NODE)
                                                        ? ATOM("fits on no node: there are none")
                                                        : ATOM("cannot be judged: the nodes are unknown");
    else if (refusal)
        word_refusal(explanation, setting, refusal);
    else
        word_failure(explanation, shared, nearest);
    if (explanation->terminating.pod)
        word_terminating(explanation, setting->now_s);
    if (explanation_waits_for_gang(explanation))
        word_gang(explanation);
    else if (explanation->gang.decides && !explanation->node)
        word_left_over(explanation);
    if (explanation->bound_to && explanation->verdicts.count > 0)
        word_bound(explanation);
    if (!explanation->headline)
        explanation->headline = explanation->cause;
}
