"""The solver beside its peers: one thread, and the same data, folds and grids.

Accuracy is that of the paths on all rows, over the mixing values that the peers ran: the objective
above a tight solution's, and the largest breach of optimality over all columns.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import options
from benchmarks.cases import LASSO, RIDGE, ROWS, Case, from_table
from benchmarks.solver_study import seconds_for_a_fit
from dose.seeds import stream
from dose.solver.cox import Breslow
from dose.solver.cv import Splits, draw_folds
from dose.solver.driver import Paths
from dose.solver.losses import Gaussian, Logistic
from dose.solver.optimality import objective_and_violation
from dose.solver.penalties import Penalty
from dose.solver.ridge import ridge_cv

HERE = Path(__file__).parent
# adelie needs an older NumPy than we do, so `make bench` gives it an environment of its own.
PEER_PYTHON = Path(os.environ.get("PEER_PYTHON", HERE.parent / ".venv/peers/bin/python"))
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
LOSSES = {"gaussian": Gaussian, "binomial": Logistic, "breslow": Breslow}
PEERS = ["adelie", "skglm", "celer"]
WORKFLOW = "workflow"
OTHERS = [WORKFLOW, *PEERS]
PEER_REPEATS = 5
TIGHT = 1e-11
Grids = dict[float, np.ndarray]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    cv_error: float


def run(name: str, folder: Path, case: Case, limit: float = 0) -> Timing | str:
    """A contender's timing, or why there is none. It is stopped after `limit` CPU seconds."""
    problem = [folder, len(case.y), case.family]
    command = [PEER_PYTHON if name in PEERS else sys.executable, HERE / "contender.py", *problem]
    command = ["Rscript", HERE / "contender.R", *problem] if name == "cv.glmnet" else command
    command += [name, limit]
    if not shutil.which(command[0]):
        return f"not run: {command[0]} is missing"
    done = subprocess.run(
        list(map(str, command)), env=os.environ | ONE_THREAD, capture_output=True, text=True
    )
    if done.returncode == -signal.SIGPROF:
        return "stopped: slower than cv.glmnet"
    if done.returncode:
        return f"failed: {done.stderr.strip()[-200:]}"
    return Timing(*map(float, done.stdout.split()[-3:]))


