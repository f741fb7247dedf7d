/* Any text as a DeschedulerPolicy. One that loads has sound mandates, and one that does not says why. */
#include "codec/config/config.h"
#include "codec/format/yaml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(document) document = {0};
    struct doc *top = yaml_parse(&document, (const char *)data, size, &(struct error){0});
    const struct rebalance_policy *policy = top ? descheduler_policy_decode(top) : NULL;

    ASSERT(!top || policy || *document.error.text);
    EACH (mandate, policy ? policy->mandates : NULL)
        ASSERT(mandate->protections && mandate->goal < GOAL_COUNT && mandate->goal != GOAL_ROOM);
    value_sweep();
    return 0;
}
