"""Counts false and lost interactions over simulated cohorts, scanned with default options.

    EPISTREAM_REFERENCE=DIR python benches/error_rates.py [--replicates N] [--seed FIRST] [SCENARIO ...]

Most case-control scenarios are those of the reference folder's `tools/scenarios.py`. A name that ends in `:q` has a
quantitative trait.
"""

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Scenario = Callable[[int, Path], Any]

# Those whose trait is drawn from log odds. Their twin is the liability behind it.
OF_LIABILITY = """region_three_typed region_three_untyped region_one_untyped region_biobank region_mhc
    region_rare_untyped many_populations fine_structure small_panel admixture keller triples_with_pair
    quadruples_with_pair
    triples_with_tagged_pair triples_with_phantoms overflow true_trans true_multiplicative true_either_locus
    true_beside_main_effect true_small_panel true_cis true_cis_multiplicative true_cis_at_locus true_trans_from_locus
    true_with_covariate true_in_structure true_in_structure_adjusted true_in_overflow true_triple"""


def load(name: str) -> ModuleType:
    """A copy of the reference scenarios, under this name."""
    path = Path(os.environ["EPISTREAM_REFERENCE"]) / "tools/scenarios.py"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader, f"{path} is absent"
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def liability(rng: Generator, log_odds: Floats) -> Floats:
    return log_odds + rng.logistic(size=len(log_odds))


classes, values = load("class_scenarios"), load("value_scenarios")
vars(values)["logistic"] = liability


def sibships(families: int, size: int, effect: float, seed: int, prefix: Path) -> Any:
    calls, trait = values.sibs(default_rng(seed), families, size)
    first, second = np.argsort(calls[:400].mean(1))[-2:]
    values.write(prefix, calls, trait + effect * values.checkerboard(calls[first], calls[second]))
    return values.Design(planted=values.pair(first, second) if effect else None)


def duplicates(copies: int, seed: int, prefix: Path) -> Any:
    rng = default_rng(seed)
    order = np.arange(2_000) % (2_000 - copies)
    values.write(prefix, values.unlinked(rng, 500, 2_000)[:, order], rng.normal(size=2_000)[order])
    return values.Design()


def on_scale(scale: Callable[[Floats], Floats], seed: int, prefix: Path) -> Any:
    """Two loci each add 0.5 SD an allele, before the trait is put on another scale."""
    rng = default_rng(seed)
    calls = values.unlinked(rng, 250, 20_000, lowest=0.25)
    values.write(prefix, calls, scale(0.5 * (calls[0] + calls[200]) + rng.normal(size=20_000)))
    return values.Design()


def above_floor(seed: int, prefix: Path) -> Any:
    """Two loci add 0.3 SD an allele and interact, and half of the values are at a limit of detection."""
    rng = default_rng(seed)
    calls = values.unlinked(rng, 250, 4_000, lowest=0.25)
    trait = 0.3 * (calls[0] + calls[200] + values.checkerboard(calls[0], calls[200])) + rng.normal(size=4_000)
    values.write(prefix, calls, np.maximum(trait, np.median(trait)))
    return values.Design(planted=values.pair(0, 200))


def with_outliers(rng: Generator, calls: Any) -> Floats:
    samples: int = calls.shape[1]
    return rng.normal(size=samples) + 8 * (rng.random(samples) < 0.005)


def not_normal(draw: Callable[[Generator, Any], Floats], seed: int, prefix: Path) -> Any:
    """Allele frequencies run from 0.01 to 0.5."""
    rng = default_rng(seed)
    calls = values.genotypes(rng, np.geomspace(0.01, 0.5, 500)[:, None], 2_000)
    values.write(prefix, calls, draw(rng, calls))
    return values.Design()


