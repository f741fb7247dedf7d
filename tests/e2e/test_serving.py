"""The scheduler's HTTPS endpoints and its logs."""

import contextlib
import json
import re
import ssl
import subprocess

import pytest

from lab import binary, wait_for
from lab.endpoints import Endpoints
from lab.objects import node, pod, priorities
from lab.pki import Authority

PRIVATE = ("/metrics", "/metrics/resources", "/configz")


def start(lab, scheduler, *flags, config=None):
    endpoints = Endpoints(lab)
    process = scheduler.start(*endpoints.flags(), *flags, config=config)
    endpoints.wait_until_ready()
    return endpoints, process


def test_only_health_is_open_to_strangers(lab, scheduler):
    endpoints, _ = start(lab, scheduler)
    forged = Authority(lab.dir, "stranger").issue("forged", "/O=system:masters/CN=admin")

    for path in ("/healthz", "/livez", "/readyz"):
        assert endpoints.get(path) == (200, "ok")
    for path in (*PRIVATE, "/", "/healthz/../metrics"):
        assert endpoints.get(path)[0] == 403, path
        assert endpoints.get(path, token=lab.tokens["nobody"])[0] == 403, path
        assert endpoints.get(path, token="not-a-token")[0] == 401, path
        assert endpoints.get(path, certificate=forged)[0] == 401, path


def test_rights_come_from_the_api_server(lab, scheduler):
    token = lab.add_user("scraper", {"nonResourceURLs": ["/metrics"], "verbs": ["get"]})
    endpoints, _ = start(lab, scheduler)
    admin, guest = lab.ca.issue("boss", "/O=system:masters/CN=boss"), lab.ca.issue("guest")

    assert [endpoints.get(path, token=token)[0] for path in PRIVATE] == [200, 403, 403]
    assert [endpoints.get(path, certificate=admin)[0] for path in PRIVATE] == [200, 200, 200]
    assert [endpoints.get(path, certificate=guest)[0] for path in PRIVATE] == [403, 403, 403]


def test_configz_shows_the_configuration_in_force(lab, scheduler):
    endpoints, _ = start(lab, scheduler, config={"profiles": [{"schedulerName": "custom"}], "podMaxBackoffSeconds": 7})

    shown = json.loads(endpoints.get("/configz", token=lab.tokens["admin"])[1])["componentconfig"]

    assert shown["podMaxBackoffSeconds"] == 7
    assert [profile["schedulerName"] for profile in shown["profiles"]] == ["custom"]


def test_metrics_have_kube_scheduler_s_names_and_count_what_happened(lab, scheduler):
    lab.add(node("n0"), *priorities(high=100), pod("victim", 3000, nodeName="n0"))
    lab.add(pod("big", 9000), pod("gated", schedulingGates=[{"name": "example.test/gate"}]))
    endpoints, _ = start(lab, scheduler)
    for each in (pod("urgent", 3000, priorityClassName="high"), pod("web", 250)):
        lab.wait_until_bound(lab.create(each))
    exactly = {
        'scheduler_schedule_attempts_total{profile="default-scheduler",result="scheduled"}': 2,
        'scheduler_scheduling_attempt_duration_seconds_count{profile="default-scheduler",result="scheduled"}': 2,
        'scheduler_pod_scheduling_sli_duration_seconds_count{attempts="1"}': 1,
        'scheduler_pending_pods{queue="active"}': 0,
        'scheduler_pending_pods{queue="backoff"}': 0,
        'scheduler_pending_pods{queue="unschedulable"}': 1,
        'scheduler_pending_pods{queue="gated"}': 1,
        "scheduler_pod_scheduling_attempts_count": 2,
        "scheduler_preemption_victims_sum": 1,
        'leader_election_master_status{name="kube-scheduler"}': 1,
    }

    with contextlib.suppress(TimeoutError):
        wait_for(lambda: endpoints.metrics().items() >= exactly.items(), 10, "the last bind to be counted")

    samples = endpoints.metrics()
    assert {name: samples.get(name) for name in exactly} == exactly
    assert {name.partition("{")[0] for name, value in samples.items() if value > 0} >= {
        "scheduler_framework_extension_point_duration_seconds_count",
        "scheduler_scheduling_algorithm_duration_seconds_count",
        "scheduler_queue_incoming_pods_total",
        "scheduler_preemption_attempts_total",
        "rest_client_requests_total",
        "rest_client_request_duration_seconds_count",
        "process_cpu_seconds_total",
        "process_resident_memory_bytes",
    }
    requests = endpoints.metrics("/metrics/resources")
    assert [v for name, v in requests.items() if re.match(r'kube_pod_resource_request.*"web".*"cpu"', name)] == [0.25]
    for path in ("/metrics", "/metrics/resources"):
        text = endpoints.get(path, token=lab.tokens["admin"])[1]
        checked = subprocess.run([binary("promtool"), "check", "metrics"], input=text, capture_output=True, text=True)
        assert checked.returncode == 0, checked.stdout + checked.stderr


@pytest.mark.parametrize("form", ["text", "json"])
def test_logs_are_structured_and_hold_no_credential(lab, scheduler, form):
    lab.add(node("n0"), pod("web"), pod("big", 9000))
    endpoints, process = start(lab, scheduler, f"--logging-format={form}", "--v=10")
    secrets = [lab.tokens["scheduler"], lab.tokens["admin"], lab.tokens["nobody"], "a-mistyped-token"]
    for token in secrets:
        endpoints.get("/metrics", token=token)
    lab.wait_for_event(pod("web"), "Scheduled")
    assert process.stop() == 0

    log = process.log()
    assert [secret for secret in secrets if secret in log] == []
    if form == "json":
        lines = [json.loads(line) for line in log.splitlines()]
        assert all(line.keys() >= {"ts", "caller", "msg"} for line in lines)
        assert [line["node"] for line in lines if line["msg"] == "Successfully bound pod to node"] == ["n0"]
    else:
        assert all(re.match(r'[IWE]\d{4} [\d:.]{15} +\d+ \S+:\d+\] "', line) for line in log.splitlines())
        assert '"Successfully bound pod to node" pod="default/web" node="n0"' in log


def test_a_rotated_serving_certificate_is_used(lab, scheduler):
    """The first is from an authority that the test does not trust."""
    pair, endpoints = Authority(lab.dir, "stranger").issue("serving"), Endpoints(lab)
    scheduler.start_leader(*endpoints.flags(), f"--tls-cert-file={pair.cert}", f"--tls-private-key-file={pair.key}")
    with pytest.raises(ssl.SSLCertVerificationError):
        endpoints.get("/livez")

    lab.ca.issue("serving")

    endpoints.wait_until_ready()
