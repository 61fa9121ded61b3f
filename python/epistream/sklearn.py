"""A scikit-learn transformer. It needs the extra `epistream[sklearn]`."""

from itertools import product
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ._data import Data
from ._native import Error
from ._stages import scan

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("epistream.sklearn needs scikit-learn 1.6 or later: pip install 'epistream[sklearn]'") from error

# The numbers, beside NaN, that stand for a missing call.
MISSING = [-1, -9]


class InteractionFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Finds interactions in `fit`, and encodes them in `transform`.

    Inside a pipeline it sees only the training samples, so cross-validation stays honest. Each interaction becomes a
    column of 0 and 1 for each of its 3**order genotype combinations. A missing call leaves all of them 0.

    Parameters
    ----------
    n_interactions
        The most to encode. Those with the verdict `interaction` come first, and then the best of the others. A clump
        of linked hits counts once.
    order
        The number of variants in each.
    options
        Further keywords of `epistream.scan`.

    Attributes
    ----------
    interactions_
        Their rows of the scan's results.
    members_
        The columns of `X` that make up each.
    """

    def __init__(self, n_interactions: int = 5, order: int = 2, options: dict[str, Any] | None = None) -> None:
        self.n_interactions = n_interactions
        self.order = order
        self.options = options

    def fit(self, X: Data, y: Data, covariates: Data = None) -> Self:
        """Scans `X`. As everywhere in scikit-learn, rows are matched by their order."""
        if not isinstance(self.n_interactions, int | np.integer) or self.n_interactions < 1:
            raise Error(f"n_interactions is {self.n_interactions!r}; give a whole number, 1 or more")
        X, y = validate_data(self, X, y, ensure_all_finite="allow-nan", ensure_min_features=self.order)
        options: dict[str, Any] = {"quiet": True} | (self.options or {})
        classes, codes = np.unique(y, return_inverse=True)
        results = scan(X, codes if len(classes) == 2 else y, covariates, order=self.order, **options).results
        leads = results.filter(pl.col("is_lead") | pl.col("clump").is_null())
        ranked = leads.sort(pl.col("verdict") != "interaction", maintain_order=True)
        self.interactions_ = ranked.head(self.n_interactions)
        self.members_ = self.interactions_.select(f"index_{at + 1}" for at in range(self.order)).to_numpy()
        return self

    def transform(self, X: Data) -> NDArray[np.float64]:
        """A dosage counts as its nearest call."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        copies = X[:, self.members_].astype(np.float32)
        is_called = (copies > -0.01) & (copies < 2.01)
        for sample, at, member in np.argwhere(~(is_called | np.isnan(copies) | np.isin(copies, MISSING)))[:1]:
            place = f"{copies[sample, at, member]:g} at [{sample}, {self.members_[at, member]}]"
            raise Error(f"X: {place} is not a genotype; give 0, 1, 2, a dosage between them, or NaN")
        calls = (copies >= 0.5).astype(int) + (copies > 1.5)
        is_in_cell = (calls[:, :, np.newaxis] == self._cells()).all(axis=3) & is_called.all(axis=2, keepdims=True)
        return np.asarray(is_in_cell, dtype=np.float64).reshape(len(X), -1)

    def get_feature_names_out(self, input_features: Data = None) -> NDArray[np.object_]:
        """Such as `rs1=0 & rs2=1`."""
        check_is_fitted(self)
        numbered = [f"x{at}" for at in range(self.n_features_in_)]
        names = np.asarray(getattr(self, "feature_names_in_", numbered) if input_features is None else input_features)
        labels = [
            " & ".join(f"{name}={call}" for name, call in zip(members, cell, strict=True))
            for members in names[self.members_]
            for cell in self._cells()
        ]
        return np.array(labels, dtype=object)

    def _cells(self) -> NDArray[np.int_]:
        return np.array(list(product(range(3), repeat=self.members_.shape[1])))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags
