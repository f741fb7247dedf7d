"""The pages of -o html, in headless Chromium."""

import json
import re

import pytest

from autoscale_plans import pods, pool, running
from drain_cases import app, bare, nodes
from lab import ROOT
from lab.browser import Browser
from lab.devices import GPU_DRIVER, claiming_from, gpu_class, gpu_template, gpus
from lab.machines import described
from lab.objects import mounting, node, pod, spread, workload
from offline import ask, listing, read, taint
from page_cases import COMMANDS, LONG_NAMES, LONG_NODE, LONG_POD, MISFITS

pytestmark = pytest.mark.xdist_group("browser")

SHOP = ("-f", ROOT / "examples/shop")
IN_OVERVIEW = "document.querySelector('.verdict') !== null"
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
        return page

    yield show
    browser.evaluate("0")
    assert [event for event in browser.events if event["method"] in ("Runtime.exceptionThrown", "Log.entryAdded")] == []
    requests = [event["params"] for event in browser.events if event["method"] == "Network.requestWillBeSent"]
    assert {request["request"]["url"] for request in requests} == {page.as_uri()}


def search(browser, query):
    browser.evaluate("search.focus(), search.select()")
    browser.type(query)
    return browser.texts("#matches")[0]


def rows(browser, title):
    """Those that are shown of the table with this title, each by its columns."""
    return browser.evaluate(f"""[...document.querySelectorAll(".listing")]
        .filter(each => each.querySelector("h2 span").textContent === {json.dumps(title)})
        .flatMap(each => [...each.querySelectorAll("tbody tr")])
        .map(row => Object.fromEntries([...row.cells].map(cell => [cell.dataset.column, cell.textContent])))""")


def column(browser, title, name):
    return [row[name] for row in rows(browser, title)]


def figures(browser):
    return dict(zip(browser.texts(".figures dt"), browser.texts(".figures dd"), strict=True))


def choose(browser, name, value):
    browser.evaluate(f"""{{
        const select = document.querySelector("select[name={name}]");
        select.value = {json.dumps(value)};
        select.dispatchEvent(new Event("change"));
    }}""")


def leave(browser):
    browser.press("Escape")
    browser.wait_until(IN_OVERVIEW)


def focused(browser):
    return browser.evaluate("document.activeElement.textContent")


def words(text):
    return re.findall(r"[^\s-]+", text)


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[:24])
def test_each_page_leads_with_its_answer_and_fits_a_phone_a_desktop_and_paper(berth, browser, show, command):
    text = read(berth, LONG_NAMES, *command.split())
    show(*command.split(), objects=LONG_NAMES)

    verdict, steps = browser.texts("main > *")[:2]
    assert browser.texts(".verdict .headline")[0] in text, verdict
    assert steps.startswith("What to do") and browser.texts(".steps .action")
    for place in ("#show=after", f"#node={LONG_NODE}", f"#pod={LONG_POD}", "#q=openshift&order=fullest"):
        browser.follow(place)
        assert "This page has no" not in browser.texts("main")[0]
        for width, media in ((390, "screen"), (1280, "screen"), (700, "print")):
            browser.resize(width, media=media)
            assert browser.evaluate(MISFITS) == [], (place, width)


def test_the_gate_asks_only_for_what_the_release_lacks(browser, show, tmp_path):
    (cluster := tmp_path / "cluster.json").write_text(listing(LONG_NAMES))
    show("simulate", "--gate", "-f", cluster, objects=[workload("Deployment", pod("w" * 63, 5000), replicas=1)])

    assert browser.texts(".verdict.bad .headline") == ["The release fails: 1 problem."]
    assert browser.texts(".steps .subjects") == [f"Deployment/default/{'w' * 63}"]
    assert browser.evaluate(MISFITS) == []
    browser.resize(390)
    assert browser.evaluate(MISFITS) == []


def test_the_check_of_the_layout_finds_what_is_cut_off_collapsed_or_tiny(browser, show):
    show("audit", objects=LONG_NAMES, width=390)

    browser.evaluate("""document.querySelector(".card b").style.whiteSpace = "nowrap";
        document.querySelector(".card .bar").style.width = "5px";
        Object.assign(document.querySelector("select").style, {minHeight: 0, height: "12px"})""")
    assert {misfit.split(":")[0] for misfit in browser.evaluate(MISFITS)} == {"cut off", "collapsed", "tiny"}


