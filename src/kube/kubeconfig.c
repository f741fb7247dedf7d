#include "kube/kubeconfig.h"

#include "codec/base64.h"
#include "codec/file.h"
#include "codec/format/format.h"
#include "io/http.h"
#include "io/pem.h"
#include "kube/overrides.h"

#include <unistd.h>

#define SERVICE_ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount"

struct source {
    atom path;
    struct doc *root;
};

/* The files, in order of precedence. They share a document, and so its first error. */
struct reader {
    struct kubeconfig *config;
    struct document document;
    VEC(struct source) sources;
    atom path; /* of the entry being read */
};

static void reader_free(struct reader *reader)
{
    document_free(&reader->document);
    VEC_FREE(reader->sources);
}

static const char *keep(struct reader *reader, const char *text)
{
    return text && *text ? arena_copy(&reader->config->arena, text, strlen(text)) : NULL;
}

static const char *const *keep_list(struct reader *reader, struct pointers *texts)
{
    const char **list = arena_zeroed(&reader->config->arena, texts->count + 1, sizeof *list);

    for (size_t i = 0; i < texts->count; i++)
        list[i] = atom_text(keep(reader, texts->items[i]));
    pointers_free(texts);
    return list;
}

static const char *read_text(struct reader *reader, struct doc *entry, const char *name)
{
    return keep(reader, field_text(entry, name, 0));
}

static const char *beside_file(const struct reader *reader, const char *path)
{
    const char *slash = strrchr(reader->path, '/');

    if (!path || path[0] == '/')
        return path;
    return slash ? atom_format("%.*s/%s", (int)(slash - reader->path), reader->path, path) : path;
}

static const char *read_path(struct reader *reader, struct doc *entry, const char *name)
{
    return keep(reader, beside_file(reader, field_text(entry, name, 0)));
}

static const char *read_base64(struct reader *reader, struct doc *entry, const char *name)
{
    AUTO(buffer) data = {0};

    if (!base64_decode(atom_text(field_text(entry, name, 0)), &data))
        doc_fail(entry, name, "is not base64");
    return keep(reader, buffer_text(&data));
}

/* Fails the document unless `value` can be sent in a header. */
static const char *header_value(struct doc *entry, const char *name, const char *value)
{
    if (!is_header_value(atom_text(value)))
        doc_fail(entry, name, "has a control character");
    return atom_text(value);
}

/* The body of the first entry with that name. Sets the reader's path to its file. */
static struct doc *find_entry(struct reader *reader, const char *list, const char *body, const char *name)
{
    VEC_EACH (source, reader->sources) {
        if (reader->document.failed)
            break;
        reader->path = source->path;
        DOC_EACH (entry, field_objects(source->root, list, 0)) {
            if (strcmp(atom_text(field_text(entry, "name", 0)), name) != 0)
                continue;
            struct doc *found = doc_get(entry, body);
            if (found && found->type == DOC_MAP)
                return found;
            if (found && found->type != DOC_NULL) /* not field_object(), whose error would quote it */
                doc_fail(entry, body, "expected an object");
            return doc_add(&reader->document, entry, body, DOC_MAP);
        }
    }
    return NULL;
}

static const char *read_exec_extension(struct reader *reader, struct doc *cluster)
{
    AUTO(buffer) text = {0};

    DOC_EACH (entry, field_objects(cluster, "extensions", 0)) {
        const struct doc *extension = doc_get(entry, "extension");
        if (extension && !text.length &&
            field_atom(entry, "name", 0) == ATOM("client.authentication.k8s.io/exec"))
            json_doc(&(struct json){.out = &text}, NULL, extension);
    }
    return keep(reader, text.data);
}

static void read_cluster(struct reader *reader, struct doc *cluster)
{
    struct kubeconfig *config = reader->config;

    config->server = read_text(reader, cluster, "server");
    config->proxy_url = read_text(reader, cluster, "proxy-url");
    config->tls.ca_file = read_path(reader, cluster, "certificate-authority");
    config->tls.ca_data = read_base64(reader, cluster, "certificate-authority-data");
    config->tls.server_name = read_text(reader, cluster, "tls-server-name");
    config->tls.insecure = field_bool(cluster, "insecure-skip-tls-verify", 0);
    if (config->tls.insecure && (config->tls.ca_file || config->tls.ca_data))
        doc_fail(cluster, "insecure-skip-tls-verify", "cannot be set together with a certificate authority");
}

