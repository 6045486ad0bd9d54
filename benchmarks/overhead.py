"""What the workflow adds to the time spent generating and fitting, and how planning scales.

Studies run on one core as far as results.parquet. Overhead is the run's wall time less the
seconds that its records show, so it holds Snakemake, start-up, design, scoring and all I/O.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from benchmarks import options
from dose.store.records import read_records, write_records
from dose.study.load import parse_study
from dose.study.plan import Plan

CHECKOUT = Path(__file__).resolve().parents[1]
PAPER_SIMULATIONS = 10_000
PAPER_BATCH = 50


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(*command: str) -> Cost:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3)


def snakemake(*arguments: str) -> Cost:
    options = ["--snakefile", str(CHECKOUT / "Snakefile"), "--configfile", "study.json"]
    return measure(sys.executable, "-m", "snakemake", *options, "--cores", "1", *arguments)


@contextlib.contextmanager
def study(name: str, simulations: int, seed: int) -> Iterator[Plan]:
    """A shipped study with another size, in a folder of its own."""
    settings = yaml.safe_load((CHECKOUT / "config" / name).read_text())
    settings |= {"seed": seed, "analysis": {}}
    settings["design"]["simulations"] = simulations
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("study.json").write_text(json.dumps(settings))
        yield Plan(parse_study(settings))


def recorded_seconds(plan: Plan) -> tuple[float, float]:
    """Inside the generator, which each fit calls again, and inside the methods."""
    data = [record for batch in plan.batches for record in read_records(plan.data_path(*batch))]
    paths = [path for batch in plan.batches for path in plan.fit_paths(*batch)]
    fits = [record for path in paths for record in read_records(path)]
    generating = sum(record["seconds"] for record in data)
    generating += sum(record["data_seconds"] for record in fits)
    return generating, sum(record["seconds"] for record in fits)


def count_jobs(plan: Plan) -> int:
    return len(list(plan.steps())) + len(plan.methods) + 1


def quick_start(simulations: int, seed: int) -> None:
    def imports() -> list[float]:
        return [measure(sys.executable, "-c", "import numpy, numba").seconds for _ in range(4)]

    with study("config.yaml", simulations, seed) as plan:
        peers = imports()
        overhead = snakemake(plan.results).seconds - sum(recorded_seconds(plan))
        peers += imports()
        each, peer = overhead / count_jobs(plan), sum(peers) / len(peers)
        print(f"Quick start, {simulations} simulations in {count_jobs(plan)} jobs")
    print(f"  overhead per job {each:.2f} s; importing numpy and numba {peer:.2f} s")
    print(f"  ratio {each / peer:.2f} (at most 2)")


def paper(simulations: int, seed: int) -> None:
    with study("paper.yaml", simulations, seed) as plan:
        seconds = snakemake(plan.results).seconds
        generating, fitting = recorded_seconds(plan)
        stored = sum(path.stat().st_blocks * 512 for path in Path(plan.store).rglob("*"))
    inside = generating + fitting
    overhead, scale = seconds - inside, PAPER_SIMULATIONS / simulations
    print(f"The paper's study, {simulations} simulations")
    print(f"  generating {generating:.1f} s, fitting {fitting:.1f} s, overhead {overhead:.1f} s")
    filled = max(PAPER_BATCH / simulations, 1)
    how = "projected to a full batch" if filled > 1 else "as run"
    print(f"  overhead {overhead / (inside * filled):.1%}, {how} (at most 10%)")
    print(f"  all {PAPER_SIMULATIONS:,} would store {stored * scale / 1e9:.2f} GB (under 3)")


def planning(sizes: list[int], seed: int) -> None:
    """Planning reads only the end of each stored step, so empty ones stand in for a real run."""
    print(f"{'simulations':>11} {'jobs':>7}  {'dry run':<8} {'CPU s':>6} {'MB':>5}")
    for simulations in sizes:
        with study("paper.yaml", simulations, seed) as plan:
            costs = {"new": snakemake("--dry-run")}
            for path in plan.steps():
                write_records(path, {}, [])
            costs["finished"] = snakemake("--dry-run")
            for state, cost in costs.items():
                size = f"{simulations:11,} {count_jobs(plan):7,}"
                print(f"{size}  {state:<8} {cost.cpu_seconds:6.1f} {cost.megabytes:5.0f}")


def main(full: bool, seed: int) -> None:
    with study("config.yaml", 4, seed) as plan:  # compiles the kernels, unless they are cached
        snakemake(plan.results, "--config", "batch=4")
    quick_start(120, seed)
    paper(100 if full else 5, seed)
    planning([10_000, 100_000] if full else [10_000], seed)


if __name__ == "__main__":
    main(**vars(options.parser(__doc__).parse_args()))
