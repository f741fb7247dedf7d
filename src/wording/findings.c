#include "wording/findings.h"

const char *finding_remedy(const struct finding *finding)
{
    if (!finding->by_design)
        return finding->advice;
    if (finding->check == CHECK_SHORT_LEASE)
        return "None is needed. --min-severity=warning leaves such findings out.";
    return atom_format("Add another %s, or leave this check out with --checks.",
                       finding->check == CHECK_NODE_LOSS ? "node" : "zone");
}
