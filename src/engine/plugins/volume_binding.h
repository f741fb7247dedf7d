/* volume_binding.h: the volumes that an unbound claim could get. */
#pragma once
#include "engine/storage_index.h"

/* Adds the volume promised to the claim, if there is one, or else the `most` smallest that suit it, in order.
 */
void volume_binding_find(const struct storage_index *index, const struct claim *claim, size_t most,
                         struct pointers *volumes);
