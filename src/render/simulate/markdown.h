/* markdown.h: the gate's ruling as a comment for a pull request, within GitHub's limit of 65,536 characters.
 */
#pragma once
#include "plan/release/release.h"

void ruling_print_markdown(const struct ruling *ruling, struct setting *setting);
