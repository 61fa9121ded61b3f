"""Every form of one cohort gives the same rows, public files give PLINK 2's counts, and faults end as they should."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from packed import read_bed

FORMATS = Path(os.environ["EPISTREAM_REFERENCE"]).resolve() / "formats"
DESCRIPTIONS = r"(id|chrom|pos|allele|other_allele|info)(_\d)?"
ORIENTED = ["cases", "controls", "cell_or", "cell_or_se", "additive_or"]
AS_PLINK2 = ["--hard-call-threshold", "0.1"]
TABLES = ["variants", "candidates", "results"]


def cases(folder):
    table = pd.read_csv(FORMATS / folder / "cases.tsv", sep="\t", dtype=str, keep_default_na=False)
    return {case.name: case for case in table.itertuples()}


SAME, PUBLIC, AWKWARD = cases("same"), cases("public"), cases("awkward")
# The table is older than quantitative traits.
AWKWARD["trait_quantitative"] = AWKWARD["trait_quantitative"]._replace(expect="ok")


def statistics(folder, name):
    """A table less what only some inputs can say: names, places, alleles and the quality of imputation."""
    columns = pq.read_table(folder / f"{name}.parquet").to_pydict()
    return {name: cells for name, cells in columns.items() if not re.fullmatch(DESCRIPTIONS, name)}


def differences(ours, theirs):
    return [column for column in ours | theirs if ours[column] != theirs[column]]


@pytest.fixture(scope="module")
def expected(epistream, tmp_path_factory):
    out = tmp_path_factory.mktemp("same") / "scan"
    epistream("scan", FORMATS / "same/bed/cohort.bed", "--out", out)
    best = pd.read_parquet(out / "results.parquet").iloc[0]
    assert [best.id_1, best.id_2] == (FORMATS / "same/planted.txt").read_text().split()
    return out


def assert_counts_alt(results, by_minor):
    """A form without allele names holds copies of ALT, and its results count those."""
    _, variants, _ = read_bed(FORMATS / "same/bed/cohort.bed")
    ref = dict(zip(variants.id, variants.other_allele, strict=True))
    for ours, theirs in zip(results.itertuples(), by_minor.itertuples(), strict=True):
        members = [(theirs.id_1, theirs.allele_1), (theirs.id_2, theirs.allele_2)]
        turned = [axis for axis, (name, allele) in enumerate(members) if allele == ref[name]]
        assert list(ours.cases) == list(np.flip(theirs.cases.reshape(3, 3), turned).flat)
        assert list(ours.controls) == list(np.flip(theirs.controls.reshape(3, 3), turned).flat)
        assert ours.additive_or == pytest.approx(theirs.additive_or ** (-1) ** len(turned))


def assert_same(epistream, expected, out, files, pheno):
    epistream("scan", *files, *(["--pheno", FORMATS / "same" / pheno] if pheno else []), "--out", out)
    results = pd.read_parquet(out / "results.parquet")
    keeps_coding = results.allele_1.isna().all()
    for name in TABLES:
        allowed = ORIENTED if keeps_coding and name == "results" else []
        assert set(differences(statistics(out, name), statistics(expected, name))) <= set(allowed)
    if keeps_coding:
        assert_counts_alt(results, pd.read_parquet(expected / "results.parquet"))
    ids = [pd.read_parquet(folder / "variants.parquet").id for folder in (out, expected)]
    assert list(ids[0]) == list(ids[1])


@pytest.mark.parametrize("name", SAME)
def test_each_form_gives_the_same_rows(epistream, expected, tmp_path, name):
    files = sorted((FORMATS / "same").glob(SAME[name].genotypes), key=lambda path: (len(path.name), path.name))
    assert_same(epistream, expected, tmp_path / "scan", files, SAME[name].pheno)


@pytest.mark.parametrize("name", ["entries_gt", "entries_n_alt", "make_table"])
def test_each_hail_export_gives_the_same_rows(epistream, expected, tmp_path, name):
    assert_same(epistream, expected, tmp_path / "scan", [FORMATS / "hail" / name], "pheno/plink_12.txt")


@pytest.mark.parametrize("name", [name for name, case in PUBLIC.items() if case.counts])
def test_public_files_give_the_counts_of_plink2(epistream, tmp_path, name):
    case, out = PUBLIC[name], tmp_path / "cohort.bed"
    options = ["--pheno", case.pheno, "--trait", case.trait, *AS_PLINK2]
    epistream("import", case.genotypes, *options, "--out", out, cwd=FORMATS / "public")
    calls, variants, _ = read_bed(out)
    counts = pd.read_csv(FORMATS / "public" / case.counts, sep="\t", dtype={"chrom": str})
    found = [[(row == copies).sum() for copies in range(4)] for row in calls]
    assert found == counts[["n_hom_ref", "n_het", "n_hom_alt", "n_missing"]].to_numpy().tolist()
    assert list(variants.pos) == list(counts.pos)
    assert list(variants.other_allele) == list(counts.ref)


def test_glows_block_matrix_is_refused(epistream, tmp_path):
    path = FORMATS / "public" / PUBLIC["parquet_glow_blocks"].genotypes
    assert "block matrix" in epistream("filter", path, "--out", tmp_path / "out.parquet", status=1).stderr


@pytest.mark.parametrize("name", AWKWARD)
def test_each_awkward_case_ends_as_its_table_says(epistream, tmp_path, name):
    def scan(case, status=0):
        arguments = [*case.arguments.split(), *AS_PLINK2, "--out", tmp_path / case.name]
        return epistream("scan", *arguments, status=status, cwd=FORMATS / "awkward")

    case, out = AWKWARD[name], tmp_path / name
    stderr = scan(case, status=int(case.expect == "error")).stderr
    assert [word for word in case.must_name.split(";") if word not in stderr] == [], stderr
    if case.expect == "error":
        assert len(stderr.strip().splitlines()) == 1
        assert not list(out.glob("*"))
        return
    results = pd.read_parquet(out / "results.parquet")
    if case.expect == "same":
        scan(AWKWARD[case.same_as])
        assert differences(statistics(out, "results"), statistics(tmp_path / case.same_as, "results")) == []
    if name in ("nothing_passes", "only_monomorphic"):
        assert results.empty
        assert "verdict" in results
        assert (out / "report.html").exists()
    elif name == "haploid_x":
        hits = results[results.verdict.isin(["interaction", "association"])]
        assert {"x1", "x2"}.isdisjoint([*hits.id_1, *hits.id_2])
    elif name == "dot_variant_ids":
        assert pd.read_parquet(out / "variants.parquet").id.is_unique
    elif name == "half_calls":
        assert "half-calls read as missing" in stderr
    elif name == "value_half":
        assert "read as missing: 1" in stderr


def test_each_reported_file_ends_rightly(tool, binary):
    tool("check_reported.py", FORMATS / "reported", binary)
