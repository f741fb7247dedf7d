#include "random_objects.h"

#include "manifests.h"

#define APP "app: <web|db|job>$"
#define NAMESPACE "namespace: <shop|shop|lab>$"
#define ZONE "z<0|1|2>$"
#define ZONE_KEY "topology.kubernetes.io/zone"
#define TOPOLOGY "topologyKey: <" ZONE_KEY "|kubernetes.io/hostname|pool>"
#define CLAIM "c<0|1|2|3>$"
#define VOLUME "v<0|1|2|3|4>$"
#define CLASS "storageClassName: <fast|local>$"
#define DRIVER "<ebs.csi.aws.com|ebs.csi.aws.com|csi$>"
#define SIZE "<1|2|3>Gi"
#define MODES "accessModes: [<ReadWriteOnce|ReadWriteOnce|ReadWriteOncePod>]"
#define SELECTOR                                                                                             \
    "<{matchLabels: {" APP "}}|{matchLabels: {" APP "}}|{matchLabels: {" APP ", tier: a$}}|{}|"              \
    "{matchExpressions: [{key: app, operator: <In|NotIn>, values: [web$, <db|job>$]}]}|"                     \
    "{matchExpressions: [{key: tier, operator: <Exists|DoesNotExist>}]}>"
#define NODE_TERM "{matchExpressions: [{key: " ZONE_KEY ", operator: <In|NotIn>, values: [" ZONE "]}]}"
#define POD_TERM                                                                                             \
    "{" TOPOLOGY ", labelSelector: " SELECTOR                                                                \
    "<||, namespaces: [shop$, lab$]|, namespaceSelector: {matchLabels: {team: <a|b>$}}>}"
#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define PREFERRED "preferredDuringSchedulingIgnoredDuringExecution"
#define DELETED "deletionTimestamp: '2023-11-14T22:1<0|3|4>:00Z', deletionGracePeriodSeconds: 30"

static const char node_labels[] = "<|" ZONE_KEY ": " ZONE ",|" ZONE_KEY ": " ZONE ",|" ZONE_KEY ": " ZONE ",>"
                                  "<|pool: <a|b>$,>";
#define HOLD                                                                                                 \
    "{\"node\": \"^\", \"namespace\": \"<shop|shop|lab>$\", \"kind\": \"ReplicaSet\", \"name\": "            \
    "\"r<0|1>$\","                                                                                           \
    "<|||||\"pod\": \"p<1|2>$\",>\"requests\": {\"cpu\": \"<0|500m|1|2>\"<|, \"memory\": \"1Gi\">},"         \
    "\"priority\": <0|10|20>, \"count\": <1|1|2>, \"present\": <0|0|1>}"
static const char node_holds[] =
    "<||annotations: {berth/holds: '{\"version\": 1, \"owner\": \"<drain|roll>\","
    "\"until\": \"2023-11-14T22:1<3|4>:00Z\", \"holds\": [" HOLD "<|, " HOLD "|, " HOLD ", " HOLD ">]}'},>";
static const char node_body[] =
    "spec: {<||||unschedulable: true,><|||taints: [{key: t<0|1>$, effect: <NoSchedule|PreferNoSchedule>}]>},"
    "status: {allocatable: {cpu: <1|2|4>, memory: <2|4>Gi, pods: <2|9|9><|, example.com/gpu$: 1>}"
    "<|, images: [{names: ['i0$:1'], sizeBytes: 600000000}]|, images: [{names: ['i1$:1'], sizeBytes: 9e8}]>}";

/* What the API server lets nobody change. */
static const char pod_constants[] =
    "priority: <0|0|10|20>,"
    "<|tolerations: [{key: t<0|1>$, operator: Exists}],||tolerations: [{operator: Exists}],>"
    "<||||nodeSelector: {pool: <a|b>$},>"
    "<||topologySpreadConstraints: [{maxSkew: <1|1|2>, " TOPOLOGY ", labelSelector: " SELECTOR
    ", whenUnsatisfiable: <DoNotSchedule|DoNotSchedule|ScheduleAnyway><|, nodeTaintsPolicy: Honor>"
    "<||, minDomains: 3><||, matchLabelKeys: [tier]>}],>"
    "affinity: {"
    "<||||nodeAffinity: {" REQUIRED ": {nodeSelectorTerms: [" NODE_TERM "]}},|"
    "nodeAffinity: {" PREFERRED ": [{weight: 7, preference: " NODE_TERM "}]},>"
    "<||||podAffinity: {" REQUIRED ": [" POD_TERM "<||, " POD_TERM ">]},|"
    "podAffinity: {" PREFERRED ": [{weight: <5|50>, podAffinityTerm: " POD_TERM "}]},>"
    "<||||podAntiAffinity: {" REQUIRED ": [" POD_TERM "]},|"
    "podAntiAffinity: {" PREFERRED ": [{weight: <5|50>, podAffinityTerm: " POD_TERM "}]},>},"
    "volumes: [<||{name: a, persistentVolumeClaim: {claimName: " CLAIM "}},>"
    "<|||||||{name: b, persistentVolumeClaim: {claimName: " CLAIM "}},>"
    "<||||{name: c, awsElasticBlockStore: {volumeID: h<0|1|2>$}}>],"
    "containers: [{name: main, image: 'i<0|1|2>$:1', <||||ports: [{hostPort: 80<|, hostIP: 10.0.0.<1|2>>}],>";
