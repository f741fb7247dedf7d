#include "plan/audit/trials.h"

#include "base/work.h"

enum {
    PREEMPTION_NODES = 600000, /* that a check may search for victims, over all its losses */
    LEAST_RAISE_PERCENT = 25,  /* of a loss's share of them, for which it is worth trying again */
};

/* The latest try at the loss of one node or zone. */
struct trial {
    atom name;
    bool is_due; /* it has not been tried, or its searches for victims were cut short */
    bool is_undecided;
    struct finding finding; /* zeroed if there is none */
};

struct trials {
    const struct auditor *auditor;
    struct trier trier;
    VEC(struct trial) all;
};

/* Returns how much of `share` it has used. The finding is held back, since another try may replace it. */
static int64_t try_loss(const struct trials *trials, struct trial *trial, int64_t share)
{
    struct audit *audit = trials->auditor->audit;
    size_t reported = audit->findings.count;
    struct preemption_effort effort = {.nodes_left = share};

    trial->is_undecided = !trials->trier.try_loss(trials->trier.context, trial->name, &effort);
    trial->is_due = effort.searches_cut > 0;
    trial->finding = audit->findings.count > reported ? audit->findings.items[reported] : (struct finding){0};
    audit->findings.count = reported;
    return share - MAX(effort.nodes_left, 0);
}

/* The losses share the limit evenly, so that their order does not matter. Those that are cut short then share
 * what the others have left of it. */
static void try_losses(struct trials *trials)
{
    int64_t limit = trials->auditor->scope.work_limit, left = limit ? limit : PREEMPTION_NODES, share = 0;
    AUTO(work) work = work_begin("trying each loss");

    for (size_t due = trials->all.count; due > 0;) {
        size_t tried = 0, count = due;
        int64_t raised = MAX(left / (int64_t)due, 1);

        if (100 * (raised - share) < LEAST_RAISE_PERCENT * share)
            return;
        share = raised;
        VEC_EACH (trial, trials->all) {
            if (!trial->is_due)
                continue;
            work_count(tried++, count, trials->trier.units);
            int64_t used = try_loss(trials, trial, share);
            left -= trial->is_due ? 0 : used;
            due -= !trial->is_due;
            value_sweep();
        }
    }
}

/* Which pod is left pending decides whether a loss is a finding and how grave, so any cut leaves both open.
 */
static void report_trials(const struct trials *trials)
{
    const struct auditor *auditor = trials->auditor;
    AUTO(pointers) unsure = {0};
    AUTO(buffer) names = {0};

    VEC_EACH (trial, trials->all) {
        if (trial->finding.detail)
            VEC_PUSH(auditor->audit->findings, trial->finding);
        if (trial->is_due || trial->is_undecided)
            pointers_add(&unsure, trial->name);
    }
    if (unsure.count == 0)
        return;
    auditor->audit->incomplete |= CHECK_BIT(auditor->check);
    auditor->audit->cut_short |= CHECK_BIT(auditor->check);
    for (size_t i = 0; i < unsure.count; i++)
        list_name(&names, unsure.items[i], i, unsure.count);
    warnings_add(
        &auditor->setting->warnings,
        "%s's findings may be missing or graver, because a search stopped at its limit in the loss of %s",
        auditor->check_name, names.data);
}

void trials_run(const struct auditor *auditor, const struct pointers *names, struct trier trier)
{
    struct trials trials = {.auditor = auditor, .trier = trier};

    VEC_EACH (name, *names)
        VEC_PUSH(trials.all, (struct trial){.name = *name, .is_due = true});
    try_losses(&trials);
    report_trials(&trials);
    VEC_FREE(trials.all);
}
