import pickle

import numpy as np
import pytest

from ls_tempura.audit.judgement import judge
from ls_tempura.audit.prelabel import fit_prelabeller
from ls_tempura.audit.scorer import cells
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.corpus.table import Corpus, Vote
from tests.audit.topics import FILLERS, embed, queries


def judged(texts, labels, muted=(), label_sep="", **columns):
    corpus = Corpus.of({"text": texts, "label": labels, **columns}, label_sep=label_sep)
    return judge(corpus, lambda: Similarities(corpus.distinct.keys, embed(corpus.distinct.texts)), muted)


def flags(judgement):
    return {int(row): (judgement.kind[row], judgement.suggestion[row]) for row in np.flatnonzero(judgement.kind != "")}


def with_extra(*rows, **options):
    """The judgement of these (text, label) rows, placed before 200 sound ones."""
    texts, labels = queries()
    return judged([row[0] for row in rows] + texts, [row[1] for row in rows] + labels, **options)


def test_sound_labels_raise_no_flag():
    judgement = with_extra()
    assert not flags(judgement)
    assert not judgement.notes
    assert set(judgement.suggestion) == {""}


def test_a_wrong_label_is_a_conflict_and_ranks_first():
    judgement = pickle.loads(pickle.dumps(with_extra(("play jazz song louder", "bank"))))
    assert flags(judgement) == {0: ("conflict", "music")}
    assert 0.5 < judgement.score[0] < 1
    assert judgement.score.argmax() == 0
    assert len(set(judgement.score)) == len(judgement.score)


@pytest.mark.parametrize("run", [2, 5, 10])
def test_siblings_with_the_same_wrong_label_do_not_vouch_for_each_other(run):
    siblings = [(f"play jazz song album {filler}", "bank") for filler in FILLERS[:run]]
    assert flags(with_extra(*siblings)) == dict.fromkeys(range(run), ("conflict", "music"))


def test_a_quarter_of_two_labels_swapped_is_not_taken_for_a_hard_task():
    texts, labels = (column[:400] for column in queries(each=200))
    wrong = np.random.default_rng(0).random(400) < 0.25
    found = judged(texts, np.where(wrong, labels[::-1], labels)).kind != ""
    assert (found == wrong).mean() > 0.95


def test_repeats_do_not_vouch_for_each_other():
    once = with_extra(("play jazz song louder", "bank"))
    often = with_extra(*[("play jazz song louder", "bank")] * 30)
    assert flags(often) == dict.fromkeys(range(30), ("conflict", "music"))
    assert often.score[0] == pytest.approx(once.score[0])


def test_junk_is_a_misfit_with_no_suggestion():
    assert flags(with_extra(("zxqv wkjh brrt", "bank"))) == {0: ("misfit", "")}


def test_a_catch_all_class_keeps_its_oddities():
    rng = np.random.default_rng(1)
    odd = [(" ".join("".join(rng.choice(list("abcdefghij"), 5)) for _ in range(4)), "other") for _ in range(50)]
    assert not flags(with_extra(*odd))


def test_a_lone_pair_of_duplicates_has_no_winner():
    judgement = with_extra(("Play jazz song!", "music"), ("play  jazz song", "bank"))
    assert flags(judgement) == {0: ("duplicate", ""), 1: ("duplicate", "")}
    assert judgement.score[1] > judgement.score[0]


def test_duplicates_follow_their_majority_even_with_nothing_to_learn_from():
    assert flags(judged(["hi", "Hi", "hi!", "hi"], ["a", "a", "b", ""])) == {2: ("duplicate", "a")}


def test_other_texts_overrule_a_majority_of_repeats():
    judgement = with_extra(*[("play jazz song", label) for label in ("bank", "bank", "music")])
    assert flags(judgement) == {0: ("duplicate", "music"), 1: ("duplicate", "music")}


def test_a_trusted_repeat_wins():
    judgement = judged(["hi"] * 3, ["a", "a", "b"], trusted=[False, False, True])
    assert flags(judgement) == {0: ("duplicate", "b"), 1: ("duplicate", "b")}


def test_annotators_who_disagree():
    votes = [tuple(Vote(str(who), label) for who, label in enumerate(labels)) for labels in ("ab", "aab", "aa", "")]
    judgement = judged(["one", "two", "three", "four"], ["", "a", "a", ""], votes=votes)
    assert flags(judgement) == {0: ("disagreement", ""), 1: ("disagreement", "a")}
    np.testing.assert_allclose(judgement.score, [1 / 2, 1 / 3, 0, np.nan])


def test_trusted_labels_are_never_flagged_and_teach():
    siblings = [(f"play jazz song album {filler}", "bank") for filler in FILLERS[:5]]
    before, after = with_extra(*siblings), with_extra(*siblings, trusted=[True] * 4 + [False] * 201)
    assert len(flags(before)) == 5
    assert not flags(after)
    assert after.score[4] < 0.5


def test_a_muted_pair_silences_only_itself():
    rows = ("play jazz song", "bank"), ("cook pasta dinner", "bank"), ("loan fee", "bank"), ("loan fee", "music")
    assert flags(with_extra(*rows, muted=[frozenset({"bank", "music"})])) == {1: ("conflict", "food")}


def many_classes():
    """Forty classes, which is more than a text has candidates."""
    rng, labels = np.random.default_rng(0), [f"c{number}" for number in range(40) for _ in range(20)]
    return [" ".join(f"{label}w{word}" for word in rng.choice(8, 4, replace=False)) for label in labels], labels


