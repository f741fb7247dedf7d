/* write.h: a configuration as JSON. */
#pragma once
#include "codec/format/format.h"
#include "model/profile.h"

/* Writes the effective configuration as an object that loads again. It leaves out inline client keys, their
 * certificates, and any password in a URL, and plugins that the release lacks. */
void config_write(const struct config *config, const struct features *features, struct json *json);
void config_write_as(const struct config *config, const struct features *features, struct json *json,
                     const char *key); /* as a member */
