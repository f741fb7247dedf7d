#include "control/scheduler/rights.h"

#include "base/log.h"
#include "base/work.h"

enum {
    RECHECK_MS = 15 * 1000,
    FIRST_RETRY_MS = 500,
    MOST_NAMESPACES = 64, /* in which to look for the right to bind */
};

static const char binds_nothing[] = "no pod is bound";

static const struct right *right_to_bind(atom namespace)
{
    return right_with_loss(right_to("create", api_resource_of(KIND_POD), "binding", namespace, NULL),
                           "pods are bound only in namespaces that grant it");
}

LIST(right) rights_to_follow(enum kind kind, const char *loss)
{
    const struct right *rights[] = {
        right_with_loss(right_to("list", api_resource_of(kind), NULL, NULL, NULL), loss),
        right_with_loss(right_to("watch", api_resource_of(kind), NULL, NULL, NULL), loss)};

    return list_from(rights, COUNT_OF(rights));
}

LIST(right) rights_to_serve_groups(enum kind kind)
{
    const struct right *to_report =
        right_to("patch", api_resource_of(kind), kind == KIND_VOLCANO_GROUP ? NULL : "status", NULL, NULL);

    return kind == KIND_GANG_WORKLOAD ? rights_to_follow(kind, NULL)
                                      : list_with(rights_to_follow(kind, NULL), to_report);
}

LIST(right) rights_to_bind(const struct config *config, uint64_t essential_kinds)
{
    LIST(right) rights = NULL;

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        EACH (right, essential_kinds & KIND_BIT(kind) ? rights_to_follow(kind, binds_nothing) : NULL)
            rights = list_with(rights, right);
    }
    VEC_EACH (extender, config->extenders) {
        if (extender->bind_verb)
            return rights;
    }
    return list_with(rights, right_to_bind(NULL));
}

LIST(right) rights_to_lead(const struct election_config *election, bool lease_exists)
{
    struct api_resource leases = api_resource_of(KIND_LEASE);
    const struct right *rights[] = {
        right_with_loss(right_to("get", leases, NULL, election->namespace, election->name), binds_nothing),
        right_with_loss(right_to("update", leases, NULL, election->namespace, election->name), binds_nothing),
        right_with_loss(right_to("create", leases, NULL, election->namespace, NULL), binds_nothing)};

    return election->enabled ? list_from(rights, COUNT_OF(rights) - lease_exists) : NULL;
}

LIST(right) rights_to_report_and_preempt(void)
{
    static const struct {
        const char *verb, *group, *resource, *loss;
    } table[] = {
        {"get", "", "pods", "a bind that got no reply cannot be looked up"},
        {"delete", "", "pods", "no pod is preempted"},
        {"patch", "", "pods/status", "pods are not told why they wait, and none is nominated"},
        {"patch", "", "persistentvolumes", "claims that wait for a pod are not bound to volumes"},
        {"patch", "", "persistentvolumeclaims", "claims that wait for a pod are not provisioned"},
        {"create", "events.k8s.io", "events", "there are no events"},
        {"patch", "events.k8s.io", "events", "repeated events are not counted"},
    };
    struct pointers rights = {0};

    for (size_t i = 0; i < COUNT_OF(table); i++)
        pointers_add(&rights, right_intern(&(struct right){.verb = atom_from(table[i].verb),
                                                           .group = atom_from(table[i].group),
                                                           .resource = atom_from(table[i].resource),
                                                           .loss = atom_from(table[i].loss)}));
    return pointers_to_list(&rights);
}

LIST(right) rights_to_allocate(int release)
{
    static const char no_devices[] = "no device is allocated";
    static const char no_extended[] = "extended resources that a device class serves are not allocated";
    static const struct {
        int since;
        const char *verb, *subresource, *loss;
    } table[] = {
        {34, "get", NULL, "claims are not shared, and not given back after a failure"},
        {34, "update", NULL, no_devices},
        {34, "update", "status", no_devices},
        {36, "update", "binding", no_devices},
        {36, "create", NULL, no_extended},
        {36, "delete", NULL, no_extended},
    };
    struct pointers rights = {0};

    for (size_t i = 0; i < COUNT_OF(table) && table[i].since <= release; i++)
        pointers_add(&rights, right_with_loss(right_to(table[i].verb, api_resource_of(KIND_DEVICE_CLAIM),
                                                       table[i].subresource, NULL, NULL),
                                              table[i].loss));
    return pointers_to_list(&rights);
}

