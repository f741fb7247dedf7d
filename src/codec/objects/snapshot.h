/* snapshot.h: a cluster as a v1 List that holds only what placement needs. docs/snapshot.md has the format.
 *
 * There is no second list of fields: what is kept of an object is what its decoder read. So any kind can be
 * added, by decoding its document and then passing that to snapshot_add. */
#pragma once
#include "codec/objects/decode.h"

#include <stdio.h>

#define SNAPSHOT_VERSION 1

/* Zero it, and set `out`. Until snapshot_end, what has been written is not valid JSON, so a snapshot that
 * failed midway cannot pass for a cluster. */
struct snapshot {
    FILE *out;
    size_t objects;
};

/* `decoded` came from JSON or YAML, and a decoder has read it. If that failed and gave a stand-in, the item
 * says why. */
void snapshot_add(struct snapshot *snapshot, const char *api_version, const char *kind,
                  const struct doc *decoded);

/* As decode_object, except that what was a stand-in when a snapshot was taken is one again. */
const void *snapshot_decode(enum kind kind, struct doc *doc, const struct decode_options *options);

/* What is known about the objects as a whole. */
struct snapshot_source {
    int64_t taken_s;
    int release;            /* the server's, or 0 */
    uint64_t unknown_kinds; /* a KIND_BIT for each kind that was not listed in full */
    atom_list warnings;
};

void snapshot_end(struct snapshot *snapshot, const struct snapshot_source *source);

bool snapshot_is(const struct doc *list); /* takes NULL */

/* For the top of any list, even one that is only partly read. False, with the document failed, if it is a
 * snapshot that this release cannot read. */
bool snapshot_check_version(const struct doc *list);

/* For the top of any whole list. One that is no snapshot gives zeros. On failure the document has the error.
 */
struct snapshot_source snapshot_read_source(struct doc *list);
