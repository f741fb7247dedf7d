#include "base/nearest.h"
#include "cli/help/help.h"
#include "cli/schedule/flags.h"
#include "codec/config/config.h"
#include "support/scratch.h"
#include "support/unit.h"

#include <inttypes.h>
#include <stdio.h>

/* Splits at spaces. The words last until the next call. */
static bool parse(const struct flag_group *groups, void *options, const char *line,
                  struct arguments *arguments, struct error *err)
{
    static char words[1024];
    char *argv[64];
    int argc = 0;

    snprintf(words, sizeof words, "%s", line);
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
        argv[argc++] = word;
    return flags_parse(groups, options, argc, argv, arguments, err);
}

struct shared {
    const char *namespace;
};

struct sample {
    bool all, wait;
    int64_t level, timeout_ms;
    int dry_run;
    atom_list checks, files;
    struct shared shared;
};

static const struct flag sample_flags[] = {
    {"all", "Every one.", FLAG_BOOL(sample, all), .letter = 'A'},
    {"wait", "Don't return early.", FLAG_BOOL(sample, wait), .fallback = "true"},
    {"v", "Verbosity.", FLAG_INTEGER(sample, level, 0, 9), .letter = 'v'},
    {"time-out", "Patience.", FLAG_DURATION(sample, timeout_ms), .fallback = "1s"},
    {"dry-run", "Pretend.", FLAG_CHOICE(sample, dry_run, "none", "client", "server"), .when_bare = "client"},
    {"checks", "Which.", FLAG_LIST(sample, checks), .fallback = "x"},
    {"filename", "Input.", FLAG_REPEATED(sample, files), .letter = 'f', .value_name = "PATH"},
    {"old", NULL, FLAG_IGNORED(INTEGER, "it is old")},
    {0},
};
static const struct flag shared_flags[] = {
    {"namespace", "Where.", FLAG_STRING(shared, namespace), .letter = 'n'}, {0}};
static const struct flag_group sample_groups[] = {
    {"Flags", sample_flags, 0}, {"Shared flags", shared_flags, offsetof(struct sample, shared)}, {0}};

static const char *outcome(const char *line)
{
    AUTO(arguments) arguments = {0};
    AUTO(buffer) text = {0};
    struct sample got = {0};
    struct error err;

    if (!parse(sample_groups, &got, line, &arguments, &err))
        return atom_from(err.text);
    buffer_format(&text, "all=%d wait=%d v=%" PRId64 " ms=%" PRId64 " dry=%d n=%s; checks", got.all, got.wait,
                  got.level, got.timeout_ms, got.dry_run, atom_text(got.shared.namespace));
    EACH (check, got.checks)
        buffer_format(&text, " [%s]", check);
    buffer_add(&text, "; files");
    EACH (file, got.files)
        buffer_format(&text, " [%s]", file);
    buffer_add(&text, "; rest");
    VEC_EACH (word, arguments.positional)
        buffer_format(&text, " [%s]", *word);
    buffer_format(&text, "; help=%d given=%d warnings=%zu", arguments.wants_help,
                  flag_given(&arguments, "wait"), arguments.warnings.count);
    return atom_from(text.data);
}

