/* loss.h: NodeLoss, ZoneLoss and QuorumLoss. Inside a what-if, the nodes go with their pods and the
 * replacements are placed. */
#pragma once
#include "plan/audit/auditor.h"

void check_node_loss(const struct auditor *auditor);
void check_zone_loss(const struct auditor *auditor);
void check_quorum_loss(const struct auditor *auditor);
