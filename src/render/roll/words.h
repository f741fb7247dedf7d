/* words.h: what a roll's text, JSON and page all say. */
#pragma once
#include "plan/roll/roll.h"

const char *roll_headline(const struct roll *roll, const struct roll_options *options);

/* Pods that a wave does not simply move. */
struct pod_list {
    const char *heading, *key, *node_key;
    LIST(pod) (*in)(const struct roll_wave *wave);
};

extern const struct pod_list pod_lists[2];
