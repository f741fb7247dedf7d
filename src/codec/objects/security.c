#include "codec/objects/security.h"

/* Where a pod's security context and a container's keep what they share. */
struct context_numbers {
    uint32_t selinux, windows, user, non_root, seccomp, app_armor;
};

static const struct context_numbers pod_numbers = {1, 8, 2, 3, 10, 11},
                                    container_numbers = {3, 10, 4, 5, 11, 12};

/* What a container has from its pod, unless it says otherwise. */
struct inherited {
    bool non_root, seccomp;
};

static uint32_t breach_if(bool condition, uint32_t breach)
{
    return condition ? breach : 0;
}

static bool is_among(const char *text, const char *const *choices)
{
    while (*choices && strcmp(*choices, atom_text(text)) != 0)
        choices++;
    return *choices;
}

static bool is_unconfined(struct doc *profile)
{
    return profile && !is_among(field_text(profile, "type", 1), CHOICES("RuntimeDefault", "Localhost"));
}

static uint32_t selinux_breaches(struct doc *options)
{
    const char *user = field_text(options, "user", 1), *role = field_text(options, "role", 2),
               *type = field_text(options, "type", 3);
    bool is_engine = is_among(type, CHOICES("container_engine_t"));
    bool is_usual = is_among(type, CHOICES("", "container_t", "container_init_t", "container_kvm_t"));

    return breach_if(user || role || !(is_usual || is_engine), BREACH_SELINUX) |
           breach_if(is_engine, BREACH_SELINUX_BEFORE_31);
}

static uint32_t context_breaches(struct doc *context, const struct context_numbers *numbers,
                                 struct inherited *has)
{
    if (!context)
        return 0;

    struct doc *seccomp = field_object(context, "seccompProfile", numbers->seccomp);
    bool non_root = field_bool(context, "runAsNonRoot", numbers->non_root);

    has->non_root |= non_root;
    has->seccomp |= seccomp != NULL;
    return selinux_breaches(field_object(context, "seLinuxOptions", numbers->selinux)) |
           breach_if(field_bool(field_object(context, "windowsOptions", numbers->windows), "hostProcess", 4),
                     BREACH_HOST_PROCESS) |
           breach_if(field_integer(context, "runAsUser", numbers->user, INT64_MIN, INT64_MAX, 1) == 0,
                     BREACH_ROOT_USER) |
           breach_if(!non_root && field_is_set(context, "runAsNonRoot", numbers->non_root),
                     BREACH_MAY_BE_ROOT) |
           breach_if(is_unconfined(seccomp), BREACH_UNCONFINED_SECCOMP | BREACH_NO_SECCOMP) |
           breach_if(is_unconfined(field_object(context, "appArmorProfile", numbers->app_armor)),
                     BREACH_APP_ARMOR);
}

static uint32_t capability_breaches(struct doc *capabilities)
{
    const char *const *by_default =
        CHOICES("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "SETFCAP",
                "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT");
    uint32_t breaches =
        breach_if(!list_has(field_atoms(capabilities, "drop", 2), ATOM("ALL")), BREACH_KEPT_CAPABILITIES);

    EACH (added, field_atoms(capabilities, "add", 1)) {
        if (added != ATOM("NET_BIND_SERVICE"))
            breaches |=
                BREACH_KEPT_CAPABILITIES | breach_if(!is_among(added, by_default), BREACH_ADDED_CAPABILITIES);
    }
    return breaches;
}

/* Looks without reading, since a snapshot keeps what is read and should keep no other probe or hook. */
static bool mentions_host(const struct doc *doc, int depth)
{
    const char *host = doc_get_text(doc, "host");

    DOC_EACH (child, depth > 0 ? doc : NULL) {
        if (mentions_host(child, depth - 1))
            return true;
    }
    return host && *host;
}

static struct doc *field_with_host(struct doc *parent, const char *name, uint32_t number)
{
    bool may_have = parent && (parent->type == DOC_MESSAGE || mentions_host(doc_get(parent, name), 2));

    return may_have ? field_object(parent, name, number) : NULL;
}

static uint32_t handler_breaches(struct doc *handler)
{
    return breach_if(handler && (field_text(field_with_host(handler, "httpGet", 2), "host", 3) ||
                                 field_text(field_with_host(handler, "tcpSocket", 3), "host", 2)),
                     BREACH_PROBE_HOST);
}

static uint32_t probe_breaches(struct doc *container)
{
    struct doc *lifecycle = field_with_host(container, "lifecycle", 12);

    return handler_breaches(field_inline(field_with_host(container, "livenessProbe", 10), 1)) |
           handler_breaches(field_inline(field_with_host(container, "readinessProbe", 11), 1)) |
           handler_breaches(field_inline(field_with_host(container, "startupProbe", 22), 1)) |
           handler_breaches(field_with_host(lifecycle, "postStart", 1)) |
           handler_breaches(field_with_host(lifecycle, "preStop", 2));
}

