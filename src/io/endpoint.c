#include "io/endpoint.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/value.h"
#include "io/pem.h"
#include "io/proxy.h"

struct endpoint {
    char *url, *host_header, *proxy_url;
    struct curl_slist *connect_to;
    bool insecure;

    char *ca_file, *cert_file, *key_file; /* NULL if given as data */
    char *cert_data, *key_data;
    uint64_t ca_stamp, pair_stamp;
    int64_t checked_ms;
    X509_STORE *authorities;
    struct key_pair pair;
};

static char *copy_if_set(const char *text)
{
    return text && *text ? xstrdup(text) : NULL;
}

static atom url_part(CURLU *url, CURLUPart which)
{
    char *text = NULL;

    curl_url_get(url, which, &text, CURLU_DEFAULT_PORT);
    atom part = atom_from(text);
    curl_free(text);
    return part;
}

/* curl verifies the URL's host. So the URL gets the name to verify, and the connection goes elsewhere. */
static bool use_server_name(struct endpoint *endpoint, CURLU *url, const char *name, struct error *err)
{
    atom address = atom_format("%s:%s", url_part(url, CURLUPART_HOST), url_part(url, CURLUPART_PORT));

    if (curl_url_set(url, CURLUPART_HOST, strchr(name, ':') ? atom_format("[%s]", name) : name, 0) !=
        CURLUE_OK)
        return error_set(err, "the TLS server name \"%.253s\" is not a host name", name);
    endpoint->host_header = xformat("Host: %s", address);
    endpoint->connect_to = curl_slist_append(NULL, atom_format("::%s", address));
    return true;
}

static bool read_proxy(struct endpoint *endpoint, const char *proxy_url, struct error *err)
{
    CURLU *url = curl_url();
    curl_url_set(url, CURLUPART_URL, proxy_url, CURLU_NON_SUPPORT_SCHEME);
    atom scheme = url_part(url, CURLUPART_SCHEME);

    if (scheme == ATOM("socks5") || scheme == ATOM("socks5h")) /* Go lets the proxy resolve names */
        endpoint->proxy_url = xformat("socks5h%s", proxy_url + strlen(scheme));
    else if (scheme == ATOM("http") || scheme == ATOM("https")) /* with its port, or curl would take 1080 */
        endpoint->proxy_url = xstrdup(atom_text(url_part(url, CURLUPART_URL)));
    curl_url_cleanup(url);
    return endpoint->proxy_url || error_set(err, "the proxy must be an http://, https:// or socks5:// URL");
}

static bool choose_proxy(struct endpoint *endpoint, CURLU *server, const char *given, struct error *err)
{
    if (*atom_text(given))
        return read_proxy(endpoint, given, err);

    const char *variable = proxy_variable_for(url_part(server, CURLUPART_SCHEME) == ATOM("https"),
                                              atom_text(url_part(server, CURLUPART_HOST)),
                                              atom_text(url_part(server, CURLUPART_PORT)));
    if (!variable)
        return true;
    const char *value = atom_text(getenv(variable));
    return read_proxy(endpoint, strstr(value, "://") ? value : atom_format("http://%s", value), err) ||
           error_wrap(err, "$%s", variable);
}

/* No error quotes a URL, which may hold a password. */
static bool read_url(struct endpoint *endpoint, CURLU *url, const struct http_options *options,
                     struct error *err)
{
    CURLUcode code = curl_url_set(url, CURLUPART_URL, atom_text(options->url), 0);
    atom scheme = url_part(url, CURLUPART_SCHEME);

    if (code != CURLUE_OK)
        return error_set(err, "the server's address is not a URL: %s", curl_url_strerror(code));
    if (scheme != ATOM("http") && scheme != ATOM("https"))
        return error_set(err, "the server's address must start with https:// or http://");
    if (!choose_proxy(endpoint, url, options->proxy_url, err))
        return false;
    if (scheme == ATOM("https") && *atom_text(options->tls.server_name) &&
        !use_server_name(endpoint, url, options->tls.server_name, err))
        return false;

