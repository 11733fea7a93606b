"""kontrak explore against the demo: false alarms, memory, and how soon it finds each deep fault."""

import json
import statistics

from measure import cost_of, show
from support import KONTRAK, Bench

HISTORIES = 10_000
FIRST_SEARCH = 30  # seconds; enough for memory to level out
SEEDS = range(1, 11)
PATIENCE = 30  # seconds
MOST_MOVES = 6
DEEP_FAULTS = {"check-in-drops-key": "explore.keys", "hung-up-refund": "explore.effects", "event-races-cancel": "explore.states"}


def clean_search(bench: Bench, contract: str, seconds: int) -> tuple[int, int, float]:
    """The histories that were judged, those that were not, and the peak of memory. An alarm ends the benchmark."""
    cost = cost_of(bench, KONTRAK, "explore", contract, "--for", f"{seconds}s", "--report", "result.json")
    searches = [check["search"] for check in json.loads(bench.read("result.json"))["checks"]]
    return min(each["histories"] for each in searches), max(each["unjudged"] for each in searches), cost.mebibytes


def explore_clean(bench: Bench) -> list[bool]:
    contract = bench.write("demo.yaml", bench.serve_demo("--explore").contract)
    short, _, short_memory = clean_search(bench, contract, FIRST_SEARCH)
    seconds = max(3 * FIRST_SEARCH, round(1.5 * HISTORIES * FIRST_SEARCH / short))
    judged, unjudged, memory = clean_search(bench, contract, seconds)
    return [show("explore, the correct demo", f"no alarm in {judged:,} histories, {judged / seconds:.0f} a second; {unjudged} unjudged",
                 f"{HISTORIES:,} histories", judged >= HISTORIES),
            show("explore, memory", f"{short_memory:.0f} MiB after {short:,} histories, {memory:.0f} MiB after {judged:,}",
                 "a quarter more", memory <= 1.25 * short_memory)]


def find(bench: Bench, fault: str, seed: int) -> tuple[int, int] | None:
    """A search uses all of its time, so a short one goes first. Gives the seconds that it had, and the moves."""
    found = None
    for seconds in (5, PATIENCE):
        run = bench.kontrak("demo", "--explore", "--fault", fault, "--seed", str(seed), "--for", f"{seconds}s", "--report", "result.json")
        check = run.check(DEEP_FAULTS[fault])
        if check["verdict"] == "fail":
            found = seconds, check["search"]["move_count"]
        if found and found[1] <= MOST_MOVES:
            break
    return found


def explore_faults(bench: Bench) -> list[bool]:
    held = []
    for fault in DEEP_FAULTS:
        finds = [found for seed in SEEDS if (found := find(bench, fault, seed))]
        seconds, moves = zip(*finds or [(0, 0)])
        figures = f"{len(finds)} seeds of {len(SEEDS)} within {max(seconds)} s; {statistics.median(moves):.0f} moves, {max(moves)} at most"
        held.append(show(f"explore, {fault}", figures, f"all within {PATIENCE} s, {MOST_MOVES} moves",
                         len(finds) == len(SEEDS) and max(moves) <= MOST_MOVES))
    return held