static const struct exec_plugin *read_exec(struct reader *reader, struct doc *exec,
                                           const char *cluster_config)
{
    static const char *const versions[] = {"client.authentication.k8s.io/v1",
                                           "client.authentication.k8s.io/v1beta1", NULL};
    struct exec_plugin *plugin = arena_zeroed(&reader->config->arena, 1, sizeof *plugin);
    struct pointers arguments = {0}, environment = {0};
    const char *command = atom_text(field_required_atom(exec, "command", 0));

    pointers_add(&arguments, strchr(command, '/') ? beside_file(reader, command) : command);
    DOC_EACH (argument, field_strings(exec, "args", 0))
        pointers_add(&arguments, doc_atom(argument));
    DOC_EACH (variable, field_objects(exec, "env", 0))
        pointers_add(&environment, atom_format("%s=%s", atom_text(field_required_atom(variable, "name", 0)),
                                               atom_text(field_text(variable, "value", 0))));
    *plugin = (struct exec_plugin){
        .api_version = versions[field_choice(exec, "apiVersion", 0, versions, -1)],
        .install_hint = read_text(reader, exec, "installHint"),
        .arguments = keep_list(reader, &arguments),
        .environment = keep_list(reader, &environment),
        .cluster_config = cluster_config,
        .interaction = field_choice(exec, "interactiveMode", 0, CHOICES("IfAvailable", "Never", "Always"),
                                    EXEC_IF_AVAILABLE),
        .provide_cluster_info = field_bool(exec, "provideClusterInfo", 0),
    };
    return plugin;
}

static void add_header(struct pointers *lines, struct doc *user, const char *field, const char *header,
                       const char *value)
{
    if (value)
        pointers_add(lines, atom_format("Impersonate-%s: %s", header, header_value(user, field, value)));
}

static void read_impersonation(struct reader *reader, struct doc *user)
{
    struct pointers lines = {0};
    struct doc *extras = field_object(user, "as-user-extra", 0);
    const char *name = field_text(user, "as", 0);

    add_header(&lines, user, "as", "User", name);
    add_header(&lines, user, "as-uid", "Uid", field_text(user, "as-uid", 0));
    DOC_EACH (group, field_strings(user, "as-groups", 0))
        add_header(&lines, user, "as-groups", "Group", doc_atom(group));
    DOC_EACH (extra, extras) {
        AUTO(buffer) header = {0};
        buffer_add(&header, "Extra-");
        url_add_escaped(&header, extra->key);
        DOC_EACH (value, field_strings(extras, extra->key, 0))
            add_header(&lines, user, "as-user-extra", header.data, doc_atom(value));
    }
    if (lines.count > 0 && !name)
        doc_fail(user, "as", "is required to impersonate a UID, groups or extra fields");
    reader->config->impersonation = keep_list(reader, &lines);
}

static void read_user(struct reader *reader, struct doc *user, const char *cluster_config)
{
    struct kubeconfig *config = reader->config;
    struct tls_settings *tls = &config->tls;
    struct doc *exec = field_object(user, "exec", 0);

    tls->cert_file = read_path(reader, user, "client-certificate");
    tls->cert_data = read_base64(reader, user, "client-certificate-data");
    tls->key_file = read_path(reader, user, "client-key");
    tls->key_data = read_base64(reader, user, "client-key-data");
    config->token = keep(reader, header_value(user, "token", trimmed(field_text(user, "token", 0))));
    config->token_file = read_path(reader, user, "tokenFile");
    config->username = read_text(reader, user, "username");
    config->password = read_text(reader, user, "password");
    read_impersonation(reader, user);

    bool has_certificate = tls->cert_file || tls->cert_data, has_token = config->token || config->token_file;
    if (has_certificate && !tls->key_file && !tls->key_data)
        doc_fail(user, "client-key", "is required with a client certificate");
    if (has_token && config->username)
        doc_fail(user, "username", "cannot be set together with a token");
    if (field_is_set(user, "auth-provider", 0))
        doc_fail(user, "auth-provider", "is not supported; use an exec plugin, such as kubelogin for OIDC");
    if (exec && !has_certificate && !has_token && !config->username) /* those win, as they do in kubectl */
        config->exec = read_exec(reader, exec, cluster_config);
}

