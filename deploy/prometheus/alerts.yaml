# These expect berth's replicas to be scraped as job="berth". docs/operating.md says what to do about each.
groups:
  - name: berth
    rules:
      - alert: BerthDown
        expr: absent(up{job="berth"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No berth replica can be scraped.
      - alert: BerthHasNoLeader
        expr: max(leader_election_master_status{job="berth"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No berth replica holds the lease, so berth is placing no pods.
      - alert: BerthSchedulingErrors
        expr: sum(rate(scheduler_schedule_attempts_total{job="berth", result="error"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Binds, volume bindings or extenders keep failing.
      - alert: BerthFallingBehind
        expr: sum(scheduler_pending_pods{job="berth", queue="active"}) > 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Pods are arriving faster than berth may bind them.
      - alert: BerthPodsUnschedulable
        expr: sum(scheduler_pending_pods{job="berth", queue="unschedulable"}) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Some pods fit on no node.
      - alert: BerthApiErrors
        expr: >
          sum(rate(rest_client_requests_total{job="berth", code=~"401|403|5..|<error>"}[5m]))
          / sum(rate(rest_client_requests_total{job="berth"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than a tenth of berth's requests to the API server fail.
      - alert: BerthCacheDrift
        expr: sum(increase(berth_cache_drift_total{job="berth"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: berth's cache differed from the API server, and was repaired.
      - alert: BerthEventsDropped
        expr: sum(increase(berth_events_dropped_total{job="berth"}[30m])) > 0
        labels: {severity: info}
        annotations:
          summary: Some Kubernetes events were not written. Placement is not affected.
