import numpy as np
import pytest
from scipy.special import softmax

from ls_tempura.audit.scorer.mixture import Observations, Prior, fit_mixture

WEIGHTS, BIAS, MISTAKES = np.array([4, -2]), np.array([0.6, 0, -0.6]), 0.1


@pytest.mark.parametrize("default", [(3, -1), (0, 0), (12, 3)])
def test_a_fit_finds_the_parameters_that_made_the_labels(default):
    rng, count = np.random.default_rng(0), 8000
    signals = rng.normal(size=(2, 3, count)).astype(np.float32)
    chances = softmax(np.tensordot(WEIGHTS, signals, 1) + BIAS[:, None], axis=0)
    truth = (rng.random(count) > chances.cumsum(axis=0)[:-1]).sum(axis=0)
    given = np.eye(3, dtype=np.float32)[:, (truth + (rng.random(count) < MISTAKES) * rng.integers(1, 3, count)) % 3]
    cases = Observations(signals, np.indices(given.shape)[0], np.zeros(1), np.stack([given, (1 - given) / 2]))
    fit = fit_mixture(cases, Prior(np.array(default), 0.1, np.array([50, 1])), 3)
    np.testing.assert_allclose(fit.weights, WEIGHTS, rtol=0.12)
    np.testing.assert_allclose(fit.bias, BIAS, atol=0.15)
    assert fit.shares[1] == pytest.approx(MISTAKES, abs=0.02)
