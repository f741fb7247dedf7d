/* manifests.h: objects and clusters from YAML, for tests. The text needs no apiVersion, and
 * names kinds as kind_title does. A text that does not
 * decode fails the test. */
#pragma once
#include "base/error.h"
#include "engine/cluster.h"

const void *object_from_yaml(const char *text);

/* Puts each item of a YAML sequence. */
void cluster_put_yaml(struct cluster *cluster, const char *text);

/* NULL, with the decoder's error in `err`, if the object does not decode. */
const void *try_object_from_yaml(const char *text, struct error *err);
