#include "kube/election.h"

#include "base/log.h"
#include "codec/format/format.h"
#include "io/metrics.h"
#include "model/lease_holder.h"

#include <unistd.h>

struct election {
    struct client *client;
    struct loop *loop;
    struct election_options options; /* its strings are retained atoms */
    struct timer *next_attempt, *deadline;
    struct call *call;
    struct series *status;

    atom lease;         /* as last read or written, in JSON; NULL if it does not exist */
    atom spec, holder;  /* of that lease */
    const char *lapse;  /* why the lease was lost during an interlude, until that is acted on */
    atom refusal;       /* the server's, if that is how the last attempt ended */
    int64_t expires_ms; /* its duration after `spec` was seen to change: the holder's clock is not trusted */
    int64_t attempted_ms, write_sent_ms, valid_until_ms;
    int64_t free_since_ms;  /* when it was first read as it is now, if it has no holder; or INT64_MAX */
    int64_t term;           /* how often it has led; it keeps the log from folding a change of leader away */
    bool leading, has_read; /* during this attempt */
    bool may_hold;          /* a write of ours may be the lease's last */
    bool releasing, released;
};

static struct metric master_status = {.name = "leader_election_master_status",
                                      .help = "1 if this process holds the named lease, otherwise 0.",
                                      .type = METRIC_GAUGE,
                                      .labels = {"name"}};

static atom lease_name(const struct election *election)
{
    return atom_format("%s/%s", election->options.namespace, election->options.name);
}

bool election_is_leader(const struct election *election)
{
    return election->leading && loop_now_ms(election->loop) < election->valid_until_ms;
}

static bool allows_writes(void *context)
{
    return election_is_leader(context);
}

static void set_leading(struct election *election, bool leading)
{
    election->leading = leading;
    election->lapse = NULL;
    series_set(election->status, leading);
    if (!leading) {
        timer_stop(election->deadline);
        client_cancel_unsent_writes(election->client);
    }
}

static void stop_leading(struct election *election, const char *why)
{
    if (!election->leading)
        return;
    why = election->lapse ? election->lapse : why;
    election->lapse = loop_is_in_interlude(election->loop) ? why : NULL;
    if (election->lapse) {
        election->valid_until_ms = 0;
        timer_soon(election->deadline);
        return;
    }
    log_warning("Lost the lease; writes have stopped until it is won again", "lease", lease_name(election),
                "term", number_text(election->term).text, "reason", why);
    set_leading(election, false);
    election->free_since_ms = INT64_MAX;
    if (election->options.stopped)
        election->options.stopped(election->options.context);
}

static void check_deadline(void *context)
{
    if (!election_is_leader(context))
        stop_leading(context, "it was not renewed in time");
}

static bool observe(struct election *election, const struct reply *reply)
{
    struct doc *lease = reply_doc(reply), *spec = field_object(lease, "spec", 0);
    atom holder = field_atom(spec, "holderIdentity", 0);
    int64_t duration_s = field_integer(spec, "leaseDurationSeconds", 0, INT32_MIN, INT32_MAX, 0);
    AUTO(buffer) text = {0};

    /* Without a version, an update would overwrite whatever a rival had written. */
    if (!field_text(field_object(lease, "metadata", 0), "resourceVersion", 0) || reply->document->failed)
        return false;
    if (spec)
        json_doc(&(struct json){.out = &text}, NULL, spec);
    if (atom_from(text.data) != election->spec)
        election->expires_ms = loop_now_ms(election->loop) + duration_s * SECOND_MS;
    if (holder && holder != election->holder && holder != election->options.identity)
        log_info("The lease is held by another", "lease", lease_name(election), "holder", holder);
    VALUE_ASSIGN(election->lease, atom_from_bytes(reply->body, reply->length));
    VALUE_ASSIGN(election->spec, atom_from(text.data));
    VALUE_ASSIGN(election->holder, holder);
    return true;
}

