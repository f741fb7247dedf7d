/* explain.h: where a pod would go now, or why nowhere, and what would make it fit. */
#pragma once
#include "plan/explain/inquiry.h"
#include "plan/explain/subjects.h"
#include "plan/explain/suggest.h"
#include "plan/explain/terms.h"
