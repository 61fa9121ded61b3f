"""Everything that a released version wrote still opens, and gives the rows that it gave."""

import os
from pathlib import Path

import pyarrow.parquet as pq
import pytest

RELEASES = sorted(path for path in (Path(os.environ["EPISTREAM_REFERENCE"]) / "released").iterdir() if path.is_dir())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def counted(path):
    """Each combination's members, with its cells."""
    rows = pq.read_table(path).to_pylist()
    members = [name for name in rows[0] if name.startswith("id_")]
    return {tuple(row[name] for name in members): (row["controls"], row["cases"]) for row in rows}


def test_show_prints_every_table(epistream, release):
    tables = [path for path in release.rglob("*.parquet") if path.stem != "cohort"]
    assert len(tables) >= 8
    for path in tables:
        assert len(epistream("show", path, "--tsv").stdout.splitlines()) == 1 + pq.read_metadata(path).num_rows


@pytest.mark.parametrize("scan", ["scan", "triples"])
def test_a_scan_is_reported_and_tested_again(epistream, tmp_path, release, scan):
    results = release / scan / "results.parquet"
    epistream("report", release / scan, "--out", tmp_path / "report.html")
    assert pq.read_table(results)["id_1"][0].as_py() in (tmp_path / "report.html").read_text()
    candidates = release / scan / "candidates.parquet"
    epistream("test", release / "cohort.bed", "--candidates", candidates, "--out", tmp_path / "results.parquet")
    assert counted(tmp_path / "results.parquet") == counted(results)


def test_shards_merge_into_the_whole_search(epistream, tmp_path, release):
    epistream("merge", *sorted(release.glob("part*.parquet")), "--out", tmp_path / "merged.parquet")
    whole = pq.read_table(release / "scan/candidates.parquet")
    assert pq.read_table(tmp_path / "merged.parquet").select(whole.column_names).to_pylist() == whole.to_pylist()


@pytest.mark.parametrize("cohort", ["cohort.arrow", "cohort.parquet"])
def test_an_imported_cohort_gives_the_same_counts(epistream, tmp_path, release, cohort):
    epistream("scan", release / cohort, "--top", 20, "--out", tmp_path)
    assert counted(release / "scan/results.parquet").items() <= counted(tmp_path / "results.parquet").items()
