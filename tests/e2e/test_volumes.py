"""Claims and volumes, with the real volume controller doing the binding."""

import pytest

from lab import holds_for, wait_for
from lab.objects import DRIVER, HOST, ZONE, claim, make, mounting, name_of, node, node_of, pod, storage_class, volume
from lab.provisioner import SELECTED_NODE, provision, selected_node

LOCAL = storage_class("local", "kubernetes.io/no-provisioner")


@pytest.fixture
def controller(lab):
    return lab.start_controllers("persistentvolume-binder", "ephemeral-volume")


def test_each_pod_gets_a_volume_of_its_own_and_follows_it(lab, controller, scheduler):
    hosts = {f"disk-{i}": f"n{i % 3}" for i in range(6)}
    lab.add(LOCAL, *(node(f"n{i}") for i in range(4)), *(volume(name, "local", host) for name, host in hosts.items()))
    lab.add(*(claim(f"p{i}", "local") for i in range(7)), *(pod(f"p{i}", **mounting(f"p{i}")) for i in range(7)))
    scheduler.start()

    placed = wait_for(lambda: len(p := {k: v for k, v in lab.placements().items() if v}) == 6 and p, 30, "six binds")

    given = {
        name_of(c): c["spec"]["volumeName"] for c in lab.items("PersistentVolumeClaim") if "volumeName" in c["spec"]
    }
    assert sorted(given.values()) == sorted(hosts)
    assert placed == {name: hosts[disk] for name, disk in given.items()}
    (left_over,) = lab.placements().keys() - placed.keys()
    lab.wait_until_refused(pod(left_over), "4 node(s) didn't find available persistent volumes to bind")


def test_the_smallest_volume_that_is_big_enough_is_taken(lab, controller, scheduler):
    data = claim("data", "local", "10Gi")
    lab.add(LOCAL, node("n0"), data, *(volume(f"disk-{n}", "local", "n0", f"{n}Gi") for n in (5, 20, 100)))
    wait_for(lambda: {v["status"]["phase"] for v in lab.items("PersistentVolume")} == {"Available"}, 20, "volumes")
    scheduler.start()

    lab.wait_until_bound(lab.create(pod("db", **mounting("data"))))

    assert lab.get(data)["spec"]["volumeName"] == "disk-20"


def test_provisioning_is_asked_for_in_an_allowed_zone_and_holds_up_no_other_pod(lab, controller, scheduler):
    only_b = [{"matchLabelExpressions": [{"key": ZONE, "values": ["b"]}]}]
    data, db = claim("data", "zonal"), pod("db", **mounting("data"))
    lab.add(storage_class("zonal", allowedTopologies=only_b), node("n0", 64000), node("n1", zone="b"), data, db)
    scheduler.start()

    assert selected_node(lab, data) == "n1"
    lab.wait_until_bound(lab.create(pod("other")))
    assert not node_of(lab.get(db))

    provision(lab, data, "n1")
    assert lab.wait_until_bound(db) == "n1"
    assert lab.get(data)["metadata"]["annotations"]["pv.kubernetes.io/bind-completed"] == "yes"


def test_provisioning_goes_where_the_driver_has_capacity(lab, controller, scheduler):
    data = claim("data", "late", "50Gi")
    lab.add(make("CSIDriver", DRIVER, spec={"storageCapacity": True}), storage_class("late"), data)
    lab.add(node("n0", 64000), node("n1", zone="b"), db := pod("db", **mounting("data")))
    scheduler.start()
    lab.wait_until_refused(db, "2 node(s) did not have enough free storage")

    for zone, room in {"a": "10Gi", "b": "500Gi"}.items():
        topology = {"matchLabels": {ZONE: zone}}
        lab.create(make("CSIStorageCapacity", zone, storageClassName="late", nodeTopology=topology, capacity=room))

    assert selected_node(lab, data) == "n1"


def test_failed_provisioning_releases_the_node(lab, controller, scheduler):
    data, db = claim("data", "late"), pod("db", 4000, **mounting("data"))
    lab.add(storage_class("late"), node("n0"), node("n1", unschedulable=True), data, db)
    scheduler.start()
    assert selected_node(lab, data) == "n0"
    rival = lab.create(pod("rival", 4000, nodeSelector={HOST: "n0"}, tolerations=[{"operator": "Exists"}]))
    lab.wait_until_refused(rival, "Insufficient cpu")
    lab.kubectl("cordon", "n0")
    lab.kubectl("uncordon", "n1")

    lab.patch(data, {"metadata": {"annotations": {SELECTED_NODE: None}}})  # how a provisioner gives up

    assert lab.wait_until_bound(rival) == "n0"
    assert selected_node(lab, data) == "n1"
    provision(lab, data, "n1")
    assert lab.wait_until_bound(db) == "n1"


def test_a_binding_that_times_out_releases_the_node(lab, controller, scheduler):
    data, db = claim("data", "late"), pod("db", 4000, **mounting("data"))
    lab.add(storage_class("late"), node("n0"), data, db)
    scheduler.start(
        config={"profiles": [{"pluginConfig": [{"name": "VolumeBinding", "args": {"bindTimeoutSeconds": 2}}]}]}
    )
    selected_node(lab, data)

    rival = lab.create(pod("rival", 4000))

    lab.wait_for_event(db, "FailedScheduling", 'running PreBind plugin "VolumeBinding"')
    assert lab.wait_until_bound(rival) == "n0"


