"""The package outside its checkout: from a wheel, from a git URL, and as a module."""

import shutil
import site
import subprocess
import sys
import venv
import zipfile

import pytest
import yaml

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]
MODULE = """
configfile: "study.yaml"

module dose_study:
    snakefile: {snakefile!r}
    config: config

use rule * from dose_study as dose_*

rule count:
    input: rules.dose_collect.output.tsv
    output: "count.txt"
    shell: "wc -l < {{input}} > {{output}}"
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory, new_project):
    """A git repository of the files that a distribution is built from."""
    folder, checkout = tmp_path_factory.mktemp("source"), new_project().checkout
    for name in ("workflow", "envs", "profiles", "config", "docs", "results/reference"):
        shutil.copytree(checkout / name, folder / name, ignore=lambda *_: ["__pycache__"])
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(checkout / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        subprocess.run([*git, *command], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def python(tmp_path_factory, project):
    """A new environment that sees the installed libraries, but not the checkout."""
    project.environment.pop("PYTHONPATH", None)
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/python*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    return str(folder / "bin" / "python")


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_package_starts_and_runs_a_study(
    origin, source, python, fresh, reference, assert_same, tmp_path_factory
):
    requirement = f"git+{source.as_uri()}"
    if origin == "wheel":
        wheels = tmp_path_factory.mktemp("wheels")
        subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", wheels, source], check=True)
        [requirement] = wheels.iterdir()
        assert "dose/report/page.html.jinja" in zipfile.ZipFile(requirement).namelist()
        assert "dose/report/explorer/controls.js" in zipfile.ZipFile(requirement).namelist()
        assert "dose/reference/reproduction.parquet" in zipfile.ZipFile(requirement).namelist()
    fresh.call([python, *PIP[1:], "install", *OFFLINE, "--ignore-installed", requirement])
    where = fresh.call([python, "-c", "from dose.flow import SNAKEFILE; print(SNAKEFILE)"]).output
    assert where.startswith(python.removesuffix("bin/python"))

    fresh.call([python.removesuffix("python") + "dose", "init"])
    assert fresh.call([python, "-m", "snakemake", "--dry-run"]).jobs["screen"] == 3
    shutil.copy(fresh.path / "study.yaml", fresh.path / "config" / "config.yaml")
    fresh.call([python, "-m", "snakemake", "--cores", "1", fresh.table_target])
    assert_same(fresh.results(), reference.results())


def test_init_overwrites_nothing(project):
    (project.path / "Snakefile").write_text("mine")
    assert "exists already" in project.dose("init", check=False).output
    assert [path.read_text() for path in project.path.iterdir()] == ["mine"]


def test_module(fresh, reference, assert_same):
    snakefile = str(fresh.checkout / "workflow" / "Snakefile")
    (fresh.path / "Snakefile").write_text(MODULE.format(snakefile=snakefile))
    fresh.call(["snakemake", "--cores", "1", "count.txt", "--config", "batch="])
    assert (fresh.path / "count.txt").read_text().strip() == "13"
    assert_same(fresh.results(), reference.results())


@pytest.mark.parametrize("installed", [False, True])
def test_rules_without_their_package_say_what_to_install(fresh, source, python, installed):
    shutil.copytree(source / "workflow", fresh.path / "workflow", ignore=lambda *_: ["dose"])
    if installed:
        (fresh.path / "dose.py").write_text("__version__ = '0.0.0'")
    run = fresh.call([python, "-m", "snakemake", "--dry-run"], check=False)
    assert "Install dose-workflow" in run.output and ("0.0.0" in run.output) == installed


def test_catalog_finds_its_files(project):
    catalog = yaml.safe_load((project.checkout / ".snakemake-workflow-catalog.yml").read_text())
    assert catalog["usage"]["software-stack-deployment"]["conda"]
    readme = (project.checkout / "README.md").read_text().lower()
    assert "snakemake" in readme and "workflow" in readme
