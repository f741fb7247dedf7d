/* kubectl_flags.h: the global flags of kubectl, which every command that reaches a cluster takes. */
#pragma once
#include "cli/flags.h"

/* Describes a `struct kubeconfig_options`, but for its `path` and `context`, which commands word themselves.
 */
extern const struct flag kubectl_flags[];

/* All ignored: -v, for a command that has no log, and the other flags of klog. */
extern const struct flag kubectl_verbosity_flags[], kubectl_log_flags[];

// clang-format off
#define KUBECTL_GROUP(tag, field) {"Connection, as in kubectl", kubectl_flags, offsetof(struct tag, field)}
#define KUBECTL_LOG_GROUP {"Connection, as in kubectl", kubectl_log_flags, 0}
#define KUBECTL_VERBOSITY_GROUP {"Connection, as in kubectl", kubectl_verbosity_flags, 0}
#define IGNORED_NAMESPACE_FLAG(why) {"namespace", NULL, FLAG_IGNORED(STRING, why), .letter = 'n'}
// clang-format on
