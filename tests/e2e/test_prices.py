"""What nodes cost: the sources of prices, the bill, and the groups that a plan infers. Nodes have 4 cpu and 32 GiB."""

import gzip

import pytest

from autoscale_plans import edited, full, growth, plan, pods, pool, running
from lab import wait_for
from lab.autoscaler import replica
from lab.devices import GPU_DRIVER
from lab.machines import described, group
from lab.objects import ZONE, node

TYPE, REGION = "node.kubernetes.io/instance-type", "topology.kubernetes.io/region"
HEADER = "EndTimestamp,InstanceID,Region,AssetClass,InstanceIDField,InstanceType,MarketPriceHourly,Version"
UNITS = ("--price-per-cpu=0.1", "--price-per-gib=0.01")


def row(price, key="", value="", *, region="", kind="node", instance_type=""):
    return f"2019-04-17 23:34:22 UTC,{value},{region},{kind},{key},{instance_type},{price},"


def priced(price, name="a", size=1):
    return pool(name, size, notes=described() | {"berth/price": price})


def machine_with(labels=None, provider_id=None, notes=None, **room):
    """Group a, whose one node is a0."""
    objects = pool("a", 1)
    made = objects[-1]
    made["metadata"]["labels"] |= {TYPE: "m5.xlarge", REGION: "us-east-1"} | (labels or {})
    made["metadata"]["annotations"] = notes or {}
    made["status"]["capacity"].update(room)
    return edited(
        edited(objects, "Node", "a0", spec={"providerID": provider_id or "lab://a0"}),
        "Machine",
        "a0",
        spec={"providerID": provider_id or "lab://a0"},
    )


@pytest.fixture
def price_file(tmp_path):
    def write(content):
        path = tmp_path / "prices.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return f"--prices={path}"

    return write


def prices(result):
    return {each["group"].partition("/")[2]: each["price"] for each in result.json["groups"]}


def unpriced(result):
    return [text for text in result.json["warnings"] if "price" in text]


BY_TYPE = f"metadata.labels.{TYPE}"
GPUS = {"nvidia.com/gpu": "2"}
T4 = machine_with({"gpu.product": "Tesla-T4"}, **GPUS)
NODE_ROW = row(1, "metadata.name", "a0")
PRICED = {
    "by name": (machine_with(), [row(1.5, "metadata.name", "A0")], (), 1.5),
    "by label": (machine_with(), [row(9, BY_TYPE, "m5.large"), row(1.5, BY_TYPE, "M5.xlarge")], (), 1.5),
    "by provider ID": (machine_with(), [row(1.5, "spec.providerID", "lab://a0")], (), 1.5),
    "by instance ID": (machine_with(None, "aws:///us-east-1b/i-0f"), [row(1.5, "spec.providerID", "i-0f")], (), 1.5),
    "by Azure's ID": (
        machine_with(None, "azure:///sub/RG/vm/7"),
        [row(1.5, "spec.providerID", "/sub/rg/vm/7")],
        (),
        1.5,
    ),
    "a name before a label": (machine_with(), [row(9, BY_TYPE, "m5.xlarge"), NODE_ROW], (), 1),
    "its region before any": (
        machine_with(),
        [row(p, BY_TYPE, "m5.xlarge", region=r) for p, r in [(1.5, "US-East-1"), (8, ""), (9, "eu-west-1")]],
        (),
        1.5,
    ),
    "the last of two rows": (machine_with(), [row(9, "metadata.name", "a0"), NODE_ROW], (), 1),
    "the mean of its type": (
        machine_with(),
        [row(p, "metadata.name", f"x{p}", region="us-east-1", instance_type="m5.xlarge") for p in (1, 2, 6)],
        (),
        3,
    ),
    "its own row before its type's": (machine_with(), [NODE_ROW, row(9, instance_type="m5.xlarge")], (), 1),
    "volumes are passed over": (machine_with(), [NODE_ROW, row(9, "metadata.name", "a0", kind="pv")], (), 1),
    "GPUs on top": (T4, [NODE_ROW, row(0.25, "gpu.product", "tesla-t4", kind="gpu")], (), 1.5),
    "GPUs included": (T4, [NODE_ROW], ("--price-per-gpu=7",), 1),
    "units": (machine_with(), [], UNITS, 0.72),
    "units with GPUs": (T4, [], (*UNITS, "--price-per-gpu=1"), 2.72),
    "units with devices": (
        pool("a", notes=described(dra_driver=GPU_DRIVER, gpu_count="2")),
        [],
        (*UNITS, "--price-per-gpu=1"),
        2.72,
    ),
    "units for what the file lacks": (machine_with(), [row(9, "metadata.name", "other")], UNITS, 0.72),
    "the file before units": (machine_with(), [NODE_ROW], UNITS, 1),
    "a node's annotation before the file": (machine_with(notes={"berth/price": "2"}), [NODE_ROW], (), 2),
    "a group's annotation before all": (priced("3"), [NODE_ROW], UNITS, 3),
    "an empty group by its labels": (
        pool("a", notes=described(labels=f"{TYPE}=m5.xlarge")),
        [row(1.5, BY_TYPE, "m5.xlarge")],
        (),
        1.5,
    ),
    "the next node as the dearest": (pool("a", 2), [NODE_ROW, row(2, "metadata.name", "a1")], (), 2),
}


