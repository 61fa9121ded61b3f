"""The Snakemake workflow and the Nextflow modules give the rows of `scan`, under awkward file names."""

import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import yaml
from conftest import ROOT
from polars.testing import assert_frame_equal

SNAKEMAKE = ROOT / "pipelines/snakemake"
MODULES = ROOT / "pipelines/nextflow/modules/epistream"
NAME = """the "asthma" cohort's"""
TABLES = ["variants", "candidates", "results"]


@pytest.fixture(scope="module")
def asthma(reference, epistream, tmp_path_factory):
    """A case-control study with covariates: the input files, the configuration, and the result of `scan`."""
    folder = tmp_path_factory.mktemp("study") / NAME
    folder.mkdir()
    for suffix in ["bed", "bim", "fam"]:
        shutil.copy(reference / f"data/asthma/asthma.{suffix}", folder / f"{NAME}.{suffix}")
    shutil.copy(reference / "data/asthma/covariates.tsv", folder / f"{NAME}.tsv")
    bed, covar = folder / f"{NAME}.bed", folder / f"{NAME}.tsv"
    options = ["--min-maf", 0.1, "--score", "k2,interaction", "--top", 40, "--alpha", 0.5]
    epistream("scan", bed, *options, "--covar", covar, "--covar-name", "age,smoke", "--out", folder / "scan")
    config = {
        "genotypes": [str(bed)],
        "filter": {"min-maf": 0.1},
        "score": {"score": ["k2", "interaction"], "top": 40},
        "test": {"alpha": 0.5, "covar": str(covar), "covar-name": ["age", "smoke"]},
    }
    return {"genotypes": bed, "covar": covar, "scan": folder / "scan", "config": config}


@pytest.fixture(scope="module")
def mice(reference, epistream, tmp_path_factory):
    """A quantitative trait in relatives, as ranks, with a covariate that has a code for no value, and permutations."""
    folder = tmp_path_factory.mktemp("mice")
    bed, pheno, covar = folder / "mice.bed", folder / "cd8.tsv", folder / f"{NAME}.tsv"
    whole = reference / "data/mice/mouse_hs1940.bed"
    ids = [line.split()[1] for line in whole.with_suffix(".bim").read_text().splitlines()]
    (folder / "thinned.txt").write_text("\n".join(ids[::10]))
    epistream("import", whole, "--extract", folder / "thinned.txt", "--out", bed)
    rows = [line.split() for line in whole.with_suffix(".fam").read_text().splitlines()]
    pheno.write_text("IID\tcd8\n" + "".join(f"{row[1]}\t{row[5]}\n" for row in rows))
    animals = [row[1] for row in rows]
    weights = [-999 if at % 100 == 0 else 20 + at * 37 % 101 / 10 for at in range(len(animals))]
    pl.DataFrame({"mouse": animals, "weight": weights}, strict=False).write_csv(covar, separator="\t")
    cohort = ["--transform", "rank", "--missing-value=-999", "--id-column", "mouse"]
    options = ["--pheno", pheno, *cohort, "--covar", covar, "--top", 40, "--permutations", 4]
    assert "kinship" in epistream("scan", bed, *options, "--out", folder / "scan").stderr
    config = {
        "genotypes": str(bed),
        "import": {"pheno": str(pheno), "transform": "rank", "missing-value": -999},
        "fit": {"covar": str(covar), "id-column": "mouse"},
        "score": {"top": 40},
        "test": {"permutations": 4},
    }
    files = {"genotypes": bed, "pheno": pheno, "covar": covar, "scan": folder / "scan"}
    return files | {"config": config, "cohort_args": shlex.join(cohort)}


@pytest.fixture
def environment(binary):
    return os.environ | {"PATH": f"{binary.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"}


def assert_same_rows(study, path_of):
    for table in TABLES:
        expected = pl.read_parquet(study["scan"] / f"{table}.parquet")
        assert len(expected) >= 40
        assert_frame_equal(pl.read_parquet(path_of(table)), expected, check_exact=True)


