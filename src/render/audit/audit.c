#include "render/audit/audit.h"

#include "render/audit/headline.h"
#include "render/audit/page.h"
#include "render/terminal.h"
#include "wording/findings.h"

#include <stdio.h>

enum { FINDINGS_SHOWN = 20 }; /* of each check, in text */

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
    print_line(STYLE_STRONG, "%s", audit_headline(audit, setting->cluster));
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
        if (finding->pending_count > 0) {
            json_begin_array(&json, "pending");
            for (size_t i = 0; i < finding->pending_count; i++)
                json_string(&json, NULL, finding->pending[i]);
            json_end_array(&json);
        }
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
    write_kinds(&json, "unknown", audit->unknown_kinds);
    end_result(&json, setting);
}

void output_audit(struct setting *setting, enum output_format format, const struct audit *audit, bool in_full)
{
    if (format == OUTPUT_JSON)
        print_json(audit, setting);
    else if (format == OUTPUT_HTML)
        show_audit(audit, setting);
    else
        print_findings(audit, setting, in_full ? SIZE_MAX : FINDINGS_SHOWN);
}