static void complete_server(struct kubeconfig *config)
{
    const struct tls_settings *tls = &config->tls;
    const char *server = config->server;
    bool wants_tls = tls->ca_file || tls->ca_data || tls->cert_file || tls->cert_data || tls->insecure;
    const char *scheme = strstr(server, "://") ? "" : wants_tls ? "https://" : "http://";
    size_t length = strlen(server);

    while (length > 0 && server[length - 1] == '/')
        length--;
    config->server = arena_format(&config->arena, "%s%.*s", scheme, (int)length, server);
}

static const char *current_context(struct reader *reader)
{
    VEC_EACH (source, reader->sources) {
        reader->path = source->path;
        const char *name = field_text(source->root, "current-context", 0);
        if (name || reader->document.failed)
            return name;
    }
    return NULL;
}

/* An error in the document explains more than `missing` does, so it comes first. */
static bool fail(const struct reader *reader, const char *missing, const char *name, struct error *err)
{
    AUTO(buffer) paths = {0};

    if (reader->document.failed)
        return file_blame(reader->path, &reader->document, err);
    VEC_EACH (source, reader->sources) {
        buffer_separate(&paths, ", ");
        buffer_add(&paths, source->path);
    }
    if (name)
        return error_set(err, "%s: there is no %s named \"%.253s\"", buffer_text(&paths), missing, name);
    return error_set(err, "%s: no %s is set", buffer_text(&paths), missing);
}

static bool read_context(struct reader *reader, const struct kubeconfig_options *options, struct error *err)
{
    const char *server = atom_from(options->server);
    const char *name = *atom_text(options->context) ? options->context : current_context(reader);
    struct doc *context = name ? find_entry(reader, "contexts", "context", name) : NULL;

    if (!context && (name || (!server && !atom_from(options->cluster))))
        return fail(reader, name ? "context" : "current-context", name, err);
    reader->config->namespace = read_text(reader, context, "namespace");

    const char *cluster_name =
        atom_from(options->cluster) ? options->cluster : field_text(context, "cluster", 0);
    const char *user_name = atom_from(options->user) ? options->user : field_text(context, "user", 0);
    struct doc *cluster = find_entry(reader, "clusters", "cluster", atom_text(cluster_name));
    if (!cluster && (!server || atom_from(options->cluster)))
        return fail(reader, "cluster", cluster_name, err);
    read_cluster(reader, cluster);

    const char *cluster_config = read_exec_extension(reader, cluster);
    struct doc *user = user_name ? find_entry(reader, "users", "user", user_name) : NULL;
    if (user_name && !user)
        return fail(reader, "user", user_name, err);
    read_user(reader, user, cluster_config);

    server = server ? server : reader->config->server;
    if (!server || reader->document.failed)
        return fail(reader, "server", NULL, err);
    reader->config->server = server;
    return true;
}

static bool add_source(struct reader *reader, const char *path, struct doc *root, struct error *err)
{
    if (!root)
        return false;
    if (root->type != DOC_MAP && root->type != DOC_NULL)
        return error_set(err, "%s: not a kubeconfig: expected an object", path);
    VEC_PUSH(reader->sources, (struct source){atom_text(atom_from(path)), root});
    return true;
}

static bool add_file(struct reader *reader, const char *path, struct error *err)
{
    return add_source(reader, path, file_parse(&reader->document, path, err), err);
}

