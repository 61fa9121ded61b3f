"""Times epistream beside each peer on PATH, checks that they agree, and prints the tables of docs/performance.md.

    python benches/peers.py FOLDER [--threads 2] [--simd avx2] [--only peers|shapes|quantitative] [--cohort NAME]...

Cohorts are PLINK filesets in FOLDER. Those that are not there yet are simulated. Every time is that of a whole process.
"""

import argparse
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import numpy.typing as npt
import polars as pl

Best = frozenset[str]


@dataclass(frozen=True)
class Cohort:
    order: int
    variants: int
    samples: int
    shape: str = "plain"
    quantitative: bool = False

    @property
    def name(self) -> str:
        return f"{self.order}-{self.variants}x{self.samples}-{self.shape}" + "-quantitative" * self.quantitative

    @property
    def label(self) -> str:
        return f"{self.order}, {self.variants:,} x {self.samples:,}"

    def design(self) -> list[object]:
        cases = self.samples // (20 if self.shape == "few-cases" else 2)
        sizes: list[object] = ["--variants", self.variants, "--cases", cases, "--controls", self.samples - cases]
        return [*sizes, "--model", "pure", "--order", self.order, "--heritability", 0.1, *SHAPES.get(self.shape, [])]


SHAPES: dict[str, list[object]] = {
    "missing": ["--missing", 0.01],
    "few-cases": [],
    "rare": ["--maf-range", "0.01,0.2"],
    "common": ["--maf-range", "0.4,0.5"],
    "linked": ["--ld", 0.8],
    "main-effects": ["--main-effects", 20, "--main-odds-ratio", 2],
}
PLAIN = [
    Cohort(2, 20_000, 800),
    Cohort(2, 20_000, 4096),
    Cohort(2, 5000, 32_768),
    Cohort(3, 1000, 1600),
    Cohort(3, 1000, 4096),
    Cohort(4, 200, 2000),
    Cohort(4, 150, 2000),
]
# Small enough for the slowest peer to finish.
SMALL = [Cohort(2, 400, 800), Cohort(3, 150, 800), Cohort(4, 50, 2000)]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    finished: bool


