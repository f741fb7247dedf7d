#include "wording/ruling.h"

#include "wording/explain.h"
#include "wording/rollouts.h"

atom ruling_headline(const struct ruling *ruling)
{
    size_t count = ruling->faults.count, objects = ruling->object_count, started = ruling->started_count;

    if (count == 0)
        return atom_format("The release passes: %zu object%s, %s new pod%s.", objects, plural(objects),
                           started ? number_text((int64_t)started).text : "no", plural(started));
    if (ruling->faults.items[0].reason == FAULT_NOT_KNOWN)
        return atom_format("The release is not known to pass: %zu open question%s.", count, plural(count));
    return atom_format("The release fails: %zu problem%s.", count, plural(count));
}

struct fault_advice fault_advise(struct setting *setting, const struct fault *fault)
{
    const char *strategy = rollout_remedy_text(fault->remedy);
    struct fault_advice advice = {
        .cause = fault->detail, .remedy = strategy ? atom_format("set its strategy to %s", strategy) : NULL};

    if (fault->reason == FAULT_DISPLACES)
        advice.remedy =
            ATOM("add capacity, or lower the priority or the requests of the pods that preempt it");
    if (!fault->unplaced || fault->unplaced->node_name)
        return advice;

    AUTO(explanation) explanation = explain_pod(setting, fault->unplaced, DEPTH_FULL);
    if (explanation.node)
        return advice; /* it waits for something else than a node */
    advice.cause = atom_format("%s: %s %s.", fault->summary, object_name(fault->unplaced), explanation.cause);
    if (advice.remedy)
        return advice;

    AUTO(suggestions) suggestions = suggest(setting, &explanation, NULL);
    if (suggestions.count > 0)
        advice.remedy = atom_format("%s%s", suggestions.items[0].member ? "" : "for that pod, ",
                                    suggestion_describe(&suggestions.items[0], fault->unplaced));
    return advice;
}