static bool add_default_files(struct reader *reader, struct error *err)
{
    const char *paths = getenv("KUBECONFIG"), *home = getenv("HOME");

    if (!*atom_text(paths)) {
        atom path = atom_format("%s/.kube/config", atom_text(home));
        return !home || access(path, F_OK) != 0 || add_file(reader, path, err);
    }
    for (size_t length; *paths; paths += length + (paths[length] == ':')) {
        length = strcspn(paths, ":");
        atom path = atom_from_bytes(paths, length);
        if (path && access(path, F_OK) == 0 && !add_file(reader, path, err))
            return false;
    }
    return true;
}

static bool is_in_cluster(void)
{
    return *atom_text(getenv("KUBERNETES_SERVICE_HOST")) && *atom_text(getenv("KUBERNETES_SERVICE_PORT")) &&
           access(SERVICE_ACCOUNT "/token", F_OK) == 0;
}

static void read_service_account(struct reader *reader)
{
    struct kubeconfig *config = reader->config;
    const char *host = atom_text(getenv("KUBERNETES_SERVICE_HOST")), *own = getenv("POD_NAMESPACE");
    AUTO(buffer) text = {0};
    struct error ignored;

    config->token_file = SERVICE_ACCOUNT "/token";
    config->tls.ca_file = SERVICE_ACCOUNT "/ca.crt";
    if (!*atom_text(own) && read_small_file(SERVICE_ACCOUNT "/namespace", &text, &ignored))
        own = trimmed(text.data);
    config->namespace = keep(reader, own);
    config->server =
        atom_format(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, getenv("KUBERNETES_SERVICE_PORT"));
}

static bool load(struct reader *reader, const struct kubeconfig_options *options, struct error *err)
{
    atom server = atom_from(options->server);

    if (*atom_text(options->path))
        return add_file(reader, options->path, err) && read_context(reader, options, err);
    if ((!options->component || (!server && !options->no_variable && *atom_text(getenv("KUBECONFIG")))) &&
        !add_default_files(reader, err))
        return false;

    bool may_fall_back = !*atom_text(options->context) && !atom_from(options->cluster) &&
                         !atom_from(options->user) && !current_context(reader) && !reader->document.failed;
    if (may_fall_back && !server && is_in_cluster())
        read_service_account(reader);
    else if (reader->sources.count > 0)
        return read_context(reader, options, err);
    else if (may_fall_back && server)
        reader->config->server = server;
    else if (options->component)
        return error_set(err,
                         "no cluster to connect to: give --kubeconfig, or run in a pod that has a service "
                         "account token");
    else
        return error_set(err, "no cluster to connect to: give --kubeconfig, or put one in $KUBECONFIG or "
                              "~/.kube/config");
    return true;
}

static struct kubeconfig *finish(struct kubeconfig *config, bool ok, const struct kubeconfig_options *options,
                                 struct error *err)
{
    if (!ok || !kubeconfig_override(config, options, err)) {
        kubeconfig_free(config);
        return NULL;
    }
    complete_server(config);
    if (!config->namespace)
        config->namespace = "default";
    if (strncasecmp(config->server, "https://", strlen("https://")) !=
        0) { /* credentials travel only in TLS */
        config->token = config->token_file = config->username = config->password = NULL;
        config->exec = NULL;
        config->tls = (struct tls_settings){0};
    }
    return config;
}

struct kubeconfig *kubeconfig_load(const struct kubeconfig_options *options, struct error *err)
{
    AUTO(reader) reader = {.config = NEW(kubeconfig)};

    return finish(reader.config, load(&reader, options, err), options, err);
}

struct kubeconfig *kubeconfig_parse(const char *text, size_t length, const struct kubeconfig_options *options,
                                    struct error *err)
{
    AUTO(reader) reader = {.config = NEW(kubeconfig)};
    const char *path = options->path ? options->path : "kubeconfig";
    struct doc *root = yaml_parse(&reader.document, text, length, err);

    if (!root)
        error_wrap(err, "%s", path);
    return finish(reader.config, add_source(&reader, path, root, err) && read_context(&reader, options, err),
                  options, err);
}

void kubeconfig_free(struct kubeconfig *config)
{
    if (config)
        arena_free(&config->arena);
    free(config);
}
