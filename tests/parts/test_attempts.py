"""Whatever a method does, it costs one row and touches nothing else."""

import copy
import dataclasses
from pathlib import Path

import numpy as np
import psutil
import pytest

from dose.contracts import DataSet
from dose.errors import InputError
from dose.run.datasets import checked
from dose.run.load import load
from dose.run.registry import BUILT_IN
from dose.study.parts import MethodSpec


@pytest.fixture
def method(write):
    def method(body, **keys):
        imports = "import os, random, signal, subprocess, sys, time, warnings\nimport numpy as np\n"
        start = "from dose.contracts import Fit\ndef fit(task, rng, **options):"
        write("m.py", f"{imports}{start}\n {body}")
        return {"use": "m.py:fit", **keys}

    return method


def test_a_function_gets_its_options_and_reports_its_model(attempt, method, task):
    body = "return Fit(task.x_test[:, [options['j']]], task.x_test[0] > 99, {'k': np.int64(3)})"
    result = attempt(task, **method(body, options={"j": 2}))
    assert (result.status, result.message) == ("ok", "")
    assert np.array_equal(result.fit.predictions, task.x_test[:, 2])
    assert result.fit.selected.tolist() == []
    assert repr(result.fit.tuning) == "{'k': 3}"


def test_options_arrive_as_written_each_time(attempts, method):
    options = {"weights": {0: 1, "0": 2}, "limit": float("inf"), "names": ["gene"] * 8000}
    body = "options['names'].pop(); return {'seen': repr(options['weights']), **options}"
    for each in attempts(None, range(2), **method(body, options=options)):
        assert (each.result["seen"], each.result["limit"]) == ("{0: 1, '0': 2}", np.inf)
        assert len(each.result["names"]) == 7999


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("1 / 0", "error", "ZeroDivisionError: division by zero (m.py, line 5)"),
        ("sys.exit(3)", "error", "SystemExit: 3"),
        ("task.y_test", "error", "no attribute 'y_test'"),
        ("return np.full(10, np.nan)", "invalid", "10 of its 10 predictions are NaN"),
        ("return np.full(10, 1e200)", "invalid", "diverged"),
        ("return task.y_train", "invalid", "shape (43,)"),
        ("pass", "invalid", "NoneType"),
        ("return np.zeros(10), [1]", "invalid", "tuple"),
        ("return Fit(np.zeros(10), [6])", "invalid", "from 0 to 5"),
        ("return Fit(np.zeros(10), [0, 1, 1, 0, 0, 0])", "invalid", "distinct"),
        ("return {'estimate': np.nan}", "invalid", "`estimate` is missing, NaN"),
        ("return {'model': object()}", "invalid", "object cannot be stored"),
        ("os._exit(0)", "crashed", "code 0"),
        ("os.kill(os.getpid(), signal.SIGUSR1)", "crashed", "signal"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "killed", "signal"),
    ],
)
def test_a_failure_becomes_a_status_and_a_message(attempt, method, task, body, status, message):
    result = attempt(task, **method(body))
    assert (result.status, result.fit) == (status, None)
    assert message in result.message


def test_a_crash_or_a_hang_costs_its_own_row_alone(attempts, method):
    draws = [
        each.result["u"] for each in attempts(0, range(40), **method("return {'u': rng.random()}"))
    ]
    Path("m.py").unlink()
    body = "u = rng.random(); u < 0.1 and os.abort(); u > 0.95 and time.sleep(99); return {'u': u}"
    made = attempts(0, range(40), **method(body, time_limit=0.5))
    expected = ["crashed" if u < 0.1 else "timeout" if u > 0.95 else "ok" for u in draws]
    assert [each.status for each in made] == expected and len(set(expected)) == 3
    assert all(each.result["u"] == u for each, u in zip(made, draws, strict=True) if each.result)


def test_on_slurm_a_kill_asks_for_more_memory_before_it_is_a_row(attempts, method, tmp_path):
    keys = method("os.kill(os.getpid(), signal.SIGKILL)")
    for _ in range(3):
        with pytest.raises(InputError, match="A retry asks for more"):
            attempts(None, [0], on_slurm=True, step=tmp_path / "store", **keys)
    assert attempts(None, [0], on_slurm=True, step=tmp_path / "store", **keys)[0].status == "killed"


def test_warnings_are_kept_with_every_row(attempts, method):
    body = "warnings.warn('slow'); warnings.warn('slow'); return {'x': np.float64(1) / 0}"
    expected = "slow | RuntimeWarning: divide by zero encountered in scalar divide"
    assert [each.warnings for each in attempts(None, range(2), **method(body))] == [expected] * 2


