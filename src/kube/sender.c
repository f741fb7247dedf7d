#include "kube/sender.h"

#include "base/log.h"

void sender_present(struct sender *sender, struct transport *transport)
{
    struct credential credential = *credentials_current(sender->credentials);
    const struct transport_methods *methods = transport->methods;
    AUTO(pointers) lines = {0};
    struct error err;

    pointers_add(&lines, sender->user_agent);
    if (credential.authorization)
        pointers_add(&lines, credential.authorization);
    for (const char *const *line = sender->impersonation; line && *line; line++)
        pointers_add(&lines, *line);
    pointers_add(&lines, NULL);
    if (methods->set_headers)
        methods->set_headers(transport, (const char *const *)lines.items);
    if (credential.cert_pem && credential.cert_pem != sender->presented.cert_pem &&
        methods->set_certificate &&
        !methods->set_certificate(transport, credential.cert_pem, credential.key_pem, &err))
        log_error("Cannot use the credential plugin's certificate", "err", err.text);
    VALUE_ASSIGN(sender->presented.authorization, credential.authorization);
    VALUE_ASSIGN(sender->presented.cert_pem, credential.cert_pem);
}

enum credentials_state sender_check(struct sender *sender, struct transport *transport)
{
    enum credentials_state state = credentials_check(sender->credentials);
    const struct credential *current = credentials_current(sender->credentials);

    if (current->authorization != sender->presented.authorization ||
        current->cert_pem != sender->presented.cert_pem)
        sender_present(sender, transport);
    return state;
}

void sender_free(struct sender *sender)
{
    credentials_free(sender->credentials);
    value_release(sender->presented.authorization);
    value_release(sender->presented.cert_pem);
    value_release(sender->user_agent);
}
