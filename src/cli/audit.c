/* berth audit: its flags, and its findings as text, JSON and HTML. */
#include "plan/audit/audit.h"

#include "base/nearest.h"
#include "cli/source.h"
#include "render/page/page.h"
#include "render/terminal.h"

#include <strings.h>

enum { FINDINGS_SHOWN = 20 }; /* of each check, in text, unless checks are named */

struct audit_options {
    struct source_options source;
    atom_list checks;
};

static bool add_check(unsigned *checks, const char *name, struct error *err)
{
    struct nearest nearest = {.typed = name};
    AUTO(buffer) known = {0};

    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (strcasecmp(name, check_name(check)) == 0) {
            *checks |= CHECK_BIT(check);
            return true;
        }
        nearest_offer(&nearest, check_name(check));
        buffer_separate(&known, ", ");
        buffer_add(&known, check_name(check));
    }
    if (nearest.best && *name)
        return error_set(err, "--checks: unknown check \"%.100s\"; did you mean \"%s\"?", name, nearest.best);
    return error_set(err, "--checks: unknown check \"%.100s\"; the checks are %s", name, known.data);
}

static atom summarise(const struct audit *audit, const struct cluster *cluster)
{
    size_t counts[SEVERITY_INFO + 1] = {0}, nodes = cluster->nodes.count;
    AUTO(buffer) text = {0};

    VEC_EACH (finding, audit->findings)
        counts[finding->severity]++;
    for (enum severity severity = 0; severity <= SEVERITY_INFO; severity++) {
        if (counts[severity] > 0)
            buffer_format(&text, "%s%zu %s", text.data ? ", " : ": ", counts[severity],
                          severity_name(severity));
    }
    return atom_format("%s finding%s in a cluster of %zu node%s%s.%s",
                       audit->findings.count > 0 ? number_text((int64_t)audit->findings.count).text : "No",
                       plural(audit->findings.count), nodes, plural(nodes), buffer_text(&text),
                       audit->incomplete ? " Some checks are incomplete: see the warnings." : "");
}

/* What a run of findings has in common is printed once, after the last of them. */
static void print_check(const struct finding *findings, size_t count, size_t most_shown)
{
    static const enum style styles[] = {STYLE_BAD, STYLE_WARNING, STYLE_FAINT};
    size_t shown = MIN(count, most_shown);

    print_line(STYLE_STRONG, "%s: %zu", check_name(findings->check), count);
    for (const struct finding *finding = findings; finding < findings + shown; finding++) {
        const struct finding *next = finding + 1 < findings + shown ? finding + 1 : NULL;
        bool ends_remedy = !next || strcmp(next->remedy, finding->remedy) != 0;
        print_text(styles[finding->severity], "  %-10s", severity_name(finding->severity));
        print_line(STYLE_PLAIN, "%s/%s", finding->kind, finding->name);
        if (ends_remedy || strcmp(next->detail, finding->detail) != 0)
            print_line(STYLE_PLAIN, "%12s%s", "", finding->detail);
        if (ends_remedy) {
            print_text(STYLE_GOOD, "  %-10s", "remedy");
            print_line(STYLE_PLAIN, "%s", finding->remedy);
        }
    }
    if (shown < count)
        print_line(STYLE_FAINT, "  and %zu more, which --checks %s lists", count - shown,
                   check_name(findings->check));
    putchar('\n');
}

static void print_findings(const struct audit *audit, const struct source *source, size_t most_shown)
{
    const struct finding *findings = audit->findings.items;

    print_warnings(&source->setting);
    for (size_t start = 0, end = 0; start < audit->findings.count; start = end) {
        while (end < audit->findings.count && findings[end].check == findings[start].check)
            end++;
        print_check(findings + start, end - start, most_shown);
    }
    print_line(STYLE_STRONG, "%s", summarise(audit, source->setting.cluster));
}

