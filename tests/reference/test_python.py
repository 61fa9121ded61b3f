"""The installed Python package gives the command's rows, whatever holds the data."""

import inspect
import json
import re
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import duckdb
import epistream as es
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import ROOT
from epistream._keywords import COMMANDS, stub
from polars.testing import assert_frame_equal

TABLES = ["variants", "candidates", "results"]
SAMPLES, VARIANTS = 603, 71
IDS = [f"person{at}" for at in range(SAMPLES)]
NAMES = [f"variant{at}" for at in range(VARIANTS)]


@pytest.fixture(scope="module", params=["binary", "quantitative"])
def study(request, epistream, tmp_path_factory):
    """Arrays with a planted pair and missing calls, the same as files, and the command's scan of those."""
    random = np.random.default_rng(1)
    calls = random.binomial(2, random.uniform(0.3, 0.5, VARIANTS), (SAMPLES, VARIANTS))
    age = random.normal(50, 10, SAMPLES)
    y = 2 * ((calls[:, 3] + calls[:, 68]) % 2) + age / 20 + random.normal(size=SAMPLES)
    y = y if request.param == "quantitative" else (y > np.median(y)).astype(int)
    X = np.where(random.random(calls.shape) < 0.01, np.nan, calls)
    genotypes = pd.DataFrame(X, pd.Index(IDS, name="IID"), NAMES)
    covariates = pd.DataFrame({"age": age, "site": random.choice(["north", "south"], SAMPLES)}, genotypes.index)
    folder = tmp_path_factory.mktemp(request.param)
    files = [folder / name for name in ["genotypes.csv", "trait.csv", "covariates.csv"]]
    frames = [genotypes, pd.Series(y, genotypes.index, name="trait"), covariates]
    for frame, file in zip(frames, files, strict=True):
        frame.to_csv(file)
    epistream("scan", files[0], "--pheno", files[1], "--covar", files[2], "--top", 30, "--out", folder / "scan")
    return SimpleNamespace(X=X, y=y, covariates=covariates, frames=frames, files=files, scan=folder / "scan")


def assert_equal(frame, path):
    expected = pl.read_parquet(path)
    assert len(expected) >= 1
    assert_frame_equal(frame, expected, check_exact=True)


def assert_as_the_command(study, X, y, covariates, **options):
    scan = es.scan(X, y, covariates, top=30, **options)
    assert scan.findings.select("id_1", "id_2").rows() == [("variant3", "variant68")]
    for table in TABLES:
        assert_equal(getattr(scan, table), study.scan / f"{table}.parquet")
    return scan


ARRAYS = {
    "float64": lambda X: X,
    "float32 by column": lambda X: np.asfortranarray(X, np.float32),
    "float16": lambda X: X.astype(np.float16),
    "long double": lambda X: X.astype(np.longdouble),
    "int8": lambda X: np.nan_to_num(X, nan=-1).astype(np.int8),
    "big-endian int32": lambda X: np.nan_to_num(X, nan=-9).astype(">i4"),
    "masked uint16": lambda X: np.ma.array(np.nan_to_num(X).astype(np.uint16), mask=np.isnan(X)),
    "backwards": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "every other": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "lists": lambda X: X.tolist(),
}


@pytest.mark.parametrize("form", ARRAYS)
def test_an_array_gives_the_commands_rows(study, form):
    assert_as_the_command(study, ARRAYS[form](study.X), study.y, study.covariates.reset_index(drop=True))


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint32, np.uint64, np.int16, np.int64])
def test_every_type_of_integer_is_counted_right(dtype):
    X = np.random.default_rng(2).integers(0, 3, (50, 70)).astype(dtype)
    variants = es.filter(X, np.arange(50) < 20).variants
    assert variants["cases_1"].to_list() == (X[:20] == 1).sum(axis=0).tolist()


def in_two_chunks(frame):
    table = pa.table(frame.reset_index())
    return pa.concat_tables([table[:100], table[100:]])


FRAMES = {
    "pandas": lambda frame: frame,
    "pandas, unnamed index": lambda frame: frame.rename_axis(None),
    "pandas, IDs in a column": lambda frame: frame.reset_index(),
    "polars": lambda frame: pl.from_pandas(frame.reset_index()),
    "arrow": in_two_chunks,
    "duckdb": lambda frame: duckdb.connect().from_df(frame.reset_index()),
}


