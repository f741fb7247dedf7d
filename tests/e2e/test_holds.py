"""Holds that are written by hand, as `berth schedule` and `berth explain` see them."""

import json
import time

from lab import holds_for, wait_for
from lab.objects import HOST, make, node, node_of, pod, priorities
from offline import ask, owned, read

WEB = make("ReplicaSet", "web", {"uid": "uid-web"})
BLAME = "held by the drain of old for ReplicaSet default/web"


def hold(millicpu=3000, **fields):
    whose = {"namespace": "default", "kind": "ReplicaSet", "name": "web"}
    return {"node": "n1", **whose, "requests": {"cpu": f"{millicpu}m"}, **fields}


def annotations(*holds, seconds=45):
    until = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds))
    return {"berth/holds": json.dumps({"version": 1, "owner": "drain", "until": until, "holds": holds})}


def source(notes, name="old"):
    obj = node(name, unschedulable=True)
    obj["metadata"]["annotations"] = notes
    return obj


def annotate(lab, notes):
    lab.patch(node("old"), {"metadata": {"annotations": notes}})


def kept(lab, obj):
    return lab.get(obj)["metadata"].get("annotations", {}).get("berth/hold-kept")


def test_room_is_kept_for_the_replacement_which_goes_there(lab, scheduler):
    lab.add(node("n1"), node("roomy", 64000), source(annotations(hold(), seconds=3600)))
    scheduler.start()
    stranger = lab.create(pod("stranger", 1500, nodeSelector={HOST: "n1"}))

    event = lab.wait_for_event(stranger, "FailedScheduling")
    assert event["message"].startswith(f"Room on node n1 is {BLAME}. 0/3 nodes are available: 1 Insufficient cpu, ")

    replacement = lab.create(owned(pod("web-1", 2000), WEB))
    assert lab.wait_until_bound(replacement) == "n1"
    assert lab.wait_until_bound(stranger, 10) == "n1"  # the replacement is smaller than its hold
    sibling = lab.create(owned(pod("web-2", 100), WEB))
    assert lab.wait_until_bound(sibling) == "roomy"
    assert [kept(lab, each) for each in (replacement, stranger, sibling)] == ["v1", None, None]


def test_a_more_important_pod_takes_the_room_and_a_withdrawal_frees_the_rest(lab, scheduler):
    lab.add(*priorities(high=10), node("n1"), source(annotations(hold(4000), seconds=3600)))
    scheduler.start()
    stranger = lab.create(pod("stranger", 1000))
    lab.wait_until_refused(stranger, "Insufficient cpu")

    assert lab.wait_until_bound(lab.create(pod("urgent", 2000, priorityClassName="high"))) == "n1"
    assert not node_of(lab.get(stranger))

    annotate(lab, {"berth/holds": None})
    assert lab.wait_until_bound(stranger, 10) == "n1"


def test_a_list_lasts_while_it_is_renewed_and_stays_lapsed(lab, scheduler):
    lab.add(node("n1"), source({}))
    scheduler.start()
    lab.wait_until_bound(lab.create(pod("first", 100)))
    annotate(lab, annotations(hold(), seconds=4))
    annotate(lab, annotations(hold(), seconds=9))
    time.sleep(1)  # nodes and pods come by different watches
    stranger = lab.create(pod("stranger", 1500))

    holds_for(lambda: not node_of(lab.get(stranger)), 5, "the renewed hold keeps it out")
    assert lab.wait_until_bound(stranger, 15) == "n1"

    lab.patch(node("old"), {"metadata": {"labels": {"touched": "yes"}}})
    time.sleep(1)
    assert lab.wait_until_bound(lab.create(pod("later", 1500)), 10) == "n1"


def test_a_bad_list_or_hold_costs_only_itself(lab, scheduler):
    mixed = annotations(hold(4000, count="many"), hold(), seconds=3600)
    lab.add(node("n1"), source(mixed), source({"berth/holds": "{"}, "garbled"))
    process = scheduler.start()

    assert lab.wait_until_bound(lab.create(pod("small", 1000))) == "n1"
    lab.wait_for_event(lab.create(pod("next", 100)), "FailedScheduling", BLAME)
    wait_for(lambda: process.log().count("Ignoring holds that cannot be understood") == 2, 10, "two warnings")


def test_explain_names_the_hold_and_suggests_only_what_is_left(berth):
    cluster = [node("n1"), source(annotations(hold(), {"node": "n1"}))]

    text = " ".join(read(berth, [*cluster, pod("stranger", 2000)], "explain", "stranger", status=1).split())
    assert f"asks 2, 1 free, and 3 more {BLAME}" in text
    assert "lower its cpu request from 2 to 1" in text
    answer = ask(berth, [*cluster, pod("stranger", 2000)], "explain", "stranger", status=1)
    assert answer["warnings"] == [
        "ignored holds on node old that could not be understood: holds[1].namespace: is required"
    ]

    text = read(berth, [*cluster, node("roomy", 64000), owned(pod("web-1", 3000), WEB)], "explain", "web-1", status=0)
    assert "would go to n1, where room is held for it" in " ".join(text.split())
    lapsed = [node("n1"), source(annotations(hold(), seconds=-1)), pod("stranger", 2000)]
    read(berth, lapsed, "explain", "stranger", status=0)