def run(command: Sequence[object], limit: float | None = None) -> Run:
    """Runs a command, which must succeed unless it is stopped at the limit."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    timer = threading.Timer(limit or 1e6, process.kill)
    timer.start()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    timer.cancel()
    if status and not (limit and seconds >= limit):
        sys.exit(f"{command} failed")
    return Run(seconds, usage.ru_maxrss / 1024, status == 0)


class Bench:
    def __init__(self, binary: Path, folder: Path, threads: int) -> None:
        self.binary, self.folder, self.threads = binary, folder, threads
        self.out = folder / "out"
        self.out.mkdir(parents=True, exist_ok=True)

    def fileset(self, cohort: Cohort) -> Path:
        prefix = self.folder / cohort.name
        if prefix.with_suffix(".bed").exists():
            return prefix
        if cohort.quantitative:
            write_quantitative(self.fileset(replace(cohort, quantitative=False)), prefix)
        else:
            run([self.binary, "simulate", *cohort.design(), "--quiet", "--out", prefix.with_suffix(".bed")])
        return prefix

    def once(self, cohort: Cohort, score: str, threads: int | None = None) -> Run:
        """A run of `score`, or of the whole default `scan`."""
        stage = ["scan", "--out", self.out / "scan"]
        if score != "scan":
            stage = ["score", "--score", score, "--out", self.out / f"{score}.parquet"]
        options = ["--order", cohort.order, "--threads", threads or self.threads, "--quiet"]
        return run([self.binary, *stage, self.fileset(cohort).with_suffix(".bed"), *options])

    def ours(self, jobs: Sequence[tuple[Cohort, str, int | None]]) -> list[Run]:
        """The median of three runs of each job. They take turns, so that a slow spell does not fall on one alone."""
        rounds = [[self.once(*job) for job in jobs] for _ in range(3)]
        return [sorted(runs, key=lambda done: done.seconds)[1] for runs in zip(*rounds, strict=True)]

    def check_agreement(self, cohort: Cohort, program: str, theirs: Best, score: str) -> None:
        """Stops unless our latest run of the score found the peer's best combination."""
        ours = frozenset(pl.read_parquet(self.out / f"{score}.parquet").select("^id_.*$").row(0))
        if ours != theirs:
            sys.exit(f"{cohort.name}: {program} finds {set(theirs)}, and {score} {set(ours)}")

    def fiuncho(self, cohort: Cohort, limit: float | None) -> tuple[Run, Callable[[], Best]]:
        prefix, out = self.fileset(cohort), self.out / "fiuncho.txt"
        tped, tfam = prefix.with_suffix(".tped"), prefix.with_suffix(".tfam")
        if not tped.exists():
            write_sorted_by_class(prefix)
        out.touch()
        done = run(["fiuncho", "-t", self.threads, "-o", cohort.order, tped, tfam, out], limit)
        return done, lambda: frozenset(ids(prefix)[int(at)] for at in out.read_text().split()[: cohort.order])

    def plink(self, cohort: Cohort, limit: float | None) -> tuple[Run, Callable[[], Best]]:
        """BOOST, or least squares for a quantitative trait."""
        test, suffix = (["--epistasis"], "qt") if cohort.quantitative else (["--fast-epistasis", "boost"], "cc")
        files = ["--bfile", self.fileset(cohort), "--allow-no-sex", "--out", self.out / "plink"]
        done = run(["plink1.9", *test, "--threads", self.threads, *files], limit)

        def best() -> Best:
            header, *rows = [line.split() for line in (self.out / f"plink.epi.{suffix}").read_text().splitlines()]
            return frozenset(max(rows, key=lambda row: float(row[header.index("STAT")]))[1:4:2])

        return done, best

    def bitepi(self, cohort: Cohort, limit: float | None) -> tuple[Run, Callable[[], Best]]:
        files = ["-i", self.fileset(cohort), "-bfile", "-o", self.out / "bitepi"]
        done = run(["BitEpi", "-t", self.threads, f"-b{cohort.order}", 10, "-sort", *files], limit)
        out = self.out / f"bitepi.Beta.{cohort.order}.csv"
        return done, lambda: frozenset(out.read_text().splitlines()[1].split(",")[1:])

    def peers(self, cohort: Cohort, patient: bool) -> dict[str, Run]:
        """Runs each peer on PATH that has this order. Our run of its score must have found the same combination."""
        runs: dict[str, Run] = {}
        for program, score, orders, peer in [
            ("fiuncho", "mi", [2, 3, 4], self.fiuncho),
            ("plink1.9", "interaction", [2], self.plink),
            ("BitEpi", "gini", [2, 3, 4], self.bitepi),
        ]:
            if shutil.which(program) and cohort.order in orders:
                # BitEpi can take an hour; it is stopped once it cannot be the fastest.
                limit = min((done.seconds for done in runs.values()), default=None)
                runs[program], best = peer(cohort, limit if program == "BitEpi" and not patient else None)
                if runs[program].finished:
                    self.check_agreement(cohort, program, best(), score)
        return runs


def ids(prefix: Path) -> list[str]:
    return [line.split()[1] for line in prefix.with_suffix(".bim").read_text().splitlines()]


def packed_rows(prefix: Path) -> npt.NDArray[np.uint8]:
    return np.fromfile(prefix.with_suffix(".bed"), np.uint8, offset=3).reshape(len(ids(prefix)), -1)


