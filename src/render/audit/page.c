#include "render/audit/page.h"

#include "render/audit/headline.h"
#include "render/explain/explain.h"
#include "render/page/page.h"
#include "wording/findings.h"

static const enum tone tones[] = {
    [SEVERITY_CRITICAL] = TONE_BAD, [SEVERITY_WARNING] = TONE_WARNING, [SEVERITY_INFO] = TONE_NOTE};

static enum tone tone_of(const struct audit *audit)
{
    enum tone worst = audit->findings.count > 0 || audit->incomplete ? TONE_WARNING : TONE_GOOD;

    VEC_EACH (finding, audit->findings)
        worst = MAX(worst, tones[finding->severity]);
    return worst;
}

static void add_findings(struct html_report *report, const struct audit *audit, enum severity severity)
{
    html_add_table(report, atom_format("Findings: %s", severity_name(severity)), tones[severity],
                   CELLS("Check", "Object", "What is wrong", "Remedy"));
    VEC_EACH (finding, audit->findings) {
        if (finding->severity != severity)
            continue;
        atom object = atom_format("%s %s", finding->kind, finding->name);
        html_add_row(report,
                     CELLS(check_name(finding->check), object, finding->detail, finding_remedy(finding)));
        if (severity != SEVERITY_INFO)
            html_add_step(report, finding_remedy(finding), object, finding->detail);
        if (finding->check == CHECK_NODE_LOSS)
            html_mark_node(report, finding->name, tones[severity], check_name(finding->check));
    }
}

void show_audit(const struct audit *audit, struct setting *setting)
{
    AUTO(html_report) report = html_begin(OUTPUT_HTML, setting->cluster);

    print_warnings(setting);
    html_say(&report, tone_of(audit), audit_headline(audit, setting->cluster));
    for (enum severity severity = 0; severity <= SEVERITY_INFO; severity++)
        add_findings(&report, audit, severity);
    if (audit->cut_short)
        html_add_step(&report, "try the losses that the warnings name with berth simulate --without", NULL,
                      NULL);
    if (audit->unknown_kinds || audit->incomplete & ~audit->cut_short)
        html_add_step(&report, "audit again with what the warnings say is missing", NULL, NULL);
    html_explain_pending(&report, setting);
    html_print(&report, "berth audit", PAGE_REPORT, &setting->warnings);
}
