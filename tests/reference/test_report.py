"""The report, in Chromium and in Firefox. What it should show is worked out here, from the tables or the samples."""

import csv
import itertools
import json
import re
import shlex
import subprocess
import sys
import xml.etree.ElementTree as ET

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from browser import BROWSERS, PHONE, Keys, Page, until
from scipy import stats

SVG = "{http://www.w3.org/2000/svg}"
GRAPHML = "{http://graphml.graphdrawing.org/xmlns}"
AWKWARD = ["</script><script>document.title='run'</script>", "=HYPERLINK(\"x\",'y')"]
AWKWARD_GENES = ["<img/src=x/onerror=alert(1)>", '@"gene"&amp;']
ROWS = "#table tbody tr"
SIGNIFICANT = ["interaction", "confounded", "association"]
# The planted cohort's variants: the hub interacts with each partner, and the last has a copy.
HUB, COPY = "CEL-7_38990980", "rs12"
PARTNERS = [f"rs{number}" for number in [1, *range(101, 112)]]


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, tmp_path_factory):
    page = Page(request.param, tmp_path_factory.mktemp("downloads"))
    yield page
    page.driver.quit()


@pytest.fixture
def page(browser):
    browser.errors.clear()
    yield browser
    assert browser.errors == []


@pytest.fixture(scope="session")
def mice(epistream, reference, tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("mice"), reference / "data/mice"
    epistream("scan", next(data.glob("*.bed")), "--pheno", data / "cd8.tsv", "--trait", "cd8_high", "--out", folder)
    return folder


@pytest.fixture(scope="session")
def triple(epistream, reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("triple")
    epistream("scan", next(reference.glob("data/gametes/*3-Way*")), "--order", 3, "--out", folder)
    return folder


def write_cohort(folder, sign=1, seed=1):
    """A quantitative trait with twelve interactions, one on each of twelve chromosomes. Returns its samples."""
    random, size = np.random.default_rng(seed), 6000
    places = {HUB: (17, 38_990_980), PARTNERS[0]: (1, 5000), COPY: (1, 6000), "rs7": (7, 38_990_980)}
    places |= {name: (chrom, 40_000_000) for chrom, name in enumerate(PARTNERS[1:], 10)}
    places |= {"unplaced": (2, 0)} | {f"far{chrom}": (chrom, 240_000_000 // chrom) for chrom in range(1, 23)}
    calls = {name: random.binomial(2, 0.4, size) for name in places}
    calls[COPY] = calls[PARTNERS[0]]
    product = (calls[HUB] - 0.8) * sum(calls[name] - 0.8 for name in PARTNERS)
    trait = sign * 0.45 * product + random.normal(size=size)

    variants = sorted(places, key=places.get)
    codes = np.array([3, 2, 0], np.uint8)[np.array([calls[name] for name in variants])].reshape(len(variants), -1, 4)
    (folder / "c.bed").write_bytes(b"\x6c\x1b\x01" + (codes << [0, 2, 4, 6]).sum(2).astype(np.uint8).tobytes())
    (folder / "c.bim").write_text("".join(f"{places[v][0]} {v} 0 {places[v][1]} T C\n" for v in variants))
    (folder / "c.fam").write_text("".join(f"s{i} s{i} 0 0 0 {value}\n" for i, value in enumerate(trait)))
    return pl.DataFrame(calls | {"trait": trait})


@pytest.fixture(scope="session")
def planted(epistream, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    write_cohort(folder).write_parquet(folder / "samples.parquet")
    epistream("scan", folder / "c.bed", "--permutations", 19, "--no-structure-check", "--out", folder)
    return folder


def results_of(folder):
    return pl.read_parquet(folder / "results.parquet").with_columns(name=pl.concat_str("^id_\\d$", separator=" × "))


def findings_of(folder):
    return results_of(folder).filter(verdict="interaction", is_lead=True).sort("checked_neglog10p", descending=True)


def metadata_of(path):
    return json.loads(pq.read_metadata(path).metadata[b"epistream"])


def rewrite(source, target, columns, rows=None, metadata=None):
    """A table with other values in some columns, and its rows repeated up to a number."""
    table = pq.read_table(source)
    table = table.take(np.arange(rows or len(table)) % len(table))
    for column, values in columns.items():
        field = table.field(column)
        table = table.set_column(table.schema.get_field_index(column), field, pa.array(values).cast(field.type))
    footer = json.dumps(metadata or metadata_of(source))
    pq.write_table(table.replace_schema_metadata({"epistream": footer}), target, row_group_size=1 << 15)


def p_value(neglog10p):
    return f"{10**-neglog10p:.3f}" if neglog10p < 3 else f"{10**-neglog10p:.1e}".replace("e-0", "e-")


def numbers(text):
    return [float(word) for word in re.findall(r"-?\d+\.?\d*", text.replace("−", "-").replace(",", ""))]


def listed(page):
    return page.texts(f"{ROWS} td:first-child div")


def found(page, query):
    """Every hit that a search finds."""
    page.fill("#search", query)
    names = listed(page)
    while page.find("#next").get_attribute("aria-disabled") == "false":
        page.run("document.querySelector('#next').click()")
        names += listed(page)
    return set(names)


def assert_pictured(page, row):
    assert page.text("#cells h3") == row["name"]
    totals = np.add(row["cases"], row["controls"])
    for side in ["cases", "controls"]:
        assert page.texts(f"#picture .{side}-count") == [f"{n:,}" for n in np.array(row[side])[totals > 0]]


def row_named(results, name):
    return results.filter(name=name).row(0, named=True)


def test_the_answer_leads_with_the_findings_and_their_checked_p(page, planted):
    findings = findings_of(planted)
    page.open(planted / "report.html")
    assert page.text("h1") == "12 findings" and len(findings) == 12
    best = findings.select("name", "checked_neglog10p").head(5).iter_rows()
    assert page.texts("#answer .lead") == [f"{name}, checked p = {p_value(level)}" for name, level in best]
    assert "the same in 1 more pair" in page.text("#answer")


def test_the_first_screen_gives_the_permutations_threshold_and_the_checks_that_did_not_run(page, planted):
    testing = metadata_of(planted / "results.parquet")["findings"]["test"]
    page.open(planted / "report.html")
    assert f"p < {p_value(max(testing['permutations']['interaction']))}threshold by permutation" in page.text("#answer")
    assert "The check for population structure and relatedness was turned off." in page.text("#answer")
    assert page.boxes("#answer")[0]["bottom"] < 900


def test_the_first_screen_says_what_was_fitted(page, mice):
    testing = metadata_of(mice / "results.parquet")["findings"]["test"]
    before, after = (inflation["full"] for inflation in testing["inflation"])
    page.open(mice / "report.html")
    answer = page.text("#answer")
    assert f"λ = {after:.2f}inflation; {before:.2f} before the background" in answer
    assert f"logistic, with {testing['components']} principal components and kinship" in answer
    assert f"{len(results_of(mice).filter(verdict='confounded')):,} pairs passed the threshold but proved" in answer
    assert " = ".join(testing["duplicates"][0]) in answer
    assert page.texts("#duplicates li") == [" = ".join(samples) for samples in testing["duplicates"]]
    assert page.boxes("#answer")[0]["bottom"] < 900
    assert page.texts("#samples td.number") == ["1,940", "−530", "1,410"]
    assert "705 cases and 705 controls" in page.text("#methods") and "cd8_high" in page.text("#options")


def test_a_hit_gives_its_checked_p_in_words_and_no_logarithm(page, mice):
    row = results_of(mice).filter(pl.col("explained_by").str.contains("^(rs|m)"), is_lead=True).row(0, named=True)
    page.open(mice / "report.html")
    page.fill("#search", f"{row['id_1']} x {row['id_2']}")
    words = f"given {row['explained_by']}, p = {p_value(row['checked_neglog10p'])}"
    assert page.texts(f"{ROWS} td:nth-child(2)") == ["confounded" + words]
    assert page.text("#chosen").startswith(f"confounded: {words}.")

    statistics = dict(zip(page.texts("#statistics dt"), page.texts("#statistics dd"), strict=True))
    assert not [name for name in statistics if "neglog" in name]
    assert float(statistics["Given the null model, p"]) == pytest.approx(10 ** -row["adjusted_neglog10p"], rel=0.06)
    assert float(statistics["interaction_g"]) == pytest.approx(row["interaction_g"], abs=1e-3)


def test_a_follower_names_its_lead(page, planted):
    page.open(planted / "report.html")
    page.fill("#search", f"{COPY} x {HUB}")
    assert page.text(f"{ROWS} td:nth-child(2)").endswith(f"follows {PARTNERS[0]} × {HUB}")
    page.click("#leads")
    assert listed(page) == []


def test_cells_of_cases_have_letters_odds_ratios_and_intervals(page, mice):
    row = row_named(results_of(mice), "rs6298471 × rs3682901")
    page.open(mice / "report.html")
    page.fill("#search", "RS6298471 rs3682901")
    assert_pictured(page, row)
    assert page.texts("#picture .genotype") == ["AA", "AT", "TT", "GG", "GA", "AA"]
    odds = np.divide(row["cases"], row["controls"])
    reach = 1.96 * np.sqrt(sum(1 / np.array(row[side][1:]) + 1 / row[side][0] for side in ["cases", "controls"]))
    expected = (odds[1:] / odds[0] * np.exp([-reach, reach])).T
    assert numbers(" ".join(page.texts("#picture .estimate"))) == pytest.approx(odds / odds[0], abs=0.006)
    assert numbers(" ".join(page.texts("#picture .interval"))) == pytest.approx(expected.ravel(), abs=0.006)


def test_cells_of_a_measurement_have_means_and_intervals(page, planted):
    cells = pl.read_parquet(planted / "samples.parquet").group_by(PARTNERS[0], HUB).agg("trait").sort(PARTNERS[0], HUB)
    cells = [np.array(values) for values in cells["trait"]]
    page.open(planted / "report.html")
    page.fill("#search", f"{PARTNERS[0]} x {HUB}")
    assert page.texts("#picture .genotype") == ["CC", "CT", "TT"] * 2
    assert page.texts("#picture .samples-count") == [f"n = {len(values):,}" for values in cells]
    intervals = np.ravel([stats.ttest_1samp(values, 0).confidence_interval() for values in cells])
    assert numbers(" ".join(page.texts("#picture .estimate"))) == pytest.approx([v.mean() for v in cells], abs=0.006)
    assert numbers(" ".join(page.texts("#picture .interval"))) == pytest.approx(intervals, abs=0.006)


def test_cells_of_an_exposure_have_its_levels(page, epistream, reference, tmp_path):
    data = reference / "data/asthma"
    epistream("scan", data / "asthma.csv", "--trait", "casecontrol", "--env", "gender", "--out", tmp_path)
    page.open(tmp_path / "report.html")
    assert "an exposure (gender) to any of 51 variants" in page.text("#methods")
    variant, exposure = listed(page)[0].split(" × ")
    *levels, first, _, _ = page.texts("#picture .genotype")[:5]
    samples = pl.read_csv(data / "asthma.csv", null_values="NA").filter(pl.col(variant) == first, casecontrol=1)
    levels = [level.title() for level in levels]
    assert exposure == "gender" and sorted(levels) == ["Females", "Males"]
    assert page.texts("#picture .cases-count")[:2] == [str(len(samples.filter(gender=level))) for level in levels]


def test_the_index_of_several_traits_leads_to_each_report(page, epistream, planted, tmp_path):
    traits = pl.read_parquet(planted / "samples.parquet").select(
        IID=pl.format("s{}", pl.int_range(pl.len())), real="trait", noise=pl.col("trait").reverse()
    )
    traits.write_csv(tmp_path / "traits.csv")
    options = ["--pheno", tmp_path / "traits.csv", "--trait", "all", "--alpha", 1e-4]
    epistream("scan", planted / "c.bed", *options, "--out", tmp_path)
    page.open(tmp_path / "index.html", PHONE)
    assert page.text("h1") == "12 findings in 2 traits" and page.texts("#traits td:last-child") == ["12", "0"]
    assert page.texts("#findings td:first-child") == findings_of(tmp_path / "real")["name"].to_list()
    page.click("#traits a")
    until(lambda: page.texts("h1") == ["12 findings"])


@pytest.mark.parametrize(("sign", "headline"), [(1, "12 findings"), (-1, "No finding")])
def test_a_replication_gives_its_direction(page, epistream, planted, tmp_path, sign, headline):
    write_cohort(tmp_path, sign, seed=2)
    listing = ["--candidates", planted / "results.parquet", "--only-leads"]
    epistream("test", tmp_path / "c.bed", *listing, "--out", tmp_path / "results.parquet")
    epistream("report", tmp_path, "--out", tmp_path / "report.html")
    page.open(tmp_path / "report.html")
    assert page.text("h1").startswith(headline)
    assert f"Direction: {6 + 6 * sign} as discovered, {6 - 6 * sign} opposite." in page.text("#answer")
    assert ("opposite direction" in page.text(ROWS)) == (sign < 0)
    row = row_named(results_of(tmp_path), listed(page)[0])
    effects = [row[f"{cohort}_beta"] for cohort in ["additive", "discovery", "combined"]]
    assert numbers(page.text("#effects"))[::3] == pytest.approx(effects, abs=0.006)


def test_sorting_paging_and_choosing(page, triple):
    results = results_of(triple)
    by_name = dict(results.select("name", "assoc_neglog10p").iter_rows())
    ordered = results["assoc_neglog10p"].drop_nulls().sort(descending=True).to_list()
    page.open(triple / "report.html")
    assert listed(page)[0] == "P1 × P2 × P3"
    assert_pictured(page, results.row(0, named=True))
    page.click("[data-sort=association]")
    assert [by_name[name] for name in listed(page)] == pytest.approx(ordered[:5])
    page.click("#next")
    assert [by_name[name] for name in listed(page)] == pytest.approx(ordered[5:10])
    page.click("[data-sort=association]")
    assert by_name[listed(page)[0]] == pytest.approx(ordered[-1])
    page.click(f"{ROWS}:nth-child(4) td")
    assert_pictured(page, row_named(results, listed(page)[3]))
    page.fill("#search", "no such variant")
    assert listed(page) == [] and not page.find("#cells").is_displayed()


def test_search_takes_whole_names_places_ranges_and_pairs(page, planted):
    results = results_of(planted)

    def having(condition):
        member = [condition(pl.col(f"id_{i}"), pl.col(f"chrom_{i}"), pl.col(f"pos_{i}")) for i in (1, 2)]
        return set(results.filter(pl.any_horizontal(member))["name"])

    page.open(planted / "report.html")
    assert found(page, "rs1") == having(lambda name, *_: name == "rs1")
    assert found(page, "rs10") == having(lambda name, *_: name.str.starts_with("rs10"))
    assert found(page, "7:38990980") == having(lambda name, *_: name == "rs7")
    assert found(page, "chr1") == having(lambda _, chrom, pos: chrom == "1")
    assert found(page, "chr2") == having(lambda name, *_: name.is_in(["unplaced", "far2"]))
    region = having(lambda _, chrom, pos: (chrom == "17") & pos.is_between(38_000_000, 41_000_000))
    assert found(page, "chr17:38000000-41000000") == found(page, "17:38,000,000-41,000,000") == region
    assert found(page, "rs101 x rs1") == {"rs1 × rs101"}
    assert found(page, "chr1 x chr1") == set(results.filter(chrom_1="1", chrom_2="1")["name"])


def test_hubs_count_findings_and_list_their_own_hits(page, epistream, planted, tmp_path):
    # Here the hub also explains every pair of far1, which so has more hits than any other variant.
    results = results_of(planted)
    is_explained = (pl.col("id_1") == "far1") & (pl.col("id_2") != HUB)
    changed = results.select(
        verdict=pl.when(is_explained).then(pl.lit("confounded")).otherwise("verdict"),
        explained_by=pl.when(is_explained).then(pl.lit(HUB)),
    )
    rewrite(planted / "results.parquet", tmp_path / "results.parquet", changed.to_dict(as_series=False))
    epistream("report", tmp_path, "--out", tmp_path / "report.html")
    page.open(tmp_path / "report.html")
    hubs = dict(zip(page.texts(".hubs td:nth-child(1)"), page.texts(".hubs td:nth-child(2)"), strict=True))
    assert hubs == {HUB: "12"} | dict.fromkeys(PARTNERS, "1") and next(iter(hubs)) == HUB

    page.click(".hubs button")
    own = results.filter((pl.col("id_1") == HUB) | (pl.col("id_2") == HUB))
    assert page.text("#range") == f"1–10 of {len(own)}, matching “{HUB}”"
    assert found(page, HUB) == set(own["name"])
    assert found(page, f"given {HUB}") == set(results.filter(is_explained)["name"])


def test_after_back_the_controls_and_the_table_agree(page, planted, triple):
    def state():
        return page.each("#search, #verdict", "node.value"), page.text("#range"), listed(page), page.text("#cells h3")

    page.open(planted / "report.html")
    page.fill("#search", "rs10")
    page.find("#verdict").send_keys("not")
    page.click("#next")
    page.click(f"{ROWS}:nth-child(3) td")
    before = state()
    assert before[1].startswith("11–20") and before[1].endswith("matching “rs10”, marked not significant")
    for leave in [lambda: page.driver.get((triple / "report.html").as_uri()), lambda: page.click(".hubs button")]:
        leave()
        assert state() != before
        page.driver.back()
        until(lambda: state() == before)
    page.driver.refresh()
    assert state() == before


def test_the_mices_whole_network_downloads(page, epistream, mice, tmp_path):
    epistream("report", mice, "--networks", tmp_path, "--out", tmp_path / "report.html")
    page.open(mice / "report.html")
    for name in ["snp_network.graphml", "snp_network.tsv"]:
        saved = page.download(name, lambda name=name: page.click(f"[data-file='{name}']"))
        assert saved.read_text() == (tmp_path / name).read_text()
    edges = pl.read_csv(tmp_path / "snp_network.tsv", separator="\t").select("source", "target")
    assert edges.rows() == results_of(mice).filter(pl.col("verdict").is_in(SIGNIFICANT)).select("id_1", "id_2").rows()


def test_every_plot_saves_as_the_svg_that_report_writes(page, epistream, triple, tmp_path):
    def words(path):
        root = ET.parse(path).getroot()
        assert root.tag == f"{SVG}svg"
        return [text.text for text in root.iter(f"{SVG}text")]

    epistream("report", triple, "--figures", tmp_path, "--out", tmp_path / "report.html")
    page.open(triple / "report.html")
    saved = {
        name: words(page.download(f"{name}.svg", lambda name=name: page.click(f"[data-save={name}]")))
        for name in ["cells", "map", "qq", "manhattan", "snp_network"]
    }
    for drawn in [saved.pop("cells"), words(tmp_path / "finding_1.svg")]:
        assert len({word for word in drawn if word.startswith("P1")}) == 3
    assert saved == {name: words(tmp_path / f"{name}.svg") for name in saved}


@pytest.mark.parametrize("scan", ["mice", "planted", "triple"])
def test_a_phone_breaks_no_id_and_shrinks_no_text(page, request, scan):
    page.open(request.getfixturevalue(scan) / "report.html", PHONE)
    assert page.run("return document.documentElement.scrollWidth") <= PHONE[0]
    ids = page.each(f"{ROWS} .id, #answer .id, #cells .id", "node.getClientRects().length")
    assert len(ids) > 10 and set(ids) == {1}
    assert page.each("#table", "node.parentNode.scrollWidth <= node.parentNode.clientWidth") == [True]
    size = "parseFloat(getComputedStyle(node).fontSize) * (node.ownerSVGElement?.getScreenCTM().a ?? 1)"
    assert min(page.each("main :not(svg *, script), svg text", size)) >= 9


def test_on_a_phone_choosing_a_row_shows_its_panels_in_a_stack(page, triple):
    page.open(triple / "report.html", PHONE)
    page.run("document.querySelector('#table').scrollIntoView({block: 'end'})")
    assert page.boxes("#picture")[0]["top"] > PHONE[1]
    page.find(f"{ROWS}:nth-child(2) td").click()
    panels = page.boxes("#picture svg")
    assert len(panels) == 3 and 0 < panels[0]["top"] < panels[0]["bottom"] < PHONE[1]
    assert all(above["bottom"] <= below["top"] + 1 for above, below in itertools.pairwise(panels))
    assert page.text("#cells h3") == listed(page)[1]


def test_all_of_it_works_by_keyboard(page, planted):
    page.open(planted / "report.html")
    page.tab_to("#search")
    page.press("rs10")
    page.tab_to("#leads")
    page.press(Keys.SPACE)
    page.tab_to("[data-sort=variants] button")
    page.press(Keys.ENTER)
    assert page.each("[aria-sort]", "node.dataset.sort") == ["variants"]
    page.tab_to(ROWS)
    page.press(Keys.DOWN, Keys.DOWN, Keys.UP)
    assert page.text("#cells h3") == listed(page)[1]
    page.tab_to("#next")
    page.press(Keys.SPACE, Keys.ENTER)
    assert re.fullmatch(r"21–30 of \d+, matching “rs10”, without followers", page.text("#range"))
    page.tab_to("summary")
    page.press(Keys.ENTER)
    assert page.find("#statistics").is_displayed()
    page.tab_to("[data-save=map]")
    assert page.download("map.svg", lambda: page.press(Keys.ENTER)).read_text().startswith("<svg")
    page.tab_to("#snp_network circle[data-search]")
    name = page.run("return document.activeElement.dataset.search")
    page.press(Keys.ENTER)
    assert page.text("#range").endswith(f"matching “{name}”")
    assert page.run("return document.activeElement.matches(arguments[0])", ROWS)


def test_print_gives_every_finding_and_names_the_filter(page, planted):
    page.open(planted / "report.html")
    assert not page.find("#printed").is_displayed()
    page.fill("#search", "far22")
    paper = page.printed().replace(" ", "")
    for name, level in findings_of(planted).select("name", "checked_neglog10p").iter_rows():
        assert name.replace(" ", "") in paper and f"checkedp={p_value(level)}" in paper
    assert "matching“far22”" in paper


@pytest.mark.parametrize("scan", ["mice", "planted"])
def test_the_map_labels_the_chromosomes_with_hits_and_keeps_its_legend_off_the_plot(page, request, scan):
    folder = request.getfixturevalue(scan)
    hits = results_of(folder).filter(pl.col("verdict").is_in(SIGNIFICANT))
    page.open(folder / "report.html")
    assert page.boxes("#map .legend")[0]["bottom"] < page.boxes("#map .area")[0]["top"] - 5
    for axis in ["across", "up"]:
        labels = page.texts(f"#map .{axis} text")
        assert {*hits["chrom_1"], *hits["chrom_2"]} <= set(labels) and "none" not in labels


def test_a_legend_of_two_lines_stays_off_the_plot(page, epistream, planted, tmp_path):
    verdicts = np.resize([*SIGNIFICANT, "not_significant", "untestable"], len(results_of(planted)))
    rewrite(planted / "results.parquet", tmp_path / "results.parquet", {"verdict": verdicts})
    epistream("report", tmp_path, "--out", tmp_path / "report.html")
    page.open(tmp_path / "report.html")
    assert len({box["top"] for box in page.boxes("#map .legend text")}) == 2
    assert page.boxes("#map .legend")[0]["bottom"] < page.boxes("#map .area")[0]["top"] - 5


@pytest.mark.parametrize(
    ("options", "headline"), [([], "No finding: nothing was significant"), (["--max-p", 1e-30], "Nothing was searched")]
)
def test_an_empty_search_is_told_from_a_negative_one(page, epistream, reference, tmp_path, options, headline):
    epistream("scan", reference / "data/asthma/asthma.bed", "--alpha", 0.001, *options, "--out", tmp_path)
    page.open(tmp_path / "report.html")
    assert page.text("h1") == headline
    assert ("no evidence against" in page.text("#answer")) == bool(options)


def test_a_table_of_the_first_release_gives_a_page(page, epistream, reference, tmp_path):
    scan = reference / "released/0.1/scan"
    epistream("report", scan, "--out", tmp_path / "report.html")
    page.open(tmp_path / "report.html")
    assert page.text("h1") == "1 finding"
    assert_pictured(page, findings_of(scan).row(0, named=True))


def test_names_stay_text(page, epistream, reference, tmp_path):
    epistream("import", next(reference.glob("data/gametes/*2-Way_20atts*")), "--out", tmp_path / "a.bed")
    renamed = dict(zip(["P1", "P2"], AWKWARD, strict=True))
    variants = [line.split() for line in (tmp_path / "a.bim").read_text().splitlines()]
    lines = [f"1\t{renamed.get(v[1], v[1])}\t0\t{i}000\t{v[4]}\t{v[5]}\n" for i, v in enumerate(variants, 1)]
    (tmp_path / "a.bim").write_text("".join(lines))
    places = [i * 1000 for i, variant in enumerate(variants, 1) if variant[1] in renamed]
    genes = [f"chr1\t{at - 1}\t{at}\t{name}\n" for at, name in zip(places, AWKWARD_GENES, strict=True)]
    (tmp_path / "genes.bed").write_text("".join(genes))
    networks = tmp_path / "networks"
    epistream("scan", tmp_path / "a.bed", "--genes", tmp_path / "genes.bed", "--networks", networks, "--out", tmp_path)

    page.open(tmp_path / "report.html")
    assert page.driver.title != "run" and len(page.texts("script")) == 2 and page.texts("img") == []
    assert listed(page)[0] == " × ".join(AWKWARD) == page.text("#cells h3")
    for network, expected in [("snp_network", AWKWARD), ("gene_network", AWKWARD_GENES)]:
        assert set(expected) <= set(page.texts(f"#{network} svg text"))
        for file in [f"{network}.graphml", f"{network}.tsv"]:
            saved = page.download(file, lambda file=file: page.click(f"[data-file='{file}']"))
            assert saved.read_text() == (networks / file).read_text()
        nodes = ET.parse(networks / f"{network}.graphml").iterfind(f".//{GRAPHML}node/{GRAPHML}data[@key='name']")
        assert [node.text for node in nodes][:2] == expected
        with open(networks / f"{network}.tsv", newline="") as file:
            assert list(csv.reader(file, delimiter="\t"))[1][:3] == [expected[0], "'" + expected[1], "interaction"]


def write_large_scan(source, folder, rows, variants):
    """The tables of `source`, drawn out to these sizes over 22 chromosomes. The last row is the only finding."""
    random = np.random.default_rng(1)

    def place(index, suffix):
        chrom, along = np.divmod(index, variants // 22 + 1)
        ids = np.char.add("rs", index.astype(str))
        columns = {"index": index, "id": ids, "chrom": (1 + chrom).astype(str), "pos": 1 + along * 3001}
        return {name + suffix: values for name, values in columns.items()}

    verdicts = [*np.sort(random.choice(["confounded", "association", "not_significant"], rows - 1)), "interaction"]
    members = np.sort(random.integers(variants, size=(2, rows)), axis=0)
    judged = {"verdict": verdicts, "is_lead": np.arange(rows)[::-1] % 1000 == 0}
    changes = {
        "variants": (variants, place(np.arange(variants), "") | {"neglog10p": -np.log10(random.random(variants))}),
        "results": (rows, place(members[0], "_1") | place(members[1], "_2") | judged),
    }
    for name, (length, columns) in changes.items():
        metadata = metadata_of(source / f"{name}.parquet") | {"variants_read": variants}
        rewrite(source / f"{name}.parquet", folder / f"{name}.parquet", columns, length, metadata)


@pytest.fixture(scope="session")
def large(mice, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    write_large_scan(mice, folder, 500_000, 1_000_000)
    return folder


def test_a_large_report_is_small_and_its_command_gives_what_it_left_out(page, epistream, large, tmp_path):
    (tmp_path / "results.parquet").symlink_to(large / "results.parquet")
    epistream("report", large, "--out", tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    page.open(tmp_path / "report.html")
    assert listed(page)[0] == findings_of(large)["name"][0]
    assert "of 500,000 pairs. It leaves out" in page.text("#left-out")
    assert "1,000,000 variants" in page.text("#manhattan")

    epistream(*shlex.split(page.text("#partial code"))[1:], cwd=tmp_path)
    edges = pl.read_csv(tmp_path / "networks/snp_network.tsv", separator="\t")
    assert edges["hits"].sum() == len(results_of(large).filter(pl.col("verdict").is_in(SIGNIFICANT)))


def peak_megabytes(*command):
    """From a small process, since a child's peak starts at its parent's size."""
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", script, *map(str, command)])) / 1024


@pytest.mark.parametrize("networks", [False, True])
@pytest.mark.parametrize("scan", ["triple", "mice", "large"])
def test_a_report_stays_within_the_memory_that_its_dry_run_states(epistream, binary, request, tmp_path, scan, networks):
    command = ["report", request.getfixturevalue(scan), "--out", tmp_path / "report.html"]
    command += ["--networks", tmp_path] * networks
    stated = int(re.search(r"up to (\d+) MB", epistream(*command, "--dry-run").stderr)[1])
    assert peak_megabytes(binary, *command, "--memory", f"{stated}M") < stated < (600 if networks else 200)


def test_show_streams(binary, large):
    options = ["--tsv", "--plain-p", "--intervals", "--cells", "--memory", "100M"]
    assert peak_megabytes(binary, "show", large, *options) < 100