static uint32_t container_breaches(struct doc *container, struct inherited has, bool host_network)
{
    struct doc *context = field_object(container, "securityContext", 15);
    bool may_escalate = field_bool(context, "allowPrivilegeEscalation", 7) ||
                        !field_is_set(context, "allowPrivilegeEscalation", 7);
    uint32_t breaches = context_breaches(context, &container_numbers, &has);

    DOC_EACH (port, field_objects(container, "ports", 6))
        breaches |=
            breach_if(host_network || field_integer(port, "hostPort", 2, 0, UINT16_MAX, 0), BREACH_HOST_PORT);
    return breaches | capability_breaches(field_object(context, "capabilities", 1)) |
           probe_breaches(container) | breach_if(field_bool(context, "privileged", 2), BREACH_PRIVILEGED) |
           breach_if(!is_among(field_text(context, "procMount", 9), CHOICES("", "Default")),
                     BREACH_PROC_MOUNT) |
           breach_if(may_escalate, BREACH_ESCALATION) | breach_if(!has.non_root, BREACH_MAY_BE_ROOT) |
           breach_if(!has.seccomp, BREACH_NO_SECCOMP);
}

static uint32_t sysctl_breaches(const char *name)
{
    if (is_among(name,
                 CHOICES("kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.tcp_syncookies",
                         "net.ipv4.ping_group_range", "net.ipv4.ip_unprivileged_port_start")))
        return 0;
    if (is_among(name, CHOICES("net.ipv4.ip_local_reserved_ports")))
        return BREACH_SYSCTL_BEFORE_27;
    if (is_among(name, CHOICES("net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_fin_timeout",
                               "net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes")))
        return BREACH_SYSCTL_BEFORE_29;
    return is_among(name, CHOICES("net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem")) ? BREACH_SYSCTL_BEFORE_32
                                                                             : BREACH_SYSCTL;
}

static uint32_t volume_breaches(struct doc *sources)
{
    static const struct {
        const char *name;
        uint32_t number;
    } restricted[] = {{"gcePersistentDisk", 3},
                      {"awsElasticBlockStore", 4},
                      {"gitRepo", 5},
                      {"nfs", 7},
                      {"iscsi", 8},
                      {"glusterfs", 9},
                      {"rbd", 11},
                      {"flexVolume", 12},
                      {"cinder", 13},
                      {"cephfs", 14},
                      {"flocker", 15},
                      {"fc", 17},
                      {"azureFile", 18},
                      {"vsphereVolume", 20},
                      {"quobyte", 21},
                      {"azureDisk", 22},
                      {"photonPersistentDisk", 23},
                      {"portworxVolume", 24},
                      {"scaleIO", 25},
                      {"storageos", 27}};

    if (field_object(sources, "hostPath", 1))
        return BREACH_HOST_PATH | BREACH_VOLUME_TYPE;
    for (size_t i = 0; i < COUNT_OF(restricted); i++) {
        if (field_object(sources, restricted[i].name, restricted[i].number))
            return BREACH_VOLUME_TYPE;
    }
    return 0;
}

static uint32_t annotation_breaches(struct doc *metadata)
{
    static const char prefix[] = "container.apparmor.security.beta.kubernetes.io/";
    uint32_t breaches = 0;

    DOC_EACH (entry, field_string_map(metadata, "annotations", 12)) {
        atom profile = strncmp(entry->key, prefix, strlen(prefix)) == 0 ? doc_atom(entry) : NULL;
        if (profile && profile != ATOM("runtime/default") &&
            strncmp(profile, "localhost/", strlen("localhost/")) != 0)
            breaches = BREACH_APP_ARMOR;
    }
    return breaches;
}

static bool is_from_server(const struct doc *doc)
{
    while (doc && !doc_get_text(doc_get(doc, "metadata"), "resourceVersion"))
        doc = doc->parent;
    return doc;
}

void decode_security(struct doc *pod, struct doc *spec, struct pod_spec *into)
{
    struct doc *context = field_object(spec, "securityContext", 14);
    bool host_network = field_bool(spec, "hostNetwork", 11), host_pid = field_bool(spec, "hostPID", 12),
         host_ipc = field_bool(spec, "hostIPC", 13);
    struct inherited has = {0};

    into->windows = field_atom(field_object(spec, "os", 36), "name", 1) == ATOM("windows");
    into->breaches = context_breaches(context, &pod_numbers, &has) |
                     annotation_breaches(field_object(pod, "metadata", 1)) |
                     breach_if(host_network || host_pid || host_ipc, BREACH_HOST_NAMESPACES);
    DOC_EACH (sysctl, field_objects(context, "sysctls", 7))
        into->breaches |= sysctl_breaches(field_text(sysctl, "name", 1));
    DOC_EACH (volume, field_objects(spec, "volumes", 1))
        into->breaches |= volume_breaches(field_inline(volume, 2));
    DOC_EACH (container, field_objects(spec, "initContainers", 20))
        into->breaches |= container_breaches(container, has, host_network);
    DOC_EACH (container, field_objects(spec, "containers", 2))
        into->breaches |= container_breaches(container, has, host_network);

    /* The API server gives every pod a security context, if only an empty one. Early snapshots dropped it. */
    into->security_unknown = !context && is_from_server(pod);
    if (into->security_unknown)
        into->breaches &= ~(uint32_t)DEFAULTED_BREACHES;
}
