#include "kube/identity.h"

#include "base/log.h"

void identity_present(struct identity *identity, struct transport *transport)
{
    struct credential credential = *credentials_current(identity->credentials);
    const struct transport_methods *methods = transport->methods;
    AUTO(pointers) lines = {0};
    struct error err;

    pointers_add(&lines, identity->user_agent);
    if (credential.authorization)
        pointers_add(&lines, credential.authorization);
    for (const char *const *line = identity->impersonation; line && *line; line++)
        pointers_add(&lines, *line);
    pointers_add(&lines, NULL);
    if (methods->set_headers)
        methods->set_headers(transport, (const char *const *)lines.items);
    if (credential.cert_pem && credential.cert_pem != identity->presented.cert_pem &&
        methods->set_certificate &&
        !methods->set_certificate(transport, credential.cert_pem, credential.key_pem, &err))
        log_error("Cannot use the credential plugin's certificate", "err", err.text);
    VALUE_ASSIGN(identity->presented.authorization, credential.authorization);
    VALUE_ASSIGN(identity->presented.cert_pem, credential.cert_pem);
}

enum credentials_state identity_check(struct identity *identity, struct transport *transport)
{
    enum credentials_state state = credentials_check(identity->credentials);
    const struct credential *current = credentials_current(identity->credentials);

    if (current->authorization != identity->presented.authorization ||
        current->cert_pem != identity->presented.cert_pem)
        identity_present(identity, transport);
    return state;
}

void identity_free(struct identity *identity)
{
    credentials_free(identity->credentials);
    value_release(identity->presented.authorization);
    value_release(identity->presented.cert_pem);
    value_release(identity->user_agent);
}
