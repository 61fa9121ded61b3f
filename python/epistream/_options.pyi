# Written by `python -m epistream._keywords`. Do not edit.
# fmt: off
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from ._data import Data

class ScanOptions(TypedDict, total=False):
    pheno: Data | None
    trait: str | float | None
    case: str | float | None
    trait_type: Literal["binary", "quantitative"] | None
    transform: Literal["rank"] | None
    missing_value: str | float | Sequence[str | float] | None
    keep: Data | None
    remove: Data | None
    sex: Literal["female", "male"] | None
    extract: Data | None
    exclude: Data | None
    chr: str | float | Sequence[str | float] | None
    hard_call_threshold: float | None
    min_info: float | None
    autosomes: int | None
    layout: Literal["samples", "variants", "calls"] | None
    id_column: str | float | None
    ignore_columns: str | float | Sequence[str | float] | None
    sample_file: Data | None
    max_p: float | None
    min_maf: float | None
    max_missing: float | None
    hwe: float | None
    prune_r2: float | None
    prune_window: int | None
    order: int | None
    score: Literal["interaction", "product", "k2", "gini", "hsic-cr", "g", "mi", "lr", "js", "bdeu", "je", "bayes"] | Sequence[Literal["interaction", "product", "k2", "gini", "hsic-cr", "g", "mi", "lr", "js", "bdeu", "je", "bayes"]] | None
    top: int | None
    min_distance: str | int | None
    search: Literal["exhaustive", "harmony", "ant", "cuckoo", "random", "beam"] | None
    evaluations: int | None
    harmonies: int | None
    max_significant: int | None
    no_ld_guard: bool | None
    bdeu_sample_size: float | None
    variants: Data | None
    with_: Data | None
    covar: Data | None
    covar_name: str | float | Sequence[str | float] | None
    categorical: str | float | Sequence[str | float] | None
    continuous: str | float | Sequence[str | float] | None
    env: str | float | Sequence[str | float] | None
    condition: str | float | Sequence[str | float] | None
    no_structure_check: bool | None
    null_model: Data | None
    alpha: float | None
    permutations: int | None
    assoc_test: Literal["robust", "modified-g"] | None
    no_phantom_check: bool | None
    clump_r2: float | None
    genes: Data | None
    gene_window: str | int | None
    networks: Data | None
    figures: Data | None
    threads: int | None
    memory: str | int | None
    seed: int | None

class FilterOptions(TypedDict, total=False):
    max_p: float | None
    min_maf: float | None
    max_missing: float | None
    hwe: float | None
    prune_r2: float | None
    prune_window: int | None
    pheno: Data | None
    trait: str | float | None
    case: str | float | None
    trait_type: Literal["binary", "quantitative"] | None
    transform: Literal["rank"] | None
    missing_value: str | float | Sequence[str | float] | None
    keep: Data | None
    remove: Data | None
    sex: Literal["female", "male"] | None
    extract: Data | None
    exclude: Data | None
    chr: str | float | Sequence[str | float] | None
    hard_call_threshold: float | None
    min_info: float | None
    autosomes: int | None
    layout: Literal["samples", "variants", "calls"] | None
    id_column: str | float | None
    ignore_columns: str | float | Sequence[str | float] | None
    sample_file: Data | None
    threads: int | None
    memory: str | int | None
    seed: int | None

class ScoreOptions(TypedDict, total=False):
    order: int | None
    score: Literal["interaction", "product", "k2", "gini", "hsic-cr", "g", "mi", "lr", "js", "bdeu", "je", "bayes"] | Sequence[Literal["interaction", "product", "k2", "gini", "hsic-cr", "g", "mi", "lr", "js", "bdeu", "je", "bayes"]] | None
    top: int | None
    min_distance: str | int | None
    search: Literal["exhaustive", "harmony", "ant", "cuckoo", "random", "beam"] | None
    evaluations: int | None
    harmonies: int | None
    max_significant: int | None
    no_ld_guard: bool | None
    bdeu_sample_size: float | None
    variants: Data | None
    with_: Data | None
    alpha: float | None
    shard: str | float | None
    covar: Data | None
    covar_name: str | float | Sequence[str | float] | None
    categorical: str | float | Sequence[str | float] | None
    continuous: str | float | Sequence[str | float] | None
    env: str | float | Sequence[str | float] | None
    condition: str | float | Sequence[str | float] | None
    no_structure_check: bool | None
    null_model: Data | None
    pheno: Data | None
    trait: str | float | None
    case: str | float | None
    trait_type: Literal["binary", "quantitative"] | None
    transform: Literal["rank"] | None
    missing_value: str | float | Sequence[str | float] | None
    keep: Data | None
    remove: Data | None
    sex: Literal["female", "male"] | None
    extract: Data | None
    exclude: Data | None
    chr: str | float | Sequence[str | float] | None
    hard_call_threshold: float | None
    min_info: float | None
    autosomes: int | None
    layout: Literal["samples", "variants", "calls"] | None
    id_column: str | float | None
    ignore_columns: str | float | Sequence[str | float] | None
    sample_file: Data | None
    threads: int | None
    memory: str | int | None
    seed: int | None

class TestOptions(TypedDict, total=False):
    only_leads: bool | None
    tests: int | None
    alpha: float | None
    permutations: int | None
    assoc_test: Literal["robust", "modified-g"] | None
    no_phantom_check: bool | None
    clump_r2: float | None
    shard: str | float | None
    covar: Data | None
    covar_name: str | float | Sequence[str | float] | None
    categorical: str | float | Sequence[str | float] | None
    continuous: str | float | Sequence[str | float] | None
    env: str | float | Sequence[str | float] | None
    condition: str | float | Sequence[str | float] | None
    no_structure_check: bool | None
    null_model: Data | None
    pheno: Data | None
    trait: str | float | None
    case: str | float | None
    trait_type: Literal["binary", "quantitative"] | None
    transform: Literal["rank"] | None
    missing_value: str | float | Sequence[str | float] | None
    keep: Data | None
    remove: Data | None
    sex: Literal["female", "male"] | None
    extract: Data | None
    exclude: Data | None
    chr: str | float | Sequence[str | float] | None
    hard_call_threshold: float | None
    min_info: float | None
    autosomes: int | None
    layout: Literal["samples", "variants", "calls"] | None
    id_column: str | float | None
    ignore_columns: str | float | Sequence[str | float] | None
    sample_file: Data | None
    threads: int | None
    memory: str | int | None
    seed: int | None

class SimulateOptions(TypedDict, total=False):
    model: str | float | None
    penetrance: float | Sequence[float] | None
    means: float | Sequence[float] | None
    order: int | None
    maf: float | Sequence[float] | None
    heritability: float | None
    odds_ratio: float | None
    variance_explained: float | None
    prevalence: float | None
    quantile: int | None
    model_seed: int | None
    variants: int | None
    cases: int | None
    controls: int | None
    samples: int | None
    maf_range: float | Sequence[float] | None
    missing: float | None
    ld: float | None
    ld_block: int | None
    main_effects: int | None
    main_odds_ratio: float | None
    main_beta: float | None
    fst: float | None
    population_odds_ratio: float | None
    population_shift: float | None
    threads: int | None
    memory: str | int | None
    seed: int | None

class RunOptions(TypedDict, total=False):
    set: str | Mapping[str, object] | Sequence[str | Mapping[str, object]] | None
    force: bool | None
    summary: Data | None
    threads: int | None
    memory: str | int | None
    seed: int | None
    dry_run: bool | None
