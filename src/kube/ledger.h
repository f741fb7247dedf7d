/* ledger.h: which version of each object an informer has reported, and where the server disagrees. A zeroed
 * ledger is empty. For this folder alone. */
#pragma once
#include "base/map.h"
#include "base/value.h"

struct object_version {
    atom namespace, name;
    const char *uid, *resource_version;
};

struct ledger {
    struct map entries;
    uint32_t round;
    bool auditing;
    struct map suspects, deleted_in_audit;
};

enum ledger_change { LEDGER_SAME, LEDGER_CHANGED, LEDGER_REPLACED };

enum ledger_change ledger_record(struct ledger *ledger, const struct object_version *object);
bool ledger_forget(struct ledger *ledger, atom namespace, atom name); /* false if it was not known */
void ledger_free(struct ledger *ledger);

/* A whole list: begin, record each object, and end, which forgets and reports the others. */
void ledger_begin_list(struct ledger *ledger);
void ledger_end_list(struct ledger *ledger, void (*deleted)(void *context, atom namespace, atom name),
                     void *context);

/* An audit compares a whole list with the ledger while the watch goes on. Objects that differ become
 * `suspects`, and an event about one clears it. Those left when the watch has passed the list are drift. */
void ledger_begin_audit(struct ledger *ledger);
void ledger_compare(struct ledger *ledger, const struct object_version *object);
void ledger_suspect_unlisted(struct ledger *ledger);
void ledger_end_audit(struct ledger *ledger);