def test_paper_has_the_rows_that_the_screen_folds_away(browser, show):
    show("audit", "--checks=MissingClaim", objects=[node("n1"), *pods(40, 100, **mounting("data"))])
    folded = len(browser.texts("tbody tr"))

    browser.evaluate(
        "addEventListener('beforeprint', () => { window.printed = document.querySelector('tbody').rows.length })"
    )
    browser.call("Page.printToPDF")
    assert (folded, browser.evaluate("printed"), len(browser.texts("tbody tr"))) == (10, 40, 10)


def test_a_simulation_shows_what_its_json_says(berth, browser, show):
    answer = berth.run("simulate", *SHOP, "-o", "json", status=1).json
    show("simulate", *SHOP)
    browser.click(".listing.good .more")

    assert len(browser.texts(".card")) == answer["nodeCount"]
    assert column(browser, "Pending", "Pod") == [each["pod"] for each in answer["pending"]]
    assert {(row["Pod"], row["Node"]) for row in rows(browser, "Placed")} == {
        (each["pod"], each["node"]) for each in answer["placed"]
    }


@pytest.mark.parametrize(
    "command", ["simulate", "explain", "audit", "capacity", "rebalance --plan", "autoscale --plan"]
)
def test_a_pending_pod_has_the_cause_and_the_fixes_that_explain_prints(berth, browser, show, command):
    objects = [*nodes(2), *bare("big", "n1", 3000), *bare("bigger", "n2", 3500), pod("web", 2000)]
    text = read(berth, objects, "explain", "web", status=1)
    show(*command.split(), objects=objects)

    if command in ("simulate", "explain"):
        assert browser.texts(".steps .action") == ["Lower its cpu request from 2 to 1 (then fits on n1)"]
    else:
        search(browser, "pending")
    browser.click(".listing a", "default/web")
    assert words(browser.evaluate("document.querySelector('.passages').innerText"))[: len(words(text))] == words(text)
    assert ask(berth, objects, "explain", "web")["message"] in browser.texts(".passages p")


def test_pods_beyond_the_limit_on_explanations_still_have_their_cause(browser, show):
    page = show("explain", objects=[node("n1"), *(pod(f"p{i:03}", 5000 + i) for i in range(503))])

    assert "For 3 of the pods this page has the cause but no fix" in browser.texts(".verdict")[0]
    browser.open(page, "#pod=default/p502")
    assert "too little cpu" in browser.texts(".passages")[0] and browser.texts(".item") == []


def test_the_page_of_one_pod_has_every_fix_and_a_verdict_on_every_node(berth, browser, show):
    answer = berth.run("explain", "analytics/train-ranker", *SHOP, "-o", "json", status=1).json
    show("explain", "analytics/train-ranker", *SHOP)

    assert len(browser.texts(".steps .action")) == len(answer["suggestions"]) > 1
    misses = column(browser, "Nodes that it does not fit, the nearest first", "Node")
    assert misses[0] == "gpu-a1" and sorted(misses) == sorted(each["name"] for each in answer["nodes"])


def test_nodes_come_in_natural_order_or_ranked_by_how_full_they_are(browser, show):
    loads = [
        pod("a", 1000, nodeName="node-1"),
        pod("b", 100, 31130, nodeName="node-10"),
        pod("c", 3000, nodeName="node-2"),
    ]
    show("audit", objects=[node("node-10"), node("node-2"), node("node-1"), node("far", zone="b"), *loads])

    assert browser.texts(".card b") == ["node-1", "node-2", "node-10", "far"]
    assert browser.texts(".zone h3") == ["Zone a 3 nodes · cpu 34% · memory 32%", "Zone b 1 node · cpu 0% · memory 0%"]
    assert browser.texts(".fullest span span") == ["node-10 (memory 95%)", "node-2 (cpu 75%)", "node-1 (cpu 25%)"]
    assert browser.texts(".legend li") == ["share requested", "90% or more"]
    assert browser.texts(".fill:has(.high)") == ["memory95%"]
    choose(browser, "order", "fullest")
    assert browser.texts(".card b") == ["node-10", "node-2", "node-1", "far"]
    choose(browser, "order", "cpu")
    assert browser.texts(".card b") == ["node-2", "node-1", "node-10", "far"]


