/* receiver.h: who is given the objects that are read, and what is learnt of the input as a whole. */
#pragma once
#include "codec/format/format.h"
#include "model/object.h"

/* Everything here ends with the call that is given it. */
struct input_object {
    const char *api_version, *kind; /* never NULL; an item may have them from its list */
    struct doc *doc;
    const char *source; /* the file's path, or "standard input" */
    bool from_snapshot;
};

/* Zero it, then set the callbacks. */
struct input {
    /* Returns whether it had a use for the kind. Failing the document (doc_fail) stops the reading. Values
     * are swept between calls, so retain those that must last, and also any that are held across input_read.
     */
    bool (*object)(void *context, const struct input_object *object);
    void (*progress)(void *context, uint64_t bytes, uint64_t objects); /* optional; every few megabytes */
    void *context;

    uint64_t
        unknown_kinds;   /* a KIND_BIT for each kind that a dump leaves out; plain manifests are complete */
    size_t skipped;      /* documents that are no object, or whose type is misspelt */
    int release;         /* that a snapshot or a dump states, or 0 */
    int kubelet_release; /* the newest among the nodes, or 0. No API server is older. */
    VEC(char *) warnings;
};
