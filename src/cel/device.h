/* device.h: the variable `device`. */
#pragma once
#include "cel/datum.h"

struct cel_device;

const char *cel_device_field_type(const char *field); /* as in a signature; NULL if there is no such field */

/* A map of the fields, or an error if any version or quantity is malformed. It borrows from `device`. */
struct datum cel_device_datum(struct cel_run *run, const struct cel_device *device);
