/* fields.h: typed reads of an object's fields, from JSON, YAML or protobuf alike.
 *
 * A decoder names each field once, with its JSON name and its protobuf number (0 where there is no protobuf).
 * A NULL parent and an absent or null field give the empty value. So does a field of the wrong type, which
 * also fails the document. */
#pragma once
#include "codec/format/document.h"
#include "model/labels.h"
#include "model/quantity.h"

struct doc *field_object(struct doc *parent, const char *name, uint32_t number);

/* A struct that JSON flattens into its parent and protobuf nests. */
struct doc *field_inline(struct doc *parent, uint32_t number);

/* A list of objects, for DOC_EACH. */
struct doc *field_objects(struct doc *parent, const char *name, uint32_t number);

/* A list of strings and a map of strings, for DOC_EACH and doc_atom. */
struct doc *field_strings(struct doc *parent, const char *name, uint32_t number);
struct doc *field_string_map(struct doc *parent, const char *name, uint32_t number);

/* Lists for DOC_EACH: of integers, for doc_integer, and of items whose `truth` is their value. */
struct doc *field_integers(struct doc *parent, const char *name, uint32_t number);
struct doc *field_bools(struct doc *parent, const char *name, uint32_t number);

/* A map whose values are read with doc_quantity or doc_object. It has only the last of a repeated key. */
struct doc *field_quantities(struct doc *parent, const char *name, uint32_t number);

/* The keys of a map, whatever its values. */
atom_list field_keys(struct doc *parent, const char *name, uint32_t number);

bool field_is_set(struct doc *parent, const char *name, uint32_t number);
const char *field_text(struct doc *parent, const char *name, uint32_t number); /* the document's; or NULL */
bool field_has_nul(struct doc *parent, const char *name, uint32_t number); /* at which its text would end */
atom field_atom(struct doc *parent, const char *name, uint32_t number);
atom field_required_atom(struct doc *parent, const char *name, uint32_t number);
atom_list field_atoms(struct doc *parent, const char *name, uint32_t number);
LIST(label) field_labels(struct doc *parent, const char *name, uint32_t number);
bool field_bool(struct doc *parent, const char *name, uint32_t number);
int64_t field_time(struct doc *parent, const char *name, uint32_t number); /* Unix seconds, or 0 */
bool field_quantity(struct doc *parent, const char *name, uint32_t number, nanos *quantity);

/* An integer from `least` to `most`; `fallback` if it is absent. */
int64_t field_integer(struct doc *parent, const char *name, uint32_t number, int64_t least, int64_t most,
                      int64_t fallback);

/* The position of the field's text in `choices`, which ends with NULL; `fallback` if it is absent or empty. A
 * negative `fallback` makes the field required, and the result on failure 0. */
int field_choice(struct doc *parent, const char *name, uint32_t number, const char *const *choices,
                 int fallback);

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

atom doc_atom(struct doc *doc);
nanos doc_quantity(struct doc *doc);
int64_t doc_integer(struct doc *doc);
struct doc *doc_object(struct doc *doc);

/* The first field under `doc` that no read has touched, or NULL. */
const struct doc *doc_first_unread(const struct doc *doc);