def exposed(module: ModuleType, kind: str, seed: int, prefix: Path) -> Any:
    """A number and a flag that go with ancestry and change its effect, or change the variance, or that of v0."""
    rng = default_rng(seed)
    home = (rng.random(4_000) < 0.5) * (kind == "ancestry")
    frequency = module.drifted(rng, 500, 2, 0.1)
    frequency[0] = 0.3
    calls = module.genotypes(rng, frequency[:, home.astype(int)], 4_000)
    dose, smoke = rng.normal(home), rng.random(4_000) < 0.2 + 0.4 * home
    trait = module.logistic(
        rng, home * (1 + 0.5 * dose + smoke) + 0.5 * smoke + (kind == "true") * 0.4 * dose * calls[0]
    )
    module.write(prefix, calls, trait * (1 + 2 * smoke) * np.exp(dose / 2) if kind == "variance" else trait)
    table = pl.DataFrame({"IID": [f"s{sample}" for sample in range(4_000)], "dose": dose, "smoke": smoke})
    table.write_csv(path := prefix.with_suffix(".csv"))
    return module.Design(("--covar", str(path), "--env", "dose,smoke"), ("v0", "dose") if kind == "true" else None)


TWINS: dict[str, Scenario] = {name: values.SCENARIOS[name] for name in OF_LIABILITY.split()} | {
    "plain": partial(duplicates, 0),
    "sibships": partial(sibships, 500, 4, 0),
    "large_sibships": partial(sibships, 80, 25, 0),
    "true_in_sibships": partial(sibships, 80, 25, 0.45),
    "duplicates_2_percent": partial(duplicates, 40),
    "duplicates_10_percent": partial(duplicates, 200),
    "exponential_scale": partial(on_scale, lambda trait: np.exp(trait / 2)),
    "saturating_scale": partial(on_scale, lambda trait: np.tanh(trait / 2)),
    "floor": partial(on_scale, lambda trait: np.maximum(trait, 0.5)),
    "floor_of_exponential": partial(on_scale, lambda trait: np.exp(np.maximum(trait, 1.5))),
    "floor_and_ceiling": partial(on_scale, lambda trait: np.clip(trait, 0, 1.2)),
    "true_above_floor": above_floor,
    "exposure_with_ancestry": partial(exposed, values, "ancestry"),
    "exposure_with_variance": partial(exposed, values, "variance"),
    "true_exposure": partial(exposed, values, "true"),
    "lognormal": partial(not_normal, lambda rng, _: rng.lognormal(size=2_000)),
    "t_3_df": partial(not_normal, lambda rng, _: rng.standard_t(3, size=2_000)),
    "outliers": partial(not_normal, with_outliers),
    "variance_locus": partial(not_normal, lambda rng, calls: rng.normal(size=2_000) * (1.0 + calls[400])),
}
SCENARIOS: dict[str, Scenario] = classes.SCENARIOS | {
    "exposure_with_ancestry": partial(exposed, classes, "ancestry"),
    "true_exposure": partial(exposed, classes, "true"),
    **{f"{name}:q": twin for name, twin in TWINS.items()},
}


def outcome(program: Path, name: str, seed: int) -> str:
    """`false` or `clean` for a null cohort. Otherwise the planted combination's verdict, with any cause."""
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder) / "cohort"
        design = SCENARIOS[name](seed, prefix)
        command = [str(program), "scan", f"{prefix}.bed", "--out", folder, "--threads", "1", "--quiet", *design.options]
        subprocess.run(command, check=True)
        results = pl.read_parquet(Path(folder) / "results.parquet")
    if design.planted is None:
        return "false" if "interaction" in results["verdict"] else "clean"
    is_planted = pl.all_horizontal(pl.col("^id_[1-5]$").is_in(design.planted))
    rows = results.filter(is_planted).select("verdict", "explained_by").rows()
    return " by ".join(filter(None, rows[0])) if rows else "absent"


def tally(program: Path, name: str, seeds: range) -> Counter[str]:
    with ProcessPoolExecutor() as pool:
        return Counter(pool.map(partial(outcome, program, name), seeds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="SCENARIO", help=f"any of {', '.join(SCENARIOS)}")
    parser.add_argument("--replicates", type=int, help="[default: 100 of a null scenario, and 40 of any other]")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--program", type=Path, default=Path("target/release/epistream"))
    arguments = parser.parse_args()
    for name in arguments.names or SCENARIOS:
        is_null = not name.startswith("true_")
        count = arguments.replicates or (100 if is_null else 40)
        found = tally(arguments.program, name, range(arguments.seed, arguments.seed + count))
        if is_null:
            print(f"{name:32} false {found['false']}/{count}", flush=True)
        else:
            print(f"{name:32} kept  {found.pop('interaction', 0)}/{count}  {dict(found)}", flush=True)


if __name__ == "__main__":
    main()