@pytest.mark.parametrize("form", FRAMES)
def test_frames_are_matched_by_id(study, form):
    genotypes, trait, covariates = study.frames
    shuffled = [genotypes, trait.sample(frac=1, random_state=1), covariates.sample(frac=1, random_state=2)]
    assert_as_the_command(study, *map(FRAMES[form], shuffled))


@pytest.mark.parametrize("form", [list, pl.Series, pd.Series, pa.array, lambda y: pa.chunked_array([y])])
def test_a_trait_without_ids_is_matched_by_order(study, form):
    assert_as_the_command(study, study.files[0], form(study.y), study.files[2])


def test_pandas_row_numbers_match_only_each_other(study):
    genotypes, trait, covariates = (frame.reset_index(drop=True) for frame in study.frames)
    assert_as_the_command(study, genotypes, trait.sample(frac=1, random_state=1), covariates)
    assert_as_the_command(study, study.files[0], trait.set_axis(trait.index[::-1]), covariates)


def test_an_array_takes_the_ids_of_its_trait(study):
    assert_as_the_command(study, study.X, study.frames[1], study.covariates[::-1])


def test_a_frame_may_have_a_row_for_each_variant(study):
    assert_as_the_command(study, study.frames[0].T, study.frames[1], study.covariates)


def test_one_frame_may_hold_the_trait_too(study):
    assert_as_the_command(study, study.frames[0].assign(outcome=study.y), None, study.covariates)


def test_covariates_may_be_an_array(study):
    columns = np.column_stack([study.covariates["age"], study.covariates["site"] == "south"])
    assert_as_the_command(study, study.X, study.y, columns)


def test_a_saved_scan_is_the_commands_folder(study, tmp_path):
    genotypes, trait, covariates = study.files
    scan = assert_as_the_command(study, [genotypes], None, None, pheno=trait, covar=str(covariates))
    scan.save(tmp_path / "scan")
    for name in [*(f"{table}.parquet" for table in TABLES), "report.html"]:
        assert (tmp_path / "scan" / name).read_bytes() == (study.scan / name).read_bytes(), name


def test_the_stages_chain_as_the_commands_do(study, epistream, tmp_path):
    genotypes, trait, covariates = study.files

    def command(stage, *options):
        epistream(stage, genotypes, "--pheno", trait, *options, "--out", tmp_path / f"{stage}.parquet")
        return tmp_path / f"{stage}.parquet"

    filtered = es.filter(study.X, study.y, max_p=0.8)
    assert_equal(filtered.variants, variants := command("filter", "--max-p", 0.8))
    scored = es.score(study.X, study.y, study.covariates, variants=filtered, score=["product", "interaction"], top=9)
    options = ["--variants", variants, "--score", "product,interaction", "--top", 9]
    assert_equal(scored.candidates, candidates := command("score", "--covar", covariates, *options))
    tested = es.test(study.X, study.y, study.covariates, candidates=scored, permutations=3, seed=5)
    options = ["--covar", covariates, "--permutations", 3, "--seed", 5]
    assert_equal(tested.results, command("test", "--candidates", candidates, *options))

    scored.save(tmp_path / "saved.parquet")
    assert_equal(tested.results, command("test", "--candidates", tmp_path / "saved.parquet", *options))


def test_lists_may_be_in_memory(study):
    scored = es.score(study.frames[0], study.y, variants=NAMES[:3], with_=pl.Series(NAMES[3:8]), keep=set(IDS[:500]))
    assert [scored.summary.counts[name] for name in ["combinations", "samples_used"]] == [15, 500]
    tested = es.test(study.X, study.y, candidates=pl.DataFrame({"id_1": ["variant68"], "id_2": ["variant3"]}))
    assert tested.results["verdict"].to_list() == ["interaction"]