    char *text = NULL;
    curl_url_set(url, CURLUPART_QUERY, NULL, 0);
    curl_url_set(url, CURLUPART_FRAGMENT, NULL, 0);
    curl_url_get(url, CURLUPART_URL, &text, 0);
    endpoint->url = xstrdup(atom_text(text));
    curl_free(text);
    for (size_t end = strlen(endpoint->url); end > 0 && endpoint->url[end - 1] == '/'; end--)
        endpoint->url[end - 1] = '\0';
    return true;
}

static uint64_t pair_stamp(const struct endpoint *endpoint)
{
    return file_stamp(endpoint->cert_file) * 31 + file_stamp(endpoint->key_file);
}

static bool load_pair(struct endpoint *endpoint, struct error *err)
{
    AUTO(buffer) cert = {0};
    AUTO(buffer) key = {0};
    uint64_t stamp = pair_stamp(endpoint);

    buffer_add(&cert, atom_text(endpoint->cert_data));
    buffer_add(&key, atom_text(endpoint->key_data));
    if ((endpoint->cert_file && !read_small_file(endpoint->cert_file, &cert, err)) ||
        (endpoint->key_file && !read_small_file(endpoint->key_file, &key, err)) ||
        !key_pair_load(&endpoint->pair, buffer_text(&cert), buffer_text(&key), err))
        return error_wrap(err, "client certificate");
    endpoint->pair_stamp = stamp;
    return true;
}

static bool load_ca_file(struct endpoint *endpoint, struct error *err)
{
    uint64_t stamp = file_stamp(endpoint->ca_file);

    if (!authorities_load_file(&endpoint->authorities, endpoint->ca_file, err))
        return error_wrap(err, "certificate authority");
    endpoint->ca_stamp = stamp;
    return true;
}

static bool read_tls(struct endpoint *endpoint, const struct tls_settings *tls, struct error *err)
{
    endpoint->insecure = tls->insecure;
    endpoint->cert_data = copy_if_set(tls->cert_data);
    endpoint->key_data = copy_if_set(tls->key_data);
    endpoint->cert_file = endpoint->cert_data ? NULL : copy_if_set(tls->cert_file);
    endpoint->key_file = endpoint->key_data ? NULL : copy_if_set(tls->key_file);
    if ((endpoint->cert_data || endpoint->cert_file) && !load_pair(endpoint, err))
        return false;
    if (*atom_text(tls->ca_data))
        return authorities_load(&endpoint->authorities, tls->ca_data, err) ||
               error_wrap(err, "certificate authority");
    endpoint->ca_file = copy_if_set(tls->ca_file);
    return !endpoint->ca_file || load_ca_file(endpoint, err);
}

static bool start_curl(struct error *err)
{
    static bool started;

    if (!started && curl_global_sslset(CURLSSLBACKEND_OPENSSL, NULL, NULL) == CURLSSLSET_UNKNOWN_BACKEND)
        return error_set(err, "libcurl must be the build that uses OpenSSL");
    started = started || curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    return started || error_set(err, "libcurl cannot start");
}

struct endpoint *endpoint_new(const struct http_options *options, struct error *err)
{
    if (!start_curl(err))
        return NULL;

    struct endpoint *endpoint = NEW(endpoint);
    CURLU *url = curl_url();
    bool ok = read_url(endpoint, url, options, err) && read_tls(endpoint, &options->tls, err);

    curl_url_cleanup(url);
    if (ok)
        return endpoint;
    endpoint_free(endpoint);
    return NULL;
}

void endpoint_free(struct endpoint *endpoint)
{
    if (!endpoint)
        return;
    char *strings[] = {endpoint->url,       endpoint->host_header, endpoint->proxy_url, endpoint->ca_file,
                       endpoint->cert_file, endpoint->key_file,    endpoint->cert_data, endpoint->key_data};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        free(strings[i]);
    curl_slist_free_all(endpoint->connect_to);
    X509_STORE_free(endpoint->authorities);
    key_pair_free(&endpoint->pair);
    free(endpoint);
}