def test_wrong_labels_are_found_among_many_classes():
    texts, labels = many_classes()
    wrong = {row: ("conflict", labels[row]) for row in range(0, 800, 40)}
    given = [labels[row - 100] if row in wrong else label for row, label in enumerate(labels)]
    assert flags(judged(texts, given)) == wrong


def test_the_majority_wins_among_repeats_with_more_labels_than_candidates():
    texts, labels = many_classes()
    others = [f"c{number}" for number in range(1, 31)]
    judgement = judged(["c0w0 c0w1 c0w2"] * 35 + texts, others + ["c0"] * 5 + labels)
    assert flags(judgement) == dict.fromkeys(range(30), ("duplicate", "c0"))


def test_taxonomy_paths_are_suggested_whole():
    texts, labels = queries()
    paths = [f"home > {label}" for label in labels]
    assert flags(judged(texts, ["home > bank", *paths[1:]])) == {0: ("conflict", "home > music")}


def test_a_missing_and_a_surplus_label():
    (texts, labels), (more, _) = queries(), queries(seed=1)
    texts += [f"{first} and {second}" for first, second in zip(more[:50], more[100:150], strict=True)]
    labels += ["bank|music"] * 50
    labels[60], labels[249] = "food|weather", "bank"
    judgement = judged(texts, labels, label_sep="|")
    assert flags(judgement) == {60: ("conflict", "weather"), 249: ("conflict", "bank|music")}
    assert judgement.held_out[248] == "bank|music"


def test_a_swapped_label_is_found_where_sets_are_rare():
    judgement = with_extra(("play jazz song", "bank"), ("play song and loan fee", "bank|music"), label_sep="|")
    assert flags(judgement) == {0: ("conflict", "music")}


@pytest.mark.parametrize("rows_each", [25, 250])
@pytest.mark.parametrize("wrong", [1, 2, 3])
def test_the_minority_of_a_template_is_flagged(rows_each, wrong):
    texts, labels = queries(rows_each)
    template = [f"how do i activate my card {filler}" for filler in FILLERS]
    judgement = judged(template + texts, ["food"] * wrong + ["bank"] * (10 - wrong) + labels)
    assert flags(judgement) == dict.fromkeys(range(wrong), ("conflict", "bank"))


@pytest.mark.parametrize("labels", [[], [""] * 10, ["a"] * 10, list("aabbccddee")], ids=["empty", "none", "one", "ten"])
def test_too_little_to_judge_gives_one_note(labels):
    corpus = Corpus.of({"text": queries()[0][: len(labels)], "label": labels})
    vectors = embed(corpus.distinct.texts) if any(labels) else np.empty((len(labels), 0))
    judgement = judge(corpus, lambda: pytest.fail("Nothing needs embedding."))
    assert not flags(judgement)
    assert len(judgement.notes) == 1
    assert fit_prelabeller(corpus, vectors, judgement).guess(["hi"], embed(["hi"])) == [None]


def test_the_smallest_project_that_can_be_judged():
    judgement = judged(*(column[:10] for column in queries(each=5)))
    assert not flags(judgement)
    assert not judgement.notes


@pytest.mark.parametrize("size", [1, 4, 6])
def test_a_rare_class_is_not_flagged_for_being_rare(size):
    judgement = with_extra(*[(f"wake alarm clock {filler}", "alarm") for filler in FILLERS[:size]])
    assert not flags(judgement)
    assert ["alarm" in note for note in judgement.notes] == [True] * (size < 5)


def test_unlabelled_queries_get_a_prediction_and_no_score():
    judgement = with_extra(("play jazz song", ""))
    assert judgement.held_out[0] == "music"
    assert np.isnan(judgement.score[0])


@pytest.mark.parametrize("seed", range(4))
def test_held_out_predictions_cannot_see_random_labels(seed):
    texts, labels = queries(each=100)
    labels = np.random.default_rng(seed).permutation(labels)
    judgement = judged(texts, labels)
    assert (judgement.held_out == labels).mean() < 0.35
    assert len(flags(judgement)) < 8


def test_blocks_find_the_same_flags_in_any_row_order_and_after_a_new_label(monkeypatch):
    monkeypatch.setattr(cells, "_CELL", 60)
    monkeypatch.setattr(cells, "_BLOCK", 150)
    monkeypatch.setattr(cells, "_WHOLE", 150)
    texts, labels = (np.array(column, object) for column in queries(each=100))
    labels[:100:20], labels[150:160] = "food", ""
    first = judged(texts, labels)
    assert set(flags(first)) == {0, 20, 40, 60, 80}
    assert set(first.held_out[150:160]) == {"weather"}
    order = np.random.default_rng(0).permutation(len(texts))
    np.testing.assert_array_equal(judged(texts[order], labels[order]).score, first.score[order])
    labels[150] = "weather"
    assert flags(judged(texts, labels)) == flags(first)


def prelabeller(texts, labels):
    corpus = Corpus.of({"text": texts, "label": labels})
    vectors = embed(corpus.distinct.texts)
    return pickle.loads(pickle.dumps(fit_prelabeller(corpus, vectors, judged(texts, labels))))


def test_prelabelling_guesses_plain_queries_and_abstains_on_junk():
    texts = ["Play a jazz song, the album track", "zxqv wkjh"]
    (label, chance), junk = prelabeller(*queries()).guess(texts, embed(texts))
    assert (label, junk) == ("music", None)
    assert 0.9 < chance <= 1


def test_prelabelling_abstains_when_labels_cannot_be_learnt():
    texts, labels = queries()
    model = prelabeller(texts, np.random.default_rng(0).permutation(labels))
    assert model.guess(texts, embed(texts)) == [None] * len(texts)