struct bind_check {
    struct runtime *runtime;
    LIST(right) rights; /* retained, as are the atoms */
    atom logged;
    struct timer *timer;
    struct review *review;
    size_t namespaces_tried;
    int64_t retry_ms;
    struct fitness fitness;
};

static void check_again(struct bind_check *check, bool soon)
{
    check->retry_ms = soon ? MIN(MAX(check->retry_ms * 2, FIRST_RETRY_MS), RECHECK_MS) : 0;
    timer_start(check->timer, soon ? check->retry_ms : RECHECK_MS);
}

static void conclude(struct bind_check *check, LIST(right) missing, bool is_final)
{
    atom problem = missing ? atom_format("missing rights: %s", rights_describe(missing)) : NULL;

    if (problem != check->logged && is_final) {
        if (problem)
            log_error("Cannot schedule, and so will not lead", "err", problem);
        else
            log_info("The rights to schedule have been granted");
        VALUE_ASSIGN(check->logged, problem);
    }
    VALUE_ASSIGN(check->fitness.problem, problem);
    check->fitness.unchecked = false;
    check_again(check, problem != NULL);
    runtime_wake(check->runtime);
}

/* The last verdict stands. Without one, a server that will never say must not stop the scheduler. */
static void doubt(struct bind_check *check, const struct verdicts *verdicts)
{
    if (check->fitness.unchecked)
        log_warning("Cannot check the right to bind", "err", verdicts->doubt);
    check->fitness.unchecked &= verdicts->passing;
    check_again(check, true);
    runtime_wake(check->runtime);
}

static void on_namespaces_reviewed(void *context, const struct verdicts *verdicts)
{
    struct bind_check *check = context;

    check->review = NULL;
    if (verdicts->doubt)
        doubt(check, verdicts);
    else
        conclude(check,
                 list_count(verdicts->missing) < check->namespaces_tried
                     ? NULL
                     : list_with(NULL, right_to_bind(NULL)),
                 check->namespaces_tried > 0 /* or none is listed yet */);
}

static void add_namespace(struct pointers *rights, atom namespace)
{
    if (rights->count < MOST_NAMESPACES && !pointers_has(rights, right_to_bind(namespace)))
        pointers_add(rights, right_to_bind(namespace));
}

/* Those with pods that wait come first. */
static void review_namespaces(struct bind_check *check)
{
    const struct cluster *cluster = check->runtime->cluster;
    struct pointers rights = {0};

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        work_step();
        if (!((const struct pod *)entry->value)->node_name)
            add_namespace(&rights, meta_of(entry->value)->namespace);
    }
    MAP_EACH (entry, cluster->objects[KIND_NAMESPACE])
        add_namespace(&rights, meta_of(entry->value)->name);
    check->namespaces_tried = rights.count;
    check->review =
        review_start(check->runtime->client, &(struct review_options){.rights = pointers_to_list(&rights),
                                                                      .done = on_namespaces_reviewed,
                                                                      .context = check});
}

static void on_reviewed(void *context, const struct verdicts *verdicts)
{
    struct bind_check *check = context;

    check->review = NULL;
    if (verdicts->doubt)
        doubt(check, verdicts);
    else if (verdicts->missing == list_with(NULL, right_to_bind(NULL)))
        review_namespaces(check);
    else
        conclude(check, verdicts->missing, true);
}

static void review(void *context)
{
    struct bind_check *check = context;

    check->review = review_start(
        check->runtime->client,
        &(struct review_options){.rights = check->rights, .done = on_reviewed, .context = check});
}

struct bind_check *bind_check_new(struct runtime *runtime, LIST(right) rights_to_bind)
{
    struct bind_check *check = NEW(bind_check);

    *check = (struct bind_check){.runtime = runtime,
                                 .rights = value_retain(rights_to_bind),
                                 .timer = timer_new(runtime->loop, review, check),
                                 .fitness.unchecked = true};
    review(check);
    return check;
}

void bind_check_free(struct bind_check *check)
{
    review_cancel(check->review);
    timer_free(check->timer);
    value_release(check->fitness.problem);
    value_release(check->rights);
    value_release(check->logged);
    free(check);
}

struct fitness bind_check_fitness(const struct bind_check *check)
{
    return check->fitness;
}