static const char pod_requests[] =
    "resources: {requests: {cpu: <0|500m|1|2>, memory: <0|1Gi|1Gi><||||, example.com/gpu$: 1>}}}],";
static const char pod_meta[] =
    "labels: {" APP "<|, tier: <a|b>$>}"
    "<|, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: r<0|1>$, controller: true}]>";
static const char pod_state_and_place[] =
    "<nodeName: ^}, status: {phase: <Running|Running|Running|Running|Succeeded>,"
    "startTime: '2023-01-0<1|2|3>T00:00:00Z', conditions: [{type: Ready, status: '<True|True|False>'},"
    "{type: DisruptionTarget, status: '<True|False>', reason: PreemptionByScheduler}]}|"
    "nodeName: ^}|nodeName: ^}|}, status: {<|nominatedNodeName: ^|nominatedNodeName: ^>}>";

static const char *const other_kinds[] = {
    "{kind: Namespace, metadata: {name: <shop|lab>$, labels: {<|team: <a|b>$>}}}",
    "{kind: Service, metadata: {name: s<0|1>$, " NAMESPACE "}, spec: {selector: {<|" APP "|tier: a$>}}}",
    "{kind: ReplicaSet, metadata: {name: r<0|1>$, " NAMESPACE "}, spec: {selector: " SELECTOR "}}",
    "{kind: PodDisruptionBudget, metadata: {name: b<0|1>$, " NAMESPACE "}, spec: {selector: " SELECTOR "},"
    "status: {observedGeneration: 1, disruptionsAllowed: <0|1|2>, currentHealthy: <0|2>}}",
    "{kind: PersistentVolume, metadata: {name: " VOLUME ", labels: {<||" ZONE_KEY ": " ZONE ">}},"
    "spec: {capacity: {storage: " SIZE "}, " CLASS ", " MODES ", csi: {driver: " DRIVER
    ", volumeHandle: h<0|1|2|3>$}<||, claimRef: {name: " CLAIM ", " NAMESPACE "}>"
    "<|, nodeAffinity: {required: {nodeSelectorTerms: [" NODE_TERM "]}}>}<|||, status: {phase: Released}>}",
    "{kind: PersistentVolumeClaim, metadata: {name: " CLAIM ", " NAMESPACE "},"
    "spec: {resources: {requests: {storage: " SIZE "}}, " CLASS ", " MODES ", volumeName: " VOLUME "}}",
    "{kind: PersistentVolumeClaim, metadata: {name: " CLAIM ", " NAMESPACE
    "<|||, annotations: {volume.kubernetes.io/selected-node: ^}>},"
    "spec: {resources: {requests: {storage: " SIZE "}}, " CLASS ", " MODES "}}",
    "{kind: StorageClass, metadata: {name: <fast|local>$}, provisioner: <" DRIVER
    "|kubernetes.io/no-provisioner>, volumeBindingMode: <Immediate|WaitForFirstConsumer|WaitForFirstConsumer>"
    "<||, allowedTopologies: [{matchLabelExpressions: [{key: " ZONE_KEY ", values: [" ZONE "]}]}]>}",
    "{kind: CSINode, metadata: {name: ^}, spec: {drivers: [{name: " DRIVER
    ", allocatable: {count: <1|1|2>}}]}}",
    "{kind: CSIDriver, metadata: {name: " DRIVER "}, spec: {storageCapacity: <true|false>}}",
    "{kind: CSIStorageCapacity, metadata: {name: k<0|1|2>$}, " CLASS ", capacity: " SIZE
    ", nodeTopology: {matchLabels: {" ZONE_KEY ": " ZONE "}}}",
    "{kind: VolumeAttachment, metadata: {name: a<0|1|2>$},"
    "spec: {attacher: " DRIVER ", nodeName: ^, source: {persistentVolumeName: " VOLUME "}}}",
};

