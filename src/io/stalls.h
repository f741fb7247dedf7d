/* stalls.h: the metrics and log lines about a loop that is kept from its sockets. For loop.c. */
#pragma once
#include "base/memory.h"

/* From the end of one wait or interlude to the start of the next. `work` may be NULL. */
void stall_measure(int64_t took_us, const char *work);

void long_turn_measure(int64_t took_us, const char *work); /* one that had interludes */
void long_turn_give_up(const char *work);                  /* it gets no more of them */