static void copy_members_except(struct json *json, const struct doc *map, const char *const *skipped)
{
    DOC_EACH (member, map) {
        const char *const *name = skipped;
        while (*name && strcmp(*name, member->key) != 0)
            name++;
        if (!*name)
            json_doc(json, member->key, member);
    }
}

static void write_spec(const struct election *election, struct doc *old, struct json *json)
{
    const struct election_options *options = &election->options;
    struct short_text now = micro_time_text(loop_unix_us(election->loop));
    bool takes_over = election->lease && election->holder != options->identity;
    const char *acquired = takes_over || election->releasing ? NULL : field_text(old, "acquireTime", 0);

    json_begin_object(json, "spec");
    copy_members_except(
        json, old,
        CHOICES("holderIdentity", "leaseDurationSeconds", "acquireTime", "renewTime", "leaseTransitions"));
    json_string(json, "holderIdentity", election->releasing ? "" : options->identity);
    json_integer(json, "leaseDurationSeconds",
                 election->releasing ? 1 : (options->lease_duration_ms + SECOND_MS - 1) / SECOND_MS);
    json_string(json, "acquireTime", acquired ? acquired : now.text);
    json_string(json, "renewTime", now.text);
    json_integer(json, "leaseTransitions",
                 field_integer(old, "leaseTransitions", 0, 0, INT32_MAX - 1, 0) + takes_over);
    json_end_object(json);
}

static void write_lease(const struct election *election, struct document *document, struct buffer *out)
{
    struct json json = {.out = out};
    struct error ignored; /* observe() has parsed it */
    struct doc *old =
        election->lease ? json_parse(document, election->lease, strlen(election->lease), &ignored) : NULL;

    json_begin_object(&json, NULL);
    copy_members_except(&json, old, CHOICES("spec"));
    if (!old) {
        json_string(&json, "apiVersion", "coordination.k8s.io/v1");
        json_string(&json, "kind", "Lease");
        json_begin_object(&json, "metadata");
        json_string(&json, "name", election->options.name);
        json_end_object(&json);
    }
    write_spec(election, field_object(old, "spec", 0), &json);
    json_end_object(&json);
}

static void send_request(struct election *election, const char *method, const char *body,
                         reply_callback *done)
{
    const struct election_options *options = &election->options;
    bool creates = strcmp(method, "POST") == 0;
    struct request request = {
        .method = method,
        .path =
            api_path(api_resource_of(KIND_LEASE), options->namespace, creates ? NULL : options->name, NULL),
        .body = body,
        .lane = LANE_LEASE,
        .timeout_ms = MAX(options->renew_deadline_ms / 2, SECOND_MS), /* leaves time for a second try */
        .no_retry = true,
        .vital = election_is_leader(election),
        .done = done,
        .context = election,
    };

    election->call = client_send(election->client, &request);
}

static void end_attempt(struct election *election)
{
    int64_t period_ms = election->options.retry_period_ms, now_ms = loop_now_ms(election->loop);
    int64_t due_ms = election->attempted_ms + period_ms;

    VALUE_ASSIGN(election->refusal, NULL);
    if (election->releasing) {
        election->released = true;
        return;
    }
    if (!election->leading) {
        due_ms += loop_jitter(election->loop, 0, period_ms / 5);
        if (election->expires_ms > now_ms)
            due_ms = MIN(due_ms, election->expires_ms);
    }
    timer_start(election->next_attempt, due_ms - now_ms);
}

static void fail_attempt(struct election *election, const char *message, const struct reply *reply)
{
    log_warning(message, "lease", lease_name(election), "err",
                reply->outcome == OUTCOME_OK ? "the reply is not a Lease" : reply->message);
    end_attempt(election);
    if (reply->status >= 400 && reply->status < 500 && reply->status != 429)
        VALUE_ASSIGN(election->refusal, atom_format("the lease cannot be taken: %s", reply->message));
}

