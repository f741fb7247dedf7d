#include "kube/overrides.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "io/http.h"

static bool is_given(const char *text)
{
    return text && *text;
}

/* Returns whether it was given. */
static bool set_text(struct kubeconfig *config, const char **field, const char *text)
{
    if (is_given(text))
        *field = arena_format(&config->arena, "%s", text);
    return is_given(text);
}

static bool override_trust(struct kubeconfig *config, const struct kubeconfig_options *options,
                           struct error *err)
{
    struct tls_settings *tls = &config->tls;

    if (options->insecure && is_given(options->ca_file))
        return error_set(err, "--insecure-skip-tls-verify cannot go with --certificate-authority");
    if (options->insecure || is_given(options->ca_file)) {
        tls->ca_file = tls->ca_data = NULL;
        tls->insecure = options->insecure;
        set_text(config, &tls->ca_file, options->ca_file);
    }
    if (is_given(options->server)) /* the kubeconfig's name is that of its own server */
        tls->server_name = NULL;
    set_text(config, &tls->server_name, options->tls_server_name);
    return true;
}

static bool override_credentials(struct kubeconfig *config, const struct kubeconfig_options *options,
                                 struct error *err)
{
    struct tls_settings *tls = &config->tls;

    if (!is_header_value(atom_text(options->token)))
        return error_set(err, "--token has a control character");
    if (is_given(options->token) && is_given(options->username))
        return error_set(err, "--token cannot go with --username");
    if (set_text(config, &config->token, options->token))
        config->token_file = config->username = config->password = NULL;
    if (set_text(config, &config->username, options->username))
        config->token = config->token_file = NULL;
    set_text(config, &config->password, options->password);
    if (set_text(config, &tls->cert_file, options->cert_file))
        tls->cert_data = NULL;
    if (set_text(config, &tls->key_file, options->key_file))
        tls->key_data = NULL;
    if (config->token || config->username || tls->cert_file)
        config->exec = NULL;
    return !tls->cert_file || tls->key_file || tls->key_data ||
           error_set(err, "--client-certificate needs --client-key");
}

/* Those of the `lines` with another header stay. */
static atom_list replace_header(atom_list lines, const char *header, atom_list values)
{
    atom_list result = NULL;

    EACH (line, lines) {
        if (!values || !text_starts_with(line, header))
            result = list_with(result, line);
    }
    EACH (value, values)
        result = list_with(result, atom_format("%s%s", header, value));
    return result;
}

static atom_list list_of(const char *text)
{
    return is_given(text) ? list_with(NULL, atom_from(text)) : NULL;
}

static bool override_impersonation(struct kubeconfig *config, const struct kubeconfig_options *options,
                                   struct error *err)
{
    static const char user_header[] = "Impersonate-User: ";
    atom_list lines = NULL;
    bool has_user = false;

    for (const char *const *line = config->impersonation; line && *line; line++)
        lines = list_with(lines, atom_from(*line));
    lines = replace_header(lines, user_header, list_of(options->as));
    lines = replace_header(lines, "Impersonate-Uid: ", list_of(options->as_uid));
    lines = replace_header(lines, "Impersonate-Group: ", options->as_groups);

    const char **kept = arena_zeroed(&config->arena, list_count(lines) + 1, sizeof *kept);
    config->impersonation = kept;
    EACH (line, lines) {
        if (!is_header_value(line))
            return error_set(err, "--as, --as-group or --as-uid has a control character");
        has_user |= text_starts_with(line, user_header);
        set_text(config, kept++, line);
    }
    return has_user || !lines || error_set(err, "--as-group and --as-uid need --as");
}

/* kubectl takes a bare number as seconds. */
static bool override_timeout(struct kubeconfig *config, const char *text, struct error *err)
{
    if (!is_given(text))
        return true;

    atom duration = atom_format("%s%s", text, text[strspn(text, "0123456789")] ? "" : "s");
    return (duration_parse(duration, &config->request_timeout_ms) && config->request_timeout_ms >= 0) ||
           error_set(err, "--request-timeout=%.100s: expected a duration such as 30s or 2m", text);
}

bool kubeconfig_override(struct kubeconfig *config, const struct kubeconfig_options *options,
                         struct error *err)
{
    return override_trust(config, options, err) && override_credentials(config, options, err) &&
           override_impersonation(config, options, err) &&
           override_timeout(config, options->request_timeout, err);
}
