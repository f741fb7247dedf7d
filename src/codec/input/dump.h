/* dump.h: the layouts of the folders that diagnostic tools write. */
#pragma once
#include "codec/input/file_tree.h"
#include "model/object.h"

enum dump { DUMP_NONE, DUMP_MUST_GATHER, DUMP_SUPPORT_BUNDLE, DUMP_CLUSTER_INFO };

enum dump dump_detect(const struct file_tree *tree, const char *folder);
const char *dump_caveat(enum dump dump); /* what to warn its reader of */

/* The server's release, if the dump at `folder` has a sound file that states it; or 0. */
int dump_release(enum dump dump, const struct file_tree *tree, const char *folder);

/* Whether a file or folder may hold objects worth reading. `within` is its path below the top of the dump. */
bool dump_wants(enum dump dump, const char *within, bool is_folder);

/* The kind that a path such as pods/shop.json or storage-classes.json is named after, or KIND_COUNT. */
enum kind dump_named_kind(const char *path);

/* The kind that a support bundle's file such as pods-errors.json reports failing to collect, or KIND_COUNT.
 */
enum kind dump_failed_kind(const char *path);
