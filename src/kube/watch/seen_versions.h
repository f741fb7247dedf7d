/* seen_versions.h: which version of each object an informer has reported, and where the server disagrees. A
 * zeroed one is empty. For this folder alone. */
#pragma once
#include "base/map.h"
#include "base/value.h"

struct object_version {
    atom namespace, name;
    const char *uid, *resource_version;
};

struct seen_versions {
    struct map entries;
    uint32_t round;
    bool auditing;
    struct map suspects, deleted_in_audit;
};

enum version_change { VERSION_SAME, VERSION_CHANGED, VERSION_REPLACED };

enum version_change seen_versions_record(struct seen_versions *seen, const struct object_version *object);
bool seen_versions_forget(struct seen_versions *seen, atom namespace,
                          atom name);                    /* false if it was not known */
void seen_versions_distrust(struct seen_versions *seen); /* each object will count as changed */
void seen_versions_free(struct seen_versions *seen);

/* A whole list: begin, record each object, and end, which forgets and reports the others. */
void seen_versions_begin_list(struct seen_versions *seen);
void seen_versions_end_list(struct seen_versions *seen,
                            void (*deleted)(void *context, atom namespace, atom name), void *context);

/* An audit compares a whole list with what was seen while the watch goes on. Objects that differ become
 * `suspects`, and an event about one clears it. Those left when the watch has passed the list are drift. */
void seen_versions_begin_audit(struct seen_versions *seen);
void seen_versions_compare(struct seen_versions *seen, const struct object_version *object);
void seen_versions_suspect_unlisted(struct seen_versions *seen);
void seen_versions_end_audit(struct seen_versions *seen);
