"""Runs many seeds, on several control planes at once, and counts how often berth's plans were right."""

from __future__ import annotations

import argparse
import multiprocessing
import queue
import signal
from collections import Counter
from pathlib import Path

from lab.proof.scenario import question_of, scheduler_of
from lab.proof.stage import PATIENCE_S, open_stage
from lab.proof.trial import AGREEMENTS, VERDICTS, Report, Trial


def parse_seeds(text: str) -> list[int]:
    """Such as 7,20-29."""
    spans = [part.split("-") for part in text.split(",")]
    return [seed for span in spans for seed in range(int(span[0]), int(span[-1]) + 1)]


def work(args: argparse.Namespace, seeds: queue.Queue[int | None], reports: queue.Queue[Report]) -> None:
    with open_stage(args.berth, args.patience) as stage:
        for seed in iter(seeds.get, None):
            reports.put(Trial(stage, seed, args.keep, has_gate=not args.no_gate).run())


def run_all(args: argparse.Namespace) -> list[Report]:
    done: list[Report] = []
    with multiprocessing.Manager() as manager:
        seeds, reports = manager.Queue(), manager.Queue()
        for seed in [*sorted(args.seeds, key=scheduler_of), *[None] * args.jobs]:  # a scheduler is slow to start
            seeds.put(seed)
        workers = [multiprocessing.Process(target=work, args=(args, seeds, reports)) for _ in range(args.jobs)]
        for worker in workers:
            worker.start()
        try:
            while any(worker.is_alive() for worker in workers) or not reports.empty():
                try:
                    done.append(reports.get(timeout=0.5))
                except queue.Empty:
                    continue
                if args.verbose or done[-1].verdict not in AGREEMENTS:
                    print(f"[{len(done)}/{len(args.seeds)}] {done[-1]}", flush=True)
        finally:
            for worker in workers:
                worker.terminate()
                worker.join()
    print_table(done)
    if any(worker.exitcode for worker in workers):
        raise SystemExit("A control plane or berth broke down; see above.")
    return done


def print_table(reports: list[Report]) -> None:
    counts = Counter((question_of(each.seed), scheduler_of(each.seed), each.verdict) for each in reports)
    print(f"\n{'':24}" + "".join(f"{verdict:>12}" for verdict in VERDICTS))
    for question, scheduler in sorted({key[:2] for key in counts}):
        cells = "".join(f"{counts[question, scheduler, verdict]:12}" for verdict in VERDICTS)
        print(f"{question:8}{scheduler:16}{cells}")
    slowest = max(reports, key=lambda each: each.longest_lull_s, default=Report(0))
    print(f"\n{len(reports)} seeds.")
    if slowest.longest_lull_s:
        print(f"The longest lull that was no standstill took {slowest.longest_lull_s:.1f} s, in seed {slowest.seed}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m lab.proof", description=__doc__)
    parser.add_argument("berth", type=Path)
    parser.add_argument("--seeds", type=parse_seeds, default="1-300", help="such as 7,20-29")
    parser.add_argument("--jobs", type=int, default=4, help="control planes, of about 0.5 GB each")
    parser.add_argument("--keep", type=Path, default=Path("build/proof"), help="for the files of disagreements")
    parser.add_argument("--patience", type=float, default=PATIENCE_S, help="seconds of quiet that make a standstill")
    parser.add_argument("--no-gate", action="store_true", help="for a berth without simulate --gate")
    parser.add_argument("--verbose", action="store_true", help="print the seeds that agree too")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    bad = sorted(each.seed for each in run_all(args) if each.verdict in ("FALSE YES", "no answer", "no outcome"))
    if bad:
        raise SystemExit(f"Failed: {','.join(map(str, bad))}")


if __name__ == "__main__":
    main()