/* The | or > that ends the choice which starts at `at`. */
static const char *choice_end(const char *at)
{
    for (int depth = 0; depth > 0 || (*at != '|' && *at != '>'); at++) {
        ASSERT(*at);
        depth += (*at == '<') - (*at == '>');
    }
    return at;
}

static const char *choose(struct random *random, const char *first)
{
    uint64_t count = 1;

    for (const char *at = choice_end(first); *at == '|'; at = choice_end(at + 1))
        count++;
    for (uint64_t skipped = random_below(random, count); skipped > 0; skipped--)
        first = choice_end(first) + 1;
    return first;
}

static void expand(struct generator *generator, const char *at, struct buffer *out)
{
    for (; *at; at++) {
        if (*at == '<') {
            at = choose(&generator->random, at + 1) - 1;
        } else if (*at == '|') {
            while (*at == '|')
                at = choice_end(at + 1);
        } else if (*at == '$') {
            buffer_format(out, "-%u", generator->salt);
        } else if (*at == '^') {
            buffer_format(out, "n%u-%u", (unsigned)random_below(&generator->random, generator->node_names),
                          generator->salt);
        } else if (*at != '>') {
            buffer_add_char(out, *at);
        }
    }
}

unsigned seed_count(unsigned usual)
{
    const char *asked = getenv("BERTH_TEST_SEEDS");

    return asked ? (unsigned)strtoul(asked, NULL, 10) : usual;
}

const void *random_from_template(struct generator *generator, const char *template)
{
    AUTO(buffer) text = {0};

    expand(generator, template, &text);
    return object_from_yaml(text.data);
}

const void *random_node(struct generator *generator)
{
    AUTO(buffer) name = {0};
    AUTO(buffer) text = {0};

    expand(generator, "^", &name);
    buffer_format(&text, "{kind: Node, metadata: {name: %s, labels: {", name.data);
    expand(generator, node_labels, &text);
    buffer_format(&text, "kubernetes.io/hostname: %s},", name.data);
    expand(generator, node_holds, &text);
    buffer_add(&text, "},");
    expand(generator, node_body, &text);
    buffer_add(&text, "}");
    return object_from_yaml(text.data);
}

/* A pod that is drawn again with the same UID is an update, and so keeps its constants. */
static const struct pod *random_pod(struct generator *generator, unsigned number, bool incoming)
{
    unsigned uid = 2 * number + (random_below(&generator->random, 4) == 0);
    struct generator constant = *generator;
    AUTO(buffer) text = {0};

    constant.random.state = uid + 1000 * generator->node_names;
    buffer_format(&text, "{kind: Pod, metadata: {name: p%u-%u, uid: u%u, namespace: %s-%u, ", number,
                  generator->salt, uid, number % 3 ? "shop" : "lab", generator->salt);
    expand(generator, pod_meta, &text);
    expand(generator, incoming ? "}, spec: {" : "<|||||, " DELETED ">}, spec: {", &text);
    expand(&constant, pod_constants, &text);
    expand(random_below(&generator->random, 4) ? &constant : generator, pod_requests, &text);
    expand(generator, incoming ? "}, status: {<||||nominatedNodeName: ^>}" : pod_state_and_place, &text);
    buffer_add(&text, "}");
    return object_from_yaml(text.data);
}

const struct pod *random_incoming_pod(struct generator *generator)
{
    return random_pod(generator, generator->pod_names + (unsigned)random_below(&generator->random, 1000000),
                      true);
}

const void *random_object(struct generator *generator)
{
    uint64_t lot = random_below(&generator->random, 10);

    if (lot < 2)
        return random_node(generator);
    if (lot < 6) {
        struct pod pod =
            *random_pod(generator, (unsigned)random_below(&generator->random, generator->pod_names), false);
        pod.unreadable = random_below(&generator->random, 40) ? NULL : ATOM("too odd");
        return pod_intern(&pod);
    }
    return random_from_template(generator,
                                other_kinds[random_below(&generator->random, COUNT_OF(other_kinds))]);
}

void random_profile(struct generator *generator, struct profile *profile)
{
    const struct spread *by_zone =
        spread_intern(&(struct spread){.key = LABEL_ZONE, .max_skew = 1, .min_domains = 1, .hard = true});

    profile_init(profile);
    profile->min_candidates_percent = 100; /* or the candidates would depend on the order of the nodes */
    if (random_below(&generator->random, 2))
        return;
    profile->fit_strategy = FIT_MOST_ALLOCATED;
    profile->strict_budgets = true;
    profile->system_default_spreads = false;
    VALUE_ASSIGN(profile->default_spreads, list_from(&by_zone, 1));
}
