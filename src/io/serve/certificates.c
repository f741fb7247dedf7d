#include "io/serve/certificates.h"

#include "base/clock.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <openssl/x509v3.h>
#include <sys/stat.h>
#include <unistd.h>

struct certificate {
    struct key_pair pair;
    atom cert_path, key_path; /* NULL for one that exists only in memory */
    atom_list patterns;       /* NULL: the names in the certificate */
    uint64_t stamp;
};

struct server_tls {
    SSL_CTX *context;
    VEC(struct certificate) certificates; /* the default, and then those chosen by name */
};

static uint64_t stamp_of(const struct certificate *certificate)
{
    return file_stamp(certificate->cert_path) * 31 + file_stamp(certificate->key_path);
}

static bool load(struct certificate *certificate, struct error *err)
{
    uint64_t stamp = stamp_of(certificate);

    if (!key_pair_load_files(&certificate->pair, certificate->cert_path, certificate->key_path, err))
        return false;
    certificate->stamp = stamp;
    return true;
}

static bool add_files(struct server_tls *tls, const char *cert_path, const char *key_path, atom_list patterns,
                      struct error *err)
{
    VEC_PUSH(tls->certificates, (struct certificate){.cert_path = value_retain(atom_from(cert_path)),
                                                     .key_path = value_retain(atom_from(key_path)),
                                                     .patterns = value_retain(patterns)});
    return load(&tls->certificates.items[tls->certificates.count - 1], err);
}

static void add_extension(X509 *certificate, int which, const char *value)
{
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, which, value);

    ASSERT(extension && X509_add_ext(certificate, extension, -1));
    X509_EXTENSION_free(extension);
}

static struct key_pair make_self_signed(void)
{
    const long hour_s = 3600, year_s = hour_s * 24 * 365;
    struct key_pair pair = {.certificate = X509_new(), .key = EVP_EC_gen("P-256")};
    X509_NAME *name = X509_get_subject_name(pair.certificate);

    X509_set_version(pair.certificate, X509_VERSION_3);
    ASN1_INTEGER_set_int64(X509_get_serialNumber(pair.certificate), unix_us());
    X509_gmtime_adj(X509_getm_notBefore(pair.certificate), -hour_s);
    X509_gmtime_adj(X509_getm_notAfter(pair.certificate), year_s);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"localhost", -1, -1, 0);
    X509_set_issuer_name(pair.certificate, name);
    X509_set_pubkey(pair.certificate, pair.key);
    add_extension(pair.certificate, NID_subject_alt_name, "DNS:localhost,IP:127.0.0.1,IP:::1");
    add_extension(pair.certificate, NID_ext_key_usage, "serverAuth");
    ASSERT(X509_sign(pair.certificate, pair.key, EVP_sha256()) > 0);
    return pair;
}

/* Writes the pair's key or its certificate. The file appears whole, or not at all. */
static bool save(const struct key_pair *pair, bool key, const char *path, struct error *err)
{
    char *draft = xformat("%s.XXXXXX", path);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    BIO *file = descriptor < 0 ? NULL : BIO_new_fd(descriptor, BIO_CLOSE);
    bool ok = file && (key ? PEM_write_bio_PrivateKey(file, pair->key, NULL, NULL, 0, NULL, NULL)
                           : PEM_write_bio_X509(file, pair->certificate) && fchmod(descriptor, 0644) == 0);

    if (!ok || rename(draft, path) != 0) {
        ok = error_set(err, "cannot write %s: %s", path, strerror(errno));
        unlink(draft);
    }
    BIO_free(file);
    free(draft);
    return ok;
}

static void make_folders(const char *path)
{
    for (size_t end = 1; path[end - 1]; end++) {
        if (path[end] == '/' || !path[end])
            mkdir(atom_from_bytes(path, end), 0755);
    }
}

static bool add_from_folder(struct server_tls *tls, const char *folder, struct error *err)
{
    atom cert_path = atom_format("%s/kube-scheduler.crt", folder);
    atom key_path = atom_format("%s/kube-scheduler.key", folder);

    if (access(cert_path, F_OK) != 0 && access(key_path, F_OK) != 0) {
        AUTO(key_pair) pair = make_self_signed();
        make_folders(folder);
        if (!save(&pair, true, key_path, err) || !save(&pair, false, cert_path, err))
            return false;
    }
    return add_files(tls, cert_path, key_path, NULL, err);
}

static bool add_default(struct server_tls *tls, const struct serving_options *options, struct error *err)
{
    atom cert_path = atom_from(options->tls_cert_file), key_path = atom_from(options->tls_private_key_file);

    if (cert_path && key_path)
        return add_files(tls, cert_path, key_path, NULL, err) || error_wrap(err, "--tls-cert-file");
    if (cert_path || key_path)
        return error_set(err, "--tls-cert-file and --tls-private-key-file must be given together");
    if (*atom_text(options->cert_dir))
        return add_from_folder(tls, options->cert_dir, err) || error_wrap(err, "--cert-dir");
    VEC_PUSH(tls->certificates, (struct certificate){.pair = make_self_signed()});
    return true;
}

static atom_list split_at_commas(const char *text)
{
    struct pointers parts = {0};

    for (size_t length; *text; text += length + (text[length] == ',')) {
        length = strcspn(text, ",");
        atom part = trimmed(atom_from_bytes(text, length));
        if (part)
            pointers_add(&parts, part);
    }
    return pointers_to_list(&parts);
}

