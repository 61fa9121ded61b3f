"""Finds SNP interactions (epistasis): arrays, data frames or files in, Polars frames out.

>>> scan = epistream.scan(X, y, covariates=C, top=100)
>>> scan.findings, scan.results, scan.candidates, scan.variants
>>> scan.save("folder")
"""

from importlib import import_module

from ._native import VERSION, Error

# The command starts through this module too, so it waits neither for NumPy and Polars nor for `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._outcomes import Cohort, Filtered, Scan, Scored, Summary, Tested
    from ._stages import estimate, filter, run, scan, score, simulate, test
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'epistream' has no attribute {name!r}")
        return getattr(import_module("._outcomes" if name.istitle() else "._stages", __name__), name)

    def __dir__() -> list[str]:
        return __all__


__version__ = VERSION
__all__ = [
    "Cohort",
    "Error",
    "Filtered",
    "Scan",
    "Scored",
    "Summary",
    "Tested",
    "estimate",
    "filter",
    "run",
    "scan",
    "score",
    "simulate",
    "test",
]
