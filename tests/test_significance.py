from itertools import product

import numpy as np
from scipy.stats import hypergeom

from ls_tempura.significance import fisher_test


def test_fishers_test_agrees_with_scipy_on_every_small_table():
    margins = [(n, m, t) for t in range(1, 13) for n, m in product(range(t + 1), repeat=2)]
    k, n, m, t = np.array([(k, n, m, t) for n, m, t in margins for k in range(max(n + m - t, 0), min(n, m) + 1)]).T
    np.testing.assert_allclose(np.exp(fisher_test(k, n, m, t)), hypergeom.sf(k - 1, t, m, n))


def test_fishers_test_holds_for_large_counts_far_into_the_tail():
    hits = np.array([0, 1400, 1500, 1501, 1600, 5000])
    expected = hypergeom.logsf(hits - 1, 100_000, 30_000, 5000)
    np.testing.assert_allclose(fisher_test(hits, 5000, 30_000, 100_000), expected, rtol=1e-7, atol=1e-9)
