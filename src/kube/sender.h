/* sender.h: who a client's requests say that they come from: its headers and its certificate. */
#pragma once
#include "kube/credentials.h"
#include "kube/transport.h"

/* It owns all but `impersonation`. */
struct sender {
    struct credentials *credentials;
    const char *const *impersonation; /* header lines, and a NULL; or NULL */
    atom user_agent;                  /* a header line */
    struct credential presented;
};

void sender_present(struct sender *sender, struct transport *transport);

/* credentials_check(), which also presents credentials that have changed. */
enum credentials_state sender_check(struct sender *sender, struct transport *transport);
void sender_free(struct sender *sender);
