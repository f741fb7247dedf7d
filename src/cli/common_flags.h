/* common_flags.h: rows for the flags that several commands take. Each macro takes the tag of a struct and a
 * field of it, as those of flags.h do, and whatever a command words in its own way. */
#pragma once
#include "base/log.h"
#include "cli/feature_flags.h"
#include "cli/kubectl_flags.h"
#include "kube/kubeconfig.h"
#include "model/profile.h"

struct lease_flags {
    bool enabled;
    int64_t duration_ms, renew_deadline_ms, retry_period_ms;
    int lock;
    const char *name, *namespace;
};

/* Applies the flags that are among `only`, or all of them if it is NULL. `election` retains its names. */
void lease_flags_apply(const struct lease_flags *flags, const struct arguments *only,
                       struct election_config *election);

struct log_flags {
    int64_t verbosity;
    int format; /* enum log_format */
};

void log_flags_apply(const struct log_flags *flags);

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and fields
#define CONFIG_FLAG(tag, field, help) {"config", help, FLAG_STRING(tag, field), .value_name = "FILE"}
#define KUBECONFIG_FLAG(tag, field, help) {"kubeconfig", help, FLAG_STRING(tag, field), .value_name = "FILE"}
#define NAMESPACE_FLAG(tag, field, help)                                                                     \
    {"namespace", help, FLAG_STRING(tag, field), .letter = 'n', .value_name = "NAME"}

/* `field` is a struct kubeconfig_options. */
#define CLUSTER_FLAGS(tag, field, which)                                                                     \
    KUBECONFIG_FLAG(tag, field.path, "The kubeconfig of " which "."),                                        \
    {"context", "The kubeconfig context to use.", FLAG_STRING(tag, field.context), .value_name = "NAME"}

/* `field` is a struct lease_flags. The commands differ on its namespace. */
#define LEASE_FLAGS(tag, field, default_name)                                                                \
    {"leader-elect", "Act only while holding a lease, so that replicas can stand by.",                       \
     FLAG_BOOL(tag, field.enabled), .fallback = "true"},                                                     \
    {"leader-elect-lease-duration", "How long others wait before taking an unrenewed lease.",                \
     FLAG_DURATION(tag, field.duration_ms), .fallback = "15s"},                                              \
    {"leader-elect-renew-deadline", "How long the leader goes on without a renewal.",                        \
     FLAG_DURATION(tag, field.renew_deadline_ms), .fallback = "10s"},                                        \
    {"leader-elect-retry-period", "The time between attempts to take or renew the lease.",                   \
     FLAG_DURATION(tag, field.retry_period_ms), .fallback = "2s"},                                           \
    {"leader-elect-resource-lock", "The kind of lock.", FLAG_CHOICE(tag, field.lock, "leases")},             \
    {"leader-elect-resource-name", "The lease's name.", FLAG_STRING(tag, field.name),                        \
     .fallback = default_name, .value_name = "NAME"}

/* `field` is a struct log_flags. */
#define VERBOSITY_FLAG(tag, field, help)                                                                     \
    {"v", help, FLAG_INTEGER(tag, field.verbosity, 0, INT32_MAX), .letter = 'v'}
#define LOG_FORMAT_FLAG(tag, field, help)                                                                    \
    {"logging-format", help, FLAG_CHOICE(tag, field.format, "text", "json"), .fallback = "text"}

/* klog's flags, which are ignored. They come in runs, because the commands list them in different orders. */
#define KLOG_BUFFER_FLAGS(why)                                                                               \
    {"log-flush-frequency", NULL, FLAG_IGNORED(DURATION, why)},                                              \
    {"log-json-info-buffer-size", NULL, FLAG_IGNORED(STRING, why)},                                          \
    {"log-json-split-stream", NULL, FLAG_IGNORED(BOOL, why)},                                                \
    {"log-text-info-buffer-size", NULL, FLAG_IGNORED(STRING, why)},                                          \
    {"log-text-split-stream", NULL, FLAG_IGNORED(BOOL, why)}
#define KLOG_FILE_FLAGS(why)                                                                                 \
    {"log-backtrace-at", NULL, FLAG_IGNORED(STRING, why)},                                                   \
    {"log-dir", NULL, FLAG_IGNORED(STRING, why)},                                                            \
    {"log-file", NULL, FLAG_IGNORED(STRING, why)},                                                           \
    {"log-file-max-size", NULL, FLAG_IGNORED(INTEGER, why)}
#define KLOG_LINE_FLAGS(why)                                                                                 \
    {"one-output", NULL, FLAG_IGNORED(BOOL, why)},                                                           \
    {"skip-headers", NULL, FLAG_IGNORED(BOOL, why)},                                                         \
    {"skip-log-headers", NULL, FLAG_IGNORED(BOOL, why)}
#define KLOG_DIR_HEADER_FLAG(why) {"add-dir-header", NULL, FLAG_IGNORED(BOOL, why)}
#define KLOG_STDERR_FLAG(why) {"logtostderr", NULL, FLAG_IGNORED(BOOL, why)}
#define KLOG_ALSO_STDERR_FLAG(why) {"alsologtostderr", NULL, FLAG_IGNORED(BOOL, why)}
#define KLOG_THRESHOLD_FLAG(why) {"stderrthreshold", NULL, FLAG_IGNORED(STRING, why)}
#define KLOG_VMODULE_FLAG(why) {"vmodule", NULL, FLAG_IGNORED(STRING, why)}
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
