/* extenders.h: a configuration's extenders. Errors go to the document. */
#pragma once
#include "codec/format/format.h"
#include "model/profile.h"

void config_read_extenders(struct config *config, struct doc *extenders); /* after the profiles */
