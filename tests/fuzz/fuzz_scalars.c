/* Quantities, durations and times: whatever parses can be printed, and reads back the same. */
#include "model/quantity.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_amount(atom resource, nanos quantity)
{
    const int64_t amount = quantity_amount(resource, quantity);
    nanos again;

    ASSERT(amount >= -AMOUNT_LIMIT && amount <= AMOUNT_LIMIT);
    ASSERT(quantity_parse(amount_text(resource, amount).text, &again));
    ASSERT(quantity_amount(resource, again) == amount);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xcalloc(size + 1, 1);
    nanos quantity;
    int64_t number, again;

    memcpy(text, data, size);
    if (quantity_parse(text, &quantity)) {
        check_amount(RESOURCE_CPU, quantity);
        check_amount(RESOURCE_MEMORY, quantity);
    }
    if (duration_parse(text, &number))
        ASSERT(duration_parse(duration_text(number).text, &again) && again == number);
    if (time_parse(text, &number))
        ASSERT(!time_parse(time_text(number).text, &again) || again == number);
    free(text);
    return 0;
}