def test_a_drain_is_a_plan_whose_cordon_is_not_the_present(browser, show):
    show("drain", "n1", "--plan", objects=[*nodes(2), node("n3", unschedulable=True), *app("web", "n1", 2000)])

    assert browser.texts("#kind") == ["A plan: nothing has been changed"]
    assert browser.texts(".mark:not(.planned)") == ["cordoned"]
    assert browser.texts(".mark.planned") == ["would be cordoned", "to drain"]
    assert browser.texts(".fill:first-child .share") == ["50% → 0%", "0% → 50%", "0%"]
    choose(browser, "show", "now")
    assert (browser.texts(".mark"), browser.texts(".fill:first-child .share")) == (["cordoned"], ["50%", "0%", "0%"])


def test_simulated_taints_are_told_from_real_ones(browser, show):
    page = show("simulate", "--outage=n1", objects=[node("n1", taints=[taint("own")]), node("n2"), *app("web", "n1")])
    browser.open(page, "#node=n1")

    notes = {row["Taint"]: row["Note"] for row in rows(browser, "Taints")}
    assert notes.pop("own:NoSchedule") == ""
    assert set(notes.values()) == {"would be added"}
    assert column(browser, "Pods", "Note") == ["would move from n1 to n2", "would be terminating"]


def test_a_roll_is_a_plan_with_waves(browser, show):
    show("roll", "--plan", objects=[*nodes(2), *app("web", "n1")])

    assert browser.texts("#kind") == ["A plan: nothing has been changed"]
    assert sorted(column(browser, "Waves", "Nodes")) == ["n1", "n2"]
    assert sorted(browser.texts(".mark.planned")) == sorted(browser.texts(".mark")) == ["wave 1", "wave 2"]


def test_a_scale_plan_has_the_fleet_and_its_cost_before_and_after(berth, browser, show):
    small = pool("small", 3, notes=described() | {"berth/price": "0.25"})
    large = pool("large", 0, notes=described(8000) | {"berth/price": "2"})
    loads = [running("pinned", "small0", owner=None), running("moves", "small1"), running("busy", "small2", 3000)]
    objects = [*small, *large, *loads, pod("waits", 6000)]
    answer = ask(berth, objects, "autoscale", "--plan")
    show("autoscale", "--plan", objects=objects)

    assert browser.texts("#kind") == ["A plan: nothing has been changed"]
    assert figures(browser)["Cost an hour"] == "0.750 → 2.50" and figures(browser)["Pods pending"] == "1 → 0"
    fleet = [
        [row[key] for key in ("Group", "Nodes now", "Nodes after", "Cost after")]
        for row in rows(browser, "Fleet, with costs for an hour")
    ]
    assert fleet == [["default/large", "0", "1", "2.00"], ["default/small", "3", "2", "0.500"]]
    assert rows(browser, "Moves") == [
        {key.title(): move[key] for key in ("pod", "from", "to")} for move in answer["moves"]
    ]
    assert column(browser, "What keeps each node, by idle cost", "Node") == ["small0", "small2"]
    assert browser.texts(".card:has(.planned) > :first-child") == [
        "default/large#1 would be added",
        "small1 would be gone",
    ]
    browser.click(".card b", answer["moves"][0]["to"])
    assert f"would move from small1 to {answer['moves'][0]['to']}" in column(browser, "Pods", "Note")


def test_a_swap_shows_the_new_node_with_its_daemons_and_the_pods_that_move(berth, browser, show):
    dear = pool("dear", 1, notes=described(8000) | {"berth/price": "1"}, millicpu=8000)
    cheap = pool("cheap", notes=described() | {"berth/price": "0.25"})
    objects = [*dear, *cheap, *app("web", "dear0 dear0", 1500), *app("agent", "dear0", 500, kind="DaemonSet")]
    show("autoscale", "--plan", "--consolidate", objects=objects)

    assert browser.texts(".headline")[1] == "It saves 547.50 a month, or 75.0%."
    assert [(row["Add"], row["Remove"]) for row in rows(browser, "Swaps, in order")] == [("default/cheap#1", "dear0")]
    assert (figures(browser)["Pods on nodes"], figures(browser)["cpu requested"]) == ("3", "44% → 88%")
    browser.click(".card b", "default/cheap#1")
    assert column(browser, "Pods", "Workload") == ["DaemonSet default/agent", *["Deployment default/web"] * 2]


