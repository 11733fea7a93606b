# The signals' causes are in logs.yaml.
checks:
  - id: metrics.signals
    title: Replays, duplicates, rejections, retries and transitions are counted
    for: metrics
    level: must
    alone: true
    does: Causes each declared signal. Its counter, summed over labels, must rise, and not by itself or with a plain request.
    why: A jump in any of these is the first sign of a broken caller, a wrong secret or an outage.
    fix: Raise a counter where each of them happens.
    saw: causing the signal raised its counter
    causes: signals
