/* The fake API server answers as the real one does (tests/e2e/test_fake_server.py). */
#include "fixture.h"

#include <stdio.h>

static const struct tree *read_exchanges(void)
{
    FILE *file = fopen("tests/sim/exchanges.yaml", "r");
    char *text = NULL;
    size_t size = 0;

    assert_non_null(file);
    assert_true(getdelim(&text, &size, '\0', file) > 0);
    fclose(file);

    const struct tree *exchanges = tree_yaml("%s", text);
    free(text);
    return exchanges;
}

WORLD_TEST(it_answers_as_the_real_server_does)
{
    LIST(tree) exchanges = read_exchanges()->items;
    atom last_version = NULL;

    assert_non_null(exchanges);
    EACH (exchange, exchanges) {
        const char *line = tree_text(exchange, "do"), *space = strchr(line, ' ');
        const struct tree *body = tree_get(exchange, "body");
        struct api_request request = {OPERATOR, atom_from_bytes(line, (size_t)(space - line)), space + 1,
                                      tree_get(exchange, "strategic") ? CONTENT_STRATEGIC_PATCH
                                                                      : CONTENT_MERGE_PATCH,
                                      body ? tree_json(body) : NULL};
        struct answer answer = server_answer(world->store, &request);
        atom version = tree_text(answer.body, "metadata.resourceVersion");

        if (answer.status != tree_integer(exchange, "status") ||
            !tree_includes(answer.body, tree_get(exchange, "has")) ||
            tree_is(exchange, "version", version == last_version ? "new" : "same"))
            fail_msg("%s\n    got %d %s", tree_json(exchange), answer.status, tree_json(answer.body));
        last_version = version;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_WORLD(it_answers_as_the_real_server_does),
    };

    return RUN_TESTS(tests);
}
