#include "cli/kubectl_flags.h"

#include "kube/kubeconfig.h"

#define TEXT(field, what) FLAG_STRING(kubeconfig_options, field), .value_name = (what)

const struct flag kubectl_flags[] = {
    {"server", "The API server, in place of the kubeconfig's.", TEXT(server, "URL"), .letter = 's'},
    {"cluster", "The kubeconfig cluster to use.", TEXT(cluster, "NAME")},
    {"user", "The kubeconfig user to use.", TEXT(user, "NAME")},
    {"as", "Act as this user or service account.", TEXT(as, "NAME")},
    {"as-group", "Act as a member of this group.", FLAG_REPEATED(kubeconfig_options, as_groups),
     .value_name = "NAME"},
    {"as-uid", "Act with this UID.", TEXT(as_uid, "UID")},
    {"token", "A bearer token.", TEXT(token, "TOKEN")},
    {"username", "For basic authentication.", TEXT(username, "NAME")},
    {"password", "Likewise.", TEXT(password, "TEXT")},
    {"client-certificate", "A client certificate.", TEXT(cert_file, "FILE")},
    {"client-key", "Its key.", TEXT(key_file, "FILE")},
    {"certificate-authority", "Who signed the server's certificate.", TEXT(ca_file, "FILE")},
    {"tls-server-name", "The name to expect in that certificate.", TEXT(tls_server_name, "NAME")},
    {"insecure-skip-tls-verify", "Do not verify it.", FLAG_BOOL(kubeconfig_options, insecure)},
    {"request-timeout", "How long one request may take; 0 leaves berth's own limits.",
     TEXT(request_timeout, "DURATION")},
    {"cache-dir", NULL, FLAG_IGNORED(STRING, "berth keeps no cache on disk")},
    {"disable-compression", NULL, FLAG_IGNORED(BOOL, "berth asks for no compression")},
    {"kuberc", NULL, FLAG_IGNORED(STRING, "berth has no aliases or preferences")},
    {"match-server-version", NULL, FLAG_IGNORED(BOOL, "berth follows the server's version")},
    {"profile", NULL, FLAG_IGNORED(STRING, "berth writes no profiles")},
    {"profile-output", NULL, FLAG_IGNORED(STRING, "berth writes no profiles")},
    {"warnings-as-errors", NULL, FLAG_IGNORED(BOOL, "the exit status is berth's answer")},
    {0},
};

const struct flag kubectl_verbosity_flags[] = {
    {"v", NULL, FLAG_IGNORED(INTEGER, "this command has no log"), .letter = 'v'},
    {0},
};

const struct flag kubectl_log_flags[] = {
    {"vmodule", NULL, FLAG_IGNORED(STRING, "berth's log has no modules")},
    {"log-flush-frequency", NULL, FLAG_IGNORED(DURATION, "berth's log is not buffered")},
    {0},
};
