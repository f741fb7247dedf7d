/* feature_flags.h: --kubernetes-version and --feature-gates. */
#pragma once
#include "cli/flags.h"
#include "model/features.h"
#include "plan/warnings.h"

struct feature_flags {
    const char *version;
    atom_list gates;
};

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and fields
/* `field` is a struct feature_flags. */
#define FEATURE_FLAGS(tag, field)                                                                            \
    {"kubernetes-version", "The release whose rules to follow, if not the cluster's own.",                   \
     FLAG_STRING(tag, field.version), .value_name = "1.N"},                                                  \
    {"feature-gates", "kube-scheduler's feature gates. A warning names any that berth does not follow.",     \
     FLAG_LIST(tag, field.gates), .value_name = "GATE=BOOL,..."}
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

/* Leaves `found_release` alone. */
bool feature_flags_choose(const struct feature_flags *flags, struct features *features,
                          struct warnings *warnings, struct error *err);
