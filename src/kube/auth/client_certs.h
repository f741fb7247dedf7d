/* client_certs.h: who a client certificate, or the front proxy that holds one, says is asking. The
 * authorities come from flags, or else from the cluster's extension-apiserver-authentication ConfigMap. */
#pragma once
#include "io/pem.h"
#include "kube/auth/options.h"
#include "kube/client.h"

struct evkeyvalq;
struct client_certs;

VALUES_BEGIN
struct user {
    atom name, uid;
    atom_list groups;
    LIST(label) extra; /* a key may repeat */
};
VALUES_END
VALUE_TYPE(user, extra);

/* `client` is borrowed, and may be NULL. If a failed lookup is not tolerated, this runs the loop. */
struct client_certs *client_certs_new(struct client *client, const struct auth_options *options,
                                      struct error *err);
void client_certs_free(struct client_certs *certs);

/* NULL if there is no certificate, or none that is trusted. */
const struct user *client_certs_identify(struct client_certs *certs, SSL *session,
                                         const struct evkeyvalq *headers);
