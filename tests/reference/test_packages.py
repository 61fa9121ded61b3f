"""Installed outside the checkout, the program and the Python package work, and agree."""

import os
import subprocess
import sys
import tomllib

import polars as pl
import pytest
from conftest import ROOT

COMPARISON = """
import subprocess
import epistream, polars as pl

for size in [{"cases": 500}, {"samples": 1000}]:
    cohort = epistream.simulate(model="xor", heritability=0.1, variants=60, **size)
    X, y = cohort.genotypes.to_numpy(), cohort.trait.to_numpy()
    pl.DataFrame(X, [f"variant{at}" for at in range(60)]).with_columns(trait=y).write_csv("table.csv")
    subprocess.run(["epistream", "scan", "table.csv", "--top", "50", "--out", "command"], check=True)
    scan = epistream.scan(X, y, top=50)
    planted = sorted(map(cohort.genotypes.columns.index, cohort.truth["causal"]))
    assert scan.findings.select("index_1", "index_2").rows() == [tuple(planted)]
    for table in ["variants", "candidates", "results"]:
        assert getattr(scan, table).equals(pl.read_parquet(f"command/{table}.parquet")), table
try:
    import epistream.sklearn
except ImportError as error:
    print(error)
"""


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture
def cargo_environment(tmp_path):
    """A build from git reuses the dependencies that the checkout has compiled, and leaves its program as it is.

    It must compile the project's own crates again, and to save minutes does not optimise them. That setting lies in
    `tmp_path`, above where pip builds.
    """
    manifests = [ROOT / "Cargo.toml", *ROOT.glob("crates/*/Cargo.toml")]
    names = [tomllib.loads(manifest.read_text())["package"]["name"] for manifest in manifests]
    (tmp_path / ".cargo").mkdir()
    settings = "".join(f"profile.release.package.{name}.opt-level = 0\n" for name in names)
    (tmp_path / ".cargo/config.toml").write_text(settings)
    folders = {"CARGO_TARGET_DIR": str(tmp_path / "target"), "TMPDIR": str(tmp_path)}
    return {"CARGO_BUILD_BUILD_DIR": str(ROOT / "target")} | os.environ | folders


def analyse(prefix):
    options = {"cwd": prefix, "env": {"PATH": str(prefix / "bin")}}
    size = ["--variants", 200, "--cases", 500, "--controls", 500]
    run("epistream", "simulate", "--model", "DNME-70", *size, "--out", "cohort.parquet", **options)
    run("epistream", "scan", "cohort.parquet", "--out", "scan", **options)
    best = pl.read_parquet(prefix / "scan/results.parquet").row(0, named=True)
    assert best["verdict"] == "interaction" and best["id_1"] in (prefix / "scan/report.html").read_text()
    assert "no such file" in run("epistream", "scan", "absent.bed", "--out", "scan", status=1, **options).stderr


def check_pip_install(requirement, venv, environment=None):
    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", requirement, env=environment)
    analyse(venv)
    done = run("python", "-c", COMPARISON, cwd=venv, env={"PATH": str(venv / "bin")})
    assert "pip install 'epistream[sklearn]'" in done.stdout


def test_pip_install_from_a_wheel(tmp_path):
    wheels = list(ROOT.glob("target/wheels/*-abi3-*.whl"))
    assert len(wheels) == 1, "empty target/wheels, and run maturin build --release"
    check_pip_install(wheels[0], tmp_path / "venv")


def test_pip_install_from_git(tmp_path, cargo_environment):
    check_pip_install(f"git+{ROOT.as_uri()}", tmp_path / "venv", cargo_environment)


def test_cargo_install_from_git(tmp_path, cargo_environment):
    install = ["cargo", "install", "--locked", "--git", ROOT.as_uri(), "--root", tmp_path / "installed"]
    run(*install, "--config", tmp_path / ".cargo/config.toml", cwd=tmp_path, env=cargo_environment)
    analyse(tmp_path / "installed")