def test_a_binary_response_needs_probabilities(attempt, method, task):
    result = attempt(dataclasses.replace(task, binary=True), **method("return np.full(10, 2.0)"))
    assert (result.status, "probabilities" in result.message) == ("invalid", True)


def test_a_full_disk_is_not_blamed_on_the_method(attempt, method, task):
    with pytest.raises(InputError, match="No space"):
        attempt(task, **method("raise OSError(28, 'No space left on device')"))


def test_a_hang_is_stopped_with_even_the_processes_that_left_it(attempt, method, task):
    body = "os.system('setsid sleep 99 & echo $! > pid'); time.sleep(99)"
    result = attempt(task, **method(body, time_limit=1))
    assert (result.status, result.message) == ("timeout", "Stopped at its time limit of 1 s.")
    pid = int(Path("pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_compiling_counts_towards_neither_the_time_nor_its_limit(attempt, write):
    source = """
        import time
        from numba.core.compiler_lock import global_compiler_lock
        def fit(data):
            with global_compiler_lock:
                time.sleep(1.5)
            return {}
        """
    write("m.py", source)
    result = attempt(None, use="m.py:fit", time_limit=1)
    assert (result.status, result.seconds < 1) == ("ok", True)


@pytest.mark.parametrize("name", BUILT_IN["method"])
def test_built_in_methods_leave_the_task_alone(name, task):
    single = {key: np.asfortranarray(vars(task)[key], np.float32) for key in ("x_train", "x_test")}
    task = dataclasses.replace(task, **single)  # the layout that solvers need not copy
    before = copy.deepcopy(task)
    load(MethodSpec(use=name).part())(task)
    for array in ("x_train", "y_train", "x_test", "folds"):
        assert np.array_equal(vars(task)[array], vars(before)[array])


@pytest.mark.parametrize(
    "draw",
    ["np.random.rand()", "random.random()", "rng.random()", "rng.spawn(1)[0].random()"],
)
def test_every_source_of_random_numbers_follows_the_simulation(attempts, method, draw):
    """Only some fits draw, so the worker cannot know from its first ones that it must seed."""
    keys = method(f"return {{'u': {draw} if rng.random() < 0.3 else 0}}")
    forward, backward = (attempts(0, order, **keys) for order in (range(40), range(39, -1, -1)))
    draws = [each.result["u"] for each in forward]
    assert draws == [each.result["u"] for each in reversed(backward)]
    assert len(set(draws)) - 1 == np.count_nonzero(draws) > 5


def test_a_method_that_cannot_be_imported_raises(attempt, write):
    write("m.py", "import not_installed_anywhere")
    with pytest.raises(InputError, match=r"m\.py cannot be imported.*not_installed_anywhere"):
        attempt(None, use="m.py:fit")


@pytest.mark.parametrize("name", ["mine", "statistics"])
def test_joblib_runs_a_function_of_the_users_file_which_hides_no_library(attempt, write, name):
    source = """
        import statistics, joblib
        def square(x): return statistics.mean([x]) ** 2
        def fit(data): return {"sum": sum(joblib.Parallel(2)(map(joblib.delayed(square), data)))}
        """
    write(f"{name}.py", source)
    assert attempt([1, 2, 3], use=f"{name}.py:fit").result == {"sum": 14}


def test_a_generators_genotypes_stay_bytes_for_the_solver_and_are_floats_for_all_else(
    attempt, method, task
):
    x = np.random.default_rng(0).integers(0, 3, (200, 6), np.int8)
    y = x[:, 0] + np.random.default_rng(1).normal(size=200)
    kept = checked(DataSet(x, y, x, y))
    assert kept.x_train.dtype == kept.x_test.dtype == np.int8
    as_bytes = dataclasses.replace(task, x_train=x, y_train=y, x_test=x, folds=np.arange(200) % 5)
    as_floats = dataclasses.replace(as_bytes, x_train=1.0 * x, x_test=1.0 * x)
    for keys in (
        method("return task.x_test @ task.x_train.T[:, 0] * 100"),
        *({"use": name} for name in ("ridge", "lasso", "ridge_as_coded")),
    ):
        first, second = (attempt(each, **keys).fit.predictions for each in (as_bytes, as_floats))
        assert first == pytest.approx(second, abs=1e-6)


def test_what_a_fit_leaves_in_a_cycle_is_freed_before_it_piles_up(attempts, write):
    write(
        "m.py",
        """
        import time, weakref

        class Model:
            alive = weakref.WeakSet()

        def fit(data):
            model = Model()
            model.itself = model
            Model.alive.add(model)
            time.sleep(0.1)
            if len(Model.alive) > 12:
                raise MemoryError
            return {"estimate": 1}
        """,
    )
    assert {each.status for each in attempts(None, range(16), use="m.py:fit")} == {"ok"}
