#include "kube/credentials.h"

#include "base/log.h"
#include "codec/base64.h"
#include "codec/format/format.h"
#include "io/http.h"
#include "io/pem.h"
#include "io/process.h"

#include <unistd.h>

enum {
    RENEW_EARLY_S = 60, /* in the background, so that an expiry does not hold up the lease */
    EARLY_RENEWAL_GAP_MS = 10 * 1000,
    RENEWAL_GAP_MS = 1000,
    PLUGIN_TIMEOUT_MS = 60 * 1000,
};

struct credentials {
    struct loop *loop;
    const struct kubeconfig *config;
    loop_callback *settled;
    void *context;

    struct credential current;
    int64_t renewed_ms; /* the last attempt to read the file, or when the plugin last ended */
    int64_t changed_ms;
    uint64_t token_stamp;

    struct process *plugin;
    int64_t expires_s;
    bool usable, failed;
    struct error failure;
};

static void set_current(struct credentials *credentials, struct credential credential)
{
    if (memcmp(&credentials->current, &credential, sizeof credential) != 0)
        credentials->changed_ms = loop_now_ms(credentials->loop);
    VALUE_ASSIGN(credentials->current.authorization, credential.authorization);
    VALUE_ASSIGN(credentials->current.cert_pem, credential.cert_pem);
    VALUE_ASSIGN(credentials->current.key_pem, credential.key_pem);
}

static atom bearer(const char *token)
{
    return token ? atom_format("Authorization: Bearer %s", token) : NULL;
}

static atom basic(const char *username, const char *password)
{
    AUTO(buffer) line = {0};
    atom pair = atom_format("%s:%s", username, atom_text(password));

    buffer_add(&line, "Authorization: Basic ");
    base64_encode(pair, strlen(pair), &line);
    return atom_from(line.data);
}

static bool read_token_file(struct credentials *credentials, struct error *err)
{
    const char *path = credentials->config->token_file;
    AUTO(buffer) text = {0};
    uint64_t stamp = file_stamp(path);

    if (!read_small_file(path, &text, err))
        return false;
    atom token = trimmed(text.data);
    if (!token || !is_header_value(token))
        return error_set(err, "%s: expected a token on one line", path);
    credentials->token_stamp = stamp;
    set_current(credentials, (struct credential){.authorization = bearer(token)});
    return true;
}

static void follow_token_file(struct credentials *credentials)
{
    struct error err;

    credentials->renewed_ms = loop_now_ms(credentials->loop);
    if (file_stamp(credentials->config->token_file) != credentials->token_stamp &&
        !read_token_file(credentials, &err))
        log_warning("Keeping the old token, since the changed one cannot be read", "err", err.text);
}

/* The output is secret, so no error quotes it. */
bool exec_credential_parse(const char *text, size_t length, const char *api_version,
                           struct credential *credential, int64_t *expires_s, struct error *err)
{
    AUTO(document) document = {0};
    struct doc *root = json_parse(&document, text, length, err);

    if (!root)
        return error_wrap(err, "its output");
    if (strcmp(atom_text(doc_get_text(root, "kind")), "ExecCredential") != 0 ||
        strcmp(atom_text(doc_get_text(root, "apiVersion")), api_version) != 0)
        return error_set(err, "its output is not an ExecCredential of %s", api_version);

    const struct doc *status = doc_get(root, "status");
    const char *expiry = doc_get_text(status, "expirationTimestamp");
    atom token = trimmed(doc_get_text(status, "token"));
    *credential = (struct credential){bearer(token), atom_from(doc_get_text(status, "clientCertificateData")),
                                      atom_from(doc_get_text(status, "clientKeyData"))};
    *expires_s = 0;
    if (expiry && !time_parse(expiry, expires_s))
        return error_set(err, "status.expirationTimestamp is not a time");
    if (!is_header_value(atom_text(token)))
        return error_set(err, "status.token has a control character");
    if (!credential->cert_pem && !credential->key_pem)
        return token || error_set(err, "it gave neither a token nor a certificate");

    AUTO(key_pair) pair = {0};
    return key_pair_load(&pair, atom_text(credential->cert_pem), atom_text(credential->key_pem), err);
}

static void end_renewal(struct credentials *credentials, bool ok)
{
    credentials->plugin = NULL;
    credentials->renewed_ms = loop_now_ms(credentials->loop);
    credentials->failed = !ok;
    credentials->usable |= ok;
    if (!ok)
        error_wrap(&credentials->failure, "credential plugin %s", credentials->config->exec->arguments[0]);
}

static void on_plugin_ended(void *context, const struct process_result *result)
{
    struct credentials *credentials = context;
    struct credential credential = {0};
    int64_t expires_s = 0;
    bool ok = result->succeeded ? exec_credential_parse(result->output, result->output_length,
                                                        credentials->config->exec->api_version, &credential,
                                                        &expires_s, &credentials->failure)
                                : error_set(&credentials->failure, "%s", result->failure);

    if (ok) {
        set_current(credentials, credential);
        credentials->expires_s = expires_s;
    }
    end_renewal(credentials, ok);
    credentials->settled(credentials->context);
}