static bool add_named(struct server_tls *tls, const char *flag, struct error *err)
{
    size_t colon = strcspn(flag, ":");
    atom_list paths = split_at_commas(atom_text(atom_from_bytes(flag, colon)));

    if (list_count(paths) != 2)
        return error_set(err, "expected CERT,KEY or CERT,KEY:NAME,..., found \"%.200s\"", flag);
    return add_files(tls, paths[0], paths[1], flag[colon] ? split_at_commas(flag + colon + 1) : NULL, err);
}

/* An exact name beats a wildcard, and a name from the flag beats one in a certificate. 0 is no match. */
static int match_rank(const struct certificate *certificate, const char *name)
{
    const char *domain = strchr(name, '.');
    int rank = 0;

    if (!certificate->patterns) {
        X509 *own = certificate->pair.certificate;
        if (X509_check_host(own, name, 0, X509_CHECK_FLAG_NO_WILDCARDS, NULL) == 1)
            return 3;
        return X509_check_host(own, name, 0, 0, NULL) == 1;
    }
    EACH (pattern, certificate->patterns) {
        if (strcasecmp(pattern, name) == 0)
            rank = 4;
        else if (pattern[0] == '*' && domain && strcasecmp(pattern + 1, domain) == 0)
            rank = MAX(rank, 2);
    }
    return rank;
}

/* A client that dials an address sends no name, so the address stands for it. */
static atom requested_name(SSL *session)
{
    const char *name = SSL_get_servername(session, TLSEXT_NAMETYPE_host_name);
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char text[NI_MAXHOST];

    if (name || getsockname(SSL_get_fd(session), (struct sockaddr *)&address, &size) != 0 ||
        getnameinfo((struct sockaddr *)&address, size, text, sizeof text, NULL, 0, NI_NUMERICHOST) != 0)
        return atom_from(name);
    return atom_from(strchr(text, '.') && strrchr(text, ':') ? strrchr(text, ':') + 1 : text);
}

static int choose_certificate(SSL *session, void *context)
{
    struct server_tls *tls = context;
    const struct certificate *best = tls->certificates.items;
    atom name = requested_name(session);
    int best_rank = 0;
    struct error err;

    VEC_EACH (certificate, tls->certificates) {
        if (stamp_of(certificate) != certificate->stamp && !load(certificate, &err))
            log_warning("Keeping the old serving certificate", "err", err.text);
        int rank = name && certificate != tls->certificates.items ? match_rank(certificate, name) : 0;
        if (rank > best_rank) {
            best = certificate;
            best_rank = rank;
        }
    }
    return SSL_use_cert_and_key(session, best->pair.certificate, best->pair.key, best->pair.chain, 1) == 1;
}

static bool set_least_version(SSL_CTX *context, const char *name, struct error *err)
{
    static const char *const names[] = {"VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(names[i], *atom_text(name) ? name : "VersionTLS12") == 0)
            return SSL_CTX_set_min_proto_version(context, TLS1_VERSION + (int)i) == 1;
    }
    return error_set(err, "--tls-min-version: expected VersionTLS10 to VersionTLS13, found \"%.60s\"", name);
}

/* As in Go, the list does not apply to TLS 1.3. Suites that OpenSSL has dropped are simply not offered. */
static bool set_suites(SSL_CTX *context, atom_list names, struct error *err)
{
    AUTO(buffer) list = {0};

    if (!names)
        return SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20") == 1;
    EACH (name, names) {
        const char *given = atom_text(name), *own = OPENSSL_cipher_name(given);
        if (strstr(given, "_POLY1305") && !strstr(given, "_SHA256"))
            own = OPENSSL_cipher_name(atom_format("%s_SHA256", given));
        bool known = strcmp(own, "(NONE)") != 0;
        if (!known && !strstr(given, "_RC4_128_SHA") && !strstr(given, "_3DES_EDE_CBC_SHA"))
            return error_set(err, "--tls-cipher-suites: there is no suite named \"%.100s\"", given);
        if (known && strstr(given, "_WITH_"))
            buffer_format(&list, "%s:", own);
    }
    if (list.length > 0 && SSL_CTX_set_cipher_list(context, list.data) == 1)
        return true;
    openssl_failure();
    return SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1;
}

static int take_any_certificate(int verified, X509_STORE_CTX *check)
{
    (void)verified, (void)check;
    return 1;
}

struct server_tls *server_tls_new(const struct serving_options *options, struct error *err)
{
    struct server_tls *tls = NEW(server_tls);

    tls->context = SSL_CTX_new(TLS_server_method());
    ASSERT(tls->context);

    /* A resumed session would come without the client's chain. */
    SSL_CTX_set_options(tls->context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION |
                                          SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_session_cache_mode(tls->context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(tls->context, 0);
    SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER, take_any_certificate);
    SSL_CTX_set_cert_cb(tls->context, choose_certificate, tls);

    bool ok = set_least_version(tls->context, options->tls_min_version, err) &&
              set_suites(tls->context, options->tls_cipher_suites, err) && add_default(tls, options, err);
    EACH (flag, options->tls_sni_cert_keys)
        ok = ok && (add_named(tls, atom_text(flag), err) || error_wrap(err, "--tls-sni-cert-key"));
    if (ok)
        return tls;
    server_tls_free(tls);
    return NULL;
}

void server_tls_free(struct server_tls *tls)
{
    if (!tls)
        return;
    VEC_EACH (certificate, tls->certificates) {
        key_pair_free(&certificate->pair);
        value_release(certificate->cert_path);
        value_release(certificate->key_path);
        value_release(certificate->patterns);
    }
    VEC_FREE(tls->certificates);
    SSL_CTX_free(tls->context);
    free(tls);
}

SSL *server_tls_session(struct server_tls *tls)
{
    SSL *session = SSL_new(tls->context);

    ASSERT(session);
    return session;
}
