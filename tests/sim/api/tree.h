/* tree.h: JSON as interned values (base/value.h), so a version of an object costs only what it changes, and
 * equal trees are one pointer. NULL is an absent tree, and every function takes it.
 *
 * A path is keys joined by dots. What follows `labels.` or `annotations.` is one key, whatever dots it has.
 */
#pragma once
#include "base/value.h"
#include "codec/format/format.h"

VALUES_BEGIN
struct tree {
    atom text;        /* of a scalar */
    atom_list keys;   /* of a map, sorted */
    LIST(tree) items; /* of a list, or the values of a map */
    enum doc_type type;
    char padding[4];
};
VALUES_END

const struct tree *tree_string(const char *text);
const struct tree *tree_number(int64_t number);
const struct tree *tree_list(LIST(tree) items);
const struct tree *tree_parse(const char *json);                 /* NULL if it is malformed */
PRINTF(1) const struct tree *tree_yaml(const char *format, ...); /* which must be well formed */
atom tree_json(const struct tree *tree);
void tree_write(struct json *json, const char *key, const struct tree *tree);

const struct tree *tree_get(const struct tree *map, const char *key);
const struct tree *tree_at(const struct tree *tree, const char *path);
atom tree_text(const struct tree *tree, const char *path);
int64_t tree_integer(const struct tree *tree, const char *path); /* 0 if absent; "250m" is 250 */
bool tree_is(const struct tree *tree, const char *path, const char *text);
LIST(tree) tree_items(const struct tree *tree, const char *path);

/* The first item of the list at `path` whose `key` is `text`. */
const struct tree *tree_find(const struct tree *tree, const char *path, const char *key, const char *text);

/* Each returns the changed tree. A NULL value removes the key. */
const struct tree *tree_put(const struct tree *map, const char *key, const struct tree *value);
const struct tree *tree_set(const struct tree *tree, const char *path, const struct tree *value);

/* A merge patch. A strategic one also merges lists of conditions, by their type. */
const struct tree *tree_merge(const struct tree *tree, const struct tree *patch, bool strategic);
const struct tree *tree_difference(const struct tree *before, const struct tree *after); /* a merge patch */

/* Whether `tree` has all that `part` has. A null in `part` asks for absence. */
bool tree_includes(const struct tree *tree, const struct tree *part);
