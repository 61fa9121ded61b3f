"""The tests given a null model, against regressions of their own and PLINK, and the verdicts on made and real cohorts."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from packed import read_bed
from scipy import stats

sys.path.insert(0, str(ROOT / "benches"))


@pytest.fixture(scope="module")
def asthma(reference, tmp_path_factory):
    """The calls by ID with NaN for none, the samples' table with a made quantitative trait, and their files."""
    folder, bed = tmp_path_factory.mktemp("asthma"), reference / "data/asthma/asthma.bed"
    copies, variants, samples = read_bed(bed)
    copies = np.where(copies == 3, np.nan, copies)
    copies = np.where(np.nanmean(copies, 1, keepdims=True) > 1, 2 - copies, copies)
    table = pd.read_csv(bed.with_name("covariates.tsv"), sep="\t", dtype={"IID": str}).set_index("IID").loc[samples]
    table["ill"] = [int(line.split()[5]) - 1 for line in bed.with_suffix(".fam").read_text().splitlines()]
    noise = np.random.default_rng(1).normal(size=len(table))
    table["made"] = (0.05 * table["age"].fillna(0) + 0.3 * np.nan_to_num(copies[3] * copies[20]) + noise).round(5)
    table.reset_index()[["FID", "IID", *table.columns.drop("FID")]].to_csv(
        folder / "t.tsv", sep="\t", index=False, na_rep="NA"
    )
    return dict(zip(variants["id"], copies, strict=True)), table, bed, folder / "t.tsv"


def flags(values):
    return pd.get_dummies(values, drop_first=True).to_numpy(float)


def products(first, second):
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


def columns(table, names):
    """An intercept, each number as it is, and each column of words as flags."""
    parts = [table[[name]].to_numpy(float) if table[name].dtype.kind in "if" else flags(table[name]) for name in names]
    return np.hstack([np.ones((len(table), 1)), *parts])


def squares(design, values):
    """The residual sum of squares, and the design's rank."""
    coefficients, _, rank, _ = np.linalg.lstsq(design, values, rcond=None)
    return ((values - design @ coefficients) ** 2).sum(), rank


def deviance(design, classes):
    log_odds = np.zeros(len(classes))
    for _ in range(40):
        risk = 1 / (1 + np.exp(-log_odds))
        root = np.sqrt(risk * (1 - risk)).clip(1e-7)
        log_odds += design @ np.linalg.lstsq(design * root[:, None], (classes - risk) / root, rcond=None)[0]
    return 2 * (np.logaddexp(0, log_odds) - classes * log_odds).sum(), np.linalg.matrix_rank(design)


def scan(epistream, asthma, out, *options):
    _, _, bed, table = asthma
    epistream("scan", bed, "--pheno", table, "--no-structure-check", "--top", "all", "--out", out, *options)
    return pd.read_parquet(out / "results.parquet")


def f_ratio(lower, added, full, values):
    (without, rank), (having, more), (left, most) = (
        squares(x, values) for x in (lower, np.hstack([lower, added]), full)
    )
    return (without - having) / (more - rank) / (left / (len(values) - most)), more - rank


@pytest.mark.parametrize("covariates", [[], ["age", "bmi", "country"]])
def test_f_is_that_of_least_squares(epistream, asthma, tmp_path, covariates):
    calls, table, _, path = asthma
    options = ["--covar", path, "--covar-name", ",".join(covariates)] if covariates else []
    results = scan(epistream, asthma, tmp_path, "--trait", "made", *options)
    assert len(results) == 1275
    for row in results[results["interaction_df"] > 0].iloc[::9].itertuples():
        known = ~np.isnan(calls[row.id_1] + calls[row.id_2]) & table[covariates].notna().all(axis=1).to_numpy()
        first, second, values = calls[row.id_1][known], calls[row.id_2][known], table["made"].to_numpy()[known]
        lower = np.hstack([columns(table[known], covariates), flags(first), flags(second)])
        cells = products(flags(first), flags(second))
        full = np.hstack([lower, cells])
        assert (row.interaction_f, row.interaction_df) == pytest.approx(f_ratio(lower, cells, full, values), rel=1e-7)
        if row.product_df:
            assert row.product_f == pytest.approx(f_ratio(lower, (first * second)[:, None], full, values)[0], rel=1e-6)
        plain = stats.f.sf(row.interaction_f, row.interaction_df, row.interaction_residual_df)
        robust = stats.chi2.sf(row.interaction_robust_chi2, row.interaction_df)
        assert 10**-row.interaction_neglog10p == pytest.approx(max(plain, robust), rel=1e-7)


