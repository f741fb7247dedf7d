#include "cli/schedule/flags.h"

#define SETTING(type, ...) FLAG_##type(schedule_options, settings.__VA_ARGS__)
#define OPTION(type, ...) FLAG_##type(schedule_options, __VA_ARGS__)
#define SERVING(type, ...) FLAG_##type(serving_options, __VA_ARGS__)
#define AUTH(type, ...) FLAG_##type(auth_options, __VA_ARGS__)
#define A_FILE .value_name = "FILE"

static const struct flag main_flags[] = {
    CONFIG_FLAG(schedule_options, settings.config_path, "A KubeSchedulerConfiguration."),
    {"write-config-to", "Write the effective configuration to this file, or - for standard output, and exit.",
     OPTION(STRING, write_config_to), A_FILE},
    {"check", "Test the configuration, the server's release and the rights, change nothing, and exit.",
     OPTION(BOOL, check)},
    {"output", "The format of --check's result.", OPTION(CHOICE, output, "text", "json"), .letter = 'o',
     .fallback = "text"},
    {"master", "kube-scheduler's name for --server.", OPTION(STRING, cluster.server), .value_name = "URL"},
    {"context", "The kubeconfig context to use.", OPTION(STRING, cluster.context), .value_name = "NAME"},
    IGNORED_NAMESPACE_FLAG("a scheduler works in all of them"),
    FEATURE_FLAGS(schedule_options, settings.features),
    {"strict-budgets", "Never let preemption break a disruption budget.", SETTING(BOOL, strict_budgets)},
    {"preempt-for-devices", "Let preemption free devices, which kube-scheduler never does.",
     SETTING(BOOL, preempts_for_devices)},
    {"hold-room-after", "How long a gang waits before room is held for it as it comes free.",
     OPTION(DURATION, hold_room_after_ms), .fallback = "5m"},
    {"cache-check-interval", "How often to compare the cache with the API server; 0 for never.",
     OPTION(DURATION, cache_check_interval_ms), .fallback = "10m"},
    {"pod-max-in-unschedulable-pods-duration",
     "Retry a parked pod after this long, even if nothing has changed.",
     OPTION(DURATION, pod_max_in_unschedulable_ms), .fallback = "5m"},
    {0},
};

static const struct flag configless_flags[] = {
    KUBECONFIG_FLAG(schedule_options, settings.kubeconfig, "How to reach the cluster."),
    {"scheduler-name", "Schedule the pods that name this scheduler.", SETTING(STRING, scheduler_name),
     .fallback = "default-scheduler", .value_name = "NAME"},
    {"kube-api-qps", "Requests a second to the API server; negative for no limit.", SETTING(REAL, qps),
     .fallback = "50"},
    {"kube-api-burst", "Requests that may go at once, above that rate.",
     SETTING(INTEGER, burst, 0, INT32_MAX), .fallback = "100"},
    {"kube-api-content-type", "The wire format: the default, or application/json.",
     SETTING(STRING, content_type), .fallback = "application/vnd.kubernetes.protobuf", .value_name = "TYPE"},
    {0},
};

static const struct flag election_flags[] = {
    LEASE_FLAGS(schedule_options, settings.lease, "kube-scheduler"),
    {"leader-elect-resource-namespace", "The lease's namespace.", SETTING(STRING, lease.namespace),
     .fallback = "kube-system", .value_name = "NAME"},
    {0},
};

static const struct flag serving_flags[] = {
    {"secure-port", "The HTTPS port for health and metrics; 0 for none.",
     SERVING(INTEGER, secure_port, 0, 65535), .fallback = "10259"},
    {"bind-address", "The address to listen on.", SERVING(STRING, bind_address), .fallback = "0.0.0.0",
     .value_name = "IP"},
    {"permit-address-sharing", "Listen with SO_REUSEADDR.", SERVING(BOOL, permit_address_sharing)},
    {"permit-port-sharing", "Listen with SO_REUSEPORT.", SERVING(BOOL, permit_port_sharing)},
    {"tls-cert-file", "The serving certificate and its chain. Without one, berth signs its own.",
     SERVING(STRING, tls_cert_file), A_FILE},
    {"tls-private-key-file", "That certificate's key.", SERVING(STRING, tls_private_key_file), A_FILE},
    {"cert-dir", "Where a self-signed certificate is kept.", SERVING(STRING, cert_dir), .value_name = "DIR"},
    {"tls-sni-cert-key", "A certificate for particular server names.", SERVING(REPEATED, tls_sni_cert_keys),
     .value_name = "CERT,KEY[:NAME,...]"},
    {"tls-min-version", "From VersionTLS10 to VersionTLS13.", SERVING(STRING, tls_min_version),
     .value_name = "VERSION"},
    {"tls-cipher-suites", "The cipher suites to offer, by their IANA names.",
     SERVING(LIST, tls_cipher_suites)},
    {"disable-http2-serving", "Serve only HTTP/1.1, as berth always does.",
     SERVING(BOOL, disable_http2_serving)},
    {"tls-curve-preferences", NULL, FLAG_IGNORED(LIST, "berth offers OpenSSL's default groups")},
    {"http2-max-streams-per-connection", NULL, FLAG_IGNORED(INTEGER, "berth serves only HTTP/1.1")},
    {0},
};