def test_a_rebalance_is_a_plan_with_the_moves_of_its_json(berth, browser, show):
    objects = [node("n1"), node("n2", zone="b"), *app("web", "n1 n1 n1 n1", 1000, **spread("web"))]
    answer = ask(berth, objects, "rebalance", "--plan")
    show("rebalance", "--plan", objects=objects)

    assert browser.texts("#kind") == ["A plan: nothing has been changed"]
    assert sorted(column(browser, "Moves", "Pod")) == sorted(move["pod"] for move in answer["moves"])
    assert browser.texts(".fill:first-child .share") == ["100% → 50%", "0% → 50%"]


def test_capacity_has_the_free_room_and_the_spare_nodes_of_its_json(berth, browser, show):
    objects = [*nodes(2), node("n3", zone="b"), *app("web", "n1", 1000), *bare("db", "n3", 2500)]
    answer = ask(berth, objects, "capacity", "deploy/web")
    show("capacity", "deploy/web", objects=objects)

    assert browser.texts(".headline")[0].startswith("8 more pods")
    assert column(browser, "Free room", "cpu") == ["7 of 8", "1.5 of 4"]
    assert column(browser, "Room for more of its pods", "Pods") == ["3", "4", "1"]
    assert browser.texts(".card:has(.mark) b") == answer["spare"] != []
    assert rows(browser, "Not spare, once the spare nodes have gone")[-1]["Pod"] == "default/db"


def test_a_new_node_lists_all_its_pods(browser, show):
    show("autoscale", "--plan", objects=[*pool("a"), *pods(30, 100)])

    browser.click(".card b", "default/a#1")
    assert column(browser, "Pods", "Pod") == [f"default/p{number}" for number in range(30)]


def test_a_node_has_all_its_pods_and_each_resource_that_they_ask_for(browser, show):
    hungry = app("web", "n1")
    hungry[-1]["spec"]["containers"][0]["resources"]["requests"]["ephemeral-storage"] = "5Gi"
    hosts = nodes(2, room={"ephemeral-storage": "20Gi"})
    show(
        "drain", "n1", "--plan", "--ignore-daemonsets", objects=[*hosts, *hungry, *app("agent", "n1", kind="DaemonSet")]
    )
    browser.click(".card b", "n1")

    assert [(row["Pod"], row["ephemeral-storage"], row["Note"]) for row in rows(browser, "Pods")] == [
        ("default/agent-0", "", ""),
        ("default/web-0", "5Gi", "would move from n1 to n2"),
    ]
    assert column(browser, "Resources, now → after the plan", "Requested") == [
        "0.2 → 0.1",
        "200Mi → 100Mi",
        "2 → 1",
        "5Gi → 0",
    ]
    assert column(browser, "Not evicted", "Pod") == ["default/agent-0"]
    assert column(browser, "Moves", "To") == ["n2"]


def test_a_lost_empty_node_can_be_opened_and_left(browser, show):
    show("simulate", "--without=n2", objects=nodes(2))

    browser.click(".card b", "n2")
    assert (browser.texts(".mark"), browser.texts(".facts dd")) == (["would be gone", "lost"], ["a", "none"])
    browser.click(".back")
    browser.wait_until(IN_OVERVIEW)
    assert browser.texts(".card b") == ["n1", "n2"]


def test_a_search_finds_titles_warnings_rows_nodes_and_pods(browser, show):
    hosts = [node("n1", labels={"pool": "gpu"}), node("n10"), node("n2")]
    show("drain", "n2", "--plan", objects=[*hosts, *app("web", "n2", absent=True), *bare("db", "n10")])
    warning = browser.texts(".warnings li")[0]

    assert "1 warning" in search(browser, warning.upper()) and browser.texts(".warnings li") == [warning]
    assert search(browser, "moves") == "1 row" and column(browser, "Moves", "Pod") == ["default/web-0"]
    assert search(browser, "draining safe") == "1 passage"
    assert search(browser, "POOL=gpu") == "1 node"
    assert "2 nodes" in search(browser, "n1") and "1 node" in search(browser, '"n1"')
    assert search(browser, "default/db") == "1 pod" and column(browser, "Pods", "Node") == ["n10"]
    assert search(browser, "(.*") == "Nothing matches"
    browser.press("Escape")
    assert len(browser.texts(".card")) == 3


