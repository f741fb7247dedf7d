/* words.h: what the text and the page of a capacity both say. */
#pragma once
#include "plan/capacity/capacity.h"
#include "render/terminal.h"

void print_capacity_verdict(const struct capacity *capacity);

const char *grouping(const struct capacity *capacity); /* "zone", or a label */

/* Of the first `group_count` groups. Only the first table has a header. */
struct table free_room_table(const struct capacity *capacity, size_t group_count);
struct table largest_pod_table(const struct capacity *capacity, size_t group_count);