def snakemake(folder, study, environment, *arguments, wrapper=(), **changes):
    (folder / "config").mkdir(parents=True, exist_ok=True)
    (folder / "config/config.yaml").write_text(json.dumps(study["config"] | {"shards": 3} | changes))
    command = [*wrapper, "snakemake", "--snakefile", SNAKEMAKE / "workflow/Snakefile", *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=900, check=False
    )


def rules_run(done):
    assert done.returncode == 0, done.stderr
    return [rule for rule in re.findall(r"^localrule (\w+):", done.stderr, re.MULTILINE) if rule != "watch_inputs"]


def test_snakemake_equals_scan_and_reruns_only_what_changed(asthma, environment, tmp_path):
    folder = tmp_path / NAME
    assert rules_run(snakemake(folder, asthma, environment, "--cores", "2")).count("score") == 3
    assert_same_rows(asthma, lambda table: folder / f"results/{table}.parquet")
    assert (folder / "results/report.html").exists() and (folder / "logs/score/3-of-3.log").stat().st_size > 0

    changed = {"test": asthma["config"]["test"] | {"no-phantom-check": True}}
    done = snakemake(folder, asthma, environment, "--cores", "1", "--set-resources", "fit:mem_mb=3000", **changed)
    assert rules_run(done) == ["test", "write_report", "all"]

    asthma["covar"].write_text(asthma["covar"].read_text() + "\n")
    rules = rules_run(snakemake(folder, asthma, environment, "--cores", "2", **changed))
    assert rules[:2] == ["fit", "score"] and "filter" not in rules


def test_snakemake_fits_once_and_shards_the_permutations(mice, environment, tmp_path):
    rules = rules_run(snakemake(tmp_path, mice, environment, "--cores", "2"))
    assert [rules.count(rule) for rule in ["fit", "score", "test", "merge_permutations"]] == [1, 3, 3, 1]
    assert_same_rows(mice, lambda table: tmp_path / f"results/{table}.parquet")


def test_snakemake_searches_exposures(asthma, epistream, environment, tmp_path):
    epistream("scan", asthma["genotypes"], "--covar", asthma["covar"], "--env", "smoke", "--out", tmp_path / "scan")
    config = {"genotypes": str(asthma["genotypes"]), "fit": {"covar": str(asthma["covar"]), "env": "smoke"}}
    study = {"config": config, "scan": tmp_path / "scan"}
    assert "fit" in rules_run(snakemake(tmp_path, study, environment, "--cores", "2"))
    assert_same_rows(study, lambda table: tmp_path / f"results/{table}.parquet")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"shard": 2}, "'shard'"),
        ({"report": {"gene": "x"}}, "--genes"),
        ({"fit": {"covar": "absent.tsv"}}, "absent.tsv"),
        ({"program": "absent"}, "put it on the PATH"),
    ],
)
def test_snakemake_refuses_a_fault_before_any_work(asthma, environment, tmp_path, changes, words):
    done = snakemake(tmp_path, asthma, environment, "--cores", "2", **changes)
    assert done.returncode != 0 and words in done.stderr, done.stderr
    assert not (tmp_path / "results").exists()


def test_snakemake_on_slurm_equals_scan_within_the_memory_granted(asthma, environment, tmp_path):
    program = tmp_path / "recorded"
    program.write_text('#!/bin/bash\necho "$1 ${*: -1}" >> "$0.log"\nexec epistream "$@"\n')
    program.chmod(0o755)
    # The test cluster keeps no accounts, so the state of a job comes from its queue.
    options = ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "1"]
    options += ["--seconds-between-status-checks", "1", "--profile", SNAKEMAKE / "profiles/slurm"]
    options += ["--set-threads", "score=2", "--set-resources", "score:mem_mb_per_cpu=300"]
    listing = 'snakemake "${@:2}" && squeue --states all --noheader --Format state,tres-alloc:200'
    wrapper = [ROOT / "tests/slurm.sh", "bash", "-c", listing, "bash"]
    folder = tmp_path / "a run"
    done = snakemake(folder, asthma, environment, *options, wrapper=wrapper, program=str(program))
    assert done.returncode == 0, done.stderr
    jobs = re.findall(r"^(\w+) +cpu=\d+,mem=(\w+)", done.stdout, re.MULTILINE)
    assert [state for state, _ in jobs] == ["COMPLETED"] * 9 and jobs.count(("COMPLETED", "600M")) == 3, done.stdout
    assert_same_rows(asthma, lambda table: folder / f"results/{table}.parquet")
    calls = program.with_suffix(".log").read_text().splitlines()
    assert calls.count("score 450M") == 3 and "test 6000M" in calls, calls


