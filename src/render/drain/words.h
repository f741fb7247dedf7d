/* words.h: what a drain's text and its page both say. */
#pragma once
#include "plan/drain/drain.h"

const char *nodes_text(atom_list names); /* "n1", "n1, n2" or "12 nodes" */

const char *drain_headline(const struct drain *drain, atom_list nodes);
const char *destination_of(const struct move *move);
const char *note_on_move(const struct move *move); /* or NULL */
const char *why_skipped(const struct pod *pod);
