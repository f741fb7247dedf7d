/* holds.h: the annotation berth/holds, read and written. */
#pragma once
#include "model/hold.h"

/* NULL for a NULL text. What cannot be read is left out, and `problem` says why. */
const struct hold_list *hold_list_read(atom text);
atom hold_list_text(const struct hold_list *list);
