#include "render/audit/page.h"

#include "render/audit/headline.h"
#include "render/output.h"
#include "render/page/page.h"
#include "wording/findings.h"

void show_audit(const struct audit *audit, const struct setting *setting)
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
    html_print(&report, "berth audit", audit_headline(audit, setting->cluster), &setting->warnings);
}
