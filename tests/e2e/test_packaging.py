"""Each way of installing berth gives a program that schedules from outside the checkout."""

import gzip
import hashlib
import os
import subprocess
import tarfile

import pytest
import yaml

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
    run(ROOT / "scripts/package-krew", folder, "https://example.test/a&b/")
    return folder


@pytest.fixture(params=["install", "deb", "tarball"])
def prefix(request, packages, tmp_path):
    if request.param == "install":
        run("cmake", "--install", ROOT / "build", "--prefix", tmp_path)
    elif request.param == "tarball":
        run("tar", "-xf", *packages.glob("berth-*.tar.gz"), "--strip-components=1", "-C", tmp_path)
    else:
        run("dpkg-deb", "-x", *packages.glob("*.deb"), tmp_path)
        return tmp_path / "usr"
    return tmp_path


def test_the_installed_program_schedules_and_writes_a_page(lab, berth, prefix, monkeypatch):
    monkeypatch.chdir(prefix)
    berth.path = prefix / "bin/berth"
    lab.add(node("n0"), pod("web"))

    berth.start("schedule", f"--kubeconfig={lab.kubeconfig('scheduler')}", "--secure-port=0")

    assert lab.wait_until_bound(pod("web")) == "n0"
    page = berth.run("audit", f"--kubeconfig={lab.kubeconfig()}", "-ohtml", status=None).stdout
    assert page.lower().startswith("<!doctype html>") and "n0" in page and page.rstrip().endswith("</html>")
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


def test_the_krew_manifest_names_an_archive_that_kubectl_can_run(berth, packages, tmp_path):
    spec = yaml.safe_load((packages / "berth.yaml").read_text())["spec"]
    (platform,) = spec["platforms"]
    site, _, name = platform["uri"].rpartition("/")

    assert (site, spec["version"]) == ("https://example.test/a&b", "v" + berth.run("version").stdout.split()[1])
    assert platform["sha256"] == hashlib.sha256((packages / name).read_bytes()).hexdigest()
    assert platform["selector"]["matchLabels"] == {"os": "linux", "arch": run("dpkg", "--print-architecture").strip()}
    assert "libsimdjson" in spec["caveats"]
    with tarfile.open(packages / name) as archive:
        assert all(member.isfile() for member in archive)  # krew refuses links
        assert archive.getnames() == [platform["bin"], "LICENSE"]
    run("tar", "-xf", packages / name, "-C", tmp_path)
    env = environment(berth.home, {"PATH": str(tmp_path)})
    assert "gpu-a1" in run(
        binary("kubectl"), "berth", "explain", "analytics/notebook", "-f", ROOT / "examples/shop", env=env
    )
