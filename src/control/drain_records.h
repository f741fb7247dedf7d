/* drain_records.h: what drains and rolls leave on nodes, so that they can be resumed and undone. These are
 * stored formats, described in docs/drain.md and docs/roll.md: later versions of berth must still read them.
 * A record's values are not retained. */
#pragma once
#include "base/error.h"
#include "model/node.h"

#define ANNOTATION_DRAIN ATOM("berth/drain")
#define ANNOTATION_ROLL ATOM("berth/roll")

VALUES_BEGIN
/* A workload that has had pods evicted, and how many it had before. */
struct awaited {
    atom kind, namespace, name;
    int32_t placed, ready;
};
VALUES_END
VALUE_TYPE(awaited, name);

struct drain_record {
    bool exists, finished;
    LIST(awaited) awaits;
};

enum roll_state { ROLL_WAITING, ROLL_DRAINING, ROLL_UPDATING, ROLL_RETURNING, ROLL_DONE, ROLL_DEGRADED };

extern const char *const roll_state_names[];

struct roll_record {
    atom revision; /* NULL if there is no record */
    enum roll_state state;
    int64_t since_s;
    bool cordoned;               /* by the roll, which may therefore uncordon it */
    atom boot_id;                /* from before the command */
    enum roll_state failed_step; /* these two say why it is degraded */
    atom reason;
};

/* Both fail for a record that is malformed or from a later version. */
bool drain_record_read(const struct node *node, struct drain_record *record, struct error *err);
bool roll_record_read(const struct node *node, struct roll_record *record, struct error *err);

atom drain_record_text(const struct drain_record *record);
atom roll_record_text(const struct roll_record *record);
