/* tls.h: where a client's trust and identity come from. Data is PEM text, and wins over its file. Files are
 * read again when they change, so that certificates can be rotated. */
#pragma once
#include <stdbool.h>

struct tls_settings {
    const char *ca_file, *ca_data; /* with neither, the system's authorities */
    const char *cert_file, *cert_data;
    const char *key_file, *key_data;
    const char *server_name; /* to verify in place of the URL's host */
    bool insecure;           /* verify nothing */
};
