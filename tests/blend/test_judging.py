"""The folds by which a blend is judged."""

import numpy as np
import pytest
from samples import rng
from sklearn.metrics import roc_auc_score

from bagging import AutoBaggingClassifier, LinearClassifier
from bagging.sampling import Blocks


@pytest.mark.parametrize("by_groups", [False, True])
def test_a_drifting_share_neither_sinks_nor_flatters_the_auc_of_noise(by_groups):
    aucs = []
    for seed in range(3):
        X = rng(seed).normal(size=(3000, 2))
        y = rng(10 + seed).random(3000) < np.linspace(0, 0.8, 3000) ** 2
        sampler = None if by_groups else Blocks(100)
        model = AutoBaggingClassifier(
            {"a": LinearClassifier()}, effort="fast", sampler=sampler, random_state=0
        )
        model.fit(X, y, groups=np.arange(3000) // 100 if by_groups else None)
        chances = model.oob_decision_function_[:, 1]
        is_known = ~np.isnan(chances)
        aucs.append(roc_auc_score(y[is_known], chances[is_known]))
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.04)
