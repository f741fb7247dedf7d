"""berth's decisions against the real kube-scheduler's, on random clusters. --seed and --size give others and more."""

import json
import platform

import pytest

from lab import ROOT
from lab.clusters import FIXTURES, THEMES, Cluster
from lab.objects import scheduler_configuration
from lab.oracle import PODS_PER_CLUSTER, decisions, differences, dump, populate
from lab.programs import Berth


def inputs(folder, objects, profile):
    """The files stay in pytest's temporary folder, so that a failure can be replayed."""
    folder.mkdir()
    (folder / "cluster.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    (folder / "config.json").write_text(json.dumps(scheduler_configuration(profiles=[profile])))
    return ["-f", str(folder / "cluster.json"), "--config", str(folder / "config.json"), "-o", "json"]


@pytest.mark.parametrize("theme", THEMES)
def test_explain_agrees_with_kube_scheduler(lab, berth, tmp_path, theme, seed, size):
    seeds, compared, found = range(seed, seed + 3 * size), 0, []
    for each in seeds:
        cluster = Cluster(theme, each)
        for want in decisions(lab, cluster):
            compared += 1
            args = ["explain", want.pod, *inputs(tmp_path / str(compared), want.objects, cluster.config)]
            result = berth.run(*args, status=None)
            assert result.status == (0 if result.stdout and result.json["node"] else 1), result.stderr
            found += [f"seed {each}: {text}\n  berth {' '.join(args)}" for text in differences(want, result.json)]
        lab.reset()

    assert not found, "\n".join(found[:10])
    assert compared > len(seeds) * PODS_PER_CLUSTER / 2


def has_vector_clones(build):
    """GCC names each version of a VECTORISED function after its instruction set."""
    return b".arch_x86_64_v3" in build.path.read_bytes()


@pytest.mark.parametrize("theme", THEMES)
def test_vectorised_and_scalar_builds_decide_alike(berth, tmp_path, theme, seed):
    optimised = Berth(ROOT / "build/berth", tmp_path)
    plain = Berth(ROOT / "build/sanitize/berth", tmp_path) if berth.path.samefile(optimised.path) else berth
    assert not has_vector_clones(plain)
    assert has_vector_clones(optimised) == (platform.machine() == "x86_64")
    cluster = Cluster(theme, seed, nodes=333)  # not a whole number of 64-bit words
    pods = [cluster.pod(f"new-{i}") for i in range(400)]
    args = ["simulate", *inputs(tmp_path / "in", [*FIXTURES, *cluster.objects, *pods], cluster.config)]

    scalar = plain.run(*args, status=None)
    vectorised = optimised.run(*args, status=scalar.status)

    assert len(scalar.json["placed"]) > 20
    assert vectorised.json == scalar.json


@pytest.mark.parametrize("theme", THEMES)
def test_protobuf_from_the_server_and_json_from_a_file_decide_alike(lab, berth, tmp_path, theme, seed):
    cluster = Cluster(theme, seed, nodes=20)
    pods = [cluster.pod(f"new-{i}") for i in range(60)]
    populate(lab, [*cluster.objects, *pods])
    _, file, *options = inputs(tmp_path / "in", dump(lab), cluster.config)

    live = berth.run("simulate", "--kubeconfig", lab.kubeconfig(), *options, status=None).json
    offline = berth.run("simulate", "-f", file, *options, status=None).json

    assert live["placed"]
    assert live == offline