class Judge:
    """Measures paths on all rows against the definition, at every fourth lambda."""

    def __init__(self, case: Case, grids: Grids) -> None:
        self.case, self.grids = case, grids
        tight = Paths(case.x, case.y, LOSSES[case.family], Penalty(tuple(grids)), tol=TIGHT)
        self.least = [self._measure(k, tight.coefficients(k)[0])[0] for k in range(len(grids))]

    def _measure(self, k: int, coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (ratio, lambdas), case = list(self.grids.items())[k], self.case
        steps = slice(1, min(len(coef), len(lambdas)), 4)
        return objective_and_violation(
            case.x, case.y, coef[steps], lambdas[steps], ratio, case.family
        )

    def describe(self, paths) -> str:
        gaps, violations = [], []
        for k, coef in enumerate(paths):
            objective, violation = self._measure(k, coef[: 4 * len(self.least[k]) + 1])
            gaps.append(objective - self.least[k][: len(objective)])
            violations.append(violation)
        both = map(np.concatenate, (gaps, violations))
        return "  ".join(f"{values.mean():8.1e} {values.max():8.1e}" for values in both)

    def read(self, folder: Path):
        """A peer's paths, as far as it solved them."""
        for k in range(len(self.grids)):
            steps, columns, values = np.fromfile(folder / f"path-{k}").reshape(3, -1)
            coef = np.zeros((int(steps.max()) + 1, self.case.x.shape[1]))
            coef[steps.astype(int), columns.astype(int)] = values
            yield coef


def compare(
    case: Case, ratios: tuple[float, ...], folds: np.ndarray, folder: Path, peers: list[str]
) -> list[float]:
    """Print one block of the table. Returns our seconds and cv.glmnet's."""
    work, judge, accuracy = (
        {RIDGE: "ridge", LASSO: "lasso"}.get(ratios, "elastic net"),
        None,
        "exact",
    )
    if ratios == RIDGE and case.family == "gaussian":
        lambdas = ridge_cv(case.x, case.y, Splits.from_folds(folds[0])).lambdas[0]
        grids = {0.0: lambdas * case.y.std() / len(case.y)}
    else:
        paths = Paths(case.x, case.y, LOSSES[case.family], Penalty(ratios))
        paths.tune(Splits.from_folds(folds[0]), "min")  # compiles here, and in no timed process
        lambdas, lengths = paths.grid * paths.problem.y_unit, paths.whole.lengths()
        grids = {a: lambdas[k, : lengths[k]] for k, a in enumerate(ratios)}
        judge = Judge(case, grids)
        accuracy = judge.describe(paths.coefficients(k)[0] for k in range(len(ratios)))
    lines = (" ".join(map(repr, [ratio, *lambdas.tolist()])) for ratio, lambdas in grids.items())
    (folder / "grids").write_text("\n".join(lines) + "\n")
    folds.astype(np.float64).tofile(folder / "folds")
    if isinstance(ours := run("dose", folder, case), str):
        sys.exit(ours)

    def show(name: str, timing: Timing | str, accuracy: str = "") -> None:
        if not isinstance(timing, str):
            ratio, error = timing.seconds / ours.seconds, timing.cv_error
            timing = f"{timing.seconds:8.4f} {ratio:6.1f}x {timing.megabytes:6.0f} {error:8.5f}"
        print(f"  {work:11} {name:14} {timing}  {accuracy}", flush=True)

    show("dose", ours, accuracy)
    if WORKFLOW in peers:
        seconds = seconds_for_a_fit(case, ratios, ours.seconds)
        show(WORKFLOW, f"{seconds:8.4f} {seconds / ours.seconds:6.1f}x")
    peers = [name for name in peers if name != WORKFLOW and judge]
    for method in ("adaptive_lasso", "scad_one_step", "scad") if peers and len(folds) > 1 else ():
        show(method, run(method, folder, case))
    folds[:PEER_REPEATS].astype(np.float64).tofile(folder / "folds")
    unsuited = "skglm" if case.family == "gaussian" else "celer"
    peers = [name for name in peers if name != unsuited and (name != "celer" or ratios == LASSO)]
    limit = 0.0
    for name in ["cv.glmnet", *peers]:
        peer = run(name, folder, case, limit)
        judged = judge and not isinstance(peer, str)
        show(name, peer, judge.describe(judge.read(folder)) if judged else "")
        limit = peer.seconds if name == "cv.glmnet" and not isinstance(peer, str) else limit
    return [ours.seconds, limit]


def benchmark(row: str, cases, seed: int, peers: list[str]) -> None:
    print(f"{row:32}CPU s   ratio     MB CV error  gap: mean   worst  breach: mean worst")
    times = []
    for case in cases:
        print(f"{case.family}, {case.label}", flush=True)
        n, strata, rng = len(case.y), LOSSES[case.family].strata(case.y), stream(seed, "folds")
        folds = np.array([draw_folds(n, 10, rng, strata) for _ in range(case.repeats)])
        with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
            np.save(Path(name, "x.npy"), case.x)
            for file, values in {"x": case.x.T, "y": case.y.T}.items():
                np.asarray(values, np.float64).tofile(Path(name, file))
            times += [compare(case, ratios, folds, Path(name), peers) for ratios in case.works]
    ours, theirs = np.sum(times, axis=0)
    if theirs:
        print(f"In all: {ours:.3g} s against cv.glmnet's {theirs:.3g} s, {theirs / ours:.1f}x\n")


def main(full: bool, seed: int, rows=tuple(ROWS), peers=OTHERS) -> None:
    for row in rows:
        benchmark(row, ROWS[row](seed, full), seed, peers)


if __name__ == "__main__":
    parser = options.parser(__doc__)
    parser.add_argument("--rows", choices=ROWS, nargs="+", default=ROWS)
    parser.add_argument("--peers", choices=OTHERS, nargs="*", default=OTHERS, help="besides glmnet")
    parser.add_argument("--table", help="time this table alone; its first column is the response")
    parser.add_argument("--repeats", type=int, default=1, help="of the lasso on that table")
    given = parser.parse_args()
    if given.table:
        benchmark("table", [from_table(given.table, given.repeats)], given.seed, given.peers)
    else:
        main(given.full, given.seed, given.rows, given.peers)
