/* Price files, the price annotation, and quiet hours. */
#include "codec/price_file.h"
#include "model/prices.h"
#include "model/quiet_hours.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_price(const struct prices *prices, LIST(label) annotations)
{
    LIST(label) labels =
        labels_with(labels_with(NULL, ATOM("node.kubernetes.io/instance-type"), ATOM("small")),
                    ATOM("nvidia.com/gpu.product"), ATOM("tesla-t4"));
    const struct node node = {
        .meta = &(struct meta){.name = ATOM("n"), .labels = labels, .annotations = annotations}};
    const struct node_group group = {.source = &(struct scalable){.meta = &(struct machine_meta){0}},
                                     .gpu_devices = 1};
    double price = price_of(prices, &group, &node);

    ASSERT(price >= 0 && price <= 3 * PRICE_LIMIT);
    ASSERT(price > 0 || price_why_missing(prices, &group, &node));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(buffer) text = {0};
    struct prices prices = {0};
    struct error err;
    uint32_t line;

    buffer_append(&text, data, size);
    if (price_file_parse(buffer_text(&text), size, &prices.list, &line, &err))
        check_price(&prices, NULL);
    ASSERT(line <= size + 1);
    check_price(NULL, labels_with(NULL, ANNOTATION_PRICE, atom_from(buffer_text(&text))));
    quiet_hours_add(&(struct quiet_hours){0}, buffer_text(&text), &err);
    price_list_free(&prices.list);
    value_sweep();
    return 0;
}
