/* Device selectors. What follows a NUL is the text of an attribute, a version and a capacity. */
#include "base/buffer.h"
#include "cel/cel.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void evaluate(const struct cel_selector *selector, const char *model, const char *version,
                     const char *memory)
{
    const struct cel_attribute attributes[] = {
        {"s", CEL_ATTRIBUTE_STRING, .text = model},
        {"v", CEL_ATTRIBUTE_VERSION, .text = version},
        {"d/i", CEL_ATTRIBUTE_INT, .number = INT64_MIN},
        {"e/b", CEL_ATTRIBUTE_BOOL, .number = 1},
    };
    const struct cel_capacity capacity = {"m", memory};
    const struct cel_device device = {"d", attributes, COUNT_OF(attributes), &capacity, 1, false};
    struct error err;
    bool is_false = cel_evaluate(selector, &device, &err) == CEL_FALSE;
    const char *term = cel_false_term(selector, &device);

    ASSERT(is_false == (term != NULL));
    ASSERT(!term || (*term && !strchr(term, '\n')));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(buffer) input = {0};
    struct error err;

    buffer_append(&input, data, size);
    const char *text = buffer_text(&input), *rest = text + MIN(size, strlen(text) + 1);
    struct cel_selector *selector = cel_compile(text, &err);
    if (!selector)
        return 0;
    evaluate(selector, rest, "1.2.3-a.1", "80Gi");
    if (*rest) {
        evaluate(selector, "", rest, "1");
        evaluate(selector, "", "1.0.0", rest);
    }
    cel_selector_free(selector);
    return 0;
}
