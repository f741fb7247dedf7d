"""Each way of installing berth gives a program that schedules from outside the checkout."""

import gzip
import os
import subprocess

import pytest

from lab import ROOT, binary
from lab.objects import node, pod
from lab.process import environment

pytestmark = pytest.mark.xdist_group("packaging")  # so that the packages are made once


def run(*command, **options):
    ran = subprocess.run(command, capture_output=True, **options)
    assert ran.returncode == 0, ran.stderr.decode()
    return (ran.stdout + ran.stderr).decode()


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", ROOT / "build/CPackConfig.cmake", "-B", folder)
    return folder


@pytest.fixture(params=["install", "deb", "tarball"])
def prefix(request, packages, tmp_path):
    if request.param == "install":
        run("cmake", "--install", ROOT / "build", "--prefix", tmp_path)
    elif request.param == "tarball":
        run("tar", "-xf", *packages.glob("*.tar.gz"), "--strip-components=1", "-C", tmp_path)
    else:
        run("dpkg-deb", "-x", *packages.glob("*.deb"), tmp_path)
        return tmp_path / "usr"
    return tmp_path


def test_the_installed_program_schedules(lab, berth, prefix, monkeypatch):
    monkeypatch.chdir(prefix)
    berth.path = prefix / "bin/berth"
    lab.add(node("n0"), pod("web"))

    berth.start("schedule", f"--kubeconfig={lab.kubeconfig('scheduler')}", "--secure-port=0")

    assert lab.wait_until_bound(pod("web")) == "n0"
    assert str(ROOT).encode() + b"/src" not in berth.path.read_bytes()


def test_the_manual_the_completions_the_plugin_and_the_examples_come_with_it(berth, prefix):
    share, env = prefix / "share", environment(berth.home, {"PATH": f"{prefix}/bin:{os.environ['PATH']}"})
    manual = gzip.decompress((share / "man/man1/berth.1.gz").read_bytes())
    completions = {
        "bash": "bash-completion/completions/berth",
        "zsh": "zsh/vendor-completions/_berth",
        "fish": "fish/vendor_completions.d/berth.fish",
    }

    assert b"schedule" in manual
    assert run("groff", "-man", "-ww", "-z", input=manual) == ""
    for shell, name in completions.items():
        assert (share / name).read_text() == berth.run("completion", shell).stdout
    example = share / "doc/berth/examples/shop"
    assert "gpu-a1" in run(binary("kubectl"), "berth", "explain", "analytics/notebook", "-f", example, env=env)


def test_the_debian_package_names_the_libraries_that_it_needs(packages):
    depends = run("dpkg-deb", "--field", *packages.glob("*.deb"), "Depends")

    for library in ("libcurl4", "libssl3", "libevent", "libsimdjson", "libyaml", "libarchive", "libre2", "libcsv3"):
        assert library in depends