def codes(row: npt.NDArray[np.uint8], samples: npt.NDArray[np.intp]) -> npt.NDArray[np.intp]:
    """The two-bit codes of some samples in a packed row."""
    return row[samples // 4].astype(np.intp) >> (samples % 4 * 2) & 3


def write_quantitative(source: Path, prefix: Path) -> None:
    """The same genotypes, with a normal trait in which the first two variants interact."""
    fam = [line.split()[:5] for line in source.with_suffix(".fam").read_text().splitlines()]
    first, second = (np.array([2, 0, 1, 0])[codes(row, np.arange(len(fam)))] for row in packed_rows(source)[:2])
    product = (first - first.mean()) * (second - second.mean())
    values = np.random.default_rng(1).normal(size=len(fam)) + 0.4 * product / product.std()
    lines = (f"{' '.join(sample)} {value:.6f}\n" for sample, value in zip(fam, values, strict=True))
    prefix.with_suffix(".fam").write_text("".join(lines))
    for suffix in [".bim", ".bed"]:
        shutil.copy(source.with_suffix(suffix), prefix.with_suffix(suffix))


def write_sorted_by_class(prefix: Path) -> None:
    """Fiuncho reads transposed text, and loses samples unless the classes are apart."""
    fam = prefix.with_suffix(".fam").read_text().splitlines()
    order = np.argsort([line.split()[5] for line in fam], kind="stable")
    prefix.with_suffix(".tfam").write_text("".join(fam[at] + "\n" for at in order))
    names, letters = ids(prefix), np.array([b" T T", b" 0 0", b" T A", b" A A"])
    with prefix.with_suffix(".tped").open("wb") as tped:
        for position, (name, row) in enumerate(zip(names, packed_rows(prefix), strict=True), 1):
            calls = letters[codes(row, order)]
            tped.write(f"1 {name} 0 {position}".encode() + calls.tobytes() + b"\n")


def show(*cells: object, header: bool = False) -> None:
    print("\n" * header + "| " + " | ".join(map(str, cells)) + " |", flush=True)
    if header:
        print("|---" * len(cells) + "|")


def against_peers(bench: Bench, cohorts: list[Cohort]) -> None:
    scores, programs = ["mi", "k2", "gini", "interaction", "scan"], ["fiuncho", "plink1.9", "BitEpi"]
    for cohort in SMALL:
        for score in ["mi", "gini", "interaction"]:
            bench.once(cohort, score)
        print(f"{cohort.name}: the same best combination as", ", ".join(bench.peers(cohort, patient=True)) or "no peer")
    show("order, variants x samples", "Fiuncho", "BOOST", "BitEpi", *(f"`{score}`" for score in scores), header=True)
    for cohort in cohorts:
        runs = bench.ours([(cohort, score, None) for score in scores])
        ours = {score: done.seconds for score, done in zip(scores, runs, strict=True)}
        peers = bench.peers(cohort, patient=False)
        fastest = min((done.seconds for done in peers.values()), default=float("nan"))
        theirs = [
            f"{'' if peers[p].finished else '> '}{peers[p].seconds:.1f} s" if p in peers else "" for p in programs
        ]
        beside = {score: fastest for score in scores}
        if "plink1.9" in peers:
            beside["interaction"] = peers["plink1.9"].seconds
        ratios = [f"{ours[score]:.2f} s, **{beside[score] / ours[score]:.1f}x**" for score in scores]
        show(cohort.label, *theirs, *ratios)


def across_shapes(bench: Bench, cohorts: list[Cohort]) -> None:
    show("time beside the plain cohort", *SHAPES, "one thread", "peak memory", header=True)
    for cohort in cohorts:
        for score in ["mi", "scan"] if cohort.samples == 4096 else []:
            shaped = [(replace(cohort, shape=shape), score, None) for shape in ["plain", *SHAPES]]
            plain, *runs = bench.ours([*shaped, (cohort, score, 1)])
            ratios = [f"{done.seconds / plain.seconds:.2f}" for done in runs]
            peak = max(done.megabytes for done in [plain, *runs])
            show(f"order {cohort.order}, `{score}`", *ratios, f"{peak:.0f} MB")


def quantitative(bench: Bench, cohorts: list[Cohort]) -> None:
    columns = ["`interaction`", "beside `plink1.9 --epistasis`", "time beside cases and controls", "1% missing"]
    show("order, variants x samples", *columns, header=True)
    for classes in [cohort for cohort in cohorts if cohort.order < 4]:
        cohort = replace(classes, quantitative=True)
        kinds = [classes, replace(cohort, shape="missing"), cohort]
        plain, missing, ours = (done.seconds for done in bench.ours([(kind, "interaction", None) for kind in kinds]))
        beside = ""
        if cohort.order == 2 and shutil.which("plink1.9"):
            theirs, best = bench.plink(cohort, None)
            bench.check_agreement(cohort, "plink1.9", best(), "interaction")
            beside = f"**{theirs.seconds / ours:.0f}x**"
        show(cohort.label, f"{ours:.2f} s", beside, f"{ours / plain:.2f}", f"{missing / ours:.2f}")


TABLES = {"peers": against_peers, "shapes": across_shapes, "quantitative": quantitative}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binary", type=Path, default=Path(__file__).parents[1] / "target/release/epistream")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--simd", help="caps epistream; put peers built for the same instruction set on PATH")
    parser.add_argument("--only", choices=list(TABLES))
    parser.add_argument("--cohort", action="append", choices=[cohort.name for cohort in PLAIN])
    arguments = parser.parse_args()
    if arguments.simd:
        os.environ["EPISTREAM_SIMD"] = arguments.simd
    bench = Bench(arguments.binary, arguments.folder, arguments.threads)
    cohorts = [cohort for cohort in PLAIN if cohort.name in (arguments.cohort or [cohort.name])]
    for name, table in TABLES.items():
        if arguments.only in [None, name]:
            table(bench, cohorts)


if __name__ == "__main__":
    main()
