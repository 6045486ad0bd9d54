"""Ridge, lasso and elastic-net CV beside their peers: one thread, the same data, folds and grids.

Accuracy is that of the paths on all rows, over the mixing values that the peers ran: the objective
above a tight solution's, and the largest breach of optimality over all columns.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import options
from benchmarks.cases import Case, from_table, simulated
from dose.seeds import stream
from dose.solver.cv import Splits, draw_folds
from dose.solver.elastic_net import DEFAULT_TOL, PAPER_RATIOS, ElasticNetPaths
from dose.solver.optimality import objective_and_violation
from dose.solver.ridge import ridge_cv

HERE = Path(__file__).parent
# adelie needs an older NumPy than we do, so `make bench` gives it an environment of its own.
PEER_PYTHON = Path(os.environ.get("PEER_PYTHON", HERE.parent / ".venv/peers/bin/python"))
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
PEERS = {
    "elastic net": ["cv.glmnet", "adelie"],
    "lasso": ["cv.glmnet", "adelie", "celer", "scikit-learn"],
    "ridge": ["SVD per fold", "cv.glmnet"],
}
TIGHT = 1e-10
Grids = dict[float, np.ndarray]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    cv_error: float


def run(name: str, folder: Path, n: int, grids: Grids, limit: float = 0) -> Timing | str:
    """A contender's timing, or why there is none. It is stopped after `limit` CPU seconds."""
    lines = (" ".join(map(repr, [ratio, *lambdas.tolist()])) for ratio, lambdas in grids.items())
    (folder / "grids").write_text("\n".join(lines) + "\n")
    python = PEER_PYTHON if name in ("adelie", "celer") else sys.executable
    command = [python, HERE / "contender.py", name, folder, n, limit]
    if name == "cv.glmnet":
        command = ["Rscript", HERE / "contender.R", folder, n]
    if not shutil.which(command[0]):
        return f"not run: {command[0]} is missing"
    done = subprocess.run(
        list(map(str, command)), env=os.environ | ONE_THREAD, capture_output=True, text=True
    )
    if done.returncode == -signal.SIGPROF:
        return "stopped: slower than a peer above"
    if done.returncode:
        return f"failed: {done.stderr.strip()[-200:]}"
    return Timing(*map(float, done.stdout.split()[-3:]))


def our_paths(case: Case, folds: np.ndarray, ratios: list[float], tol: float):
    paths = ElasticNetPaths(case.x, case.y, Splits.from_folds(folds), ratios, tol)
    return paths, paths.walk(splits=0).lengths


