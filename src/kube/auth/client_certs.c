#include "kube/auth/client_certs.h"

#include "base/log.h"
#include "codec/format/format.h"
#include "kube/watch/watch.h"

#include <ctype.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <openssl/x509v3.h>
#include <sys/queue.h>

#define CONFIG_MAP "extension-apiserver-authentication"

enum proxy_list { ALLOWED_NAMES, USERNAME_HEADERS, UID_HEADERS, GROUP_HEADERS, EXTRA_PREFIXES, LIST_COUNT };

struct authority {
    X509_STORE *store; /* NULL trusts nobody */
    atom path;         /* NULL if it comes from the cluster */
    uint64_t stamp;
};

struct client_certs {
    struct authority clients, proxies;
    atom_list lists[LIST_COUNT];
    struct informer *lookup;
};

static bool load_authority(struct authority *authority, struct error *err)
{
    uint64_t stamp = file_stamp(authority->path);

    if (authority->path && !authorities_load_file(&authority->store, authority->path, err))
        return false;
    authority->stamp = stamp;
    return true;
}

static void distrust(struct authority *authority)
{
    X509_STORE_free(authority->store);
    authority->store = NULL;
}

static void take_authority(struct authority *authority, struct doc *data, const char *key)
{
    const char *pem = field_text(data, key, 0);
    struct error err;

    distrust(authority);
    if (pem && !authorities_load(&authority->store, pem, &err))
        log_warning("Ignoring part of a ConfigMap", "name", CONFIG_MAP, "key", key, "err", err.text);
}

/* The value is a list in JSON. */
static bool take_list(atom_list *list, struct doc *data, const char *key)
{
    AUTO(document) document = {0};
    struct pointers items = {0};
    const char *text = field_text(data, key, 0);
    struct error ignored;
    struct doc *parsed = text ? json_parse(&document, text, strlen(text), &ignored) : NULL;

    DOC_EACH (item, parsed)
        pointers_add(&items, doc_atom(item));
    VALUE_ASSIGN(*list, pointers_to_list(&items));
    if (!text || (parsed && (parsed->type == DOC_LIST || parsed->type == DOC_NULL) && !document.failed))
        return true;
    log_warning("Ignoring part of a ConfigMap", "name", CONFIG_MAP, "key", key, "err",
                "expected a JSON list");
    return false;
}

static void on_config_map(void *context, struct doc *object)
{
    static const char *const keys[LIST_COUNT] = {
        "requestheader-allowed-names", "requestheader-username-headers", "requestheader-uid-headers",
        "requestheader-group-headers", "requestheader-extra-headers-prefix"};
    struct client_certs *certs = context;
    struct doc *data = field_object(object, "data", 0);

    if (!certs->clients.path)
        take_authority(&certs->clients, data, "client-ca-file");
    if (certs->proxies.path)
        return;
    take_authority(&certs->proxies, data, "requestheader-client-ca-file");
    for (size_t i = 0; i < LIST_COUNT; i++) {
        if (!take_list(&certs->lists[i], data, keys[i])) /* no allowed names would mean any */
            distrust(&certs->proxies);
    }
}

static void on_config_map_deleted(void *context, atom namespace, atom name)
{
    (void)namespace, (void)name;
    on_config_map(context, NULL);
}

static bool look_up(struct client_certs *certs, struct client *client, bool tolerate_failure,
                    struct error *err)
{
    struct informer_options options = {
        .collection = {.resource = {"", "v1", "configmaps", false},
                       .namespace = "kube-system",
                       .field_selector = "metadata.name=" CONFIG_MAP},
        .updated = on_config_map,
        .deleted = on_config_map_deleted,
        .context = certs,
    };

    if (!tolerate_failure && list_all(client, &options.collection, on_config_map, certs, err) != LISTING_OK)
        return error_wrap(err, "cannot read the ConfigMap kube-system/" CONFIG_MAP);
    certs->lookup = informer_new(client, &options);
    return true;
}

struct client_certs *client_certs_new(struct client *client, const struct auth_options *options,
                                      struct error *err)
{
    struct client_certs *certs = NEW(client_certs);

    *certs = (struct client_certs){
        .clients.path = value_retain(atom_from(options->client_ca_file)),
        .proxies.path = value_retain(atom_from(options->requestheader_client_ca_file)),
        .lists = {options->requestheader_allowed_names, options->requestheader_username_headers,
                  options->requestheader_uid_headers, options->requestheader_group_headers,
                  options->requestheader_extra_headers_prefix},
    };
    for (size_t i = 0; i < LIST_COUNT; i++)
        value_retain(certs->lists[i]);