TEST(flags_are_read_as_pflag_reads_them)
{
    static const struct {
        const char *line, *want;
    } cases[] = {
        {"", "all=0 wait=1 v=0 ms=1000 dry=0 n=; checks [x]; files; rest; help=0 given=0 warnings=0"},
        {"--namespace=a=b", "n=a=b;"},
        {"--namespace a", "n=a;"},
        {"-n a -n b", "n=b;"},
        {"-na", "n=a;"},
        {"-n=a", "n=a;"},
        {"-n --all", "all=0 wait=1 v=0 ms=1000 dry=0 n=--all;"},
        {"-An a", "all=1 wait=1 v=0 ms=1000 dry=0 n=a;"},
        {"-v=2", "v=2 "},
        {"--v 9", "v=9 "},
        {"--wait=false", "wait=0"},
        {"--wait=true", "given=1"},
        {"--wait false", "rest [false];"},
        {"--time_out 1m30s", "ms=90000 "},
        {"--dry-run server", "dry=1 "},
        {"--dry-run=server", "dry=2 "},
        {"--checks a,b --checks=\"c,d\"", "checks [a] [b] [c,d];"},
        {"--checks=", "checks;"},
        {"-f a,b -f -", "files [a,b] [-];"},
        {"a -A - b -- -n c", "rest [a] [-] [b] [-n] [c];"},
        {"-h --bogus", "help=1"},
        {"--old=1 --old 2", "warnings=1"},
        {"--old=x", "--old=x: expected a whole number"},
        {"-n", "--namespace needs a value"},
        {"-v 10", "--v=10: expected a number from 0 to 9"},
        {"--wait=no", "--wait=no: expected true or false"},
        {"--time-out=5", "--time-out=5: expected a duration"},
        {"--time-out=-1s", "expected at least 0s"},
        {"--dry-run=x", "expected none, client or server"},
        {"--filename=", "expected a value"},
        {"--namesapce=a", "unknown flag --namesapce; did you mean --namespace?"},
        {"-namespace a", "unknown flag -namespace; did you mean --namespace?"},
        {"-z", "unknown flag -z; see --help"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (!strstr(outcome(cases[i].line), cases[i].want))
            fail_msg("%s: got \"%s\", want \"%s\"", cases[i].line, outcome(cases[i].line), cases[i].want);
    }
}

TEST(the_nearest_name_is_near)
{
    static const char *const names[] = {"drain", "cordon", "uncordon", "web-7d9f8-abcde", "web-0"};
    static const char *const cases[][2] = {{"drian", "drain"},
                                           {"DRAIN", "drain"},
                                           {"uncordn", "uncordon"},
                                           {"web-7d9", "web-7d9f8-abcde"},
                                           {"web", "web-0"},
                                           {"delete", ""},
                                           {"d", ""},
                                           {"", ""}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct nearest nearest = {.typed = cases[i][0]};
        for (size_t n = 0; n < COUNT_OF(names); n++)
            nearest_offer(&nearest, names[n]);
        if (strcmp(atom_text(nearest.best), cases[i][1]) != 0)
            fail_msg("%s: got \"%s\"", cases[i][0], atom_text(nearest.best));
    }
}

TEST(help_and_completion_come_from_the_tables)
{
    const struct command command = {.name = "try",
                                    .operands = "POD",
                                    .summary = "Try it",
                                    .examples = "# Once\nberth try web",
                                    .groups = sample_groups};
    const struct command *const commands[] = {&command, NULL};
    AUTO(buffer) text = {0};

    help_command("kubectl berth", &command, &text);
    assert_contains(text.data,
                    "Usage: kubectl berth try POD [flags]\n\nExamples:\n  # Once\n  kubectl berth try web\n");
    assert_contains(text.data, "Patience. (default 1s)\n      --dry-run[=none|client|server]\n");
    assert_contains(text.data, "Shared flags:\n  -n, --namespace TEXT ");
    assert_contains(text.data, "ignored:\n  --old\n");
    help_manual(commands, &text);
    assert_contains(text.data, ".TP\n.B \\-f, \\-\\-filename PATH\nInput. Repeatable.\n");
    assert_true(help_completion("bash", commands, &text));
    assert_contains(text.data, "try,--filename | try,-f) compopt -o default");
    assert_true(help_completion("fish", commands, &text));
    assert_contains(text.data, "-l wait -d 'Don'\"'\"'t return early'\n");
    assert_false(help_completion("csh", commands, &text));
}

struct schedule_run {
    struct arguments arguments;
    struct schedule_options options;
    struct error err;
};

static void schedule_run_free(struct schedule_run *run)
{
    schedule_options_free(&run->options);
    arguments_free(&run->arguments);
}

static bool start(struct schedule_run *run, const char *line)
{
    return parse(schedule_flag_groups, &run->options, line, &run->arguments, &run->err) &&
           schedule_options_finish(&run->options, &run->arguments, &run->err);
}

TEST(kubeadms_command_line_needs_no_warning)
{
    AUTO(schedule_run) run = {0};
    const struct auth_options *auth = &run.options.auth;
    const atom health_paths[] = {ATOM("/healthz"), ATOM("/readyz"), ATOM("/livez")};

    assert_true(start(
        &run, "--authentication-kubeconfig=a.conf --authorization-kubeconfig=b.conf --bind-address=127.0.0.1 "
              "--kubeconfig=c.conf --leader-elect=true --profiling=false"));
    assert_null(run.options.warnings);
    assert_string_equal(run.options.config.kubeconfig, "c.conf");
    assert_string_equal(auth->authorization_kubeconfig, "b.conf");
    assert_int_equal(run.options.serving.secure_port, 10259);
    assert_ptr_equal(auth->authorization_always_allow_paths, list_from(health_paths, COUNT_OF(health_paths)));
    assert_ptr_equal(auth->requestheader_username_headers, list_with(NULL, ATOM("x-remote-user")));
    assert_true(auth->authentication_tolerate_lookup_failure);
}

TEST(the_file_beats_client_flags_but_not_election_flags)
{
    AUTO(schedule_run) run = {0};
    AUTO(config) written = {0};

    scratch_write("c", "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
                       "leaderElection: {leaseDuration: 60s, renewDeadline: 30s}\n");
    assert_true(start(&run, "--config c --kubeconfig k --kube-api-qps 5 --leader-elect-renew-deadline 40s "
                            "--strict-budgets --write-config-to out"));
    assert_int_equal(list_count(run.options.warnings), 2);
    assert_true(schedule_write_config(&run.options, &run.err));
    assert_true(config_load(&written, "out", &run.err));
    assert_true(!written.kubeconfig && written.qps == 50 && written.profiles.items[0].strict_budgets);
    assert_true(written.election.lease_duration_ms == 60000 && written.election.renew_deadline_ms == 40000);
}

TEST(schedule_flags_warn_once_or_refuse)
{
    static const struct {
        const char *line;
        bool accepted;
        const char *want;
    } cases[] = {
        {"--logtostderr --logtostderr", true, "--logtostderr is ignored"},
        {"--profiling", true, "--profiling is ignored"},
        {"--feature-gates=kube:PodLevelResources=false --feature-gates DRADeviceTaints=true,GangScheduling=1",
         true, "may differ from kube-scheduler's with PodLevelResources=false, GangScheduling=1"},
        {"--feature-gates=PodLevelResources=true", true, "acts the same without PodLevelResources=true"},
        {"--kubernetes-version=1.38", true, "newer than any"},
        {"--emulated-version=kube=1.28", true, "older than any"},
        {"--kubernetes-version=35", false, "expected a release such as 1.34"},
        {"--emulated-version=wardle=1.2", false, "expected a release"},
        {"--min-compatibility-version=1.34", true, "--min-compatibility-version"},
        {"--tls-curve-preferences=29,23", true, "--tls-curve-preferences"},
        {"--feature-gates=A", false, "expected GATE=true"},
        {"--leader-elect-lease-duration=5s", false, "must be longer than the renew deadline"},
        {"--bind-address=localhost", false, "expected an IP address"},
        {"--tls-min-version=1.2", false, "expected VersionTLS10"},
        {"--kube-api-content-type=text/xml", false, "or application/json"},
        {"--config=absent", false, "absent: No such file"},
        {"--config=c --scheduler-name=mine", false, "cannot go with --config"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(schedule_run) run = {0};
        bool accepted = start(&run, cases[i].line);
        const char *got = !accepted                               ? run.err.text
                          : list_count(run.options.warnings) == 1 ? run.options.warnings[0]
                                                                  : "not one warning";
        if (accepted != cases[i].accepted || !strstr(got, cases[i].want))
            fail_msg("%s: got \"%s\"", cases[i].line, got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_are_read_as_pflag_reads_them),
        cmocka_unit_test(the_nearest_name_is_near),
        cmocka_unit_test(help_and_completion_come_from_the_tables),
        cmocka_unit_test(kubeadms_command_line_needs_no_warning),
        SCRATCH_TEST(the_file_beats_client_flags_but_not_election_flags),
        SCRATCH_TEST(schedule_flags_warn_once_or_refuse),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
