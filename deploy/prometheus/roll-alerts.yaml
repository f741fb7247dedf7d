# These expect `berth roll --status --metrics-port=PORT` to be scraped. docs/roll.md says what to do about them.
groups:
  - name: berth-roll
    rules:
      - alert: BerthDrainError
        expr: berth_roll_drain_error > 0
        labels: {severity: warning}
        annotations:
          summary: A roll has stopped, because node {{ $labels.node }} did not drain.