def test_simulate_gives_the_commands_cohort(epistream, tmp_path):
    options = ["--model", "xor", "--variants", 30, "--cases", 101, "--missing", 0.05, "--seed", 3]
    epistream("simulate", *options, "--out", tmp_path / "command.bed")
    cohort = es.simulate(model="xor", variants=30, cases=101, missing=0.05, seed=3)
    packed = np.fromfile(tmp_path / "command.bed", np.uint8)[3:].reshape(30, -1, 1)
    codes = (packed >> np.array([0, 2, 4, 6]) & 3).reshape(30, -1)[:, :202]
    np.testing.assert_array_equal(cohort.genotypes.to_numpy(), np.array([2, np.nan, 1, 0])[codes.T])
    assert cohort.trait.to_list() == (np.loadtxt(tmp_path / "command.fam", usecols=5) - 1).tolist()
    assert cohort.truth == json.loads((tmp_path / "command.truth.json").read_text())
    cohort.save(tmp_path / "saved.bed")
    assert (tmp_path / "saved.bed").read_bytes() == (tmp_path / "command.bed").read_bytes()


def test_run_follows_a_pipeline_and_skips_what_is_done(tmp_path, capsys):
    pipeline, settings = ROOT / "pipelines/quickstart.yaml", {"out": tmp_path, "score": ["k2", "gini"]}
    assert es.run(pipeline, set=settings, quiet=True).counts["steps_run"] == 1
    assert {"k2", "gini"} <= set(pl.read_parquet(tmp_path / "results.parquet").columns)
    assert es.run(pipeline, set=settings).counts["steps_skipped"] == 1
    assert capsys.readouterr().err == "[1/1] scan: up to date\n"


def test_estimate_is_the_dry_run():
    assert "44,850 pairs" in repr(es.estimate(ROOT / "data/quickstart.bed"))


X, Y = np.random.default_rng(3).integers(0, 3, (40, 6)), np.arange(40) % 2


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: es.scan(X, Y[1:]), "<y>: it has 39 rows and the genotypes have 40 samples"),
        (lambda: es.scan(X), "no trait"),
        (lambda: es.scan(X, Y * 0), "both cases and controls are needed"),
        (lambda: es.scan(X, []), "<y>: it has no rows"),
        (lambda: es.scan(X, Y, {"s": Y / 3, "age": Y}), "column 's' holds measurements"),
        (lambda: es.scan(X, 1), "<y>: this int is no table"),
        (lambda: es.scan(X[:, 0], Y), "<X>: it needs two dimensions"),
        (lambda: es.scan(X[:0], Y), "<X>: its shape is 0 x 6"),
        (lambda: es.scan(X + np.eye(40, 6, -30) * 7, Y), "at [30, 0] is not a genotype"),
        (lambda: es.scan(X - 1, Y), "the calls are -1, 0 and 1"),
        (lambda: es.scan(X.astype(complex), Y), "holds complex128"),
        (lambda: es.scan(pl.DataFrame(), Y), "<X>"),
        (lambda: es.scan(pl.DataFrame(X).clear(), Y), "<X>"),
        (lambda: es.scan(pl.DataFrame(X).cast(pl.Int128), Y), "<X>: it cannot be read"),
        (lambda: es.scan(pd.DataFrame(X, IDS[:40]), pd.Series(Y, IDS[40:80])), "no sample ID matches"),
        (lambda: es.scan(X, Y, order=9), "invalid value '9' for '--order"),
        (lambda: es.scan(X, Y, top=[1, 2]), "top takes one value"),
        (lambda: es.scan(X, Y, trait="${x}"), "there is no column '${x}'"),
        (lambda: es.scan("absent.bed"), "absent.bed: no such file"),
        (lambda: es.test(X, 1 - Y, candidates=es.score(X, Y)), "was made from other genotypes or another trait"),
        (lambda: es.score(X, Y).save("rows.csv"), "name it .parquet"),
        (lambda: es.simulate(model="null", variants=10**6, cases=10**6), "raise --memory"),
    ],
)
def test_bad_input_raises_a_message(call, words):
    with pytest.raises(es.Error, match=re.escape(words)):
        call()


def test_a_wrong_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="did you mean min_maf"):
        es.scan(X, Y, min_mav=0.1)
    with pytest.raises(TypeError, match="y or pheno"):
        es.scan(X, Y, pheno=Y)


def test_saving_spares_the_inputs(tmp_path):
    path = tmp_path / "variants.parquet"
    pl.DataFrame(X).with_columns(status=Y).write_parquet(path)
    for save in [lambda: es.filter(path).save(path), lambda: es.scan(path).save(tmp_path)]:
        with pytest.raises(es.Error, match="is an input"):
            save()