@pytest.mark.parametrize("case", PRICED)
def test_a_price_comes_from_the_first_source_that_has_it(berth, price_file, case):
    objects, rows, flags, price = PRICED[case]
    listed = [price_file("\n".join([HEADER, *rows]))] if rows else []
    result = plan(berth, objects, *flags, *listed, status=0)

    assert (prices(result), unpriced(result)) == ({"a": price}, [])


UNPRICED = {
    "no annotation": ([*pool("a", 1), *priced("1", "b")], [], (), "it has no annotation berth/price"),
    "asked to buy by price": (pool("a", 1), [], ("--expander=price",), "it has no annotation berth/price"),
    "asked to consolidate": (pool("a", 1), [], ("--consolidate",), "it has no annotation berth/price"),
    **{
        f"annotation {text}": (priced(text), [], UNITS, f'"{text}" is not a number above 0')
        for text in ("0", "-1", "1,5", "$1", "nan", "inf", "0x10", "1e99")
    },
    "another region": (
        machine_with(),
        [row(1, region="eu-west-1", instance_type="m5.xlarge")],
        (),
        "instance type m5.xlarge in region us-east-1",
    ),
    "another GPU": (T4, [NODE_ROW, row(1, "gpu.product", "a100", kind="gpu")], (), "its label gpu.product=Tesla-T4"),
    "no unit price for GPUs": (T4, [], UNITS, "it has GPUs"),
    "a row of 0": (machine_with(), [row(0, "metadata.name", "a0")], (), "add up to 0"),
}


@pytest.mark.parametrize("case", UNPRICED)
def test_a_group_without_a_price_is_named_and_is_not_free(berth, price_file, case):
    objects, rows, flags, cause = UNPRICED[case]
    listed = [price_file("\n".join([HEADER, *rows]))] if rows else []
    result = plan(berth, objects, *flags, *listed, status=0)

    assert prices(result)["a"] is None
    assert [text for text in unpriced(result) if text.startswith("group default/a has no price: ") and cause in text]
    assert result.json["cost"] is None or result.json["cost"]["unpricedNodes"] == 1


def test_a_member_without_a_price_is_named(berth, price_file):
    result = plan(berth, [*pool("a", 2), *full("a0", "a1")], price_file(f"{HEADER}\n{NODE_ROW}"), status=0)

    assert result.json["cost"] == {"before": 1, "after": 1, "unpricedNodes": 1}
    assert "group default/a has 1 node without a price, such as a1: no row" in unpriced(result)[0]