/* Rivals count from when they see the write, which cannot be before it was sent. */
static void lead(struct election *election)
{
    if (loop_is_in_interlude(election->loop) && !election_is_leader(election))
        return; /* the work under way began in an earlier term */
    election->valid_until_ms = election->write_sent_ms + election->options.renew_deadline_ms;
    if (election->valid_until_ms <= loop_now_ms(election->loop))
        return;
    timer_start(election->deadline, election->valid_until_ms - loop_now_ms(election->loop));
    if (election->leading)
        return;
    log_info("Successfully acquired lease", "lease", lease_name(election), "identity",
             election->options.identity, "term", number_text(++election->term).text);
    set_leading(election, true);
    if (election->options.started)
        election->options.started(election->options.context);
}

static void read_lease(struct election *election);

static void on_written(void *context, const struct reply *reply)
{
    struct election *election = context;

    election->call = NULL;
    check_deadline(election); /* a late renewal must not hide a lapse */
    if (reply->outcome == OUTCOME_OK && observe(election, reply)) {
        if (!election->releasing)
            lead(election);
        end_attempt(election);
    } else if (!election->has_read || (election->releasing && reply->status == 409)) {
        read_lease(election);
    } else if (reply->status == 409) { /* a rival was first */
        end_attempt(election);
    } else {
        fail_attempt(election, "Failed to update the lease", reply);
    }
}

static void claim(struct election *election)
{
    AUTO(document) document = {0};
    AUTO(buffer) body = {0};

    write_lease(election, &document, &body);
    election->write_sent_ms = loop_now_ms(election->loop);
    election->may_hold = true;
    send_request(election, election->lease ? "PUT" : "POST", body.data, on_written);
}

static bool may_lead(const struct election *election)
{
    return !election->options.may_lead || election->options.may_lead(election->options.context);
}

static void on_read(void *context, const struct reply *reply)
{
    struct election *election = context;
    atom lease_before = election->lease;

    election->call = NULL;
    if (reply->status == 404) {
        VALUE_ASSIGN(election->lease, NULL);
        VALUE_ASSIGN(election->holder, NULL);
    } else if (reply->outcome != OUTCOME_OK || !observe(election, reply)) {
        fail_attempt(election, "Failed to read the lease", reply);
        return;
    }

    if (election->holder)
        election->free_since_ms = INT64_MAX;
    else if (election->lease != lease_before || election->free_since_ms == INT64_MAX)
        election->free_since_ms = loop_now_ms(election->loop);
    election->may_hold = election->holder == election->options.identity;
    if (!election->may_hold)
        stop_leading(election, election->holder ? "another holds it" : "it was deleted or cleared");

    bool is_free = !election->holder || loop_now_ms(election->loop) >= election->expires_ms;
    if (election->releasing ? election->may_hold : (election->may_hold || is_free) && may_lead(election))
        claim(election);
    else
        end_attempt(election);
}

static void read_lease(struct election *election)
{
    election->has_read = true;
    send_request(election, "GET", NULL, on_read);
}

static void attempt(void *context)
{
    struct election *election = context;

    check_deadline(election);
    election->attempted_ms = loop_now_ms(election->loop);
    election->has_read = false;
    if (election->leading && !may_lead(election))
        stop_leading(election, "this process cannot do its work");
    if (election_is_leader(election))
        claim(election);
    else
        read_lease(election);
}

