import pickle

import numpy as np
import pytest

from ls_tempura.audit.judgement import judge
from ls_tempura.audit.scorer import cells
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.corpus.table import Corpus, Vote, majority
from tests.audit.topics import FILLERS, TOPICS, embed, queries


def judged(texts, labels, muted=(), label_sep="", **columns):
    corpus = Corpus.of({"text": texts, "label": labels, **columns}, label_sep=label_sep)
    return judge(corpus, lambda: Similarities(corpus.distinct.keys, embed(corpus.distinct.texts), embed), muted)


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
    assert judgement.score.sum() < 1


def test_every_label_has_a_suggestion_other_than_itself():
    texts, labels = queries()
    suggestions = judged(texts, labels).suggestion
    assert set(suggestions) == set(labels)
    assert not (suggestions == labels).any()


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
    np.testing.assert_allclose(judgement.score[[0, 2, 3]], [1 / 2, 0, np.nan])
    assert 0 < judgement.score[1] < 1 / 2


def test_one_reliable_annotator_outweighs_two_careless_ones():
    (texts, truth), rng = queries(), np.random.default_rng(0)

    def vote(name, label):
        return Vote(name, label if name.startswith("careful") or rng.random() < 0.3 else rng.choice(list(TOPICS)))

    votes = [tuple(vote(name, label) for name in ("careful", "careful too", "rash", "rash too")) for label in truth]
    votes[0] = Vote("careful", "music"), Vote("rash", "bank"), Vote("rash too", "bank")
    judgement = judged(["now please", *texts[1:]], list(map(majority, votes)), votes=votes)
    assert flags(judgement)[0] == ("disagreement", "music")
    assert judgement.score[0] > 0.5


def vague_pair(**columns):
    """The scores of one vague query under the same label, told apart only by these columns' first two entries."""
    texts, labels = queries()
    labels[::10] = labels[::-10]
    texts, labels = ["jazz loan now", "jazz loan now!", *texts], ["bank", "bank", *labels]
    return judged(texts, labels, **{name: make(labels) for name, make in columns.items()}).score[:2]


def test_a_label_is_doubted_more_if_its_annotator_often_errs():
    def votes(labels):
        names = ["rash", "careful", *["rash", *["careful"] * 9] * 20]
        return [(Vote(*vote),) for vote in zip(names, labels, strict=True)]

    by_rash, by_careful = vague_pair(votes=votes)
    assert by_rash > 2 * by_careful


def test_the_users_model_counts_only_if_it_knows_something():
    opposed, backed = vague_pair(prediction=lambda _: ["music", "bank", *queries()[1]])
    assert opposed > 2 * backed
    np.testing.assert_allclose(vague_pair(prediction=lambda labels: labels), vague_pair(), rtol=0.1)


def test_a_question_is_no_duplicate_of_a_statement():
    assert not flags(judged(["it works.", "It works", "it works?"], ["statement", "statement", "question"]))
    assert flags(judged(["it works", "It works", "it works?"], ["a", "a", "b"])) == {2: ("duplicate", "a")}


def test_a_query_that_a_label_fits_stands_out_in_a_catch_all():
    rng = np.random.default_rng(1)
    odd = [(" ".join("".join(rng.choice(list("abcdefghij"), 5)) for _ in range(4)), "other") for _ in range(80)]
    judgement = with_extra(("play jazz song louder", "other"), *odd)
    assert flags(judgement) == {0: ("conflict", "music")}


def test_thousands_of_unique_labels_are_left_out():
    (texts, labels), unique = queries(), [f"note {number}" for number in range(1100)]
    judgement = judged(texts + unique, ["bank", *labels[1:], *unique])
    assert flags(judgement) == {0: ("conflict", "music")}
    assert set(judgement.held_out) <= set(labels)
    assert judgement.notes[0].endswith("and 1,095 more.")


SIBLINGS = [(f"play jazz song album {filler}", "bank") for filler in FILLERS[:5]]
FOUR = np.arange(205) < 4