static X509_STORE *system_authorities(void)
{
    static X509_STORE *store;

    if (!store) {
        store = X509_STORE_new();
        X509_STORE_set_default_paths(store);
    }
    return store;
}

static CURLcode prepare_connection(CURL *handle, void *tls, void *context)
{
    const struct endpoint *endpoint = context;
    const struct key_pair *pair = &endpoint->pair;

    (void)handle;
    SSL_CTX_set_mode((SSL_CTX *)tls, SSL_MODE_RELEASE_BUFFERS); /* 34 KB for each connection that waits */
    if (!endpoint->insecure)
        SSL_CTX_set1_verify_cert_store((SSL_CTX *)tls,
                                       endpoint->authorities ? endpoint->authorities : system_authorities());
    if (pair->certificate &&
        SSL_CTX_use_cert_and_key(tls, pair->certificate, pair->key, pair->chain, 1) != 1) {
        log_error("Cannot use the client certificate", "err", openssl_failure());
        return CURLE_SSL_CERTPROBLEM;
    }
    return CURLE_OK;
}

void endpoint_configure(struct endpoint *endpoint, CURL *handle)
{
    curl_easy_setopt(handle, CURLOPT_CONNECT_TO, endpoint->connect_to);
    curl_easy_setopt(handle, CURLOPT_PROXY, atom_text(endpoint->proxy_url)); /* so curl reads no variable */
    curl_easy_setopt(handle, CURLOPT_NOPROXY, "");

    static const CURLoption own_authorities[] = {CURLOPT_CAINFO, CURLOPT_CAPATH, CURLOPT_PROXY_CAINFO,
                                                 CURLOPT_PROXY_CAPATH};
    for (size_t i = 0; i < COUNT_OF(own_authorities); i++)
        curl_easy_setopt(handle, own_authorities[i], NULL);
    curl_easy_setopt(handle, CURLOPT_SSL_CTX_FUNCTION, prepare_connection);
    curl_easy_setopt(handle, CURLOPT_SSL_CTX_DATA, endpoint);
    curl_easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(handle, CURLOPT_SSL_SESSIONID_CACHE, 0L); /* resuming would keep a rotated identity */
    if (endpoint->insecure) {
        curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 0L);
        curl_easy_setopt(handle, CURLOPT_PROXY_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(handle, CURLOPT_PROXY_SSL_VERIFYHOST, 0L);
    }
}

const char *endpoint_url(const struct endpoint *endpoint)
{
    return endpoint->url;
}

const char *endpoint_host_header(const struct endpoint *endpoint)
{
    return endpoint->host_header;
}

static bool reload(struct endpoint *endpoint, bool (*load)(struct endpoint *, struct error *))
{
    struct error err;

    if (load(endpoint, &err))
        return true;
    log_warning("Keeping the old certificate, since the changed one cannot be loaded", "err", err.text);
    return false;
}

bool endpoint_refresh(struct endpoint *endpoint)
{
    bool changed = false;

    if (monotonic_ms() - endpoint->checked_ms < SECOND_MS)
        return false;
    endpoint->checked_ms = monotonic_ms();
    if (file_stamp(endpoint->ca_file) != endpoint->ca_stamp)
        changed |= reload(endpoint, load_ca_file);
    if (endpoint->pair.certificate && pair_stamp(endpoint) != endpoint->pair_stamp)
        changed |= reload(endpoint, load_pair);
    return changed;
}

bool endpoint_set_certificate(struct endpoint *endpoint, const char *cert_pem, const char *key_pem,
                              struct error *err)
{
    endpoint->pair_stamp = pair_stamp(endpoint);
    return key_pair_load(&endpoint->pair, cert_pem, key_pem, err);
}
