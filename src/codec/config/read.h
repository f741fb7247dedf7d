/* read.h: a configuration from a file or a document. */
#pragma once
#include "codec/format/format.h"
#include "model/profile.h"

/* Both replace `config`, which is zeroed or initialised, with the defaults and then what is given. What is
 * accepted but changes nothing is noted in config->warnings. Failure leaves `config` as it was. */
bool config_load(struct config *config, const char *path, struct error *err); /* "PATH:LINE: field: cause" */
bool config_decode(struct config *config, struct doc *top);                   /* the document has the error */

/* For settings that flags may have changed since. */
bool election_config_check(const struct election_config *election, struct error *err);