    bool needs_lookup =
        client && !options->authentication_skip_lookup && !(certs->clients.path && certs->proxies.path);
    if ((load_authority(&certs->clients, err) || error_wrap(err, "--client-ca-file")) &&
        (load_authority(&certs->proxies, err) || error_wrap(err, "--requestheader-client-ca-file")) &&
        (!needs_lookup || look_up(certs, client, options->authentication_tolerate_lookup_failure, err)))
        return certs;
    client_certs_free(certs);
    return NULL;
}

void client_certs_free(struct client_certs *certs)
{
    if (!certs)
        return;
    informer_free(certs->lookup);
    distrust(&certs->clients);
    distrust(&certs->proxies);
    value_release(certs->clients.path);
    value_release(certs->proxies.path);
    for (size_t i = 0; i < LIST_COUNT; i++)
        value_release(certs->lists[i]);
    free(certs);
}

static bool vouches_for(struct authority *authority, SSL *session)
{
    struct error err;

    if (file_stamp(authority->path) != authority->stamp && !load_authority(authority, &err))
        log_warning("Keeping the old client certificate authority", "err", err.text);
    if (!authority->store)
        return false;

    X509_STORE_CTX *check = X509_STORE_CTX_new();
    bool trusted = X509_STORE_CTX_init(check, authority->store, SSL_get0_peer_certificate(session),
                                       SSL_get_peer_cert_chain(session)) == 1 &&
                   X509_STORE_CTX_set_purpose(check, X509_PURPOSE_SSL_CLIENT) == 1 &&
                   X509_verify_cert(check) == 1;
    X509_STORE_CTX_free(check);
    openssl_failure();
    return trusted;
}

/* A value with a NUL in it is left out, or it would pass for its first part. */
static atom_list subject_values(const X509 *certificate, int field)
{
    const X509_NAME *subject = X509_get_subject_name(certificate);
    struct pointers values = {0};

    for (int at = -1; (at = X509_NAME_get_index_by_NID(subject, field, at)) >= 0;) {
        unsigned char *text = NULL;
        int length = ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at)));
        if (length > 0 && !memchr(text, '\0', (size_t)length))
            pointers_add(&values, atom_from_bytes((const char *)text, (size_t)length));
        OPENSSL_free(text);
    }
    return pointers_to_list(&values);
}

static atom_list header_values(const struct evkeyvalq *headers, atom_list names)
{
    struct pointers values = {0};

    EACH (name, names) {
        for (const struct evkeyval *header = TAILQ_FIRST(headers); header;
             header = TAILQ_NEXT(header, next)) {
            if (*header->value && strcasecmp(header->key, atom_text(name)) == 0)
                pointers_add(&values, atom_from(header->value));
        }
    }
    return pointers_to_list(&values);
}

static atom extra_key(const char *escaped)
{
    char *lower = xstrdup(escaped);

    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    char *decoded = evhttp_uridecode(lower, 0, NULL);
    atom key = atom_from(decoded);
    free(decoded);
    free(lower);
    return key;
}

static LIST(label) extra_values(const struct evkeyvalq *headers, atom_list prefixes)
{
    struct pointers extra = {0};

    EACH (prefix, prefixes) {
        size_t length = strlen(atom_text(prefix));
        for (const struct evkeyval *header = TAILQ_FIRST(headers); header;
             header = TAILQ_NEXT(header, next)) {
            if (prefix && strncasecmp(header->key, prefix, length) == 0)
                pointers_add(&extra, label_intern(&(struct label){extra_key(header->key + length),
                                                                  atom_from(header->value)}));
        }
    }
    return pointers_to_list(&extra);
}

const struct user *client_certs_identify(struct client_certs *certs, SSL *session,
                                         const struct evkeyvalq *headers)
{
    const X509 *certificate = SSL_get0_peer_certificate(session);

    if (!certificate)
        return NULL;

    atom_list common_names = subject_values(certificate, NID_commonName);
    atom name = common_names ? common_names[list_count(common_names) - 1] : NULL;
    atom_list allowed = certs->lists[ALLOWED_NAMES];
    atom_list proxied = header_values(headers, certs->lists[USERNAME_HEADERS]);

    if (proxied && (!allowed || list_has(allowed, name)) && vouches_for(&certs->proxies, session)) {
        atom_list uids = header_values(headers, certs->lists[UID_HEADERS]);
        return user_intern(&(struct user){proxied[0], uids ? uids[0] : NULL,
                                          header_values(headers, certs->lists[GROUP_HEADERS]),
                                          extra_values(headers, certs->lists[EXTRA_PREFIXES])});
    }
    if (name && vouches_for(&certs->clients, session))
        return user_intern(
            &(struct user){.name = name, .groups = subject_values(certificate, NID_organizationName)});
    return NULL;
}
