/* A kubeconfig, and a credential plugin's output: nothing that is accepted can start a header of its own. */
#include "io/http.h"
#include "kube/credentials.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    struct credential credential;
    struct error err;
    int64_t expires_s;
    struct kubeconfig *config =
        kubeconfig_parse(text, size, &(struct kubeconfig_options){.path = "a/b"}, &err);

    if (config) {
        ASSERT(config->server && config->namespace && is_header_value(atom_text(config->token)));
        for (const char *const *line = config->impersonation; line && *line; line++)
            ASSERT(is_header_value(*line));
        kubeconfig_free(config);
    }
    if (exec_credential_parse(text, size, "client.authentication.k8s.io/v1", &credential, &expires_s, &err))
        ASSERT(is_header_value(atom_text(credential.authorization)));
    value_sweep();
    return 0;
}
