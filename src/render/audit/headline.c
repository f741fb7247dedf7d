#include "render/audit/headline.h"

atom audit_headline(const struct audit *audit, const struct cluster *cluster)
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
