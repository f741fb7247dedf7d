/* node_features.h: the features that a pod's fields imply, which its node must declare. */
#pragma once
#include "codec/format/format.h"

atom_list node_features_of_spec(struct doc *spec, bool host_network);
atom_list node_features_of_container(struct doc *container, atom_list features); /* adds to `features` */
