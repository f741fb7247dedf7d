#include "codec/base64.h"

#include <limits.h>
#include <openssl/evp.h>
#include <string.h>

bool base64_decode(const char *text, struct buffer *out)
{
    size_t length = strlen(text);

    if (length > INT_MAX || strchr(text, '-')) /* OpenSSL would stop there, and report success */
        return false;

    EVP_ENCODE_CTX *decoder = EVP_ENCODE_CTX_new();
    unsigned char *into = (unsigned char *)buffer_reserve(out, length + 3);
    int most = 0, rest = 0;

    EVP_DecodeInit(decoder);
    bool ok = EVP_DecodeUpdate(decoder, into, &most, (const unsigned char *)text, (int)length) >= 0 &&
              EVP_DecodeFinal(decoder, into + most, &rest) == 1;
    EVP_ENCODE_CTX_free(decoder);
    buffer_set_length(out, out->length + (ok ? (size_t)(most + rest) : 0));
    return ok;
}

void base64_encode(const char *data, size_t length, struct buffer *out)
{
    unsigned char *into = (unsigned char *)buffer_reserve(out, length / 3 * 4 + 5);

    buffer_set_length(out,
                      out->length + (size_t)EVP_EncodeBlock(into, (const unsigned char *)data, (int)length));
}