static atom make_identity(struct loop *loop)
{
    AUTO(buffer) identity = {0};
    char host[256] = "";
    unsigned char uuid[16];

    gethostname(host, sizeof host - 1);
    for (size_t i = 0; i < sizeof uuid; i++)
        uuid[i] = (unsigned char)loop_random(loop);
    uuid[6] = (uuid[6] & 0x0f) | 0x40; /* version 4 */
    uuid[8] = (uuid[8] & 0x3f) | 0x80;
    buffer_format(&identity, "%s_", host);
    for (size_t i = 0; i < sizeof uuid; i++)
        buffer_format(&identity, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", uuid[i]);
    buffer_add(&identity, BERTH_IDENTITY_SUFFIX);
    return atom_from(identity.data);
}

static bool check_options(const struct election_options *options, struct error *err)
{
    if (!*atom_text(options->namespace) || !*atom_text(options->name))
        return error_set(err, "the lease needs a namespace and a name");
    if (options->retry_period_ms <= 0)
        return error_set(err, "the retry period must be positive");
    if (options->renew_deadline_ms <= options->retry_period_ms + options->retry_period_ms / 5)
        return error_set(err, "the renew deadline must be more than 1.2 times the retry period");
    if (options->lease_duration_ms <= options->renew_deadline_ms)
        return error_set(err, "the lease duration must be longer than the renew deadline");
    return true;
}

struct election *election_new(struct client *client, const struct election_options *options,
                              struct error *err)
{
    if (!check_options(options, err)) {
        error_wrap(err, "leader election");
        return NULL;
    }

    struct election *election = NEW(election);
    atom identity = atom_from(options->identity);
    *election = (struct election){
        .client = client,
        .loop = client_loop(client),
        .options = *options,
        .next_attempt = timer_new_vital(client_loop(client), attempt, election),
        .deadline = timer_new(client_loop(client), check_deadline, election),
        .free_since_ms = INT64_MAX,
        .status = metric_series(&master_status, LABELS(options->name)),
    };
    election->options.namespace = value_retain(atom_from(options->namespace));
    election->options.name = value_retain(atom_from(options->name));
    election->options.identity = value_retain(identity ? identity : make_identity(election->loop));
    client_guard_writes(client, allows_writes, election);
    log_info("Attempting to acquire leader lease", "lease", lease_name(election));
    attempt(election);
    return election;
}

void election_try_now(struct election *election)
{
    if (timer_is_started(election->next_attempt) && !election->leading)
        timer_soon(election->next_attempt);
}

bool election_was_free_by(const struct election *election, int64_t time_ms)
{
    return election->free_since_ms <= time_ms;
}

const char *election_identity(const struct election *election)
{
    return election->options.identity;
}

const char *election_refusal(const struct election *election)
{
    return election_is_leader(election) ? NULL : election->refusal;
}

bool election_is_healthy(const struct election *election)
{
    /* An attempt is at most three requests, and a credential plugin may hold each for a minute. */
    int64_t longest_ms = 3 * (election->options.lease_duration_ms + MINUTE_MS);

    return election->releasing || loop_now_ms(election->loop) - election->attempted_ms < longest_ms;
}

void election_release(struct election *election, int64_t timeout_ms)
{
    int64_t deadline_ms = loop_now_ms(election->loop) + timeout_ms, left_ms;

    election->releasing = true;
    timer_stop(election->next_attempt);
    call_cancel(election->call);
    election->call = NULL;
    set_leading(election, false);
    if (!election->may_hold)
        return;

    /* The successor lists what exists as soon as it leads, so writes that have left should land first. */
    while (client_in_flight(election->client, LANE_ORDINARY) > 0 &&
           (left_ms = deadline_ms - timeout_ms / 2 - loop_now_ms(election->loop)) > 0)
        loop_turn(election->loop, left_ms);
    read_lease(election);
    left_ms = deadline_ms - loop_now_ms(election->loop);
    if (!loop_run_until(election->loop, &election->released, MAX(left_ms, 0)))
        log_warning("Gave up releasing the lease, which will expire", "lease", lease_name(election));
    else if (!election->holder)
        log_info("Released the lease", "lease", lease_name(election));
}

static bool refuse_writes(void *context)
{
    (void)context;
    return false;
}

void election_free(struct election *election)
{
    if (!election)
        return;
    const void *values[] = {election->options.namespace,
                            election->options.name,
                            election->options.identity,
                            election->lease,
                            election->spec,
                            election->holder,
                            election->refusal};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        value_release(values[i]);
    client_guard_writes(election->client, refuse_writes, NULL);
    call_cancel(election->call);
    timer_free(election->next_attempt);
    timer_free(election->deadline);
    free(election);
}