def run_module(stage, section, folder, environment, args="", **inputs):
    """Stages the inputs and fills in the script as Nextflow would, runs it, and returns the declared output."""
    module = (MODULES / stage / "main.nf").read_text()
    values = {"args": args, "memory": "--memory 1536M", "prefix": "asthma", "task.cpus": "2", "task.process": stage}
    shard = inputs.pop("shard", "")
    part = [shard.replace("/", "-of-"), "results" if stage == "test" else ""]
    values |= {"shard": shard, "part": ".".join(filter(None, part)), "suffix": inputs.pop("suffix", "candidates")}
    folder.mkdir()
    for name, staged_as in re.findall(r"\bpath\((\w+)(?:, stageAs: '(.*?)')?\)", module):
        links = {(staged_as or "*").replace("*", path.name): path for path in inputs.pop(name)}
        for link, path in links.items():
            (folder / link).parent.mkdir(exist_ok=True)
            (folder / link).symlink_to(path)
        values[name] = shlex.join(links)
    assert not inputs

    def filled(text):
        return re.sub(r"\\([\\$])|\$\{(.*?)\}", lambda match: match[1] or values[match[2]], text)

    for name, given, text in re.findall(r"""def (\w+_arg) = (\w+) \? "(.*)" : ''""", module):
        values[name] = filled(text) if values[given] else ""
    script = re.search(rf'{section}:.*?"""(.*?)"""', module, re.DOTALL)[1].replace("\n    ", "\n")
    subprocess.run(["bash", "-ue", "-c", filled(script)], cwd=folder, env=environment, check=True)

    assert re.fullmatch(r"\d+\.\d+\.\d+", yaml.safe_load((folder / "versions.yml").read_text())[stage]["epistream"])
    output, channel = re.search(r'path\("(.*)"\), emit: (\w+)', module).groups()
    assert channel in yaml.safe_load((MODULES / stage / "meta.yml").read_text())["output"][0]
    assert (folder / filled(output)).exists()
    return [folder / filled(output)]


@pytest.mark.parametrize("section", ["script", "stub"])
def test_nextflow_command_lines_equal_scan(mice, environment, tmp_path, section):
    folders = (tmp_path / str(task) for task in itertools.count())

    def run(stage, args="", **inputs):
        args = f"{mice['cohort_args']} {args}" if "genotypes" in inputs else args
        return run_module(stage, section, next(folders), environment, args, **inputs)

    def shards(stage, args, **inputs):
        return [run(stage, args, shard=f"{i}/3", **inputs)[0] for i in [1, 2, 3]]

    bed, covar = mice["genotypes"], [mice["covar"]]
    companions = [bed.with_suffix(".bim"), bed.with_suffix(".fam")]
    genotypes = run("import", genotypes=[bed], companions=companions, pheno=[mice["pheno"]])
    fitted = {"genotypes": genotypes, "covar": covar, "null_model": run("fit", genotypes=genotypes, covar=covar)}
    tables = {"variants": run("filter", genotypes=genotypes)}
    tables["candidates"] = run("merge", shards=shards("score", "--top 40", variants=tables["variants"], **fitted))
    tested = {"candidates": tables["candidates"]} | fitted
    tables["results"] = run("merge", shards=shards("test", "--permutations 4", **tested), suffix="results")
    unsharded = run("test", "--permutations 4", **tested)
    [report] = run("report", variants=tables["variants"], results=tables["results"], genes=[])
    if section == "script":
        assert_same_rows(mice, lambda table: tables[table][0])
        assert_same_rows(mice, lambda table: (tables | {"results": unsharded})[table][0])
        assert "Manhattan plot" in report.read_text()