def test_additive_beta_is_that_of_plink(epistream, asthma, tmp_path):
    _, _, bed, table = asthma
    command = ["plink1.9", "--bfile", bed.with_suffix(""), "--pheno", table, "--pheno-name", "made", "--allow-no-sex"]
    subprocess.run(
        [*command, "--epistasis", "--epi1", "1", "--out", tmp_path / "peer"], check=True, capture_output=True
    )
    peer = pd.read_csv(tmp_path / "peer.epi.qt", sep=r"\s+")
    results = scan(epistream, asthma, tmp_path / "scan", "--trait", "made")
    both = peer.merge(results, left_on=["SNP1", "SNP2"], right_on=["id_1", "id_2"]).dropna(subset="BETA_INT")
    assert len(both) > 1200
    np.testing.assert_allclose(both["additive_beta"], both["BETA_INT"], rtol=2e-5, atol=1e-8)
    np.testing.assert_allclose((both["additive_beta"] / both["additive_se"]) ** 2, both["STAT"], rtol=2e-5, atol=1e-8)


@pytest.mark.parametrize("exposure", ["smoke", "bmi", "country"])
@pytest.mark.parametrize("trait", ["ill", "made"])
def test_a_variant_by_an_exposure_is_a_regression_of_its_own(epistream, asthma, tmp_path, exposure, trait):
    calls, table, _, path = asthma
    results = scan(
        epistream, asthma, tmp_path, "--trait", trait, "--env", exposure, "--covar", path, "--covar-name", "age"
    )
    assert len(results) == 51 and set(results["id_2"]) == {exposure}
    for row in results.iloc[::4].itertuples():
        known = ~np.isnan(calls[row.id_1]) & table[["age", exposure]].notna().all(axis=1).to_numpy()
        genotypes, values = flags(calls[row.id_1][known]), table[trait].to_numpy(float)[known]
        lower = np.hstack([columns(table[known], ["age", exposure]), genotypes])
        added = products(genotypes, columns(table[known], [exposure])[:, 1:])
        full = np.hstack([lower, added])
        assert row.n == known.sum()
        if trait == "made":
            assert (row.interaction_f, row.interaction_df) == pytest.approx(
                f_ratio(lower, added, full, values), rel=1e-6
            )
        else:
            (without, rank), (having, more) = deviance(lower, values), deviance(full, values)
            assert (row.interaction_g, row.interaction_df) == pytest.approx((without - having, more - rank), abs=2e-3)


# Chance alone makes about 4 cohorts in 100 false.
NULL = """region_three_untyped region_mhc:q large_sibships large_sibships:q small_panel_unequal duplicates_10_percent
    hwe_failure_cases liability_large exponential_scale:q keller triples_with_tagged_pair triples_with_tagged_pair:q
    overflow lognormal:q variance_locus:q exposure_with_ancestry exposure_with_variance:q floor_of_exponential:q"""
TRUE = """true_trans true_trans:q true_in_sibships true_in_sibships:q true_cis true_cis_multiplicative true_in_structure
    true_in_overflow true_triple true_exposure true_exposure:q true_above_floor:q"""


def test_made_artefacts_are_not_called_and_true_interactions_are(binary):
    from error_rates import outcome

    false = {name: sum(outcome(binary, name, seed) == "false" for seed in range(4)) for name in NULL.split()}
    assert max(false.values()) <= 2 and sum(false.values()) <= 7, false
    kept = {name: sum(outcome(binary, name, seed) == "interaction" for seed in range(4)) for name in TRUE.split()}
    assert min(kept.values()) >= 3, kept


def test_familial_traits_of_the_mice_are_calibrated(binary, tmp_path):
    from real_cohorts import Mice

    mice = Mice()
    for draw in (mice.familial, mice.familial_split):
        is_false, before, after = mice.outcome(binary, draw(np.random.default_rng(0)), tmp_path)
        assert not is_false and before > 1.3 and 0.9 < after < 1.1


def test_the_yeast_gives_the_published_pairs_that_a_mixed_model_does(epistream, reference, tmp_path):
    from real_cohorts import recovered, unpack_yeast

    data, traits = reference / "data/yeast", ["CobaltChloride", "Xylose", "Zeocin"]
    epistream(
        "scan", unpack_yeast(tmp_path), "--pheno", data / "traits.tsv", "--trait", ",".join(traits), "--out", tmp_path
    )
    published = pd.read_csv(data / "published_pairs.tsv", sep="\t")
    expected = (published["trait"].isin(traits) & (published["mixed_neglog10p"] > 9.9)).sum()
    assert sum(recovered(trait, tmp_path / trait / "results.parquet") for trait in traits) >= expected >= 4
