"""The same numbers on SLURM, with no shared file system, and from a conda environment."""

import re
import shutil
import subprocess

import boto3
import pytest
from moto.server import ThreadedMotoServer

from dose.results import read_results

FAILS_ONCE = """
import os
if "SLURM_JOB_ID" in os.environ and "NUMBA_NUM_THREADS" in os.environ:
    import psutil
    if "dose.run.jobs.fit" in psutil.Process().parent().cmdline() and not os.path.exists("failed"):
        open("failed", "w").close()
        os._exit(1)
"""
# Runs a job in an empty folder that is given only what cloud executors deploy.
SUBMIT = """\
#!/bin/sh
node=$(mktemp -d "$PWD/../node.XXXXXX")
cp -r Snakefile config "$node" && cp "$1" "$node/job" && cd "$node" || exit 1
if sh job > output 2>&1; then echo success; else echo failed; fi > status
echo "$node/status"
"""


def slurm_answers():
    return shutil.which("sinfo") and subprocess.run(["sinfo"], capture_output=True).returncode == 0


@pytest.fixture
def started(fresh, study):
    """A folder made by `dose init`. One method and one batch a wave keep the jobs few."""
    fresh.dose("init")
    study["design"]["simulations"] = [20, {"adaptive": 4}]
    fresh.write(
        study | {"methods": {"ols": study["methods"]["ols"]}, "batch": 20} | {"max_runtime": 100}
    )
    shutil.copy(fresh.path / "study.yaml", fresh.path / "config" / "config.yaml")
    return fresh


@pytest.fixture
def expected(started, from_scratch):
    return from_scratch(started)


def test_slurm_gives_the_local_numbers_and_asks_more_on_retry(started, expected, assert_same):
    if not slurm_answers():
        pytest.skip("needs SLURM: run `.ci/slurm start`")
    with (started.path / "methods.py").open("a") as methods:
        methods.write(FAILS_ONCE)
    hurry = ["--slurm-init-seconds-before-status-checks=3", "--seconds-between-status-checks=3"]
    command = ["snakemake", started.table_target, "--profile", "slurm", "--logger-dose-full"]
    command += hurry
    run = started.call(command)
    assert_same(started.results(), expected)

    requests = []
    for job in re.findall(r"SLURM jobid (\d+) \(log: \S+/rule_fit/", run.output):
        shown = started.call(["scontrol", "show", "job", job]).output
        found = re.search(r"TimeLimit=(\d+):(\d+).*MinMemoryNode=(\d+)M", shown, re.DOTALL)
        hours, minutes, megabytes = map(int, found.groups())
        requests.append([60 * hours + minutes, megabytes])
    first, second, _ = requests
    assert 60 < first[0] < 100  # with room for one fit to reach its time limit
    assert second == [100, 2 * first[1]]


@pytest.fixture
def bucket(started):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    address = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    started.environment |= {
        "SNAKEMAKE_STORAGE_S3_ENDPOINT_URL": address,
        "SNAKEMAKE_STORAGE_S3_ACCESS_KEY": "test",
        "SNAKEMAKE_STORAGE_S3_SECRET_KEY": "test",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_DEFAULT_REGION": "us-east-1",
        "no_proxy": "127.0.0.1",
    }
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    s3 = boto3.resource("s3", "us-east-1", endpoint_url=address, **keys)
    yield s3.create_bucket(Bucket="studies")
    server.stop()


def test_no_shared_file_system(started, bucket, expected, assert_same):
    (started.path / "submit").write_text(SUBMIT)
    command = [
        *("snakemake", "--profile", "profiles/cloud", "--default-storage-prefix", "s3://studies"),
        *("--executor", "cluster-generic", "--cluster-generic-submit-cmd", "sh submit"),
        *("--cluster-generic-status-cmd", "cat", "--seconds-between-status-checks", "1"),
        *("--retries", "0", "--config", "analysis={permutations: 19}", "figures={dpi: 50}"),
    ]
    started.call(command)
    assert not started.out.exists() and not (started.path / "calls.txt").exists()
    for name in ("results.parquet", "report.html"):
        bucket.download_file(f"results/tiny/{name}", started.path / name)
    assert_same(read_results(started.path / "results.parquet").table, expected)
    assert "data:image/png" in (started.path / "report.html").read_text()

    assert "Nothing to be done" in started.call([*command, "--dry-run"]).output
    (started.path / "effects.txt").write_text("1 1 0 0\n")
    assert started.call([*command, "--dry-run"]).jobs["fit"] == 2


def test_conda_environment_runs_every_rule(project):
    if not shutil.which("conda"):
        pytest.skip("needs conda")
    factors = {"n": {"range": [30, 40], "integer": True}, "p": {"value": 50}}
    factors |= {name: {"value": 0.5} for name in ("phi", "eta", "rho")}
    project.write(
        {
            "name": "conda",
            "design": {"simulations": 6, "sampler": "lhsmdu", "factors": factors},
            "generator": "toeplitz_blocks",
            "methods": {"ridge": "ridge"},
            "batch": 6,
            "analysis": {"permutations": 19},
            "figures": {"dpi": 50},
        }
    )
    project.environment["NUMBA_CACHE_DIR"] = str(project.path / "kernels")  # of another Numba
    project.run("--sdm", "conda")
    results = read_results(project.out / "results.parquet")
    assert (results.table["status"] == "ok").all() and (project.out / "report.html").exists()
    [python] = project.path.glob(".snakemake/conda/*/bin/python")
    for package in ("python", "numpy", "numba"):
        [record] = python.parents[1].glob(f"conda-meta/{package}-[0-9]*.json")
        assert results.about.versions[package] == record.name.split("-")[1]
