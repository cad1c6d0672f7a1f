"""SyntaViz's hierarchy: a cluster for each path down from the root of a sentence's dependency tree.

The paper's *node* is a word with its tag and relation, such as `set/VB/ROOT`. A step of a path may also be a lemma,
such as `set`, which stands for all its nodes. So a path leads to several of the trie's clusters, whose union it names.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ls_tempura.arrays import Bools, Ints, pair_counts, postings, ranges, sets
from ls_tempura.corpus.text import whole_characters
from ls_tempura.errors import TempuraError
from ls_tempura.language.words import Words

TOP = 0
"""The cluster above all roots."""
_NODE = ("text", "tag", "dep")
AUXILIARY = 0.1
"""A verb is a function word if this share of its uses are auxiliary. It is a judgement, meant for be, have and do."""


class Branch(NamedTuple):
    """Where a path leads."""

    path: list[str]
    clusters: Ints
    by_node: bool
    """Whether the path ends in a node. If so, what is below it is named by nodes too, and otherwise by lemmas."""


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A trie of the paths from roots to words. Each word puts its text in a cluster. Clusters are sorted by parent."""

    words: Words
    cluster_of: Ints
    """The cluster of the path to each word, and `TOP` at a text's end."""
    parent: Ints
    node_of: Ints
    """Each cluster's last node."""
    node_strings: Ints
    """Each node's word, tag and dependency."""
    node_lemmas: Ints
    is_content: Bools
    """Whether each string is the lemma of a content word."""
    members: sparse.csr_array
    """A matrix of clusters by texts."""

    @classmethod
    def of(cls, words: Words) -> Self:
        rows = words.rows
        node = np.zeros(len(rows), np.int64)
        for field in _NODE:
            node = pd.factorize(node * len(words.strings) + rows[field])[0]

        cluster_of, head = np.full(len(rows), TOP, np.int32), np.arange(len(rows)) + rows["head"]
        waiting = np.flatnonzero(rows["text"])
        ready = head[waiting] == waiting
        parents, count = [np.array([-1])], 1
        while ready.any():
            level, waiting = waiting[ready], waiting[~ready]
            paths = cluster_of[head[level]].astype(np.int64) * len(rows) + node[level]
            paths, cluster = np.unique(paths, return_inverse=True)
            cluster_of[level] = count + cluster
            count += len(paths)
            parents.append(paths // len(rows))
            ready = cluster_of[head[waiting]] != TOP

        places = postings(cluster_of, count)
        members = sets(words.text_of[places.indices], places.indptr.copy(), len(words.texts))
        members.sum_duplicates()
        node_of = node[places.indices[places.indptr[:-1]]].astype(np.int32)
        node_strings = np.zeros((node.max() + 1, len(_NODE)), np.int32)
        node_strings[node] = np.column_stack([rows[field] for field in _NODE])
        lemmas = np.zeros(len(node_strings), np.int32)
        lemmas[node] = np.where(rows["lemma"], rows["lemma"], rows["text"])
        parent = np.concatenate(parents, dtype=np.int32)
        return cls(words, cluster_of, parent, node_of, node_strings, lemmas, _is_content(words, lemmas[node]), members)

    def names(self, clusters: Ints, by_node: bool) -> pd.Series:
        """The last step of each cluster's path: word/TAG/dependency, or else the lemma."""
        return pd.Series(self._names(clusters, by_node), dtype="str")

    def paths(self, clusters: Ints, by_node: bool, under: Ints | None = None) -> pd.Series:
        """The path to each cluster, with spaces between its steps: from the top, or from `under` these clusters."""
        lines, above = [np.arange(len(clusters))], [clusters]
        while (climbing := ~np.isin(self.parent[above[-1]], TOP if under is None else under)).any():
            lines.append(lines[-1][climbing])
            above.append(self.parent[above[-1][climbing]])
        steps = postings(np.concatenate(lines[::-1]), len(clusters))
        names = self._names(np.concatenate(above[::-1])[steps.indices], by_node)
        return pd.Series(pc.binary_join(pa.ListArray.from_arrays(steps.indptr, names), " "), dtype="str")

    def find(self, path: Sequence[str]) -> Branch:
        """Follow a path. Each step is a node, a lemma or else a word, in any case."""
        branch = Branch([], np.array([TOP]), False)
        for wanted in map(whole_characters, path):
            children, number = self.children(branch.clusters), self.words.number(wanted.lower())
            nodes = self.names(children, True)
            named = (nodes.str.lower() == wanted.lower()).to_numpy()
            of_lemma = self.node_lemmas[self.node_of[children]] == number
            of_word = self.node_strings[self.node_of[children], 0] == number
            found = named if named.any() else of_lemma if of_lemma.any() else of_word
            if not found.any():
                known = (nodes if "/" in wanted else self.names(children, False)).unique().tolist()
                near = ", ".join(get_close_matches(wanted[:100], known, 3, 0.4))
                remedy = f"Did you mean {near}?" if near else "List the clusters there to see their nodes."
                under = f"under {' '.join(branch.path)}" if branch.path else "at the top"
                raise TempuraError(f"No cluster is named {wanted[:100]!r} {under}. {remedy}")
            step = nodes[found].iloc[0] if named.any() else wanted.lower()
            branch = Branch([*branch.path, step], children[found], bool(named.any()))
        return branch

    def tree(self, text: int) -> pd.DataFrame:
        """A row for each word of a text. A root is its own head."""
        places = np.arange(self.words.offsets[text], self.words.offsets[text + 1] - 1)
        clusters, heads = self.cluster_of[places], np.arange(len(places)) + self.words.rows["head"][places]
        paths = {"path": self.paths(clusters, True), "lemma_path": self.paths(clusters, False)}
        return pd.DataFrame({"node": self.names(clusters, True), "head": heads, **paths})

    def texts(self, clusters: Ints) -> Ints:
        """The texts in any of these clusters, in order."""
        return np.flatnonzero(np.bincount(self.members[clusters].indices))

    def children(self, clusters: Ints) -> Ints:
        return ranges(*self.parent.searchsorted(np.array([clusters, clusters + 1], self.parent.dtype)))[0]

    def joined(self, clusters: Ints, names: pd.Series) -> tuple[Ints, sparse.csr_array]:
        """Join the clusters that share a name. Gives the index of each name's first cluster, and a row of its texts."""
        name, known = pd.factorize(names)
        texts = pair_counts(name, np.arange(len(name)), (len(known), len(name))) @ self.members[clusters]
        return np.unique(name, return_index=True)[1], texts > 0

    def ending_in(self, word: str, within: Ints) -> Ints:
        """The clusters anywhere under those `within` whose last node has this lemma, or that of this word."""
        number = self.words.number(word) if word else -1
        lemmas = [number, *self.node_lemmas[self.node_strings[:, 0] == number]]
        found = np.flatnonzero(np.isin(self.node_lemmas, lemmas)[self.node_of])
        above = self.parent[found]
        while (climbing := above > within.max()).any():  # clusters are numbered level by level
            above[climbing] = self.parent[above[climbing]]
        return found[np.isin(above, within)]

    def next_steps(self, branch: Branch, texts: Ints) -> list[list[str]]:
        """For each of these texts, the names of the sub-clusters that it is in, from left to right."""
        places, text = ranges(self.words.offsets[texts], self.words.offsets[texts + 1])
        is_child = np.isin(self.parent[self.cluster_of[places]], branch.clusters)
        found: list[list[str]] = [[] for _ in texts]
        names = self.names(self.cluster_of[places[is_child]], branch.by_node).tolist()
        for number, name in dict.fromkeys(zip(text[is_child].tolist(), names, strict=True)):
            found[number].append(name)
        return found

    def ends_in_content(self, clusters: Ints) -> Bools:
        return self.is_content[self.node_lemmas[self.node_of[clusters]]]

    def _names(self, clusters: Ints, by_node: bool) -> pa.Array:
        nodes = self.node_of[clusters]
        return self._nodes.take(nodes) if by_node else self._strings.take(self.node_lemmas[nodes])

    @cached_property
    def _strings(self) -> pa.Array:
        return pa.array(self.words.strings, pa.string())

    @cached_property
    def _nodes(self) -> pa.Array:
        return pc.binary_join_element_wise(*map(self._strings.take, self.node_strings.T), "/")


def _is_content(words: Words, lemmas: Ints) -> Bools:
    """Nouns and main verbs count even if they are stop words, since "call" and "show" name what a query asks for."""
    rows, count = words.rows, len(words.strings)
    is_content = ~(rows["stop"] | rows["asks"]) | np.isin(rows["pos"], [words.number("NOUN"), words.number("VERB")])
    uses, content, auxiliary = (
        np.bincount(lemmas, weights, count) for weights in (None, is_content, rows["pos"] == words.number("AUX"))
    )
    return (content > uses / 2) & (auxiliary < AUXILIARY * uses)
