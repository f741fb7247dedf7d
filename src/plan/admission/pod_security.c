#include "plan/admission/pod_security.h"

enum level { PRIVILEGED, BASELINE, RESTRICTED };
enum { LATEST = INT32_MAX, WINDOWS_SPARED_SINCE = 25 };

struct standard {
    enum level level;
    long minor;
};

/* In the server's order. Versions are minor ones. */
static const struct check {
    const char *reason;
    uint32_t breach;
    enum level level;
    int since, before;      /* 0 for always */
    uint32_t superseded_by; /* a stricter check, which is the only one reported */
    bool spares_windows;
} checks[] = {
    {"forbidden AppArmor profile", BREACH_APP_ARMOR, .level = BASELINE},
    {"non-default capabilities", BREACH_ADDED_CAPABILITIES, BASELINE,
     .superseded_by = BREACH_KEPT_CAPABILITIES},
    {"host namespaces", BREACH_HOST_NAMESPACES, .level = BASELINE},
    {"hostPath volumes", BREACH_HOST_PATH, BASELINE, .superseded_by = BREACH_VOLUME_TYPE},
    {"hostPort", BREACH_HOST_PORT, .level = BASELINE},
    {"probe or lifecycle host", BREACH_PROBE_HOST, BASELINE, .since = 34},
    {"privileged", BREACH_PRIVILEGED, .level = BASELINE},
    {"procMount", BREACH_PROC_MOUNT, .level = BASELINE},
    {"seLinuxOptions", BREACH_SELINUX, .level = BASELINE},
    {"seLinuxOptions", BREACH_SELINUX_BEFORE_31, BASELINE, .before = 31},
    {"seccompProfile", BREACH_UNCONFINED_SECCOMP, BASELINE, .since = 19, .superseded_by = BREACH_NO_SECCOMP},
    {"forbidden sysctls", BREACH_SYSCTL, .level = BASELINE},
    {"forbidden sysctls", BREACH_SYSCTL_BEFORE_27, BASELINE, .before = 27},
    {"forbidden sysctls", BREACH_SYSCTL_BEFORE_29, BASELINE, .before = 29},
    {"forbidden sysctls", BREACH_SYSCTL_BEFORE_32, BASELINE, .before = 32},
    {"hostProcess", BREACH_HOST_PROCESS, .level = BASELINE},
    {"allowPrivilegeEscalation != false", BREACH_ESCALATION, RESTRICTED, .since = 8, .spares_windows = true},
    {"unrestricted capabilities", BREACH_KEPT_CAPABILITIES, RESTRICTED, .since = 22, .spares_windows = true},
    {"restricted volume types", BREACH_VOLUME_TYPE, .level = RESTRICTED},
    {"runAsNonRoot != true", BREACH_MAY_BE_ROOT, .level = RESTRICTED},
    {"runAsUser=0", BREACH_ROOT_USER, RESTRICTED, .since = 23},
    {"seccompProfile", BREACH_NO_SECCOMP, RESTRICTED, .since = 19, .spares_windows = true},
};

/* What cannot be understood is taken at its strictest, as the server does. */
static struct standard standard_for(const struct cluster *cluster, const struct pod *pod)
{
    const void *namespace = cluster_get(cluster, KIND_NAMESPACE, NULL, pod->meta->namespace);
    LIST(label) labels = namespace ? meta_of(namespace)->labels : NULL;
    atom level = labels_get(labels, ATOM("pod-security.kubernetes.io/enforce"));
    const char *version = atom_text(labels_get(labels, ATOM("pod-security.kubernetes.io/enforce-version")));
    struct standard standard = {level == ATOM("baseline") ? BASELINE : RESTRICTED, LATEST};

    if (!level || level == ATOM("privileged"))
        standard.level = PRIVILEGED;
    if (strncmp(version, "v1.", 3) == 0 && version[3] && !version[3 + strspn(version + 3, "0123456789")])
        standard.minor = strtol(version + 3, NULL, 10);
    return standard;
}

static bool fails(const struct check *check, struct standard standard, const struct pod_spec *spec)
{
    return spec->breaches & check->breach && standard.level >= check->level &&
           standard.minor >= check->since && (!check->before || standard.minor < check->before) &&
           !(check->spares_windows && spec->windows && standard.minor >= WINDOWS_SPARED_SINCE);
}

atom pod_security_refuses(const struct cluster *cluster, const struct pod *pod)
{
    struct standard standard = standard_for(cluster, pod);
    AUTO(buffer) reasons = {0};
    const char *last = "";
    uint32_t failed = 0;

    for (size_t i = 0; i < COUNT_OF(checks); i++)
        failed |= fails(&checks[i], standard, pod->shape->spec) ? checks[i].breach : 0;
    if (!failed)
        return NULL;
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
        if (!(failed & check->breach) || failed & check->superseded_by || strcmp(last, check->reason) == 0)
            continue;
        buffer_separate(&reasons, ", ");
        buffer_add(&reasons, last = check->reason);
    }
    return atom_format("violates PodSecurity \"%s:%s\": %s (unless it is exempt, which is not known)",
                       standard.level == BASELINE ? "baseline" : "restricted",
                       standard.minor == LATEST ? "latest" : atom_format("v1.%ld", standard.minor),
                       buffer_text(&reasons));
}

void pod_security_warn(const struct cluster *cluster, const struct pod *pod, struct warnings *warnings)
{
    if (pod->shape->spec->security_unknown && standard_for(cluster, pod).level != PRIVILEGED)
        warnings_add(warnings,
                     "whether Pod Security admits new pods in namespace %s is not known, since the "
                     "input leaves out security contexts; take a new snapshot",
                     pod->meta->namespace);
}
