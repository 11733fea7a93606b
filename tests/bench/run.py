"""Runs the benchmarks whose names have one of the given texts, or all. Exits 1 if a figure misses its target."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from exploring import explore_clean, explore_faults
from race_precision import narrow_window, spread, under_load
from staging import large_api, staging_demo, staging_race
from speed import against_k6, against_size, demo_and_report, requests_for_each
from support import Bench


def main() -> int:
    held = []
    for benchmark in (against_k6, against_size, requests_for_each, demo_and_report, spread, narrow_window, under_load,
                      large_api, staging_race, staging_demo, explore_clean, explore_faults):
        if any(text in benchmark.__name__ for text in sys.argv[1:] or [""]):
            with Bench() as bench:
                held += benchmark(bench)
    return 0 if held and all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