def test_back_reload_and_a_link_keep_the_place(browser, show):
    page = show("simulate", objects=[*nodes(3), workload("Deployment", pod("web", 10), replicas=60)], height=400)
    search(browser, "web")
    browser.click(".listing.good .more")
    name = column(browser, "Placed", "Pod")[45]
    browser.click(".listing.good a", name)
    link = browser.evaluate("location.hash")

    def place():
        return (browser.evaluate("[search.value, scrollY]"), len(rows(browser, "Placed")), focused(browser))

    assert browser.texts(".subject h2") == [f"Pod {name}"]
    browser.travel(-1)
    left = place()
    assert left[0][0] == "web" and left[0][1] > 400 and left[1:] == (60, name)
    browser.press("Enter")
    browser.click(".facts a")
    leave(browser)
    assert place() == left
    browser.reload()
    assert place() == left
    browser.travel(-1)
    assert browser.evaluate("search.value") == "" and browser.texts(".figures")
    browser.open(page, link)
    assert browser.texts(".subject h2") == [f"Pod {name}"]


def test_the_keyboard_reaches_a_node_among_5000_and_comes_back_to_it(browser, show):
    hosts = [node(f"n{i}", zone=f"z{i % 3}", unschedulable=i == 4998) for i in range(5000)]
    show("audit", "--checks=MissingClaim", objects=hosts + pods(2000, 100, **mounting("data")), width=390)

    assert browser.evaluate("document.querySelectorAll('*').length") < 1500
    assert browser.evaluate(MISFITS) == []
    browser.evaluate("document.querySelector('select').focus()")
    browser.press("Tab", "Enter")
    assert browser.texts(".subject h2") == ["Node n4998"]
    browser.travel(-1)
    browser.press("ArrowRight", "ArrowRight", "Enter")
    assert browser.texts(".subject h2") == ["Node n3"]
    browser.travel(-1)
    browser.press("Tab", "Enter")
    assert len(browser.texts(".zone:first-child .tile")) == 700
    browser.press("/")
    browser.type("p1999")
    assert column(browser, "Pods", "Pod") == ["default/p1999"]


def test_names_and_labels_stay_text(browser, show):
    hosts = [node(name, zone=name, labels={name: name}) for name in AWKWARD]
    waiting = [pod(name, **mounting(name)) for name in AWKWARD]
    show("simulate", objects=[*hosts, *waiting, node("turned\u202eround\x1b")])

    assert sorted(browser.texts(".card b")) == sorted([*AWKWARD, "turned\\u202eround\\u001b"])
    for name in AWKWARD:
        browser.click(".card b", name)
        assert f"{name}={name}" in browser.texts("td")
        leave(browser)
        browser.click("td a", f"default/{name}")
        assert browser.texts(".subject h2") == [f"Pod default/{name}"] and browser.texts(".passages")
        assert browser.evaluate("[document.scripts.length, document.images.length]") == [2, 0]
        leave(browser)
    assert browser.evaluate("document.title") == "berth simulate"


def test_the_page_runs_no_script_but_its_own(browser, show):
    show("audit", objects=[node("n1")])

    script = "Object.assign(document.createElement('script'), {text: 'window.ran = 1'})"
    browser.evaluate(f"try {{ document.body.append({script}) }} catch {{}}")
    assert browser.evaluate("window.ran") is None
    browser.events[:] = [event for event in browser.events if event["method"] != "Log.entryAdded"]


def test_it_follows_a_dark_colour_scheme(browser, show):
    show("audit", objects=[node("n1")], scheme="dark")

    assert browser.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 22, 28)"


def test_devices_are_shown_on_nodes_in_causes_and_as_given(show, browser):
    claimants = [pod(name, **claiming_from("gpu")) for name in ("first", "second")]
    show("simulate", objects=[gpu_class(), node("n1"), gpus("n1", 3), gpu_template("gpu", count=2), *claimants])

    assert f"devices/{GPU_DRIVER}0% → 67%" in browser.texts(".fill")
    assert column(browser, "Devices given", "Devices") == ["n1/gpu-0, n1/gpu-1"]
    assert browser.texts(".action")[0].startswith("Lower request gpu of claim template gpu from 2 to 1 device")
    browser.click("td a", "default/second")
    assert "2 in use by pod default/first" in browser.texts(".passages")[0]
