/* credentials.h: what a client presents, kept current from its token file or exec plugin. For this folder
 * alone. */
#pragma once
#include "base/value.h"
#include "io/loop.h"
#include "kube/kubeconfig.h"

struct credentials;

struct credential {
    atom authorization; /* a header line */
    atom cert_pem, key_pem;
};

enum credentials_state { CREDENTIALS_READY, CREDENTIALS_PENDING, CREDENTIALS_FAILED };

/* `settled` is called when a plugin has ended. `config` is borrowed. */
struct credentials *credentials_new(struct loop *loop, const struct kubeconfig *config,
                                    loop_callback *settled, void *context, struct error *err);
void credentials_free(struct credentials *credentials);

/* Renews them if that is due, without waiting. */
enum credentials_state credentials_check(struct credentials *credentials);
const struct credential *credentials_current(const struct credentials *credentials);
const char *credentials_failure(const struct credentials *credentials);

/* The server refused a request that left at `sent_ms`. True if it is worth sending again. */
bool credentials_rejected(struct credentials *credentials, int64_t sent_ms);

/* Reads an exec plugin's output. The atoms are not retained, and `expires_s` is 0 for never. */
bool exec_credential_parse(const char *text, size_t length, const char *api_version,
                           struct credential *credential, int64_t *expires_s, struct error *err);
