"""The HTML report, in headless Chromium."""

import json

import pytest

from lab import ROOT
from lab.browser import Browser
from lab.devices import GPU_DRIVER, claiming_from, gpu_class, gpu_template, gpus
from lab.objects import mounting, node, pod

pytestmark = pytest.mark.xdist_group("browser")

AWKWARD = [
    "</script><script>document.title='ran'</script>",
    "<img src=x onerror=document.title='ran'>",
    "<!--<script>",
    'a "quoted\\" & {{script}} name',
    "__proto__",
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def show(berth, browser, tmp_path):
    """Opens a command's page. Afterwards it must have logged no error and asked for nothing but itself."""
    page = tmp_path / "report.html"

    def show(*args, objects=(), **view):
        source = ("-f", "-") if objects else ()
        result = berth.run(*args, *source, "-o", "html", stdin="\n".join(map(json.dumps, objects)), status=None)
        assert result.status != 2, result.stderr
        page.write_text(result.stdout)
        browser.open(page, **view)

    yield show
    browser.evaluate("0")
    assert [event for event in browser.events if event["method"] in ("Runtime.exceptionThrown", "Log.entryAdded")] == []
    requests = [event["params"] for event in browser.events if event["method"] == "Network.requestWillBeSent"]
    assert [request["request"]["url"] for request in requests] == [page.as_uri()]


def search(browser, query):
    browser.press("Escape")
    browser.type(query)
    return browser.texts("#matches")[0]


def test_a_simulation_shows_what_its_json_says(berth, browser, show):
    answer = berth.run("simulate", "-f", ROOT / "examples", "-o", "json", status=1).json
    show("simulate", "-f", ROOT / "examples")

    assert len(browser.texts(".card")) == answer["nodeCount"]
    for pending in answer["pending"]:
        search(browser, f'"{pending["pod"]}"')
        assert pending["message"] in browser.texts("td")
    for placed in answer["placed"]:
        search(browser, f'"{placed["pod"]}"')
        assert placed["node"] in browser.texts("td button")
        assert browser.texts(".card > button") == [placed["node"]]


def test_nodes_are_drawn_by_zone_with_their_fill_and_marks(browser, show):
    nodes = [node("n1", zone="east"), node("n2", zone="west", unschedulable=True), node("n3", zone="east")]
    show("audit", objects=[*nodes, pod("web", 3000, 8192, nodeName="n1")])

    assert browser.texts(".zone h2") == [
        "Zone east 2 nodes · cpu 38% · memory 13%",
        "Zone west 1 node · cpu 0% · memory 0%",
    ]
    assert browser.texts(".card") == [
        "n1cpu3 / 4memory8 / 32 Gipods1 / 110",
        "n3cpu0 / 4memory0 / 32 Gipods0 / 110",
        "n2cordonedcpu0 / 4memory0 / 32 Gipods0 / 110",
    ]
    assert browser.evaluate("document.querySelector('.bar').style.getPropertyValue('--share')") == "75%"


def test_names_and_labels_stay_text(browser, show):
    nodes = [node(name, zone=name, labels={name: name}) for name in AWKWARD]
    pods = [pod(name, **mounting(name)) for name in AWKWARD]
    show("audit", objects=[*nodes, *pods, node("turned\u202eround\x1b")])

    assert browser.evaluate("document.title") == "berth audit"
    assert browser.evaluate("[document.scripts.length, document.images.length]") == [2, 0]
    assert sorted(browser.texts(".card > button")) == sorted([*AWKWARD, "turned\\u202eround\\u001b"])
    assert {f"default/{name}" for name in AWKWARD} <= set(browser.texts("td"))
    for name in AWKWARD:
        browser.press("Escape")
        browser.evaluate(
            f"[...document.querySelectorAll('button')].find(b => b.innerText == {json.dumps(name)}).click()"
        )
        assert f"{name}={name}" in browser.texts(".facts li")


def test_the_page_runs_no_script_but_its_own(browser, show):
    show("audit", objects=[node("n1")])

    script = "Object.assign(document.createElement('script'), {text: 'window.ran = 1'})"
    browser.evaluate(f"try {{ document.body.append({script}) }} catch {{}}")
    assert browser.evaluate("window.ran") is None
    browser.events[:] = [event for event in browser.events if event["method"] != "Log.entryAdded"]


def test_searching_narrows_nodes_and_rows(browser, show):
    nodes = [node("n1", labels={"pool": "gpu"}), node("n10"), node("n2")]
    show("audit", objects=[*nodes, pod("web", **mounting("logs")), pod("db", **mounting("data"))])

    assert search(browser, "POOL=gpu") == "1 node, 0 rows"
    assert search(browser, "n1") == "2 nodes, 0 rows"
    assert search(browser, '"n1"') == "1 node, 0 rows"
    assert search(browser, "missingclaim") == "0 nodes, 2 rows"
    assert search(browser, "missingclaim logs") == "0 nodes, 1 row"
    assert "default/web" in browser.texts("td")
    assert search(browser, "(.*") == "0 nodes, 0 rows"
    browser.press("Escape")
    assert (len(browser.texts(".card")), len(browser.texts("tbody tr"))) == (3, 2)


def test_a_large_report_draws_little_and_works_from_the_keyboard(browser, show):
    nodes = [node(f"n{i:04}", zone=f"z{i % 3}") for i in range(5000)]
    pods = [pod(f"p{i:04}", **mounting("data")) for i in range(2000)]
    show("audit", "--checks=MissingClaim", objects=nodes + pods)

    assert (len(browser.texts(".tile")), len(browser.texts("tbody tr"))) == (5000, 25)
    browser.press("/", "Tab", "ArrowRight", "Enter")
    assert browser.texts(".card > button") == ["n0003"]
    browser.press("Escape", "Tab", "Tab", "Tab", "Tab", "Enter")  # past three zones, to the table's button
    assert len(browser.texts("tbody tr")) == 525
    assert search(browser, "p1999") == "0 nodes, 1 row"


def test_it_follows_a_dark_colour_scheme(browser, show):
    show("audit", objects=[node("n1")], scheme="dark")

    assert browser.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 22, 28)"


def test_devices_are_shown_on_nodes_in_causes_and_as_given(show, browser):
    pods = [pod(name, **claiming_from("gpu")) for name in ("first", "second")]
    show("simulate", objects=[gpu_class(), node("n1"), gpus("n1", 3), gpu_template("gpu", count=2), *pods])
    cells = browser.texts("td")

    assert f"devices/{GPU_DRIVER}" in browser.texts(".fills span") and "2 / 3" in browser.texts(".fills span")
    assert "n1/gpu-0, n1/gpu-1" in cells and "lower request gpu of claim template gpu from 2 to 1 device" in cells
    assert any("2 in use by pod default/first" in cell for cell in cells)
