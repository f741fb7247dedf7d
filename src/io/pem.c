#include "io/pem.h"

#include "codec/file.h"

#include <openssl/err.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { SMALL_FILE_MIB = 4 };

bool read_small_file(const char *path, struct buffer *out, struct error *err)
{
    return file_read_whole(strcmp(path, "-") == 0 ? "./-" : path, SMALL_FILE_MIB, out, err) ||
           error_wrap(err, "%s", path);
}

atom trimmed(const char *text)
{
    static const char space[] = " \t\r\n";
    const char *start = atom_text(text) + strspn(atom_text(text), space);
    size_t length = strlen(start);

    while (length > 0 && strchr(space, start[length - 1]))
        length--;
    return atom_from_bytes(start, length);
}

uint64_t file_stamp(const char *path)
{
    struct stat status;

    if (!path || stat(path, &status) != 0)
        return 0;
    const int64_t parts[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec};
    return XXH3_64bits(parts, sizeof parts);
}

const char *openssl_failure(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());

    ERR_clear_error();
    return reason ? reason : "unknown TLS failure";
}

/* Without this, an encrypted key would make OpenSSL ask the terminal for its pass phrase. */
static char no_pass_phrase[] = "";

static STACK_OF(X509) * read_certificates(const char *pem, struct error *err)
{
    BIO *text = BIO_new_mem_buf(pem, -1);
    STACK_OF(X509) *certificates = sk_X509_new_null();

    for (X509 *certificate; (certificate = PEM_read_bio_X509(text, NULL, NULL, no_pass_phrase));)
        sk_X509_push(certificates, certificate);
    BIO_free(text);

    bool read_all = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
    ERR_clear_error();
    if (read_all && sk_X509_num(certificates) > 0)
        return certificates;
    error_set(err, read_all ? "no PEM certificate found" : "a PEM certificate is damaged");
    sk_X509_pop_free(certificates, X509_free);
    return NULL;
}

bool authorities_load(X509_STORE **store, const char *pem, struct error *err)
{
    STACK_OF(X509) *certificates = read_certificates(pem, err);

    if (!certificates)
        return false;
    X509_STORE_free(*store);
    *store = X509_STORE_new();
    X509_STORE_set_flags(*store, X509_V_FLAG_PARTIAL_CHAIN); /* an intermediate can be trusted by itself */
    for (int i = 0; i < sk_X509_num(certificates); i++)
        X509_STORE_add_cert(*store, sk_X509_value(certificates, i));
    sk_X509_pop_free(certificates, X509_free);
    return true;
}

bool authorities_load_file(X509_STORE **store, const char *path, struct error *err)
{
    AUTO(buffer) pem = {0};

    if (!read_small_file(path, &pem, err))
        return false;
    return authorities_load(store, buffer_text(&pem), err) || error_wrap(err, "%s", path);
}

bool key_pair_load(struct key_pair *pair, const char *cert_pem, const char *key_pem, struct error *err)
{
    struct key_pair loaded = {.chain = read_certificates(cert_pem, err)};

    if (!loaded.chain)
        return false;

    BIO *text = BIO_new_mem_buf(key_pem, -1);
    loaded.certificate = sk_X509_shift(loaded.chain);
    loaded.key = PEM_read_bio_PrivateKey(text, NULL, NULL, no_pass_phrase);
    BIO_free(text);

    bool ok = loaded.key && X509_check_private_key(loaded.certificate, loaded.key) == 1;
    ERR_clear_error();
    if (!ok) {
        error_set(err,
                  loaded.key ? "the key is not the certificate's" : "no unencrypted PEM private key found");
        key_pair_free(&loaded);
        return false;
    }
    key_pair_free(pair);
    *pair = loaded;
    return true;
}

bool key_pair_load_files(struct key_pair *pair, const char *cert_path, const char *key_path,
                         struct error *err)
{
    AUTO(buffer) cert = {0};
    AUTO(buffer) key = {0};

    if (!read_small_file(cert_path, &cert, err) || !read_small_file(key_path, &key, err))
        return false;
    return key_pair_load(pair, buffer_text(&cert), buffer_text(&key), err) ||
           error_wrap(err, "%s and %s", cert_path, key_path);
}

void key_pair_free(struct key_pair *pair)
{
    X509_free(pair->certificate);
    sk_X509_pop_free(pair->chain, X509_free);
    EVP_PKEY_free(pair->key);
    *pair = (struct key_pair){0};
}
