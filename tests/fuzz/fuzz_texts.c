/* Selectors and discovery specs from the command line, NO_PROXY, and the records that drains and rolls leave.
 */
#include "codec/objects/objects.h"
#include "control/surge.h"
#include "io/proxy.h"
#include "model/group.h"
#include "model/selector_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever is read can be written, and read again. */
static void read_records(atom text)
{
    const atom keys[] = {ANNOTATION_DRAIN, ANNOTATION_ROLL, ANNOTATION_SCALE_DOWN, ANNOTATION_DISTURBING};
    struct meta meta = {.kind = KIND_DEPLOYMENT, .labels = labels_with(NULL, ATOM("berth/surge"), text)};

    meta.labels = labels_with(meta.labels, ATOM("berth/surge-node"), ATOM("uid"));
    surge_of(&(struct workload){.meta = &meta});
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct marks marks = marks_read(labels_with(NULL, keys[i], text));
        if (marks_problem(&marks))
            continue;
        const atom texts[] = {drain_record_text(marks.drain), roll_record_text(marks.roll),
                              scale_down_record_text(marks.scale_down),
                              disturbance_list_text(marks.disturbing)};
        marks = marks_read(labels_with(NULL, keys[i], texts[i]));
        ASSERT(!marks_problem(&marks));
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
    group_filter_parse(atom_text(text), &err);
    no_proxy_covers(atom_text(text), "api.corp.test", "443");
    no_proxy_covers(atom_text(text), "10.0.0.1", "443");
    no_proxy_covers("a.test,10.0.0.0/8", atom_text(text), "443");
    contract_version(labels_with(NULL, ATOM("cluster.x-k8s.io/v1beta2"), text));
    read_records(text);
    read_holds(text);
    value_sweep();
    return 0;
}