static void write_cluster_info(struct json *json, const struct kubeconfig *config)
{
    AUTO(buffer) authority = {0};
    AUTO(buffer) encoded = {0};
    struct error ignored; /* the client has read the file already */

    json_begin_object(json, "cluster");
    json_string(json, "server", config->server);
    if (config->tls.server_name)
        json_string(json, "tls-server-name", config->tls.server_name);
    if (config->tls.insecure)
        json_bool(json, "insecure-skip-tls-verify", true);
    if (config->tls.ca_data)
        buffer_add(&authority, config->tls.ca_data);
    else if (config->tls.ca_file)
        read_small_file(config->tls.ca_file, &authority, &ignored);
    if (authority.length > 0) {
        base64_encode(authority.data, authority.length, &encoded);
        json_string(json, "certificate-authority-data", encoded.data);
    }
    if (config->proxy_url)
        json_string(json, "proxy-url", config->proxy_url);
    if (config->exec->cluster_config)
        json_raw(json, "config", config->exec->cluster_config);
    json_end_object(json);
}

static atom exec_info(const struct kubeconfig *config, bool interactive)
{
    AUTO(buffer) text = {0};
    struct json json = {.out = &text};

    json_begin_object(&json, NULL);
    json_string(&json, "kind", "ExecCredential");
    json_string(&json, "apiVersion", config->exec->api_version);
    json_begin_object(&json, "spec");
    if (config->exec->provide_cluster_info)
        write_cluster_info(&json, config);
    json_bool(&json, "interactive", interactive);
    json_end_object(&json);
    json_end_object(&json);
    return atom_format("KUBERNETES_EXEC_INFO=%s", text.data);
}

static bool start_plugin(struct credentials *credentials, struct error *err)
{
    const struct exec_plugin *exec = credentials->config->exec;
    bool interactive = exec->interaction != EXEC_NEVER && isatty(STDIN_FILENO);
    AUTO(pointers) environment = {0};

    if (exec->interaction == EXEC_ALWAYS && !interactive)
        return error_set(err, "it needs a terminal, and standard input is not one");
    for (const char *const *variable = exec->environment; *variable; variable++)
        pointers_add(&environment, *variable);
    pointers_add(&environment, exec_info(credentials->config, interactive));
    pointers_add(&environment, NULL);

    struct process_options options = {
        .arguments = exec->arguments,
        .environment = (const char *const *)environment.items,
        .shares_input = interactive,
        .shares_group = true, /* in any mode it may prompt on /dev/tty, as ssh and gpg do */
        .vital = true,
        .timeout_ms = interactive ? 10 * MINUTE_MS : PLUGIN_TIMEOUT_MS,
        .done = on_plugin_ended,
        .context = credentials,
    };
    credentials->plugin = process_start(credentials->loop, &options, err);
    if (!credentials->plugin && exec->install_hint)
        error_set(err, "%s. %s", atom_from(err->text), atom_text(trimmed(exec->install_hint)));
    return credentials->plugin != NULL;
}

static enum credentials_state check_plugin(struct credentials *credentials)
{
    int64_t age_ms =
        credentials->renewed_ms ? loop_now_ms(credentials->loop) - credentials->renewed_ms : INT64_MAX;
    int64_t left_s =
        credentials->expires_s ? credentials->expires_s - loop_unix_s(credentials->loop) : INT64_MAX;

    if (left_s <= 0 && age_ms >= RENEWAL_GAP_MS) /* one that arrives expired is tried: clocks differ */
        credentials->usable = false;

    bool due = credentials->usable ? left_s < RENEW_EARLY_S && age_ms >= EARLY_RENEWAL_GAP_MS
                                   : !credentials->failed || age_ms >= RENEWAL_GAP_MS;
    if (due && !credentials->plugin && !start_plugin(credentials, &credentials->failure))
        end_renewal(credentials, false);
    if (credentials->usable)
        return CREDENTIALS_READY;
    return credentials->plugin ? CREDENTIALS_PENDING : CREDENTIALS_FAILED;
}

enum credentials_state credentials_check(struct credentials *credentials)
{
    if (credentials->config->exec)
        return check_plugin(credentials);
    if (credentials->config->token_file &&
        loop_now_ms(credentials->loop) - credentials->renewed_ms >= RENEWAL_GAP_MS)
        follow_token_file(credentials);
    return CREDENTIALS_READY;
}

bool credentials_rejected(struct credentials *credentials, int64_t sent_ms)
{
    if (credentials->config->token_file)
        follow_token_file(credentials);
    if (credentials->config->exec && credentials->renewed_ms <= sent_ms)
        credentials->usable = false;
    return credentials->config->exec || credentials->changed_ms >= sent_ms;
}

const struct credential *credentials_current(const struct credentials *credentials)
{
    return &credentials->current;
}

const char *credentials_failure(const struct credentials *credentials)
{
    return credentials->failure.text;
}

struct credentials *credentials_new(struct loop *loop, const struct kubeconfig *config,
                                    loop_callback *settled, void *context, struct error *err)
{
    struct credentials *credentials = NEW(credentials);
    atom authorization = config->username ? basic(config->username, config->password) : bearer(config->token);

    *credentials =
        (struct credentials){.loop = loop, .config = config, .settled = settled, .context = context};
    set_current(credentials, (struct credential){.authorization = authorization});
    if (config->token_file && !read_token_file(credentials, err) && !config->token) {
        error_wrap(err, "token file");
        credentials_free(credentials);
        return NULL;
    }
    credentials->changed_ms = 0;
    return credentials;
}

void credentials_free(struct credentials *credentials)
{
    if (!credentials)
        return;
    process_cancel(credentials->plugin);
    set_current(credentials, (struct credential){0});
    free(credentials);
}
