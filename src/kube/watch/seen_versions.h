/* seen_versions.h: which version of each object an informer has reported, and where the server disagrees. A
 * zeroed roster is empty. For this folder alone. */
#pragma once
#include "base/map.h"
#include "base/value.h"

struct object_version {
    atom namespace, name;
    const char *uid, *resource_version;
};

struct roster {
    struct map entries;
    uint32_t round;
    bool auditing;
    struct map suspects, deleted_in_audit;
};

enum roster_change { ROSTER_SAME, ROSTER_CHANGED, ROSTER_REPLACED };

enum roster_change roster_record(struct roster *roster, const struct object_version *object);
bool roster_forget(struct roster *roster, atom namespace, atom name); /* false if it was not known */
void roster_free(struct roster *roster);

/* A whole list: begin, record each object, and end, which forgets and reports the others. */
void roster_begin_list(struct roster *roster);
void roster_end_list(struct roster *roster, void (*deleted)(void *context, atom namespace, atom name),
                     void *context);

/* An audit compares a whole list with the roster while the watch goes on. Objects that differ become
 * `suspects`, and an event about one clears it. Those left when the watch has passed the list are drift. */
void roster_begin_audit(struct roster *roster);
void roster_compare(struct roster *roster, const struct object_version *object);
void roster_suspect_unlisted(struct roster *roster);
void roster_end_audit(struct roster *roster);
