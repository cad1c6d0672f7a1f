"""The matcher, miner and scores against plain enumeration, on short random queries."""

import math
from collections import defaultdict
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ls_tempura.analysis.analysis import results_of
from ls_tempura.arrays import batches
from ls_tempura.language.units import Form
from ls_tempura.templates.notation import GAP, Group, Literal, show
from ls_tempura.templates.traversal import instabilities
from tests.annotated import analysis_of

# How each unit is annotated, then its words, lemma, entity type and part of speech. Its head is its last word.
UNITS = [
    ("is/AUX/be", ("is",), "be", "", "VERB"),
    ("was/AUX/be", ("was",), "be", "", "VERB"),
    ("play/VERB", ("play",), "play", "", "VERB"),
    ("[plays/NOUN/play]", ("plays",), "play", "", "NOUN"),
    ("[my/PRON card/NOUN]", ("my", "card"), "card", "", "NOUN"),
    ("[the/DET new/ADJ cards/NOUN/card]", ("the", "new", "cards"), "card", "", "NOUN"),
    ("[{GPE rome/PROPN}]", ("rome",), "rome", "GPE", "NOUN"),
    ("[{GPE new/PROPN york/PROPN}]", ("new", "york"), "york", "GPE", "NOUN"),
    ("{GPE dutch/ADJ}", ("dutch",), "dutch", "GPE", "ADJ"),
]
corpora = st.lists(st.lists(st.sampled_from(UNITS), min_size=1, max_size=4), min_size=2, max_size=14)
terms = st.sampled_from(["is", "my", "new", "york", "card", "$be", "$card", "$play", "$GPE", "$NOUN", "$VERB", "..."])
patterns = st.recursive(
    terms,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3).map(" ".join)
        | st.builds("({}|{}){}".format, inner, inner, st.sampled_from(["", "?", "*", "+"]))
    ),
    max_leaves=6,
)


def analysed(queries):
    return analysis_of(*(" ".join(unit[0] for unit in query) for query in queries))


def forms(unit):
    _, words, *slots = unit
    return [str(Literal(words)), *(f"${name}" for name in slots if name)]


def ends(pattern, query, starts):
    """The word counts at which a pattern can end, having started at any of `starts`."""
    words = [word for unit in query for word in unit[1]]
    owners = [number for number, unit in enumerate(query) for _ in unit[1]]
    for term in pattern:
        if term == GAP:
            starts = {end for start in starts for end in range(start, len(words) + 1)}
        elif isinstance(term, Literal):
            starts = {at + len(term.words) for at in starts if tuple(words[at : at + len(term.words)]) == term.words}
        elif isinstance(term, Group):
            reached, latest = set(), starts
            for _ in range(len(words) + 1 if term.repeat in ("*", "+") else 1):
                latest = {end for branch in term.branches for end in ends(branch, query, latest)}
                reached |= latest
            starts = reached | starts if term.repeat in ("?", "*") else reached
        else:
            taken = {owners[at] for at in starts if at < len(words) and str(term) in forms(query[owners[at]])}
            starts = {sum(owner <= number for owner in owners) for number in taken}
    return starts


def members(pattern, queries):
    return [
        row for row, query in enumerate(queries) if sum(len(unit[1]) for unit in query) in ends(pattern, query, {0})
    ]


def entropy(coverages):
    sizes = [size for size in coverages if size > 1]
    return -sum(size / sum(sizes) * math.log(size / sum(sizes)) for size in sizes)


@settings(max_examples=200)
@given(corpora, patterns)
def test_the_matcher_agrees_with_the_rules(queries, pattern):
    analysis = analysed(queries)
    assert analysis.match(pattern).index.tolist() == members(results_of(analysis).parse(pattern), queries)


@given(corpora)
def test_the_miner_finds_every_group_of_whole_units_and_no_other(queries):
    by_template = defaultdict(set)
    for row, query in enumerate(queries):
        for template in product(*map(forms, query)):
            by_template[template].add(row)
    analysis = analysed(queries)
    grouping = results_of(analysis).text_index.grouping
    mined = set()
    for number, texts in enumerate(grouping.proposals.members.toarray()):
        rows = frozenset(analysis.corpus.rows_of(texts.nonzero()[0]).tolist())
        template = grouping.recount(number).template
        assert rows <= set(members(template, queries))
        if GAP in template:
            assert len([term for term in template if term != GAP]) >= 2
        else:
            mined.add(rows)
    assert mined == {frozenset(rows) for rows in by_template.values() if len(rows) > 1}


