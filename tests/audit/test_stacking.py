import numpy as np
from scipy import sparse

from ls_tempura.audit.scorer.stacking import stack_by_label


def stacked(given, keywords):
    """From a shared model that knows nothing."""
    given, keywords = np.array(given, np.float32), sparse.csr_array(np.array(keywords, np.float32))
    return stack_by_label(np.zeros_like(given), given, keywords, np.ones(given.shape[1], bool))


def test_a_label_is_expected_beside_its_companion_and_its_keyword():
    companion, keyword = np.arange(400) < 100, np.arange(400) % 4 == 0
    given = np.array([companion, companion, keyword])
    given[1, 5] = given[2, 8] = False
    log_odds = stacked(given, [keyword])
    assert log_odds[1, 5] > 1 and log_odds[2, 8] > 1
    assert (log_odds[1, ~companion] < -1).all() and (log_odds[2, ~keyword] < -1).all()


def test_a_text_does_not_vouch_for_its_own_label():
    given, its_own_word = np.zeros((2, 200)), np.arange(200) == 0
    given[0, 100:] = 1
    without = stacked(given, [its_own_word])[0, 0]
    given[0, 0] = 1
    assert abs(stacked(given, [its_own_word])[0, 0] - without) < 0.05
