"""A few plans are carried out on the real control plane, and must end as they said. `make proof` tries hundreds."""

import pytest

from lab import ROOT
from lab.proof.stage import open_stage
from lab.proof.trial import Trial

# These end the same wherever their pods start. A change to what seeds draw calls for new ones.
EXPECTED = {
    391: ("true yes", ""),  # a drain with a budget
    923: ("true no", "violates PodSecurity"),  # a drain after the level was raised
    428: ("true yes", ""),  # a release of three Deployments
    310: ("true no", "exceeded quota"),  # a surge that the quota deadlocks
    160: ("true no", "field is immutable"),  # a Job's template
    120: ("true no", "no PriorityClass"),  # a StatefulSet's rollout, under kube-scheduler
}


@pytest.mark.slow
def test_plans_end_as_they_said(berth):
    with open_stage(berth.path) as stage:
        for seed, (verdict, fault) in EXPECTED.items():
            report = Trial(stage, seed, ROOT / "build/proof").run()
            assert report.verdict == verdict, str(report)
            assert fault in " ".join(report.faults), str(report)
