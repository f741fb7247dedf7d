/* budgets.h: BudgetNeverAllows and OverlappingBudgets. */
#pragma once
#include "plan/audit/auditor.h"

void check_budgets_allow(const struct auditor *auditor);
void check_budgets_overlap(const struct auditor *auditor);
