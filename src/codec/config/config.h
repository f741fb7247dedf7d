/* config.h: KubeSchedulerConfiguration v1, read and written. */
#pragma once
#include "codec/format/format.h"
#include "model/profile.h"

/* Both replace `config`, which is zeroed or initialised, with the defaults and then what is given. What is
 * accepted but changes nothing is noted in config->warnings. Failure leaves `config` as it was. */
bool config_load(struct config *config, const char *path, struct error *err); /* "PATH:LINE: field: cause" */
bool config_decode(struct config *config, struct doc *top);                   /* the document has the error */

/* Writes the effective configuration as an object that loads again. It leaves out inline client keys, their
 * certificates, and any password in a URL. */
void config_write(const struct config *config, struct json *json);
void config_write_as(const struct config *config, struct json *json, const char *key); /* as a member */

/* For settings that flags may have changed since. */
bool election_config_check(const struct election_config *election, struct error *err);
