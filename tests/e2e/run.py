"""Runs the test_* functions of a folder's test_*.py files side by side, since they mostly wait.

A test takes a support.Bench, and one more argument if it is marked with @support.each.
"""

import argparse
import importlib
import os
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from support import KONTRAK, Bench, Skip


@dataclass
class Test:
    name: str
    function: Callable[..., None]
    arguments: tuple[object, ...] = ()

    def run(self) -> tuple[str, str]:
        """Gives the outcome, and what to print under the test's name."""
        bench = Bench()
        try:
            with bench:
                self.function(bench, *self.arguments)
        except Skip as reason:
            return "skipped", f"{reason}\n"
        except Exception:
            return "failed", traceback.format_exc() + bench.transcript()
        return "passed", ""


def discover(folder: Path) -> Iterator[Test]:
    sys.path.insert(0, str(folder))
    for file in sorted(folder.glob("test_*.py")):
        for name, function in vars(importlib.import_module(file.stem)).items():
            if not name.startswith("test_"):
                continue
            title = f"{file.stem.removeprefix('test_')}.{name.removeprefix('test_')}"
            if hasattr(function, "cases"):
                yield from (Test(f"{title}[{label}]", function, (case,)) for label, case in function.cases.items())
            else:
                yield Test(title, function)


def run_all(tests: list[Test], jobs: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    pool = ThreadPoolExecutor(jobs)
    try:
        names = {pool.submit(test.run): test.name for test in tests}
        for future in as_completed(names):
            outcome, detail = future.result()
            counts[outcome] += 1
            print(f"{outcome:8}{names[future]}")
            print("".join(f"        {line}\n" for line in detail.splitlines()), end="", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="TEXT", help="run only the tests whose names have one of these")
    parser.add_argument("--folder", type=Path, default=Path(__file__).parent)
    parser.add_argument("--jobs", type=int, default=4 * len(os.sched_getaffinity(0)))
    options = parser.parse_args()

    if not KONTRAK.is_file():
        parser.error(f"there is no {KONTRAK}: run make, or set KONTRAK")
    filters = options.filters or [""]
    tests = [test for test in discover(options.folder) if any(text in test.name for text in filters)]
    if not tests:
        parser.error("no test has such a name")

    counts = run_all(tests, options.jobs)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
