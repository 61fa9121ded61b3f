"""The verdicts on real genotypes: the yeast's published pairs, and null traits of the mice.

EPISTREAM_REFERENCE=DIR python benches/real_cohorts.py yeast FOLDER
EPISTREAM_REFERENCE=DIR python benches/real_cohorts.py mice FOLDER [--replicates N]
"""

import argparse
import gzip
import json
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

Floats = NDArray[np.float64]

DATA = Path(os.environ["EPISTREAM_REFERENCE"]) / "data"
NEAR = 30_000


def scan(program: Path, *arguments: object) -> None:
    subprocess.run([program, "scan", "--quiet", *map(str, arguments)], check=True)


def unpack_yeast(folder: Path) -> Path:
    bed = folder / "yeast.bed"
    bed.write_bytes(gzip.decompress((DATA / "yeast/yeast.bed.gz").read_bytes()))
    for ending in ("bim", "fam"):
        shutil.copyfile(DATA / f"yeast/yeast.{ending}", folder / f"yeast.{ending}")
    return bed


def recovered(trait: str, results: Path) -> int:
    """The trait's published pairs that have an interaction near each member, or a hit that only the scale explains."""
    hits = pl.read_parquet(results).filter((pl.col("verdict") == "interaction") | (pl.col("explained_by") == "scale"))
    published = pl.read_csv(DATA / "yeast/published_pairs.tsv", separator="\t").filter(trait=trait)
    count = 0
    for pair in published.iter_rows(named=True):
        near = {
            (ours, theirs): (pl.col(f"chrom_{ours}") == str(pair[f"chrom_{theirs}"]))
            & ((pl.col(f"pos_{ours}") - pair[f"pos_{theirs}"]).abs() <= NEAR)
            for ours in (1, 2)
            for theirs in (1, 2)
        }
        count += not hits.filter(near[1, 1] & near[2, 2] | near[1, 2] & near[2, 1]).is_empty()
    return count


def yeast(program: Path, folder: Path) -> None:
    scan(
        program, unpack_yeast(folder), "--pheno", DATA / "yeast/traits.tsv", "--trait", "all", "--out", folder / "scan"
    )
    traits = pl.read_csv(DATA / "yeast/traits.tsv", separator="\t", n_rows=0).columns[2:]
    counts = {trait: recovered(trait, folder / "scan" / trait / "results.parquet") for trait in traits}
    findings = pl.read_parquet(folder / "scan/findings.parquet")
    print(f"{sum(counts.values())} published pairs recovered: {counts}")
    print(f"{len(findings)} findings, {findings['passes_across_traits'].sum()} across traits")


class Mice:
    """Traits without an interaction, on the mice's genotypes and families."""

    bed = DATA / "mice/mouse_hs1940.bed"

    def __init__(self) -> None:
        rows = [line.split() for line in self.bed.with_suffix(".fam").read_text().splitlines()]
        self.ids = [row[1] for row in rows]
        self.sibship = np.unique([f"{row[2]} {row[3]}" for row in rows], return_inverse=True)[1]
        packed = np.fromfile(self.bed, np.uint8, offset=3).reshape(-1, -(-len(rows) // 4))
        codes = (packed[:, :, None] >> np.array([0, 2, 4, 6], np.uint8) & 3).reshape(len(packed), -1)[:, : len(rows)]
        copies = np.array([2, 0, 1, 0], np.float32)[codes]
        self.copies = copies[copies.std(1) > 0]

    def familial(self, rng: Generator) -> Floats:
        """40% of the variance is polygenic, and 20% is shared by sibs."""
        polygenic = rng.normal(size=len(self.copies)).astype(np.float32) @ self.copies
        shared = rng.normal(size=self.sibship.max() + 1)[self.sibship]
        parts = [polygenic, shared, rng.normal(size=len(self.ids))]
        return np.asarray(np.sqrt([0.4, 0.2, 0.4]) @ np.array([part / part.std() for part in parts]))

    def familial_split(self, rng: Generator) -> Floats:
        trait = self.familial(rng)
        return (trait > np.median(trait)).astype(float)

    def traits(self) -> dict[str, Callable[[Generator], Floats]]:
        size = len(self.ids)
        return {
            "familial": self.familial,
            "familial, split at the median": self.familial_split,
            "lognormal": lambda rng: rng.lognormal(size=size),
            "t with 3 df": lambda rng: rng.standard_t(3, size=size),
            "outliers": lambda rng: rng.normal(size=size) + 8 * (rng.random(size) < 0.005),
            "variance locus": lambda rng: rng.normal(size=size) * (1 + rng.choice(self.copies)),
        }

    def outcome(self, program: Path, trait: Floats, folder: Path) -> tuple[bool, float, float]:
        """Whether anything is called an interaction, and λ before and after the background."""
        pl.DataFrame({"IID": self.ids, "made": trait}).write_csv(folder / "trait.csv")
        scan(program, self.bed, "--pheno", folder / "trait.csv", "--min-maf", 0.01, "--out", folder / "scan")
        results = folder / "scan/results.parquet"
        before, after = json.loads(pl.read_parquet_metadata(results)["epistream"])["findings"]["test"]["inflation"]
        return "interaction" in pl.read_parquet(results)["verdict"], before["full"], after["full"]


def mice(program: Path, folder: Path, replicates: int) -> None:
    cohort = Mice()
    for name, draw in cohort.traits().items():
        outcomes = [cohort.outcome(program, draw(default_rng(seed)), folder) for seed in range(replicates)]
        false, before, after = np.array(outcomes).T
        inflation = f"λ {before.mean():.2f} before, {after.mean():.2f} after ({after.min():.2f} to {after.max():.2f})"
        print(f"{name:32} false {false.sum():.0f}/{replicates}  {inflation}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cohort", choices=["yeast", "mice"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--replicates", type=int, default=40)
    parser.add_argument("--program", type=Path, default=Path("target/release/epistream"))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.cohort == "yeast":
        yeast(arguments.program, arguments.folder)
    else:
        mice(arguments.program, arguments.folder, arguments.replicates)


if __name__ == "__main__":
    main()
