/* pem.h: certificates, keys and the files that they and tokens are kept in. A load
 * that fails changes nothing, so a half-finished rotation leaves the old material in use. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"
#include "base/value.h"

#include <openssl/ssl.h>

/* Reads a whole small file. The error names it. */
bool read_small_file(const char *path, struct buffer *out, struct error *err);

atom trimmed(const char *text); /* without the white space around it; takes NULL */

/* Differs once the file has been rewritten or replaced. 0 if `path` is NULL or missing. */
uint64_t file_stamp(const char *path);

/* Replaces `*store` with one that trusts the certificates in `pem`. */
bool authorities_load(X509_STORE **store, const char *pem, struct error *err);
bool authorities_load_file(X509_STORE **store, const char *path, struct error *err);

/* A certificate, the chain that follows it, and its key. A zeroed one is empty. */
struct key_pair {
    X509 *certificate;
    STACK_OF(X509) * chain;
    EVP_PKEY *key;
};

bool key_pair_load(struct key_pair *pair, const char *cert_pem, const char *key_pem, struct error *err);
bool key_pair_load_files(struct key_pair *pair, const char *cert_path, const char *key_path,
                         struct error *err);
void key_pair_free(struct key_pair *pair);

/* The cause of OpenSSL's last failure. It also clears OpenSSL's errors, which would confuse a later call. */
const char *openssl_failure(void);
