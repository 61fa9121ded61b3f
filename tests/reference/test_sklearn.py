"""`InteractionFeatures` helps a linear model where there is an interaction, and leaks nothing where there is none."""

import numpy as np
import pandas as pd
import pytest
from epistream import Error
from epistream.sklearn import InteractionFeatures
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

FOLDS = StratifiedKFold(5, shuffle=True, random_state=1)


@pytest.fixture(scope="module")
def gametes(reference):
    (path,) = (reference / "data/gametes").glob("*2-Way_1000atts_0.4H*")
    table = pd.read_csv(path, sep="\t")
    return table.drop(columns="target"), table["target"].to_numpy()


def auc(X, y, *steps):
    model = make_pipeline(*steps, LogisticRegression(max_iter=1000))
    return cross_val_score(model, X, y, cv=FOLDS, scoring="roc_auc", error_score="raise").mean()


def test_it_beats_the_logistic_model_alone(gametes):
    assert auc(*gametes, InteractionFeatures()) > auc(*gametes) + 0.2


def test_a_shuffled_trait_scores_as_chance_unless_the_search_has_seen_it(gametes):
    X, y = gametes
    y = np.random.default_rng(1).permutation(y)
    # The standard error of an AUC on 800 cases and 800 controls is 0.014.
    assert auc(X, y, InteractionFeatures()) == pytest.approx(0.5, abs=0.04)
    assert auc(InteractionFeatures().fit_transform(X, y), y) > 0.6


def test_each_column_is_one_cell_of_an_interaction(gametes):
    X, y = gametes
    features = InteractionFeatures(1).set_output(transform="pandas").fit(X, np.array(["well", "ill"])[y])
    others = X.head(4).assign(P1=[0, 2, 0.9, np.nan], P2=[1, 2, 0, 1])
    found = features.transform(others)
    assert found.shape == (4, 9)
    assert [list(found.columns[row == 1]) for row in found.to_numpy()] == [
        ["P1=0 & P2=1"],
        ["P1=2 & P2=2"],
        ["P1=1 & P2=0"],
        [],
    ]
    with pytest.raises(Error, match=r"3 at \[0, 998\] is not a genotype"):
        features.transform(others.assign(P1=3))


def test_a_grid_search_in_other_processes_finds_the_order_of_a_quantitative_trait():
    random = np.random.default_rng(2)
    X = random.binomial(2, 0.5, (900, 15))
    y = X[:, [1, 5, 9]].sum(axis=1) % 2 + random.normal(0, 0.3, 900)
    model = make_pipeline(InteractionFeatures(1, options={"top": 10}), LinearRegression())
    grid = GridSearchCV(model, {"interactionfeatures__order": [2, 3]}, cv=3, n_jobs=2, error_score="raise").fit(X, y)
    assert grid.best_estimator_[0].members_.tolist() == [[1, 5, 9]]