class Judge:
    """Measures paths on all rows against the definition."""

    def __init__(self, case: Case, folds: np.ndarray, grids: Grids) -> None:
        self.case, self.grids = case, grids
        tight, lengths = our_paths(case, folds, list(grids), TIGHT)
        self.least = [self._measure(k, tight.coefficients(k, m))[0] for k, m in enumerate(lengths)]

    def _measure(self, k: int, coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ratio, lambdas = list(self.grids.items())[k]
        coef = coef[: len(lambdas)]
        return objective_and_violation(self.case.x, self.case.y, coef, lambdas[: len(coef)], ratio)

    def describe(self, paths) -> str:
        gaps, violations = [], []
        for k, coef in enumerate(paths):
            objective, violation = self._measure(k, coef[: len(self.least[k])])
            gaps.append(objective - self.least[k])
            violations.append(violation)
        both = map(np.concatenate, (gaps, violations))
        return "  ".join(f"{values.mean():8.1e} {values.max():8.1e}" for values in both)

    def read(self, folder: Path):
        for k, lambdas in enumerate(self.grids.values()):
            steps, columns, values = np.fromfile(folder / f"path-{k}").reshape(3, -1)
            coef = np.zeros((len(lambdas), self.case.x.shape[1]))
            coef[steps.astype(int), columns.astype(int)] = values
            yield coef


def compare(work: str, case: Case, folds: np.ndarray, folder: Path, every: int) -> list[float]:
    """Print one block of the table. Returns our seconds and the fastest peer's."""
    n, judge, accuracy = len(case.y), None, "exact"
    if work == "ridge":
        lambdas = ridge_cv(case.x, case.y, Splits.from_folds(folds)).lambdas[0]
        grids = shared = {0.0: lambdas * case.y.std() / n}
    else:
        ratios = list(PAPER_RATIOS) if work == "elastic net" else [1.0]
        paths, lengths = our_paths(case, folds, ratios, DEFAULT_TOL)
        grids = {a: paths.grid[k, : lengths[k]] * case.y.std() for k, a in enumerate(ratios)}
        # The last of each run, since the values next to ridge are unlike the rest.
        chosen = range(len(ratios))[::-every][::-1]
        shared = {ratios[k]: grids[ratios[k]] for k in chosen}
        judge = Judge(case, folds, shared)
        accuracy = judge.describe(paths.coefficients(k, lengths[k]) for k in chosen)
    ours = run("dose", folder, n, grids)
    if isinstance(ours, str):
        sys.exit(ours)
    print(f"  {work:11} {'dose':12} {row(ours, 1, ours)}  {accuracy}")
    scale, fastest = len(grids) / len(shared), np.inf
    for name in PEERS[work]:
        peer = run(name, folder, n, shared, limit=np.nan_to_num(fastest, posinf=0))
        if isinstance(peer, str):
            print(f"  {'':11} {name:12} {peer}")
            continue
        fastest = min(fastest, peer.seconds)
        accuracy = judge.describe(judge.read(folder)) if judge else ""
        print(f"  {'':11} {name:12} {row(peer, scale, ours)}  {accuracy}", flush=True)
    return [ours.seconds, fastest * scale]


def row(timing: Timing, scale: float, ours: Timing) -> str:
    seconds = timing.seconds * scale
    error = f"{timing.cv_error:8.5f}" if scale == 1 else f"{'-':>8}"
    return f"{seconds:8.2f} {seconds / ours.seconds:6.1f}x {timing.megabytes:6.0f} {error}"


def benchmark(cases, seed: int, every: int, works=tuple(PEERS)) -> None:
    if every > 1:
        print(f"Elastic net: the peers run 1 mixing value in {every}, and their time is scaled up.")
    print(f"{'':29}CPU s   ratio     MB CV error  gap: mean   worst  breach: mean worst")
    ours, peers = Counter(), Counter()
    for case in cases:
        print(case.label, flush=True)
        folds = draw_folds(len(case.y), 10, stream(seed, "folds"))
        with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
            for file, values in {"x": case.x.T, "y": case.y, "folds": folds}.items():
                np.asarray(values, np.float64).tofile(Path(name, file))
            for work in works:
                our_seconds, peer_seconds = compare(work, case, folds, Path(name), every)
                ours[work] += case.drawn * our_seconds
                peers[work] += peer_seconds if case.drawn else 0
    for work, seconds in (+ours).items():
        if np.isfinite(peers[work]):
            print(
                f"{work}, summed over the random points: {seconds:.1f} s against the fastest "
                f"peer's {peers[work]:.1f} s, {peers[work] / seconds:.1f}x"
            )


def main(full: bool, seed: int) -> None:
    benchmark(simulated(full, seed, points=8 if full else 1), seed, every=1 if full else 10)


if __name__ == "__main__":
    parser = options.parser(__doc__)
    parser.add_argument("--points", type=int, default=1, help="random points of the paper's ranges")
    parser.add_argument("--every", type=int, default=1, help="peers run 1 mixing value in so many")
    parser.add_argument("--work", choices=PEERS, action="append")
    parser.add_argument("--table", help="time this table alone; its first column is the response")
    given = parser.parse_args()
    chosen = simulated(given.full, given.seed, given.points)
    chosen = [from_table(given.table)] if given.table else chosen
    benchmark(chosen, given.seed, given.every, given.work or tuple(PEERS))
