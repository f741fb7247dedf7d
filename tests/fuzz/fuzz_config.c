/* Any text as a scheduler configuration. One that loads must be written as one that loads the same. */
#include "codec/config/config.h"
#include "codec/format/yaml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool rewrite(const char *text, size_t length, struct buffer *out)
{
    AUTO(document) document = {0};
    AUTO(config) config = {0};
    struct doc *top = yaml_parse(&document, text, length, &(struct error){0});

    if (!top || !config_decode(&config, top))
        return false;
    config_write(&config, &(struct features){.chosen_release = RELEASE_NEWEST}, &(struct json){.out = out});
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(buffer) first = {0};
    AUTO(buffer) second = {0};

    if (rewrite((const char *)data, size, &first))
        ASSERT(rewrite(first.data, first.length, &second) &&
               strcmp(buffer_text(&first), buffer_text(&second)) == 0);
    value_sweep();
    return 0;
}