@settings(max_examples=50)
@given(corpora, st.data())
def test_every_neighbour_typed_back_gives_its_coverage_and_parents_keep_all(queries, data):
    picked = [data.draw(st.sampled_from(forms(unit))) for unit in queries[0]]
    template = data.draw(st.sampled_from(["{}", "... {}", "{} ...", "... {} ..."])).format(" ".join(picked))
    analysis = analysed(queries)
    own = set(analysis.rows(template).tolist())
    for neighbour in analysis.traverse(template).itertuples():
        theirs = members(results_of(analysis).parse(neighbour.template), queries)
        assert len(theirs) == neighbour.coverage > 0
        assert neighbour.example in set(analysis.corpus.table["text"].iloc[list(theirs)])
        assert neighbour.direction != "parent" or own <= set(theirs)


@settings(max_examples=50)
@given(corpora, st.data())
def test_scores_equal_the_papers_formulas(queries, data):
    picked = [data.draw(st.sampled_from(forms(unit)[1:])) for unit in queries[0]]
    analysis = analysed(queries)
    template = results_of(analysis).parse(" ".join(picked))

    def split(parent, at, form):
        """The entropy of a template's children of one form. `$play` is a child of `$VERB`, yet has nouns too."""
        units = {queries[row][at] for row in members(parent, queries)}
        names = {forms(unit)[0] if form == "text" else f"${unit[list(Form).index(form) + 1]}" for unit in units} - {"$"}
        children = ((*parent[:at], *results_of(analysis).parse(name), *parent[at + 1 :]) for name in names)
        return entropy(len(members(child, queries)) for child in children)

    table = analysis.traverse(show(template))
    table = table[table["move"].isin(list(Form)) & (table["direction"] != "sibling")]
    for row in table.itertuples():
        at = row.position - 1
        if row.direction == "child":
            assert row.score == pytest.approx(split(template, at, row.move))
        else:
            assert row.score == pytest.approx(split(results_of(analysis).parse(row.template), at, template[at].form))
    assert max(instabilities(template, results_of(analysis).text_index.grouping)) == pytest.approx(table["score"].max())


@settings(max_examples=30)
@given(corpora, st.sampled_from(["readable", "paper"]))
def test_the_overview_typed_back_gives_its_counts(queries, objective):
    analysis, covered = analysed(queries), set()
    for pick in analysis.templates(1.0, objective).itertuples():
        theirs = set(members(results_of(analysis).parse(pick.template), queries))
        assert (pick.coverage, pick.new) == (len(theirs), len(theirs - covered))
        covered |= theirs
    assert analysis.templates(1.0, objective).attrs["cover"] == len(covered) / len(queries)


@settings(max_examples=30)
@given(corpora)
def test_the_paper_objective_takes_the_cheapest_template_each_time(queries):
    analysis = analysed(queries)
    grouping, covered = results_of(analysis).text_index.grouping, set()
    whole = [grouping.recount(number).template for number in (~grouping.proposals.is_partial).nonzero()[0]]

    def cost(template):
        new = set(members(template, queries)) - covered
        return max(instabilities(template, grouping)) / len(new) if new else math.inf

    for picked in map(results_of(analysis).parse, analysis.templates(1.0, "paper")["template"]):
        assert cost(picked) == pytest.approx(min(map(cost, whole)))
        covered |= set(members(picked, queries))
    assert all(cost(template) == math.inf for template in whole)


@settings(max_examples=30)
@given(corpora)
def test_the_overview_does_not_depend_on_the_shortlist_or_on_batches(queries):
    expected = analysed(queries).templates(1).to_csv()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ls_tempura.templates.overview.SHORTLIST", (1, 0))
        for module in ("miner", "refining", "readability", "proposals"):
            patch.setattr(f"ls_tempura.templates.{module}.batches", lambda offsets, _=0: batches(offsets, 3))
        assert analysed(queries).templates(1).to_csv() == expected