def test_nothing_speaks_of_prices_where_none_are_used(berth):
    result = plan(berth, pool("a", 1), status=0)

    assert (result.json["cost"], prices(result), result.json["warnings"]) == (None, {"a": None}, [])


CLEAN = f"{HEADER}\n{row(9, 'metadata.name', 'other')}\n{row(0.125, 'metadata.name', 'a0')}\n"
SAVED = {
    "Windows": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "an old Mac": CLEAN.replace("\n", "\r"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons and decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace("0.125", "0,125\u00a0€"),
    "a quoted decimal comma": CLEAN.replace("0.125", '"0,125"'),
    "a currency": CLEAN.replace("0.125", " $0.125 "),
    "an exponent": CLEAN.replace("0.125", "1.25E-01"),
    "a title and empty rows": 'Our "prices",,,\n\n' + CLEAN.replace("\n", "\n,,,,,,,\n"),
    "comments": f'# Format: {HEADER}\n{CLEAN}# a 19" rack\n"# saved, again",,\n',
    "no header": CLEAN.partition("\n")[2],
    "two files joined": f"{HEADER}\n{CLEAN}",
    "other columns": 'Note,market price hourly,Instance ID,instance_id_field\n"two\nlines",0.125,a0,metadata.name',
}


@pytest.mark.parametrize("case", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(berth, price_file, case):
    assert prices(plan(berth, pool("a", 1), price_file(SAVED[case]), status=0)) == {"a": 0.125}


MALFORMED = {
    "a word": (row("cheap", "metadata.name", "b"), ':3: MarketPriceHourly "cheap" is not a number'),
    "not finite": (row("inf", "metadata.name", "b"), ':3: MarketPriceHourly "inf" is not a number'),
    "huge": (row("1e999", "metadata.name", "b"), ':3: MarketPriceHourly "1e999" is above the limit'),
    "negative": (row(-1, "metadata.name", "b"), ':3: MarketPriceHourly "-1" is negative'),
    "no price": (row("", "metadata.name", "b"), ":3: MarketPriceHourly is empty"),
    "an unquoted comma": (row("0,125", "metadata.name", "b"), ":3: the row has 9 cells, where the header has 8"),
    "cut short": (",b,,node", ":3: the row has 4 cells"),
    "thousands or not": (row('"1,234"', "metadata.name", "b"), ':3: MarketPriceHourly "1,234" may have decimals or'),
    "two marks": (row(0.5, BY_TYPE, "b") + "\n" + row('"0,5"', BY_TYPE, "c"), ':4: MarketPriceHourly "0,5" has ","'),
    "two currencies": (
        row("$1", BY_TYPE, "b") + "\n" + row("1 €", BY_TYPE, "c"),
        ':4: MarketPriceHourly "1 €" is in €',
    ),
    "a class": (row(1, BY_TYPE, "b", kind="nod"), ':3: AssetClass "nod" is not node, gpu or pv'),
    "a field": (row(1, "name", "b"), ':3: InstanceIDField "name" is not metadata.name'),
    "an annotation": (row(1, "metadata.annotations.k", "b"), ':3: InstanceIDField "metadata.annotations.k" is not sup'),
    "nothing to match": (row(1), ":3: the row has no InstanceID and no InstanceType"),
    "an open quote": (f'"b\n{NODE_ROW}', ":3: a quotation mark is never closed"),
    "a stray quote": (row(1, BY_TYPE, 'b"c'), ":3: a quotation mark is out of place"),
    "binary": ("a\0b", ":3: has a NUL byte"),
}


@pytest.mark.parametrize("case", MALFORMED)
def test_a_malformed_file_gets_its_line_and_cause(berth, price_file, case):
    text, error = MALFORMED[case]

    assert f"prices.csv{error}" in plan(berth, [], price_file(f"{HEADER}\r\n{NODE_ROW}\n{text}\n"), status=2).stderr


def test_prices_that_cannot_be_used_are_refused(berth, price_file):
    def refusal(*flags):
        return plan(berth, [], *flags, status=2).stderr

    assert "prices.csv: has no row with a node's price" in refusal(price_file(HEADER))
    assert "prices.csv:1: the row has 2 cells, where a file with no header" in refusal(price_file("type,price\na,1"))
    assert "absent.csv: No such file" in refusal("--prices=absent.csv")
    assert "--price-per-cpu must be from 0" in refusal("--price-per-cpu=-1")
    assert "--price-per-gpu needs" in refusal("--price-per-gpu=1")


def test_the_bill_counts_what_is_paid_for_what_is_bought_and_what_goes(berth):
    in_b = pods(2, 3000, nodeSelector={ZONE: "b"})
    ordered = pool("b", target=1, notes=described(zone="b") | {"berth/price": "0.25"})
    objects = [*priced("1", size=2), running("kept", "a0", 3000), *ordered, *in_b]
    result = plan(berth, objects, status=0)

    assert (growth(result), [each["node"] for each in result.json["scaleDown"]]) == ({"b": 2}, ["a1"])
    assert result.json["cost"] == {"before": 2.25, "after": 1.5, "unpricedNodes": 0}
    assert [each["node"] for each in result.json["helped"]] == ["default/b#upcoming-1", "default/b#1"]
    assert [(each["node"], each["price"]) for each in result.json["kept"]] == [("a0", 1)]

    lines = [line.split() for line in plan(berth, objects, "-o=text", status=0).stdout.splitlines()]
    assert ["now", "2.25", "1642"] in lines
    assert ["after", "1.50", "1095"] in lines
    assert ["saving", "0.750", "547.50", "33.3%"] in lines


def members(result):
    return {each["group"].removeprefix("inferred/"): sorted(each["nodes"]) for each in result.json["groups"]}


def typed(name, labels=None, **more):
    return node(name, labels={TYPE: "m5"} | (labels or {}), **more)


def taint(key):
    return {"taints": [{"key": key, "effect": "NoSchedule"}]}


TOGETHER, APART = {"m5-a": ["n1", "n2"]}, {"m5-a": ["n1"], "m5-a-2": ["n2"]}
LIKENESS = {
    "the same": (typed("n2"), TOGETHER),
    "a little more memory": (typed("n2", room={"memory": "32.3Gi"}), TOGETHER),
    "cordoned": (typed("n2", unschedulable=True, **taint("node.kubernetes.io/unschedulable")), TOGETHER),
    "a label with its own name": (typed("n2", {"topology.disk.test/node": "n2"}), TOGETHER),
    "much more memory": (typed("n2", room={"memory": "64Gi"}), APART),
    "a GPU": (typed("n2", room=GPUS), APART),
    "a label": (typed("n2", {"karpenter.sh/capacity-type": "spot"}), APART),
    "a taint": (typed("n2", **taint("dedicated")), APART),
    "another zone": (typed("n2", zone="b"), {"m5-a": ["n1"], "m5-b": ["n2"]}),
    "a named pool": (typed("n2", {"eks.amazonaws.com/nodegroup": "web"}), {"m5-a": ["n1"], "web-m5-a": ["n2"]}),
    "no type": (node("n2", 2000), {"m5-a": ["n1"], "2cpu-32gi-a": ["n2"]}),
    "the control plane": (typed("n2", {"node-role.kubernetes.io/control-plane": ""}), {"m5-a": ["n1"]}),
    "an old master": (typed("n2", **taint("node-role.kubernetes.io/master")), {"m5-a": ["n1"]}),
    "a virtual node": (typed("n2", {"type": "virtual-kubelet"}), {"m5-a": ["n1"]}),
}


@pytest.mark.parametrize("case", LIKENESS)
def test_like_nodes_are_a_group_where_no_machine_api_has_any(berth, case):
    other, groups = LIKENESS[case]

    assert members(plan(berth, [typed("n1"), other], *UNITS, status=0)) == groups


def test_serial_numbers_do_not_tell_nodes_apart(berth):
    fleet = [typed(f"n{i}", {"asset": f"x{i}"}) for i in range(8)]

    assert list(members(plan(berth, fleet, *UNITS, status=0))) == ["m5-a"]


def test_inferred_groups_grow_and_shrink_and_the_plan_says_what_they_are(berth):
    master = typed("master", {"node-role.kubernetes.io/master": ""}, zone="c")
    objects = [master, typed("n1"), typed("n2", zone="b"), *full("n1"), *pods(2, 3000, nodeSelector={ZONE: "a"})]
    result = plan(berth, objects, *UNITS, status=0)

    assert growth(result) == {"inferred/m5-a": 3}
    assert [each["node"] for each in result.json["scaleDown"]] == ["n2"]
    assert result.json["cost"] == {"before": 1.44, "after": 2.16, "unpricedNodes": 0}
    assert "the groups are inferred from like nodes" in result.json["warnings"][0]
    assert plan(berth, objects, *UNITS, "-o=text", status=0).stdout.startswith("2 inferred node groups: ")


def test_groups_are_inferred_only_given_prices_and_where_none_were_meant(berth):
    annotated = typed("n1")
    annotated["metadata"]["annotations"] = {"berth/price": "2"}

    assert prices(plan(berth, [annotated], status=0)) == {"m5-a": 2}
    assert "given prices, a plan treats like nodes as a group" in plan(berth, [typed("n1")]).json["warnings"][0]
    assert prices(plan(berth, [*pool("a", 1), typed("static")], *UNITS)) == {"a": 0.72}
    assert prices(plan(berth, pool("a", 1, bounds=(3, 2)), *UNITS)) == {}
    assert prices(plan(berth, pool("a", 1), *UNITS, "--node-group-auto-discovery=clusterapi:namespace=x")) == {}


def test_metrics_give_the_cost_and_follow_the_price_file(lab, cloud, autoscaler, price_file):
    def metric(series):
        return autoscaler.metric(series, "berth_autoscaler_")

    def listing(price):
        return price_file(f"{HEADER}\n{row(price, 'metadata.labels.pool', 'a')}\n")

    cloud.add(group("a", 2))
    lab.add(replica("busy", cloud.created[0], 3000))
    cloud.add(group("b", 1, (1, 1)))
    process = autoscaler.start(listing(1.5), "--scale-down-unneeded-time=1h", "--emit-per-nodegroup-metrics")

    process.wait_for_log("group default/b has no price", 20)
    assert [metric(each) for each in ("hourly_cost", "planned_hourly_saving", "unpriced_nodes")] == [3, 1.5, 1]
    assert metric('node_group_hourly_cost{node_group="MachineDeployment/default/a"}') == 3
    assert 'hourly_cost{node_group="MachineDeployment/default/b"}' not in autoscaler.get("/metrics")

    listing(2.25)
    wait_for(lambda: metric("hourly_cost") == 4.5, 20, "the new price")
    listing("soon")
    process.wait_for_log("prices.csv:2: MarketPriceHourly", 20)
    assert metric("hourly_cost") == 4.5


def test_without_prices_no_metric_says_that_nodes_are_free(cloud, autoscaler):
    cloud.add(group("a", 1))
    autoscaler.start("--scale-down-unneeded-time=1h", "--quiet-hours=00:00-24:00").wait_for_log("is unneeded", 20)

    assert "\nberth_autoscaler_hourly_cost " not in autoscaler.get("/metrics")
    assert autoscaler.metric("quiet_hours", "berth_autoscaler_") == 1


def test_a_plan_warns_of_quiet_hours_and_refuses_those_that_it_cannot_read(berth):
    always = "--quiet-hours=Mon-Sun"

    assert "these are quiet hours" in plan(berth, pool("a"), always, status=0).json["warnings"][0]
    assert '--quiet-hours "9-5": expected a time' in plan(berth, [], "--quiet-hours=9-5", status=2).stderr
    assert '"Mars/Base" is not a time zone' in plan(berth, [], always, "--quiet-hours-zone=Mars/Base", status=2).stderr