@pytest.mark.parametrize("finalizers", [[], ["example.test/linger"]], ids=["gone", "lingering"])
def test_deleting_a_pod_that_waits_for_its_volume_releases_the_node(lab, controller, scheduler, finalizers):
    data, db = claim("data", "late"), pod("db", 4000, **mounting("data"))
    db["metadata"]["finalizers"] = finalizers
    lab.add(storage_class("late"), node("n0"), data, db)
    scheduler.start()
    selected_node(lab, data)
    lab.wait_until_refused(rival := lab.create(pod("rival", 4000)), "Insufficient cpu")

    lab.delete(db)

    assert lab.wait_until_bound(rival) == "n0"


def test_writes_keep_the_fields_that_berth_does_not_model(lab, controller, scheduler):
    disk = volume("disk", "local", "n0", mountOptions=["noatime"], persistentVolumeReclaimPolicy="Retain")
    disk["spec"]["csi"] |= {"fsType": "xfs", "volumeAttributes": {"tier": "gold"}}
    source = {"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": "monday"}
    fresh = claim("fresh", "late", dataSource=source)
    for obj in (disk, fresh):
        obj["metadata"] |= {"annotations": {"example.test/note": 'a "b"'}, "finalizers": ["example.test/keep"]}
    lab.add(LOCAL, storage_class("late"), node("n0"), claim("old", "local"))
    before = [lab.create(disk), lab.create(fresh)]
    db = lab.create(pod("db", **mounting("old", "fresh")))
    scheduler.start()

    provision(lab, fresh, selected_node(lab, fresh))
    lab.wait_until_bound(db)

    for old in before:
        new = lab.get(old)
        assert new["spec"].items() >= old["spec"].items()
        assert new["metadata"]["annotations"].items() >= old["metadata"]["annotations"].items()
        assert new["metadata"]["finalizers"] == ["example.test/keep"]
    assert lab.get(disk)["metadata"]["annotations"]["pv.kubernetes.io/bound-by-controller"] == "yes"


def test_an_ephemeral_volume_waits_for_its_claim(lab, scheduler):
    template = {"volumeClaimTemplate": {"spec": claim("", "local")["spec"]}}
    job = pod("job", volumes=[{"name": "scratch", "ephemeral": template}])
    lab.add(LOCAL, node("n0", 64000), node("n1"), volume("disk", "local", "n1"), job)
    scheduler.start()
    lab.wait_until_refused(job, 'ephemeral volume controller to create the persistentvolumeclaim "job-scratch"')

    lab.start_controllers("persistentvolume-binder", "ephemeral-volume")

    assert lab.wait_until_bound(job, 30) == "n1"
    assert lab.get(claim("job-scratch", "local"))["spec"]["volumeName"] == "disk"


def test_a_pod_waits_for_a_missing_claim_and_then_for_an_immediate_one(lab, controller, scheduler):
    db = pod("db", **mounting("data"))
    lab.add(storage_class("now", volumeBindingMode="Immediate"), node("n0", 64000), node("n1"), db)
    scheduler.start()
    lab.wait_until_refused(db, 'persistentvolumeclaim "data" not found')

    data = lab.create(claim("data", "now"))
    lab.wait_until_refused(db, "pod has unbound immediate PersistentVolumeClaims")
    provision(lab, data, "n1")

    assert lab.wait_until_bound(db, 30) == "n1"


def test_a_single_pod_claim_passes_from_pod_to_pod(lab, controller, scheduler):
    modes = {"accessModes": ["ReadWriteOncePod"]}
    lab.add(LOCAL, node("n0"), volume("disk", "local", "n0", **modes), claim("data", "local", **modes))
    scheduler.start()
    lab.wait_until_bound(first := lab.create(pod("first", **mounting("data"))))
    lab.wait_until_refused(second := lab.create(pod("second", **mounting("data"))), "ReadWriteOncePod")

    lab.remove(first)

    assert lab.wait_until_bound(second) == "n0"


def test_a_leftover_attachment_counts_against_the_limit(lab, controller, scheduler):
    driver = {"name": DRIVER, "nodeID": "n0", "allocatable": {"count": 1}}
    attached = {"attacher": DRIVER, "nodeName": "n0", "source": {"persistentVolumeName": "old"}}
    attachment, data, db = (
        make("VolumeAttachment", "old", spec=attached),
        claim("data", "now"),
        pod("db", **mounting("data")),
    )
    lab.add(
        node("n0"), make("CSINode", "n0", spec={"drivers": [driver]}), volume("old", "other", "n0"), attachment, data
    )
    provision(lab, data, "n0")
    lab.create(db)
    scheduler.start()
    lab.wait_until_refused(db, "1 node(s) exceed max volume count")
    holds_for(lambda: not node_of(lab.get(db)), 0.5, "it is pending")

    lab.remove(attachment)

    assert lab.wait_until_bound(db) == "n0"


def test_an_in_tree_volume_counts_against_its_csi_driver_s_limit(lab, scheduler):
    def user_of(name, disk):
        return pod(name, volumes=[{"name": "data", "awsElasticBlockStore": {"volumeID": disk}}])

    driver = {"name": "ebs.csi.aws.com", "nodeID": "n0", "allocatable": {"count": 1}}
    lab.add(node("n0"), make("CSINode", "n0", spec={"drivers": [driver]}))
    scheduler.start()
    lab.wait_until_bound(lab.create(user_of("first", "vol-1")))

    lab.wait_until_refused(lab.create(user_of("sharer", "vol-1")), "1 node(s) had no available disk")
    lab.wait_until_refused(lab.create(user_of("second", "vol-2")), "1 node(s) exceed max volume count")
