"""What the benchmarks share: a process's cost, and a figure beside its target."""

import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import Bench

RUNS = 5
TARGET = Path(os.environ["BENCH_TARGET"])


@dataclass
class Cost:
    wall: float
    cpu: float
    mebibytes: float


def cost_of(bench: Bench, *words: str | Path) -> Cost:
    """The command must succeed. GNU time gives the peak, which a child of Python would inherit from it."""
    peak = bench.folder / "peak"
    started = time.perf_counter()
    with (bench.folder / "output").open("wb") as output:
        child = subprocess.Popen(["time", "-f", "%M", "-o", peak, *words], cwd=bench.folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - started
    child.returncode = status
    assert status == 0, f"{words} failed:\n{bench.read('output')[-3000:]}"
    return Cost(wall, usage.ru_utime + usage.ru_stime, int(peak.read_text()) / 1024)


def medians(bench: Bench, *commands: list[str | Path]) -> list[Cost]:
    """The commands take turns, so that a busy moment falls on all alike."""
    runs = [[cost_of(bench, *command) for command in commands] for _ in range(RUNS)]
    return [Cost(*(statistics.median(getattr(cost, name) for cost in costs) for name in ("wall", "cpu", "mebibytes")))
            for costs in zip(*runs)]


def show(what: str, figures: str, target: str, holds: bool) -> bool:
    print(f"{'ok  ' if holds else 'MISS'}  {what:<36}{figures:<58}{target}", flush=True)
    return holds


def show_alarms(what: str, audits: list[list[Any]]) -> bool:
    """Each audit is the checks of a target that is correct."""
    alarms = [check for checks in audits for check in checks if check["verdict"] not in ("pass", "skip")]
    holds = show(what, f"{len(alarms)} checks failed, warned or doubted in {len(audits)} audits", "none", not alarms)
    for check in alarms:
        print(f"      {check['verdict']} {check['id']} {check['subject']}: {check['message']}")
    return holds


def start_target(bench: Bench, *tls_files: str) -> str:
    port = bench.start(TARGET, *tls_files).output_through("\n").strip()
    return f"{'https' if tls_files else 'http'}://127.0.0.1:{port}"
