/* target.h: what a request's path and query ask for. Nothing in it is retained. */
#pragma once
#include "api/store.h"

struct target {
    atom group;
    const struct kind_info *resource; /* NULL if the server has no such thing */
    atom namespace, name, subresource;
    const struct tree *query;
    const struct selector *fields, *labels;
    atom version;
    bool is_discovery, is_malformed;
};

struct target target_parse(const char *path);
bool target_selects(const struct target *target, const struct tree *object); /* false of NULL */
