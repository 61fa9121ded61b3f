#!/usr/bin/env python3
"""Times the stages as users call them, and prints the tables of docs/performance.md. Linux only.

The cohorts are simulated into FOLDER on first use; those of `scale` take 8 GB.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import time
from pathlib import Path

import numpy as np
import polars as pl

BINARY = Path(os.environ.get("EPISTREAM_BINARY", Path(__file__).parents[1] / "target/release/epistream")).resolve()


def output(command: str) -> str:
    done = subprocess.run([BINARY, *command.split()], capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def seconds(command: str, repeats: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        output(command)
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def peak_megabytes(command: str) -> tuple[int, int]:
    """The most heap, sampled every 5 ms, and the most resident memory, which counts mapped files too."""
    heap = resident = 0
    with subprocess.Popen([BINARY, "--quiet", *command.split()]) as process:
        while process.poll() is None:
            status = dict(re.findall(r"(\w+):\s+(\d+) kB", Path(f"/proc/{process.pid}/status").read_text()))
            heap, resident = max(heap, int(status.get("RssAnon", 0))), int(status.get("VmHWM", resident))
            time.sleep(0.005)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return heap >> 10, resident >> 10


def cohort(variants: int, samples: int) -> str:
    name = f"{variants}x{samples}.bed"
    if not Path(name).exists():
        half = samples // 2
        output(f"simulate --model DME-10 --variants {variants} --cases {half} --controls {half} --out {name}")
    return name


def with_covariates(variants: int, samples: int) -> tuple[str, str, str]:
    """A cohort, the options for 20 covariates, and those for a quantitative trait that five of them predict."""
    name = cohort(variants, samples)
    if not Path(f"{name}.csv").exists():
        rows = [line.split() for line in Path(name).with_suffix(".fam").read_text().splitlines()]
        values = np.random.default_rng(1).normal(size=(samples, 21))
        values[:, :5] += 0.3 * np.array([[int(row[5])] for row in rows])
        table = pl.DataFrame(values[:, :20]).insert_column(0, pl.Series("IID", [row[1] for row in rows]))
        table.write_csv(f"{name}.csv", float_precision=4)
        table.select("IID", made=0.3 * values[:, :5].sum(1) + values[:, 20]).write_csv(f"{name}.made.csv")
    return name, f"--covar {name}.csv", f"--pheno {name}.made.csv"


def same_rows(first: str, second: str) -> str:
    return "yes" if output(f"show --tsv {first}") == output(f"show --tsv {second}") else "NO"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def commands() -> None:
    """Each command on a small and a large cohort: directly, then as a YAML step."""
    table: dict[str, list[str]] = {}
    for variants, half, repeats in [(777, 450, 5), (23_000, 3500, 1)]:
        source = {"genotypes": "c.bed"}
        sizes = {"variants": str(variants), "cases": str(half), "controls": str(half)}
        steps = {
            "simulate": {"model": "DME-10", **sizes, "missing": "0.005", "out": "c.bed"},
            "import to Arrow": {**source, "out": "c.arrow"},
            "import to Parquet": {**source, "out": "c.parquet"},
            "filter": {**source, "out": "d/variants.parquet"},
            "filter with pruning": {**source, "prune-r2": "0.5", "out": "pruned.parquet"},
            "score": {**source, "variants": "d/variants.parquet", "out": "d/candidates.parquet"},
            "test": {**source, "candidates": "d/candidates.parquet", "out": "d/results.parquet"},
            "report": {"dir": "d", "out": "report.html"},
            "scan": {**source, "out": "scan"},
        }
        for name, options in steps.items():
            stage = name.split()[0]
            words = (value if key in ("genotypes", "dir") else f"--{key}={value}" for key, value in options.items())
            Path("step.yaml").write_text(json.dumps({"steps": [{stage: options}]}))
            for command in (" ".join([stage, *words]), "run step.yaml --force"):
                table.setdefault(name, []).append(f"{seconds(command, repeats):.3f}")
    for name, cells in table.items():
        row(name, *cells)


def scores() -> None:
    """Each score alone and the default ones. With few samples, their share of the time is greatest."""
    searches = [f"score {cohort(20_000, 800)}", f"score {cohort(500, 1600)} --order 3"]
    for name in ["interaction", "product", "k2", "gini", "hsic-cr", "g", "mi", "lr", "js", "bdeu", "je", "bayes", ""]:
        chosen = f"--score {name}" if name else ""
        row(name or "default", *(f"{seconds(f'{search} {chosen} --out c.parquet', 3):.2f}" for search in searches))


def start_on_one_core(command: str, niceness: int) -> int:
    core = str(min(os.sched_getaffinity(0)))
    words = ["taskset", "-c", core, "nice", "-n", str(niceness), str(BINARY), "--quiet", *command.split()]
    return os.posix_spawnp(words[0], words, os.environ)


def cpu_seconds(process: int) -> float:
    _, status, usage = os.wait4(process, 0)
    if status:
        raise subprocess.CalledProcessError(status, BINARY)
    return usage.ru_utime + usage.ru_stime


def shards() -> None:
    """Sixteen shards against the whole search. All share one core at once, so that noise falls on them alike."""
    for variants, order in [(120_000, 2), (2500, 3)]:
        output(f"filter {cohort(variants, 4096)} --out variants.parquet")
        score = f"score {cohort(variants, 4096)} --variants variants.parquet --order {order}"
        # At this niceness a shard gets about a sixteenth of the whole search's share, and ends with it.
        started = [start_on_one_core(f"{score} --shard {i}/16 --out parts/{i}.parquet", 12) for i in range(1, 17)]
        whole, *parts = map(cpu_seconds, [start_on_one_core(f"{score} --out whole.parquet", 0), *started])
        output("merge --out merged.parquet " + " ".join(f"parts/{i}.parquet" for i in range(1, 17)))
        ratios = f"{16 * max(parts) / sum(parts):.2f}", f"{sum(parts) / whole:.2f}"
        row(
            f"{variants:,} x 4,096, order {order}",
            f"{whole:.1f}",
            *ratios,
            same_rows("whole.parquet", "merged.parquet"),
        )


def covariates() -> None:
    """`scan --covar` of each kind of trait beside `score` alone, and `test --covar` at ten times the samples."""
    for variants, samples in [(2000, 400_000), (20_000, 40_000)]:
        name, given, made = with_covariates(variants, samples)
        plain = seconds(f"score {name} --out c.parquet", 2)
        ratios = [seconds(f"scan {name} {given} {trait} --out scan", 2) / plain for trait in ("", made)]
        row(f"{variants:,} x {samples:,}", f"{plain:.1f} s", *(f"{ratio:.1f}x" for ratio in ratios))
    times = []
    for samples in (40_000, 400_000):
        name, given, _ = with_covariates(2000, samples)
        output(f"score {name} --out c.parquet")
        times.append(seconds(f"test {name} {given} --candidates c.parquet --out r.parquet", 2))
    row("`test --covar` at 40,000 and 400,000 samples", *(f"{time:.1f} s" for time in times))


def permutations() -> None:
    """One permutation that keeps 100 main effects, beside one search with no background to fit."""
    effects = "--main-effects 100 --main-odds-ratio 1.5"
    output(f"simulate --model DME-10 --variants 1000 --cases 10000 {effects} --out effects.bed")
    search = seconds("score effects.bed --no-structure-check --out c.parquet", 5)
    output("score effects.bed --out c.parquet")
    test = "test effects.bed --candidates c.parquet --out r.parquet --permutations"
    none, one, more = (seconds(f"{test} {count}", 3) for count in (0, 1, 21))
    row(f"{search:.3f} s", f"the first {(one - none) / search:.1f}x", f"each further {(more - one) / 20 / search:.1f}x")


def biobank() -> None:
    """One trait of 500,000 variants and 400,000 samples with 20 covariates, from shards of 12,000 such variants."""
    name, given, made = with_covariates(12_000, 400_000)
    for kind, trait in [("case-control", ""), ("quantitative", made)]:

        def cpu(command: str, trait: str = trait) -> float:
            return cpu_seconds(start_on_one_core(f"{command} {name} {trait}", 0))

        fitted = "--null-model model.parquet"
        single = cpu("filter --out v.parquet"), cpu(f"fit {given} --out model.parquet")
        whole, part = (
            cpu(f"score {fitted} --variants v.parquet --shard {shard} --out c.parquet") for shard in ("1/2", "4/8")
        )
        per_pair = (whole - part) / (12_000**2 / 2 * (1 / 2 - 1 / 8))
        tests = cpu(f"test {fitted} --candidates c.parquet --out r.parquet")
        hours = per_pair * 500_000**2 / 2 / 3600
        row(kind, *(f"{time:.0f} s" for time in (*single, tests)), f"{per_pair * 1e9:,.0f} ns", f"{hours:.0f}")


def forecast() -> None:
    """What --dry-run says, against what the run takes."""
    large, given, made = with_covariates(2000, 400_000)
    for command in [
        f"filter {cohort(200_000, 10_000)} --out v.parquet",
        f"fit {large} {given} --out model.parquet",
        f"score {cohort(30_000, 600)} --out c.parquet",
        f"score {cohort(900, 2500)} --order 3 --out c.parquet",
        f"score {cohort(130, 1500)} --order 4 --out c.parquet",
        f"score {cohort(2000, 1000)} --search harmony --evaluations 1000000 --out c.parquet",
        f"score {cohort(2240, 1000)} --score interaction --top all --out c.parquet",
        f"test {cohort(2240, 1000)} --candidates c.parquet --memory 1G --out r.parquet",
        f"scan {large} {given} --out scan",
        f"scan {large} {given} {made} --memory 3G --out scan",
        f"scan {cohort(5000, 4096)} --permutations 50 --out scan",
    ]:
        said = re.findall(r"(?:about|up to|Of that,) ([\d.]+ \w+)", output(f"{command} --dry-run"))
        start = time.perf_counter()
        heap, _ = peak_megabytes(command)
        row(command, said[0], f"{time.perf_counter() - start:.2f} s", " less ".join(said[1:]), f"{heap} MB")


def scale() -> None:
    """The filter at ten times the variants and the samples."""
    for variants, samples in [(100_000, 10_000), (1_000_000, 10_000), (200_000, 10_000), (200_000, 100_000)]:
        command = f"filter {cohort(variants, samples)} --out variants.parquet"
        row(f"{variants:,} x {samples:,}", f"{seconds(command, 3):.2f}", *peak_megabytes(command))


def memory() -> None:
    """A 5 GB cohort through the stages in 1 GB, against the same without a limit."""
    for stage, table, options in [
        ("filter", "variants", "--max-p 0.01"),
        ("score", "candidates", "--variants {0}/variants.parquet"),
        ("test", "results", "--candidates {0}/candidates.parquet"),
    ]:
        command = f"{stage} {cohort(200_000, 100_000)} {options} --memory {{0}} --out {{0}}/{table}.parquet"
        heaps = [peak_megabytes(command.format(limit))[0] for limit in ("1G", "1T")]
        row(stage, *heaps, same_rows(f"1G/{table}.parquet", f"1T/{table}.parquet"))


def main() -> None:
    tables = {
        table.__name__: table
        for table in (commands, scores, shards, covariates, permutations, biobank, forecast, scale, memory)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.folder)
    tables[arguments.table]()


if __name__ == "__main__":
    main()
