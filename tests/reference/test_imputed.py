"""Imputed genotypes keep their information, in every format that holds dosages."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from packed import read_bed
from scipy.special import expit
from test_readers import plink2, write_vcf


def impute(calls, frequency, info, rng):
    """The expected dosages, given each allele with as much Gaussian noise as leaves this INFO score."""
    alleles = np.stack([calls > 0, calls > 1])
    noise = rng.normal(size=alleles.shape)
    prior = np.log(frequency / (1 - frequency))
    choices = [expit(prior + gap * (gap * (alleles - 0.5) + noise)).sum(0) for gap in np.arange(2, 5, 0.02)]
    return min(choices, key=lambda dosages: abs(dosages.var() / (2 * frequency * (1 - frequency)) - info))


def product_chi_square(a, b, cases, totals):
    """The likelihood ratio of the product term, in a logistic regression."""

    def deviance(design):
        beta = np.zeros(design.shape[1])
        for _ in range(20):
            p = expit(design @ beta)
            beta += np.linalg.solve(design.T * (totals * p * (1 - p)) @ design, design.T @ (cases - totals * p))
        return -2 * (cases * np.log(p) + (totals - cases) * np.log1p(-p)).sum()

    design = np.column_stack([np.ones(len(a)), a, b, a * b])
    return deviance(design[:, :3]) - deviance(design)


def test_a_pair_at_info_08_keeps_four_fifths_of_its_chi_square(epistream, tmp_path):
    rng, samples = np.random.default_rng(1), 100_000
    calls = rng.binomial(2, 0.3, (2, samples))
    status = rng.binomial(1, expit(0.4 * (calls[0] - 0.6) * (calls[1] - 0.6)))
    dosages = np.array([impute(row, 0.3, 0.8, rng) for row in calls]).round(3)
    write_vcf(tmp_path / "a.vcf", "DS", dosages.astype(str))
    (tmp_path / "trait").write_text("IID status\n" + "".join(f"s{at} {case}\n" for at, case in enumerate(status)))

    def share_kept(*options):
        epistream("scan", "a.vcf", "--pheno", "trait", *options, "--out", "scan", cwd=tmp_path)
        row = pd.read_parquet(tmp_path / "scan/results.parquet").iloc[0]
        ours = product_chi_square(*np.divmod(np.arange(9), 3), row.cases, row.cases + row.controls)
        return ours / product_chi_square(*dosages, status, 1)

    nearest, strict = share_kept(), share_kept("--hard-call-threshold", 0.1)
    print(f"nearest calls keep {nearest:.3f}, and a threshold of 0.1 keeps {strict:.3f}")
    assert nearest >= 0.8 > strict


def dosages_of_each_kind():
    """Variants with no, few, many and only uncertain dosages, which PLINK 2 stores in different ways."""
    rng = np.random.default_rng(2)
    calls = rng.binomial(2, 0.3, (12, 700))
    uncertain = rng.random(calls.shape) < np.resize([0, 0.02, 0.5, 1], (12, 1))
    # Thousandths that are odd lie at no tie.
    return np.where(uncertain, np.abs(calls - (2 * rng.integers(0, 400, calls.shape) + 1) / 1000), calls)


DOSAGES = dosages_of_each_kind()


def as_table(layout):
    names, ids = [f"rs{at}" for at in range(12)], [f"s{at}" for at in range(700)]
    return {
        "samples": lambda: pd.DataFrame({"IID": ids} | dict(zip(names, DOSAGES, strict=True))),
        "variants": lambda: pd.DataFrame({"SNP": names} | dict(zip(ids, DOSAGES.T, strict=True))),
        "calls": lambda: pd.DataFrame({"SNP": np.repeat(names, 700), "IID": ids * 12, "dosage": DOSAGES.ravel()}),
        "lists": lambda: pd.DataFrame({"SNP": names, "dosages": list(DOSAGES)}),
    }[layout]()


EXPORTS = {
    "b.pgen": "--make-pgen",
    "b.bgen": "--export bgen-1.2 ref-first",
    "b.vcf": "--export vcf vcf-dosage=DS",
    "b.bcf": "--export bcf vcf-dosage=DS-force",
}
TABLES = [f"{layout}.{kind}" for layout in ["samples", "variants", "calls"] for kind in ["csv", "parquet"]]


@pytest.mark.parametrize("name", ["a.vcf", *EXPORTS, *TABLES, "lists.parquet"])
def test_each_format_gives_the_nearest_calls_and_the_info_of_plink2(epistream, tmp_path, name):
    write_vcf(tmp_path / "a.vcf", "DS", DOSAGES.round(3).astype(str))
    plink2(tmp_path, f"--vcf a.vcf dosage=DS --freq cols=+machr2 {EXPORTS.get(name, '')} --out b")
    if name.endswith(".csv"):
        as_table(name.split(".")[0]).to_csv(tmp_path / name, index=False)
    elif name.endswith(".parquet"):
        pq.write_table(pa.table(as_table(name.split(".")[0])), tmp_path / name)
    for out in ["i.bed", "i.parquet"]:
        epistream("import", name, "--out", out, cwd=tmp_path)
    assert np.array_equal(read_bed(tmp_path / "i.bed")[0], np.rint(DOSAGES))
    expected = pd.read_csv(tmp_path / "b.afreq", sep="\t").MACH_R2.clip(upper=1).mask(np.arange(12) % 4 == 0)
    np.testing.assert_allclose(pd.read_parquet(tmp_path / "i.parquet")["info"], expected, atol=1e-4)


@pytest.mark.parametrize("phases", [["0|1"], ["0|1", "0/1"]])
def test_pgen_dosages_are_found_after_phases(epistream, tmp_path, phases):
    nearest = np.rint(DOSAGES).astype(int)
    hets = np.random.default_rng(3).choice(phases, DOSAGES.shape)
    calls = np.where(nearest == 1, hets, np.array(["0/0", "", "1/1"])[nearest])
    write_vcf(tmp_path / "a.vcf", "DS", calls + ":" + DOSAGES.round(3).astype(str))
    (tmp_path / "a.vcf").write_text((tmp_path / "a.vcf").read_text().replace("\tDS\t", "\tGT:DS\t"))
    plink2(tmp_path, "--vcf a.vcf dosage=DS --make-pgen --out b")
    epistream("import", "b.pgen", "--out", "i.bed", cwd=tmp_path)
    assert np.array_equal(read_bed(tmp_path / "i.bed")[0], nearest)


@pytest.mark.parametrize("name", ["a.vcf", "b.pgen", "b.bcf"])
def test_a_files_own_info_score_is_kept(epistream, tmp_path, name):
    write_vcf(tmp_path / "a.vcf", "DS", DOSAGES[:2].round(3).astype(str))
    line = '##INFO=<ID=DR2,Number=A,Type=Float,Description="ID=x,IDX=9">\n##contig'
    text = (tmp_path / "a.vcf").read_text().replace("##contig", line).replace(".\tDS", "DR2=0.25\tDS")
    (tmp_path / "a.vcf").write_text(text)
    plink2(tmp_path, f"--vcf a.vcf dosage=DS {EXPORTS.get(name, '--freq')} --out b")
    epistream("import", name, "--out", "i.parquet", cwd=tmp_path)
    assert list(pd.read_parquet(tmp_path / "i.parquet")["info"]) == [0.25, 0.25]