static const struct flag authentication_flags[] = {
    {"authentication-kubeconfig", "The cluster that reviews tokens and publishes client CAs.",
     AUTH(STRING, authentication_kubeconfig), A_FILE},
    {"authentication-skip-lookup", "Do not take client CAs from that cluster.",
     AUTH(BOOL, authentication_skip_lookup)},
    {"authentication-tolerate-lookup-failure", "Go on if they cannot be read.",
     AUTH(BOOL, authentication_tolerate_lookup_failure), .fallback = "true"},
    {"authentication-token-webhook-cache-ttl", "How long a token's review is remembered.",
     AUTH(DURATION, authentication_token_webhook_cache_ttl_ms), .fallback = "10s"},
    {"client-ca-file", "CAs whose client certificates identify users.", AUTH(STRING, client_ca_file), A_FILE},
    {"requestheader-client-ca-file", "CAs of proxies that may identify users in headers.",
     AUTH(STRING, requestheader_client_ca_file), A_FILE},
    {"requestheader-allowed-names", "The common names of those proxies; empty for any.",
     AUTH(LIST, requestheader_allowed_names)},
    {"requestheader-username-headers", "Headers that give the user.",
     AUTH(LIST, requestheader_username_headers), .fallback = "x-remote-user"},
    {"requestheader-uid-headers", "Headers that give the UID.", AUTH(LIST, requestheader_uid_headers)},
    {"requestheader-group-headers", "Headers that give groups.", AUTH(LIST, requestheader_group_headers),
     .fallback = "x-remote-group"},
    {"requestheader-extra-headers-prefix", "Prefixes of headers that give extra attributes.",
     AUTH(LIST, requestheader_extra_headers_prefix), .fallback = "x-remote-extra-"},
    {0},
};

static const struct flag authorization_flags[] = {
    {"authorization-kubeconfig", "The cluster that reviews access.", AUTH(STRING, authorization_kubeconfig),
     A_FILE},
    {"authorization-always-allow-paths", "Paths that anyone may read.",
     AUTH(LIST, authorization_always_allow_paths), .fallback = "/healthz,/readyz,/livez"},
    {"authorization-webhook-cache-authorized-ttl", "How long an approval is remembered.",
     AUTH(DURATION, authorization_webhook_cache_authorized_ttl_ms), .fallback = "10s"},
    {"authorization-webhook-cache-unauthorized-ttl", "How long a refusal is remembered.",
     AUTH(DURATION, authorization_webhook_cache_unauthorized_ttl_ms), .fallback = "10s"},
    {0},
};

static const struct flag observing_flags[] = {
    VERBOSITY_FLAG(schedule_options, log, "Log verbosity."),
    LOG_FORMAT_FLAG(schedule_options, log, "The form of log lines."),
    {"disabled-metrics", "Metrics to leave out.", OPTION(LIST, disabled_metrics)},
    {0},
};

static const struct flag compatibility_flags[] = {
    {"profiling", "berth serves no profiles, and warns if this is true.", SETTING(BOOL, profiling)},
    {"contention-profiling", "Likewise.", SETTING(BOOL, contention_profiling)},
    {"emulated-version", "kube-scheduler's name for --kubernetes-version.", SETTING(LIST, emulated_versions),
     .value_name = "[kube=]1.N"},
    {"min-compatibility-version", NULL, FLAG_IGNORED(LIST, "berth stores nothing in a release's format")},
    {"version", NULL, FLAG_IGNORED(STRING, "berth reports only its own version"), .when_bare = "true"},
    {"allow-metric-labels", NULL, FLAG_IGNORED(STRING, "berth's metric labels are bounded already")},
    {"allow-metric-labels-manifest", NULL, FLAG_IGNORED(STRING, "berth's metric labels are bounded already")},
    {"show-hidden-metrics-for-version", NULL, FLAG_IGNORED(STRING, "berth hides no metrics")},
    KLOG_VMODULE_FLAG("berth has one verbosity, --v"),
    {0},
};

#define ONE_LOG "berth logs in one form, unbuffered, to standard error"

static const struct flag klog_flags[] = {
    KLOG_BUFFER_FLAGS(ONE_LOG),     KLOG_DIR_HEADER_FLAG(ONE_LOG),
    KLOG_ALSO_STDERR_FLAG(ONE_LOG), KLOG_FILE_FLAGS(ONE_LOG),
    KLOG_STDERR_FLAG(ONE_LOG),      KLOG_LINE_FLAGS(ONE_LOG),
    KLOG_THRESHOLD_FLAG(ONE_LOG),   {0},
};

const struct flag_group schedule_flag_groups[] = {
    {"Flags", main_flags, 0},
    {"Flags that --config overrides", configless_flags, 0},
    {"Leader election flags, which override --config", election_flags, 0},
    {"Serving flags", serving_flags, offsetof(struct schedule_options, serving)},
    {"Authentication flags", authentication_flags, offsetof(struct schedule_options, auth)},
    {"Authorization flags", authorization_flags, offsetof(struct schedule_options, auth)},
    {"Log and metric flags", observing_flags, 0},
    KUBECTL_GROUP(schedule_options, cluster),
    {"Compatibility flags", compatibility_flags, 0},
    {"Compatibility flags", klog_flags, 0},
    {0},
};
