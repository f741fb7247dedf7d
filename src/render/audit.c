#include "render/audit.h"

#include "render/page/page.h"
#include "render/terminal.h"
#include "wording/findings.h"

#include <stdio.h>

enum { FINDINGS_SHOWN = 20 }; /* of each check, in text */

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
        bool ends_remedy = !next || strcmp(finding_remedy(next), finding_remedy(finding)) != 0;
        print_text(styles[finding->severity], "  %-10s", severity_name(finding->severity));
        print_line(STYLE_PLAIN, "%s/%s", finding->kind, finding->name);
        if (ends_remedy || strcmp(next->detail, finding->detail) != 0)
            print_line(STYLE_PLAIN, "%12s%s", "", finding->detail);
        if (ends_remedy) {
            print_text(STYLE_GOOD, "  %-10s", "remedy");
            print_line(STYLE_PLAIN, "%s", finding_remedy(finding));
        }
    }
    if (shown < count)
        print_line(STYLE_FAINT, "  and %zu more, which --checks %s lists", count - shown,
                   check_name(findings->check));
    putchar('\n');
}

static void print_findings(const struct audit *audit, const struct setting *setting, size_t most_shown)
{
    const struct finding *findings = audit->findings.items;

    print_warnings(setting);
    for (size_t start = 0, end = 0; start < audit->findings.count; start = end) {
        while (end < audit->findings.count && findings[end].check == findings[start].check)
            end++;
        print_check(findings + start, end - start, most_shown);
    }
    print_line(STYLE_STRONG, "%s", summarise(audit, setting->cluster));
}

static void print_json(const struct audit *audit, const struct setting *setting)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    json_begin_array(&json, "findings");
    VEC_EACH (finding, audit->findings) {
        json_begin_object(&json, NULL);
        json_string(&json, "check", check_name(finding->check));
        json_string(&json, "severity", severity_name(finding->severity));
        json_string(&json, "object", atom_format("%s/%s", finding->kind, finding->name));
        json_string(&json, "detail", finding->detail);
        json_string(&json, "remedy", finding_remedy(finding));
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
            json_string(&json, NULL, kind_title(kind));
    }
    json_end_array(&json);
    end_result(&json, setting);
}

static void print_html(const struct audit *audit, const struct setting *setting)
{
    static const enum tone tones[] = {TONE_BAD, TONE_WARNING, TONE_NOTE};
    AUTO(html_report) report = {0};

    print_warnings(setting);
    html_add_cluster(&report, setting->cluster);
    for (enum severity severity = 0; severity <= SEVERITY_INFO; severity++) {
        html_add_table(&report, atom_format("Findings: %s", severity_name(severity)), tones[severity],
                       CELLS("Check", "Kind", "Name", "What is wrong", "Remedy"));
        VEC_EACH (finding, audit->findings) {
            if (finding->severity != severity)
                continue;
            html_add_row(&report, CELLS(check_name(finding->check), finding->kind, finding->name,
                                        finding->detail, finding_remedy(finding)));
            if (finding->check == CHECK_NODE_LOSS)
                html_mark_node(&report, finding->name, tones[severity], check_name(finding->check));
        }
    }
    html_print(&report, "berth audit", summarise(audit, setting->cluster), &setting->warnings);
}

void output_audit(const struct setting *setting, enum output_format format, const struct audit *audit,
                  bool in_full)
{
    if (format == OUTPUT_JSON)
        print_json(audit, setting);
    else if (format == OUTPUT_HTML)
        print_html(audit, setting);
    else
        print_findings(audit, setting, in_full ? SIZE_MAX : FINDINGS_SHOWN);
}