def test_dismissals_lower_their_lookalikes():
    before, after = with_extra(*SIBLINGS), with_extra(*SIBLINGS, trusted=FOUR, action=FOUR.cumsum() * FOUR)
    assert len(flags(before)) == 5
    assert not flags(after)
    assert after.score[4] < 0.5


def test_protecting_rows_leaves_the_other_scores_alone():
    before, after = with_extra(*SIBLINGS), with_extra(*SIBLINGS, trusted=FOUR)
    assert flags(after) == {4: ("conflict", "music")}
    np.testing.assert_array_equal(after.score[4:], before.score[4:])


def test_giving_first_labels_is_no_verdict_on_wrong_ones():
    late = np.arange(205) > 150
    after = with_extra(*SIBLINGS, trusted=late, filled=late, action=late.cumsum())
    np.testing.assert_array_equal(after.score[~late], with_extra(*SIBLINGS).score[~late])


def reviewed(texts, labels, truth, rows, singly=True):
    seen = np.isin(np.arange(len(texts)), rows)
    former, action = np.where(seen & (labels != truth), labels, ""), seen * (seen.cumsum() if singly else 1)
    return judged(texts, np.where(seen, truth, labels), former_label=former, action=action, trusted=seen & singly)


def test_fixes_raise_the_rest_of_a_mistake_that_looks_like_a_pattern():
    (texts, truth), rng = queries(), np.random.default_rng(0)
    habit = [f"podcast episode {' '.join(rng.choice([*FILLERS, 'play', 'track'], 4))}" for _ in range(30)]
    texts, labels, truth = habit + texts, np.array(["bank"] * 30 + truth), np.array(["music"] * 30 + truth)
    before, after = judged(texts, labels), reviewed(texts, labels, truth, range(6))
    assert np.median(before.score[6:30]) < 0.2
    assert flags(after).items() <= dict.fromkeys(range(6, 30), ("conflict", "music")).items()
    assert len(flags(after)) > 12


@pytest.mark.parametrize("singly", [True, False])
def test_right_fixes_unflag_no_other_error(singly):
    (texts, truth), rng = queries(100), np.random.default_rng(0)
    texts, truth = [" ".join(text.split()[2:]) for text in texts], np.array(truth)
    labels = np.where(rng.random(400) < 1 / 8, np.roll(truth, 100), truth)
    errors = [row for row in flags(judged(texts, labels)) if labels[row] != truth[row]]
    assert len(errors) > 35
    assert flags(reviewed(texts, labels, truth, errors[::2], singly)).keys() >= set(errors[1::2])


def test_errors_that_someone_went_looking_for_do_not_flag_the_rest():
    texts, labels = (np.array(column) for column in queries(100))
    surest = np.argsort(judged(texts, labels).score[:100])[:10]
    after = reviewed(texts, labels, np.where(np.isin(np.arange(400), surest), "food", labels), surest)
    assert after.score[100:].max() < 0.2


def test_a_bulk_fix_can_be_flagged_again():
    texts, labels = (np.array(column) for column in queries())
    fixed = np.where(np.arange(200) < 2, "bank", labels)
    assert flags(reviewed(texts, labels, fixed, [0, 1], singly=False)) == dict.fromkeys([0, 1], ("conflict", "music"))


def test_verdicts_give_the_same_scores_in_any_row_order():
    texts, truth = (np.array(column) for column in queries())
    labels, order = np.where(np.arange(200) % 9, truth, "food"), np.random.default_rng(0).permutation(200)
    seen = np.arange(200) % 6 == 0
    columns = {"former_label": np.where(seen & (labels != truth), labels, ""), "action": seen * seen.cumsum()}
    columns |= {"texts": texts, "labels": np.where(seen, truth, labels), "trusted": seen}
    shuffled = judged(**{name: column[order] for name, column in columns.items()})
    np.testing.assert_allclose(shuffled.score, judged(**columns).score[order], rtol=1e-6)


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
    judgement = judge(corpus, lambda: pytest.fail("Nothing needs embedding."))
    assert not flags(judgement)
    assert len(judgement.notes) == 1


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
