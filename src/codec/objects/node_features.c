#include "codec/objects/node_features.h"

static atom_list with_feature(atom_list features, atom name)
{
    return list_has(features, name) ? features : list_with(features, name);
}

atom_list node_features_of_spec(struct doc *spec, bool host_network)
{
    bool has_own_users =
        host_network && field_is_set(spec, "hostUsers", 37) && !field_bool(spec, "hostUsers", 37);

    return has_own_users ? with_feature(NULL, ATOM("UserNamespacesHostNetworkSupport")) : NULL;
}

atom_list node_features_of_container(struct doc *container, atom_list features)
{
    DOC_EACH (rule, field_objects(container, "restartPolicyRules", 25)) {
        if (field_choice(rule, "action", 1, CHOICES("Restart", "RestartAllContainers"), -1))
            features = with_feature(features, ATOM("RestartAllContainersOnContainerExits"));
    }
    DOC_EACH (mount, field_objects(container, "volumeMounts", 9)) {
        if (field_atoms(mount, "bindMountOptions", 8))
            features = with_feature(features, ATOM("VolumeBindMountOptions"));
    }
    return features;
}
