"""The test stage on real genotypes: the asthma study, and the mice with their own trait and with made ones."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from packed import read_bed

PAIRS = 60_000_000


def row_of(results, *ids):
    rows = results[results["id_1"].isin(ids) & results["id_2"].isin(ids)]
    assert len(rows) == 1
    return rows.iloc[0]


@pytest.fixture(scope="module")
def asthma(epistream, reference, tmp_path_factory):
    """Tests every pair, with the options given."""
    folder, bed = tmp_path_factory.mktemp("asthma"), reference / "data/asthma/asthma.bed"
    epistream("score", bed, "--top", 2000, "--out", folder / "candidates.parquet")

    def test(*options):
        out = folder / "results.parquet"
        done = epistream("test", bed, "--candidates", folder / "candidates.parquet", "--out", out, *options)
        return pd.read_parquet(out), done.stderr

    return test


def test_asthma_without_covariates(asthma):
    results, _ = asthma()
    row = row_of(results, "rs2274276", "rs7332573")
    assert (row["n"], row["interaction_df"]) == (1545, 4)
    assert row["interaction_g"] == pytest.approx(18.8015, abs=1e-4)
    row = row_of(results, "rs3756688", "rs1023555")
    assert row["additive_or"] == pytest.approx(1.64641, abs=1e-5)
    assert (np.log(row["additive_or"]) / row["additive_se"]) ** 2 == pytest.approx(11.1359, abs=1e-3)
    assert set(results["verdict"]) == {"not_significant"}


def test_asthma_given_a_country_that_has_only_cases(asthma, reference):
    results, said = asthma("--covar", reference / "data/asthma/covariates.tsv", "--covar-name", "country")
    row = row_of(results, "rs2274276", "rs7332573")
    assert (row["n"], row["interaction_df"]) == (1545, 4)
    assert row["interaction_g"] == pytest.approx(16.0916, abs=1e-4)
    assert "alone give the class of 20 samples" in said


def test_odds_ratios_are_those_of_plink(asthma, reference, tmp_path):
    command = ["plink1.9", "--bfile", reference / "data/asthma/asthma", "--epistasis", "--epi1", "1", "--allow-no-sex"]
    subprocess.run([*command, "--threads", "1", "--out", tmp_path / "peer"], check=True, capture_output=True)
    peer = pd.read_csv(tmp_path / "peer.epi.cc", sep=r"\s+")
    both = peer.merge(asthma()[0], left_on=["SNP1", "SNP2"], right_on=["id_1", "id_2"]).dropna(subset="additive_or")
    assert len(both) > 1250
    # PLINK fits in single precision and stops early.
    log_ratio = np.log(both["additive_or"])
    assert np.abs((log_ratio - np.log(both["OR_INT"])) / both["additive_se"]).max() < 2e-3
    np.testing.assert_allclose((log_ratio / both["additive_se"]) ** 2, both["STAT"], atol=5e-3, rtol=2e-3)
    np.testing.assert_allclose(10 ** -both["additive_neglog10p"], both["P"], atol=2e-3)


def test_cell_odds_ratios_follow_from_the_counts(asthma):
    row = row_of(asthma()[0], "rs3756688", "rs1023555")
    odds = row["cases"] / row["controls"]
    variances = 1 / row["cases"] + 1 / row["controls"]
    np.testing.assert_allclose(row["cell_or"], odds / odds[0])
    np.testing.assert_allclose(row["cell_or_se"][1:], np.sqrt(variances + variances[0])[1:])


class Mice:
    """The genotypes, read without the program, and runs on them under made traits."""

    def __init__(self, epistream, reference, folder):
        self.epistream, self.folder, self.bed = epistream, folder, reference / "data/mice/mouse_hs1940.bed"
        self.copies, self.variants, self.samples = read_bed(self.bed)
        self.common = np.flatnonzero(np.abs(self.copies.mean(1) / 2 - 0.5) < 0.3)

    def near(self, variant, reach):
        return self.common[np.abs(self.common - variant) <= reach]

    def run(self, stage, *options):
        self.epistream(stage, self.bed, "--pheno", self.folder / "trait.tsv", *options)

    def make_trait(self, effect, size, random):
        """A trait whose log odds follow `effect`, with the standard deviation `size`."""
        log_odds = size * (effect - effect.mean()) / effect.std()
        is_case = random.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds))
        table = pd.DataFrame({"IID": self.samples, "made": is_case.astype(int)})
        table.to_csv(self.folder / "trait.tsv", sep="\t", index=False)

    def scan(self):
        self.run("scan", "--score", "interaction", "--top", 10, "--out", self.folder / "scan")
        return pd.read_parquet(self.folder / "scan/results.parquet")["verdict"]

    def judge(self, members):
        """The verdict that a scan of all pairs would give this one."""
        pair, out = self.folder / "pair.txt", self.folder / "pair.parquet"
        pair.write_text(" ".join(self.variants["id"][members]))
        self.run("test", "--candidates", pair, "--tests", PAIRS, "--out", out)
        return pd.read_parquet(out)["verdict"][0]


@pytest.fixture(scope="module")
def mice(epistream, reference, tmp_path_factory):
    return Mice(epistream, reference, tmp_path_factory.mktemp("mice"))


@pytest.mark.parametrize(("causal", "reach", "size"), [(1, None, 1.0), (3, 25, 1.5), (500, None, 1.5)])
def test_a_trait_from_additive_variants_has_no_interaction(mice, causal, reach, size):
    random, scans = np.random.default_rng(1), []
    for _ in range(10):
        pool = mice.near(random.choice(mice.common), reach) if reach else mice.common
        mice.make_trait(random.normal(size=causal) @ mice.copies[random.choice(pool, causal)], size, random)
        scans.append(mice.scan())
    confounded, called = ([int((scan == verdict).sum()) for scan in scans] for verdict in ("confounded", "interaction"))
    print(f"{causal} additive variants: confounded {confounded}, interaction {called}")
    assert np.count_nonzero(confounded) >= 7, "the traits must make phantoms"
    assert np.count_nonzero(called) <= 1


@pytest.mark.parametrize(("reach", "share"), [(None, 0.9), (50, 0.8)])
def test_a_planted_pure_interaction_keeps_its_verdict(mice, reach, share):
    random, verdicts = np.random.default_rng(2), []
    while len(verdicts) < 50:
        first = random.choice(mice.common)
        members = [first, random.choice(mice.near(first, reach or np.inf))]
        if np.corrcoef(mice.copies[members])[0, 1] ** 2 > 0.2:
            continue
        parity = mice.copies[members].sum(0) % 2
        main_effects = np.hstack([np.eye(3)[mice.copies[member]] for member in members])
        pure = parity - main_effects @ np.linalg.lstsq(main_effects, parity, rcond=None)[0]
        # From around the threshold to well past it.
        mice.make_trait(pure, random.uniform(0.33, 0.5), random)
        if (verdict := mice.judge(members)) in ("interaction", "confounded"):
            verdicts.append(verdict)
    print(f"planted within {reach} variants: {verdicts.count('interaction')} of {len(verdicts)} keep the verdict")
    assert verdicts.count("interaction") >= share * len(verdicts)


def test_every_hit_for_cd8_is_a_phantom_and_the_best_is_one_of_its_own_locus(mice, epistream, reference, tmp_path):
    cd8 = [mice.bed, "--pheno", reference / "data/mice/cd8.tsv"]
    epistream("scan", *cd8, "--out", tmp_path / "scan")
    results = pd.read_parquet(tmp_path / "scan/results.parquet")
    assert "interaction" not in set(results["verdict"])
    assert row_of(results, "rs6390174", "mCV25168292")["verdict"] == "confounded"
    row = row_of(results, "rs6298471", "rs3682901")
    assert row["verdict"] == "confounded"
    assert abs(list(mice.variants["id"]).index(row["explained_by"]) - row["index_1"]) < 60
    assert row["interaction_g"] == pytest.approx(132.3119, abs=1e-4)

    given = ["--candidates", tmp_path / "scan/candidates.parquet", "--condition", "rs3682923", "--no-structure-check"]
    epistream("test", *cd8, *given, "--no-phantom-check", "--out", tmp_path / "given.parquet")
    row = row_of(pd.read_parquet(tmp_path / "given.parquet"), "rs6298471", "rs3682901")
    assert row["interaction_g"] == pytest.approx(20.0590, abs=1e-3)
