/* Selectors and discovery specs from the command line, and the records that drains and rolls leave. */
#include "codec/objects/objects.h"
#include "control/drain_records.h"
#include "control/surge.h"
#include "model/group.h"
#include "model/selector_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever is read can be written, and read again. */
static void read_records(atom text)
{
    struct meta meta = {.name = ATOM("n1"),
                        .labels = labels_with(NULL, ATOM("berth/surge"), text),
                        .annotations =
                            labels_with(labels_with(NULL, ANNOTATION_DRAIN, text), ANNOTATION_ROLL, text)};
    const struct node node = {.meta = &meta};
    struct drain_record drain;
    struct roll_record roll;
    struct error err;

    meta.labels = labels_with(meta.labels, ATOM("berth/surge-node"), ATOM("uid"));
    surge_of(&(struct workload){.meta = &meta});
    if (drain_record_read(&node, &drain, &err) && drain.exists) {
        meta.annotations = labels_with(meta.annotations, ANNOTATION_DRAIN, drain_record_text(&drain));
        ASSERT(drain_record_read(&node, &drain, &err));
    }
    if (roll_record_read(&node, &roll, &err) && roll.revision) {
        meta.annotations = labels_with(meta.annotations, ANNOTATION_ROLL, roll_record_text(&roll));
        ASSERT(roll_record_read(&node, &roll, &err));
    }
}

static void read_holds(atom text)
{
    const struct hold_list *list = hold_list_read(text);

    if (list && list->holds && strlen(text) < 16384) /* written out in full, it must stay within the limit */
        ASSERT(hold_list_read(hold_list_text(list))->holds == list->holds);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    atom text = atom_from(atom_from_bytes((const char *)data, size)); /* up to any NUL */
    struct error err;

    selector_parse(atom_text(text), &err);
    discovery_parse(atom_text(text), &err);
    read_records(text);
    read_holds(text);
    value_sweep();
    return 0;
}
