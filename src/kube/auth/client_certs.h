/* client_certs.h: who a client certificate, or the front proxy that holds one, says is asking. The
 * authorities come from flags, or else from the cluster's extension-apiserver-authentication ConfigMap. For
 * this folder alone.
 */
#pragma once
#include "io/pem.h"
#include "io/serve/options.h"
#include "kube/client.h"

struct evkeyvalq;
struct peers;

VALUES_BEGIN
struct user {
    atom name, uid;
    atom_list groups;
    LIST(label) extra; /* a key may repeat */
};
VALUES_END
VALUE_TYPE(user, extra);

/* `client` is borrowed, and may be NULL. If a failed lookup is not tolerated, this runs the loop. */
struct peers *peers_new(struct client *client, const struct serving_options *options, struct error *err);
void peers_free(struct peers *peers);

/* NULL if there is no certificate, or none that is trusted. */
const struct user *peers_identify(struct peers *peers, SSL *session, const struct evkeyvalq *headers);
