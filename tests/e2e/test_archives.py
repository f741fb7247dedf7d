"""An archive gives the answers of the folder that it would unpack to, or none."""

import gzip
import io
import json
import random
import tarfile
import zipfile

import pytest

from lab.objects import budget, node, pod
from offline import listing

IMAGE = "gather ü/image"
DUMPS = {
    "must-gather": {
        "gather ü/timestamp": "now",
        f"{IMAGE}/cluster-scoped-resources/core/nodes/n1.yaml": json.dumps(node("n1")),
        f"{IMAGE}/cluster-scoped-resources/core/nodes/n2.yaml.gz": gzip.compress(json.dumps(node("n2")).encode()),
        f"{IMAGE}/namespaces/default/core/pods.yaml": listing([pod("web", 9000), pod("db", nodeName="n1")]),
        f"{IMAGE}/namespaces/default/pods/web/web.yaml": json.dumps(pod("web", 3000)),
        f"{IMAGE}/namespaces/default/pods/web/logs/current.log": "{ not YAML",
        f"{IMAGE}/namespaces/default/policy/poddisruptionbudgets.yaml": listing([budget("db", minAvailable=1)]),
        f"{IMAGE}/namespaces/default/route.openshift.io/routes.yaml": "a: b: c",
        f"{IMAGE}/namespaces/default/empty.yaml": "",
        f"{IMAGE}/static-pods/etcd.yaml": json.dumps(pod("template")),
        "__MACOSX/gather ü/._pods.yaml": "\0\5\26\7",
    },
    "support-bundle": {
        "cluster-info/cluster_version.json": json.dumps({"info": {"gitVersion": "v1.23.5"}}),
        "cluster-resources/nodes.json": listing([node("n1"), node("n2")]).encode("utf-16"),
        "cluster-resources/pods/default.json": listing([pod("web", 3000), pod("db", nodeName="n1")]),
        "cluster-resources/pods/logs/default/web.json": json.dumps(pod("logged")),
        "cluster-resources/pvcs-errors.json": '{"default": "forbidden"}',
    },
    "manifests": {
        "a/z.yaml": listing([node("n1"), node("n2"), pod("web", 9000)]),
        "a.yaml": json.dumps(pod("web", 3000)),  # after a/z.yaml, though "." sorts before "/"
        ".git/x.yaml": "{",
    },
}
PLAIN = {"n.yaml": json.dumps(node("n1")), "p.yaml": json.dumps(pod("web"))}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def member(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def tarred(files, compression="", others=()):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            archive.addfile(member(f"./{name}", size=len(as_bytes(content))), io.BytesIO(as_bytes(content)))
        for info in others:
            archive.addfile(info)
    return out.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


PACKERS = {
    "tar": tarred,
    "tar.gz": lambda files: tarred(files, "gz"),
    "tar.xz": lambda files: tarred(files, "xz"),
    "tar.bz2": lambda files: tarred(files, "bz2"),
    "zip": zipped,
}


def simulate(berth, archive, status=0):
    return berth.run("simulate", "-f-", "-ojson", stdin=archive, status=status)


@pytest.mark.parametrize("form", PACKERS)
@pytest.mark.parametrize("files", DUMPS.values(), ids=DUMPS.keys())
def test_packed_and_unpacked_give_one_answer(berth, tmp_path, files, form):
    folder, packed = tmp_path / "dump", tmp_path / f"dump.{form}"
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    packed.write_bytes(PACKERS[form](dict(reversed(files.items()))))
    expected = berth.run("simulate", "-f", folder, "-ojson")

    assert [each["pod"] for each in expected.json["placed"]] == ["default/web"]
    assert berth.run("simulate", "-f", packed, "-ojson").stdout.replace(str(packed), str(folder)) == expected.stdout
    assert simulate(berth, packed.read_bytes()).stdout.replace("standard input", str(folder)) == expected.stdout


@pytest.mark.parametrize("form", PACKERS)
def test_a_cut_archive_gives_no_answer(berth, form):
    whole = PACKERS[form](PLAIN)
    ends = {"tar": len(whole.rstrip(b"\0")) // 512 * 512 + 512, "zip": whole.find(b"PK\1\2")}
    end = ends.get(form, len(whole) - 1)

    for length in (end, end - 4, end // 2, end // 3):
        assert "standard input: " in simulate(berth, whole[:length], status=2).stderr


@pytest.mark.parametrize("form", ["tar.gz", "tar.xz", "zip"])
def test_a_changed_byte_is_noticed(berth, form):
    """Noise is stored as it is, so only a checksum can tell. The tar's lies far beyond its last entry."""
    noise = random.Random(1).randbytes(300_000)
    files = PLAIN | {"noise.json": noise}
    whole = bytearray(zipped(files, zipfile.ZIP_STORED) if form == "zip" else PACKERS[form](files))
    whole[len(whole) // 2] ^= 1

    stderr = simulate(berth, bytes(whole), status=2).stderr
    assert "damaged" in stderr or "CRC" in stderr


def overwritten(archive, at, length):
    return archive[:at] + bytes(length) + archive[at + length :]


LOSSES = {
    "wiped tar header": overwritten(tarred(PLAIN), tarred(PLAIN).index(b"./p.yaml"), 512),
    "joined tars": tarred(PLAIN, "gz") + tarred({"b.yaml": json.dumps(budget("web", minAvailable=1))}, "gz"),
    "damaged zip header": overwritten(zipped(PLAIN), zipped(PLAIN).rindex(b"PK\3\4"), 1),
    "zip cut in its index": zipped(PLAIN)[:-30],
}


@pytest.mark.parametrize("loss", LOSSES)
def test_no_entry_is_lost_in_silence(berth, loss):
    assert "standard input: the archive is " in simulate(berth, LOSSES[loss], status=2).stderr


@pytest.mark.parametrize(("logs", "comment"), [(0, 65535), (65534, 0)], ids=["comment", "zip64"])
def test_a_whole_zip_is_read_however_it_ends(berth, logs, comment):
    out = io.BytesIO(zipped(PLAIN | {f"{i}.log": "" for i in range(logs)}, zipfile.ZIP_STORED))
    if comment:
        with zipfile.ZipFile(out, "a") as archive:
            archive.comment = b"x" * comment

    assert simulate(berth, out.getvalue()).json["podCount"] == 1


def test_an_error_names_the_entry_and_its_line(berth):
    stderr = simulate(berth, zipped(PLAIN | {"app/web.yaml": "\na: b: c"}), status=2).stderr

    assert "standard input/app/web.yaml:2: malformed YAML" in stderr


def test_links(berth):
    links = [
        member("p.yaml", type=tarfile.LNKTYPE, linkname="./p.yaml"),
        member("z.yaml", type=tarfile.LNKTYPE, linkname="./a.yaml"),
        member("out.yaml", type=tarfile.SYMTYPE, linkname="../elsewhere.yaml"),
    ]
    answer = simulate(berth, tarred(PLAIN | {"a.yaml": json.dumps(node("n1", 1))}, others=links), status=1).json

    assert [each["pod"] for each in answer["pending"]] == ["default/web"]
    assert answer["warnings"] == ["standard input/out.yaml: skipped a link, which is not followed in an archive"]


def test_nothing_is_written(berth):
    assert simulate(berth, tarred({f"../{name}": text for name, text in PLAIN.items()})).json["nodeCount"] == 1
    assert list(berth.home.iterdir()) == []


def test_an_archive_inside_is_not_opened(berth):
    assert "not opened" in simulate(berth, zipped({"dump.tar.gz": tarred(PLAIN, "gz")}), status=2).stderr
    assert "is an archive" in simulate(berth, zipped({"dump.yaml": tarred(PLAIN)}), status=2).stderr


PAST_LIMITS = {
    "limit of 32 GiB": [member("big.log", size=33 << 30)],
    "limit of 4 GiB of YAML and JSON": [member("big.json", size=5 << 30)],
    "limit of 4096 bytes": [member("a" * 5000)],
    "limit of 1000000 entries": [member(f"{i}" + "/a" * 49) for i in range(20_001)],
}


@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_limits(berth, limit):
    """The headers alone are enough."""
    headers = b"".join(info.tobuf(tarfile.GNU_FORMAT) for info in PAST_LIMITS[limit])

    assert limit in simulate(berth, headers + bytes(1024), status=2).stderr
