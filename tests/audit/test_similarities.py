from unittest import mock

import numpy as np
import pytest
from scipy import sparse

from ls_tempura.audit.scorer import cells, ridge, similarities, tfidf
from ls_tempura.audit.scorer.neighbours import SIBLINGS
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.cache import disk, records
from tests.audit.topics import embed, queries

KEYS = sorted(set(queries(each=150)[0]))


@pytest.fixture
def solved(monkeypatch, tmp_path):
    """How many cells each search has solved, with cells small enough that there are many."""
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path))
    monkeypatch.setattr(records, "MIN_QUERIES", 0)
    monkeypatch.setattr(cells, "_CELL", 40)
    monkeypatch.setattr(cells, "_BLOCK", 100)
    monkeypatch.setattr(cells, "_WHOLE", 100)
    counts, solve = [], ridge.solve

    def counted(vectors, words, stale, labelled):
        counts.append(len(stale))
        return solve(vectors, words, stale, labelled)

    monkeypatch.setattr(ridge, "solve", counted)
    return counts


def test_neighbours_never_depend_on_those_found_before(solved):
    rng, vectors = np.random.default_rng(0), embed(KEYS)
    kept, labelled = Similarities(KEYS, vectors, embed), np.zeros(len(KEYS), bool)
    for changes in 12, 1, 50, 45, 1, 400, 1, 0, 5, -1, 5, 1:
        labelled = labelled ^ (rng.permutation(len(KEYS)) < changes) if changes >= 0 else np.arange(len(KEYS)) > 25
        with mock.patch.object(disk, "load", lambda *_: None):
            fresh = Similarities(KEYS, vectors, embed).neighbours(labelled)
        np.testing.assert_equal(kept.neighbours(labelled), fresh)
        np.testing.assert_equal(Similarities(KEYS, vectors, embed).neighbours(labelled), fresh)


def test_a_later_run_solves_only_the_cells_around_a_new_label(solved):
    vectors, everyone = embed(KEYS), np.arange(len(KEYS))
    for labelled in everyone > 200, everyone > 200, everyone >= 200:
        Similarities(KEYS, vectors, embed).neighbours(labelled)
    first, after_the_label = solved
    assert 0 < after_the_label < first / 2


def test_a_few_missing_labels_solve_nothing_again_and_give_nearly_the_votes_of_a_solve(solved, monkeypatch):
    monkeypatch.setattr(cells, "_WHOLE", len(KEYS))
    vectors, everyone = embed(KEYS), np.arange(len(KEYS))
    labelled = everyone % 25 > 0
    labels = sparse.csr_array(np.eye(3)[vectors[:, :3].argmax(axis=1)] * labelled[:, None])
    Similarities(KEYS, vectors, embed).neighbours(everyone >= 0)
    thinned = Similarities(KEYS, vectors, embed).neighbours(labelled)
    assert len(solved) == 1 and labelled[thinned.nearest].all()
    monkeypatch.setattr(similarities, "_NEARLY_ALL", 1)
    exact = Similarities(KEYS, vectors, embed).neighbours(labelled)
    assert np.array_equal(thinned.nearest[:, :10], exact.nearest[:, :10])
    assert np.abs((thinned.votes(labels, 0)[0] - exact.votes(labels, 0)[0]).toarray()).mean() < 0.02


def test_other_vectors_for_the_same_texts_take_nothing_from_the_cache(solved):
    vectors, labelled = embed(KEYS), np.ones(len(KEYS), bool)
    one, other = (Similarities(KEYS, each, embed).neighbours(labelled) for each in (vectors, vectors[::-1].copy()))
    assert not np.array_equal(one.nearest, other.nearest)


@pytest.mark.parametrize("siblings", SIBLINGS)
def test_votes_are_those_of_a_ridge_fitted_without_the_text_and_its_siblings(siblings):
    keys = KEYS[::10]
    vectors, labelled = embed(keys), np.arange(len(keys)) % 7 > 0
    labels = np.eye(3)[np.arange(len(keys)) % 3] * labelled[:, None]
    neighbours = Similarities(keys, vectors, embed).neighbours(labelled)
    votes = neighbours.votes(sparse.csr_array(labels), siblings)[0].toarray()
    kernel = ridge.rbf_kernel(vectors @ vectors.T)
    for text in range(len(keys)):
        hidden = [text, *neighbours.nearest[text, : siblings * labelled[text]]]
        rest = np.setdiff1d(np.flatnonzero(labelled), hidden)
        fitted = np.linalg.solve(kernel[np.ix_(rest, rest)] + ridge._PENALTY * np.eye(len(rest)), labels[rest])
        np.testing.assert_allclose(votes[text], kernel[text, rest] @ fitted, atol=2e-3)


def test_terms_are_words_pairs_and_pieces_whatever_the_other_texts():
    found = tfidf.terms(["play jazz", "jazz play jazz", "", "snow\ud800"])
    # Two words, three pairs with the two ends, and three pieces of each word.
    assert np.diff(found.indptr)[:3].tolist() == [2 + 3 + 6, 2 + 4 + 6, 1]
    assert (found[[0]] != tfidf.terms(["play jazz"])).nnz == 0
    words = tfidf.weigh(found, tfidf.idf(found))
    np.testing.assert_allclose(tfidf.cosines(words, 2), (words @ words[:2].T).toarray(), atol=1e-6)
