#include "codec/objects/job_limits.h"

/* What a container exits with when a signal ends it. */
enum { EXIT_KILLED = 137, EXIT_TERMINATED = 143 };

static bool lists_code(struct doc *requirement, uint64_t code)
{
    enum { VALUES = 3 };
    bool found = false;

    if (requirement->type != DOC_MESSAGE) {
        DOC_EACH (value, field_strings(requirement, "values", VALUES))
            found |= strtoull(atom_text(doc_atom(value)), NULL, 10) == code;
        return found;
    }

    struct wire_field field;
    for (struct bytes rest = {requirement->text, requirement->length}; wire_next(&rest, &field);)
        found |= field.number == VALUES && !field.has_bytes && field.integer == code;
    return found;
}

static bool matches_eviction(struct doc *rule, uint64_t exit_code)
{
    struct doc *codes = field_object(rule, "onExitCodes", 2);
    /* An operator from a later release matches nothing, as the API says that it should. */
    bool matches = codes && field_atom(codes, "operator", 2) ==
                                (lists_code(codes, exit_code) ? ATOM("In") : ATOM("NotIn"));

    DOC_EACH (pattern, field_objects(rule, "onPodConditions", 3)) {
        atom type = field_atom(pattern, "type", 1), status = field_atom(pattern, "status", 2);
        matches |= type == ATOM("DisruptionTarget") && (!status || status == ATOM("True"));
    }
    return matches;
}

/* The first rule that matches decides. One with an action from a later release is passed over. */
static enum job_action action_on_eviction(struct doc *rules, uint64_t exit_code)
{
    static const char *const names[] = {[JOB_IGNORE] = "Ignore",
                                        [JOB_COUNT] = "Count",
                                        [JOB_FAIL_INDEX] = "FailIndex",
                                        [JOB_FAIL] = "FailJob"};

    DOC_EACH (rule, rules) {
        const char *name = atom_text(field_text(rule, "action", 1));
        bool matches = matches_eviction(rule, exit_code);
        for (enum job_action action = JOB_IGNORE; matches && action <= JOB_FAIL; action++) {
            if (strcmp(names[action], name) == 0)
                return action;
        }
    }
    return JOB_COUNT;
}

struct job_limits decode_job_limits(struct doc *spec, struct doc *status)
{
    struct doc *rules = field_objects(field_object(spec, "podFailurePolicy", 11), "rules", 1);
    int32_t per_index = (int32_t)field_integer(spec, "backoffLimitPerIndex", 12, 0, INT32_MAX, -1);
    int32_t completions = (int32_t)field_integer(spec, "completions", 2, 0, INT32_MAX, -1);
    enum job_action killed = action_on_eviction(rules, EXIT_KILLED),
                    terminated = action_on_eviction(rules, EXIT_TERMINATED);

    return (struct job_limits){
        .backoff_limit =
            (int32_t)field_integer(spec, "backoffLimit", 7, 0, INT32_MAX, per_index < 0 ? 6 : INT32_MAX),
        .failed = (int32_t)field_integer(status, "failed", 6, 0, INT32_MAX, 0),
        .backoff_limit_per_index = per_index,
        .completions = completions,
        .indexed = field_choice(spec, "completionMode", 9, CHOICES("NonIndexed", "Indexed"), 0),
        .all_at_once = field_integer(spec, "parallelism", 1, 0, INT32_MAX, 1) == completions,
        .on_eviction = (uint8_t)MAX(killed, terminated),
        .suspended = field_bool(spec, "suspend", 10)};
}