def test_a_notebook_shows_the_summary_and_the_findings_as_text(study):
    page = es.scan(study.frames[0].rename(columns={"variant3": "<b>rs3"}), study.y)._repr_html_()
    summary, table = page.split("<table")
    assert f"Samples: {SAMPLES} used" in summary and "&lt;b&gt;rs3" in table and "<b>" not in page


@pytest.mark.parametrize("command", COMMANDS)
def test_the_keywords_are_the_commands_options(epistream, command):
    flags = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", epistream(command, "--help").stdout, re.MULTILINE))
    function = getattr(es, command)
    keywords = {name.rstrip("_").replace("_", "-") for name in inspect.signature(function).parameters}
    assert flags - keywords <= {"help", "out", "checkpoint-every", "dry-run"} and "seed" in flags
    assert "Seed of everything random" in function.__doc__


def test_the_stubs_are_those_of_the_program(tmp_path):
    shipped = (ROOT / "python/epistream/_options.pyi").read_text()
    assert shipped == stub() + "\n", "run: python -m epistream._keywords > python/epistream/_options.pyi"
    lines = ["import epistream", "epistream.scan('a', top=5).results.height + 1", "epistream.scan('a', top='many')"]
    (tmp_path / "user.py").write_text("\n".join([*lines, "epistream.score('a', score=['k3'])"]))
    done = subprocess.run([sys.executable, "-m", "mypy", "user.py"], cwd=tmp_path, capture_output=True, check=False)
    assert re.findall(rb"^user.py:(\d+): error", done.stdout, re.MULTILINE) == [b"3", b"4"], done.stdout


def test_calls_from_several_threads_keep_apart(study):
    found = {}

    def count(variants):
        found[variants] = len(es.scan(study.X[:, :variants], study.y).variants)

    threads = [threading.Thread(target=count, args=[variants]) for variants in [20, 40, 60]]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == {20: 20, 40: 40, 60: 60}


ENDLESS = """
import sys, threading, time, types
import epistream, numpy as np
sys.modules["ipykernel"] = types.ModuleType("ipykernel")
X, y = np.random.default_rng(1).integers(0, 3, (2000, 3000)), np.arange(2000) % 2
threading.Thread(target=lambda: print("heard", input(), flush=True)).start()
try:
    epistream.scan(X, y, order=4)
except KeyboardInterrupt:
    print("stopped", len(epistream.scan(X[:, :3], y).results))
"""


def test_an_endless_scan_shows_progress_lets_threads_run_and_stops_on_ctrl_c():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", ENDLESS], text=True, **pipes) as python:
        watchdog = threading.Timer(120, python.kill)
        watchdog.start()
        assert any(re.match(r"Scoring.*: \d+%", line) for line in python.stderr)
        print("you", file=python.stdin, flush=True)
        assert python.stdout.readline() == "heard you\n"
        python.send_signal(signal.SIGINT)
        assert python.communicate()[0] == "stopped 3\n" and python.returncode == 0
        watchdog.cancel()


PEAK = """
import resource, sys
import epistream, numpy as np, pandas as pd, polars as pl, pyarrow
column = np.random.default_rng(1).integers(0, 3, 50_000, np.int8)
X = np.empty((50_000, 4000), np.int8, order=sys.argv[1])
X[:] = column[:, None]
y = np.arange(50_000) % 2
X = eval(sys.argv[2])
epistream.filter(pd.DataFrame(np.eye(4), columns=list("abcd")), [0, 1, 0, 1])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
epistream.score(X, y, score="k2", variants=["variant0", "variant1"], threads=2)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / (50_000 * 4000))
"""


@pytest.mark.parametrize(
    ("order", "form"),
    [
        ("C", "X"),
        ("F", "pd.DataFrame(X, copy=False).add_prefix('variant')"),
        ("F", "pl.DataFrame({f'variant{at}': column for at, column in enumerate(X.T)})"),
    ],
)
def test_the_cohort_is_not_copied(order, form):
    """A copy would take a byte for each call."""
    assert float(subprocess.check_output([sys.executable, "-c", PEAK, order, form])) < 0.5
