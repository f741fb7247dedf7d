#include "support/unit.h"

#include "kube/credentials.h"

#include <stdio.h>
#include <unistd.h>

#define SERVER "server: 'https://127.0.0.1:1/'"
#define EXEC_V1 "client.authentication.k8s.io/v1"

static struct kubeconfig *parse(const char *cluster, const char *user, struct error *err)
{
    atom text = atom_format("current-context: c\n"
                            "contexts: [{name: c, context: {cluster: k, user: u}}]\n"
                            "clusters: [{name: k, cluster: {%s}}]\n"
                            "users: [{name: u, user: {%s}}]\n",
                            cluster, user);

    return kubeconfig_parse(text, strlen(text), &(struct kubeconfig_options){.path = "dir/config"}, err);
}

TEST(paths_start_from_the_file_and_data_is_decoded)
{
    struct error err;
    struct kubeconfig *config =
        parse(SERVER ", certificate-authority: ca.crt",
              "client-certificate: /a.crt, client-key-data: a2V5, tokenFile: t, as: ann, "
              "as-groups: [ops], as-user-extra: {a/b: [c]}",
              &err);

    assert_string_equal(config->server, "https://127.0.0.1:1");
    assert_string_equal(config->namespace, "default");
    assert_string_equal(config->tls.ca_file, "dir/ca.crt");
    assert_string_equal(config->tls.cert_file, "/a.crt");
    assert_string_equal(config->tls.key_data, "key");
    assert_string_equal(config->token_file, "dir/t");
    assert_string_equal(config->impersonation[0], "Impersonate-User: ann");
    assert_string_equal(config->impersonation[1], "Impersonate-Group: ops");
    assert_string_equal(config->impersonation[2], "Impersonate-Extra-a%2Fb: c");
    kubeconfig_free(config);
}

TEST(no_credential_is_kept_for_plain_http)
{
    struct error err;
    struct kubeconfig *config = parse("server: 'http://127.0.0.1:1'", "token: secret", &err);

    assert_null(config->token);
    kubeconfig_free(config);
}

TEST(faults_are_named_and_secrets_are_not)
{
    static const struct {
        const char *cluster, *user, *error;
    } cases[] = {
        {"", "", "dir/config: no server is set"},
        {SERVER ", certificate-authority-data: '*'", "",
         "dir/config:3: clusters[0].cluster.certificate-auth"},
        {SERVER ", certificate-authority: a, insecure-skip-tls-verify: true", "", "cannot be set together"},
        {SERVER, "token: \"secret\\r\\nX: y\"", "dir/config:4: users[0].user.token: has a control character"},
        {SERVER, "token: secret, username: a", "cannot be set together with a token"},
        {SERVER, "client-certificate: a", "client-key: is required"},
        {SERVER, "client-key-data: secret!", "is not base64"},
        {SERVER, "auth-provider: {name: oidc}", "auth-provider: is not supported"},
        {SERVER, "as-groups: [a]", "as: is required"},
        {SERVER, "exec: {apiVersion: " EXEC_V1 "}", "command: is required"},
        {SERVER, "exec: {command: a, apiVersion: v1alpha1}", "apiVersion: expected"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {.text = ""};
        if (parse(cases[i].cluster, cases[i].user, &err) || !strstr(err.text, cases[i].error) ||
            strstr(err.text, "secret"))
            fail_msg("want \"%s\", got \"%s\"", cases[i].error, err.text);
    }
}

static void write_temporary(char *path, const char *text)
{
    int file = mkstemp(path);

    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
}

TEST(the_first_of_merged_files_wins)
{
    char first[] = "/tmp/berth-XXXXXX", second[] = "/tmp/berth-XXXXXX";
    struct error err;

    write_temporary(first,
                    "current-context: a\nclusters: [{name: k, cluster: {server: 'https://127.0.0.1:1'}}]");
    write_temporary(second, "current-context: b\n"
                            "contexts: [{name: a, context: {cluster: k, namespace: shop}}]\n"
                            "clusters: [{name: k, cluster: {server: 'https://127.0.0.1:2'}}]");
    setenv("KUBECONFIG", atom_format("%s::%s.missing:%s", first, first, second), 1);
    unsetenv("KUBERNETES_SERVICE_HOST");

    struct kubeconfig *config = kubeconfig_load(&(struct kubeconfig_options){0}, &err);
    assert_string_equal(config->server, "https://127.0.0.1:1");
    assert_string_equal(config->namespace, "shop");
    kubeconfig_free(config);

    assert_null(kubeconfig_load(&(struct kubeconfig_options){.context = "b"}, &err));
    assert_contains(err.text, "there is no context named \"b\"");
    config = kubeconfig_load(&(struct kubeconfig_options){.component = true}, &err);
    assert_string_equal(config->server, "https://127.0.0.1:1");
    kubeconfig_free(config);
    unsetenv("KUBECONFIG");
    assert_null(kubeconfig_load(&(struct kubeconfig_options){.component = true}, &err));
    assert_contains(err.text, "no cluster to connect to");
    unlink(first);
    unlink(second);
}

TEST(a_plugin_must_give_a_whole_credential)
{
    static const struct {
        const char *status, *error;
    } cases[] = {
        {"\"token\": \"secret\", \"expirationTimestamp\": \"1970-01-01T00:01:00Z\"", NULL},
        {"", "neither a token nor a certificate"},
        {"\"token\": \"secret\", \"expirationTimestamp\": \"soon\"", "is not a time"},
        {"\"token\": \"secret\\nX: y\"", "control character"},
        {"\"clientKeyData\": \"secret\"", "no PEM certificate"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        atom text =
            atom_format("{\"kind\": \"ExecCredential\", \"apiVersion\": \"" EXEC_V1 "\", \"status\": {%s}}",
                        cases[i].status);
        struct credential credential;
        struct error err = {.text = ""};
        int64_t expires_s;
        bool ok = exec_credential_parse(text, strlen(text), EXEC_V1, &credential, &expires_s, &err);
        if (cases[i].error
                ? ok || !strstr(err.text, cases[i].error)
                : !ok || expires_s != 60 || credential.authorization != ATOM("Authorization: Bearer secret"))
            fail_msg("%s: got \"%s\"", cases[i].status, err.text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_start_from_the_file_and_data_is_decoded),
        cmocka_unit_test(no_credential_is_kept_for_plain_http),
        cmocka_unit_test(faults_are_named_and_secrets_are_not),
        cmocka_unit_test(the_first_of_merged_files_wins),
        cmocka_unit_test(a_plugin_must_give_a_whole_credential),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
