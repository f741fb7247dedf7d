/* identity.h: who a client's requests say that they come from: its headers and its certificate. */
#pragma once
#include "kube/credentials.h"
#include "kube/transport.h"

/* It owns all but `impersonation`. */
struct identity {
    struct credentials *credentials;
    const char *const *impersonation; /* header lines, and a NULL; or NULL */
    atom user_agent;                  /* a header line */
    struct credential presented;
};

void identity_present(struct identity *identity, struct transport *transport);

/* credentials_check(), which also presents credentials that have changed. */
enum credentials_state identity_check(struct identity *identity, struct transport *transport);
void identity_free(struct identity *identity);
