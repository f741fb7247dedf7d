/* quiet_hours.h: the times of the week in which no running pod is to be moved. A zeroed one has none. */
#pragma once
#include "base/error.h"

enum { WEEK_MINUTES = 7 * 24 * 60 };

struct quiet_hours {
    uint8_t minutes[WEEK_MINUTES / 8]; /* a bit for each, from Sunday 00:00 */
};

/* Adds "Mon-Fri 09:00-17:00", "Sat,Sun" or "22:00-06:00". A range over midnight belongs to the day on which
 * it starts. Failure changes nothing. */
bool quiet_hours_add(struct quiet_hours *hours, const char *text, struct error *err);

bool quiet_hours_include(const struct quiet_hours *hours, int64_t unix_s); /* in the process's time zone */
