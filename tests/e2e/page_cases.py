"""A cluster with the longest names, on which every command has something to say, and a check of a page's layout."""

from autoscale_plans import pool
from drain_cases import app, bare, limit
from lab.machines import described
from lab.objects import HOST, mounting, node, pod, spread
from offline import taint

GROUP = "ci-op-7f3k2v9x-4c1d8-openshift-worker-memoryoptimized-us-central1-a"
ZONE = "northamericanortheast1availabilityzonewithoutanyhyphenatall0001"
OPERATOR = "openshift-cluster-storage-operator-csi-snapshot-controller-op"
RESOURCE = "openshift.example.test/sriovnetdevicemellanoxconnectx6dxrdmasharedpool"
LONG_NODE = f"{GROUP}0"
LONG_POD = f"default/openshift{'x' * 244}"

LONG_NAMES = [
    *pool(GROUP, 3, (0, 5), described(zone=ZONE) | {"berth/price": "0.384"}, zone=ZONE),
    node(f"openshift{'n' * 244}", zone="b", room={RESOURCE: "8"}, taints=[taint(RESOURCE, "v" * 63)]),
    *app(OPERATOR, f"{LONG_NODE} {LONG_NODE}", 1500),
    *limit(OPERATOR, maxUnavailable=0),
    *app(f"{OPERATOR}2", f"{LONG_NODE} {GROUP}1", absent=True),
    *app("openshift-spread", f"{GROUP}2 {GROUP}2 {GROUP}2", **spread("openshift-spread", HOST)),
    *app("openshift-daemon", LONG_NODE, kind="DaemonSet"),
    *bare(f"installer-9-{LONG_NODE}", LONG_NODE),
    pod(LONG_POD.split("/")[1], 9000, app="large", limits={RESOURCE: "1"}),
    pod(f"{OPERATOR}-with-claim", app="claimant", **mounting("c" * 63)),
    pod(f"{OPERATOR}-fits", app="small"),
]

COMMANDS = [
    "simulate",
    f"simulate --without={LONG_NODE}",
    "explain",
    f"explain {LONG_POD}",
    f"explain {OPERATOR}-fits",
    "audit",
    f"capacity deploy/{OPERATOR} --by=kubernetes.io/hostname",
    f"drain {LONG_NODE} --plan --ignore-daemonsets",
    "roll --plan",
    "autoscale --plan",
    "autoscale --plan --consolidate",
    "rebalance --plan",
]

# What sticks out of its box or the window, squeezed bars and words, and targets under 24 px outside sentences.
MISFITS = """[...document.querySelectorAll("html, body *")].flatMap((each) => {
    const box = each.getBoundingClientRect();
    const isInline = getComputedStyle(each).display === "inline";
    const faults = {
        "cut off": box.left < 0 || box.right > document.documentElement.clientWidth + 1
            || (!isInline && !each.matches("select, input, .bar") && each.scrollWidth > each.clientWidth + 1),
        "collapsed": each.matches(".card .bar") ? box.width < 60
            : each.matches("th > div") && each.textContent.length < 9 && box.height > 25,
        "tiny": each.matches(isInline ? "td a" : "a, button, select, input") && box.height < 24,
    };
    return Object.keys(faults).filter((fault) => box.width > 0 && faults[fault])
        .map((fault) => `${fault}: ${each.tagName}.${each.className} ${each.textContent.slice(0, 40)}`);
})"""
