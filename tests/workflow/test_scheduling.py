"""Snakemake's own load must not grow with the jobs that it has finished."""

COUNTS_THREADS = """
import psutil

def mean(task):
    snakemake = next(p for p in psutil.Process().parents() if "--snakefile" in p.cmdline())
    with open("threads.txt", "a") as counts:
        print(snakemake.num_threads(), file=counts)
    return [task.y_train.mean()] * len(task.x_test)
"""


def test_finished_jobs_leave_no_threads_behind(fresh, study):
    (fresh.path / "counts.py").write_text(COUNTS_THREADS)
    study["design"]["simulations"] = 8
    fresh.write(study | {"methods": {"mean": {"use": "counts.py:mean"}}, "batch": 1})
    fresh.run(fresh.table_target)
    counts = [int(line) for line in (fresh.path / "threads.txt").read_text().split()]
    assert len(counts) == 8 and max(counts) <= counts[0] + 3


def test_a_run_goes_on_after_waiting_for_the_users_rate_limit(fresh, study):
    fresh.write(study | {"methods": {"ols": study["methods"]["ols"]}, "batch": 6})
    run = fresh.run(fresh.table_target, "--max-jobs-per-timespan", "5/20s")
    assert "Job rate limit reached" in run.output
    assert fresh.results()["mse"].notna().sum() == 6