static void print_json(const struct audit *audit, const struct source *source)
{
    AUTO(buffer) text = {0};
    struct json json = {.out = &text, .pretty = true};

    json_begin_object(&json, NULL);
    json_begin_array(&json, "findings");
    VEC_EACH (finding, audit->findings) {
        json_begin_object(&json, NULL);
        json_string(&json, "check", check_name(finding->check));
        json_string(&json, "severity", severity_name(finding->severity));
        json_string(&json, "object", atom_format("%s/%s", finding->kind, finding->name));
        json_string(&json, "detail", finding->detail);
        json_string(&json, "remedy", finding->remedy);
        json_end_object(&json);
        print_json_so_far(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "incomplete");
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (audit->incomplete & CHECK_BIT(check))
            json_string(&json, NULL, check_name(check));
    }
    json_end_array(&json);
    json_begin_array(&json, "unknown");
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (audit->unknown_kinds & KIND_BIT(kind))
            json_string(&json, NULL, kinds[kind].name);
    }
    json_end_array(&json);
    write_warnings(&json, &source->setting);
    json_end_object(&json);
    print_json_end(&json);
}

static void print_html(const struct audit *audit, const struct source *source)
{
    static const enum tone tones[] = {TONE_BAD, TONE_WARNING, TONE_NOTE};
    const struct setting *setting = &source->setting;
    AUTO(html_report) report =
        html_begin("berth audit", summarise(audit, setting->cluster),
                   (const char *const *)setting->warnings.texts.items, setting->warnings.texts.count);

    print_warnings(&source->setting);
    html_add_cluster(&report, setting->cluster);
    for (enum severity severity = 0; severity <= SEVERITY_INFO; severity++) {
        html_add_table(&report, atom_format("Findings: %s", severity_name(severity)), tones[severity],
                       CELLS("Check", "Kind", "Name", "What is wrong", "Remedy"));
        VEC_EACH (finding, audit->findings) {
            if (finding->severity != severity)
                continue;
            html_add_row(&report, CELLS(check_name(finding->check), finding->kind, finding->name,
                                        finding->detail, finding->remedy));
            if (finding->check == CHECK_NODE_LOSS)
                html_mark_node(&report, finding->name, tones[severity], check_name(finding->check));
        }
    }
    html_write(&report, stdout);
}

static enum exit_status run(void *given, const struct arguments *arguments)
{
    const struct audit_options *options = given;
    bool named = flag_given(arguments, "checks");
    unsigned checks = named ? 0 : EVERY_CHECK;
    struct error err;

    if (named && !options->checks)
        return report_error("--checks: name at least one check");
    EACH (name, options->checks) {
        if (!add_check(&checks, atom_text(name), &err))
            return report_error("%s", err.text);
    }
    AUTO(source) source = {.kinds = checks & CHECK_BIT(CHECK_SHORT_LEASE) ? EVERY_KIND : PLACEMENT_KINDS};
    if (!source_load(&source, &options->source, &err))
        return report_error("%s", err.text);

    AUTO(audit) audit = audit_run(&source.setting, checks);
    if (options->source.output == OUTPUT_JSON)
        print_json(&audit, &source);
    else if (options->source.output == OUTPUT_HTML)
        print_html(&audit, &source);
    else
        print_findings(&audit, &source, named ? SIZE_MAX : FINDINGS_SHOWN);
    return audit.findings.count == 0 ? EXIT_YES : EXIT_NO;
}

static const struct flag audit_flags[] = {
    {"checks",
     "Run only these: BudgetNeverAllows, OverlappingBudgets, MissingClaim, NodeLoss, ZoneLoss, "
     "ToleratesCordon, "
     "ShortLease.",
     FLAG_LIST(audit_options, checks), .value_name = "A,B"},
    {0},
};

static const struct flag_group groups[] = {
    {"Flags", audit_flags, 0},
    SOURCE_GROUPS(audit_options, source, output_flags_with_html),
    {0},
};

const struct command audit_command = {
    .name = "audit",
    .summary = "Find what will block the next drain, upgrade or outage",
    .description =
        "Looks for budgets that refuse every eviction, pods that a drain cannot move, nodes and zones "
        "that the cluster cannot lose, and leases too short for an API server outage. Each finding "
        "comes with its remedy.\n\n"
        "It writes nothing to the cluster, and exits 1 if it finds anything.",
    .examples = "# Before an upgrade\n"
                "berth audit\n\n"
                "# Check a chart's budgets before it is installed\n"
                "berth audit -f rendered.yaml --checks BudgetNeverAllows\n\n"
                "# A page to search and share\n"
                "berth audit -f must-gather/ -o html > audit.html",
    .groups = groups,
    .options_size = sizeof(struct audit_options),
    .run = run,
};
