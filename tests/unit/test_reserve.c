/* Taking volumes for several pods at once, and giving them back. */
#include "engine/reserve.h"
#include "support/manifests.h"
#include "support/unit.h"

#define VOLUME(name)                                                                                         \
    "{kind: PersistentVolume, metadata: {name: " name                                                        \
    "}, spec: {storageClassName: local, capacity: {storage: 1}}},"
#define USER(name)                                                                                           \
    "{kind: PersistentVolumeClaim, metadata: {name: " name "}, spec: {storageClassName: local}},"            \
    "{kind: Pod, metadata: {name: " name                                                                     \
    "}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: " name "}}]}},"

/* Two volumes, and three pods that each want one. */
struct scene {
    struct cluster *cluster;
    struct profile profile;
    struct placement placements[3];
    struct takings takings;
};

static void scene_begin(struct scene *scene)
{
    *scene = (struct scene){.cluster = cluster_new()};
    profile_init(&scene->profile);
    cluster_put_yaml(
        scene->cluster,
        "[{kind: Node, metadata: {name: a}},"
        "{kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner,"
        " volumeBindingMode: WaitForFirstConsumer}," VOLUME("v0") VOLUME("v1") USER("p0") USER("p1")
            USER("p2") "]");
    for (int i = 0; i < 3; i++)
        scene->placements[i] = (struct placement){
            &scene->profile, cluster_get(scene->cluster, KIND_POD, ATOM("default"), atom_format("p%d", i)),
            cluster_host(scene->cluster, ATOM("a"))};
}

static void scene_free(struct scene *scene)
{
    takings_free(&scene->takings);
    profile_free(&scene->profile);
    cluster_free(scene->cluster);
}

static const struct volume *volume_named(const struct scene *scene, const char *name)
{
    return cluster_get(scene->cluster, KIND_VOLUME, NULL, atom_from(name));
}

/* The claims of the two volumes, and how many pods are placed. */
static atom summary_of(const struct scene *scene)
{
    return atom_format("%s,%s,%zu", atom_text(volume_named(scene, "v0")->claim_name),
                       atom_text(volume_named(scene, "v1")->claim_name),
                       scene->placements[0].host->pods.count);
}

TEST(several_pods_get_all_that_they_need_or_nothing)
{
    AUTO(scene) scene;
    struct error err;

    scene_begin(&scene);
    assert_false(reserve_take(scene.cluster, scene.placements, 3, &scene.takings, &err));
    assert_contains(err.text, "pod default/p2: running Reserve plugin \"VolumeBinding\": ");
    assert_string_equal(summary_of(&scene), ",,0");
    assert_true(reserve_take(scene.cluster, scene.placements, 2, &scene.takings, &err));
    assert_string_equal(summary_of(&scene), "p0,p1,2");
}

TEST(giving_back_leaves_what_has_changed_since)
{
    AUTO(scene) scene;
    struct error err;

    scene_begin(&scene);
    assert_true(reserve_take(scene.cluster, scene.placements, 2, &scene.takings, &err));

    struct volume changed = *volume_named(&scene, "v1");
    changed.claim_name = ATOM("other");
    cluster_put(scene.cluster, volume_intern(&changed));
    reserve_give_back(scene.cluster, &scene.takings);
    assert_string_equal(summary_of(&scene), ",other,0");
    assert_ptr_equal(cluster_current(scene.cluster, scene.placements[0].pod), scene.placements[0].pod);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(several_pods_get_all_that_they_need_or_nothing),
        cmocka_unit_test(giving_back_leaves_what_has_changed_since),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
