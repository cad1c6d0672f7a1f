"""SyntaViz's hierarchy: a cluster for each path down from the root of a sentence's dependency tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ls_tempura.arrays import Ints, pair_counts, postings, ranges, row_of, sets
from ls_tempura.corpus.text import whole_characters
from ls_tempura.errors import TempuraError
from ls_tempura.language.words import Words

TOP = 0
"""The cluster above all roots."""
_NODE = ("text", "tag", "dep")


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
        return cls(words, cluster_of, np.concatenate(parents, dtype=np.int32), node_of, node_strings, members)

    def nodes(self, clusters: Ints) -> pd.Series:
        """The last node of each cluster's path, as word/TAG/dependency."""
        return pd.Series(self._names.take(self.node_of[clusters]), dtype="str")

    def path(self, cluster: int) -> list[str]:
        line = []
        while cluster != TOP:
            line.append(cluster)
            cluster = int(self.parent[cluster])
        return self.nodes(np.array(line[::-1], int)).tolist()

    def paths(self, clusters: Ints) -> pd.Series:
        """The paths of many clusters, each with spaces between its nodes."""
        lines, above = [np.arange(len(clusters))], [clusters]
        while (climbing := self.parent[above[-1]] != TOP).any():
            lines.append(lines[-1][climbing])
            above.append(self.parent[above[-1][climbing]])
        steps = postings(np.concatenate(lines[::-1]), len(clusters))
        nodes = self._names.take(self.node_of[np.concatenate(above[::-1])[steps.indices]])
        return pd.Series(pc.binary_join(pa.ListArray.from_arrays(steps.indptr, nodes), " "), dtype="str")

    def find(self, path: Sequence[str]) -> int:
        """The cluster at a path. Case is ignored, and a bare word will do where it names one node."""
        cluster, path = TOP, list(map(whole_characters, path))
        for depth, wanted in enumerate(path):
            children = self._children(cluster)
            nodes, word = self.nodes(children), self.node_strings[self.node_of[children], 0]
            found = (nodes.str.lower() == wanted.lower()).to_numpy() | (word == self.words.number(wanted.lower()))
            if found.sum() != 1:
                under = f"under {' '.join(path[:depth])}" if depth else "at the top"
                near = ", ".join(nodes[found].tolist() or get_close_matches(wanted[:100], nodes.tolist(), 3, 0.4))
                remedy = f"Did you mean {near}?" if near else "List the clusters there to see their nodes."
                cause = f"{found.sum()} clusters are" if found.any() else "No cluster is"
                raise TempuraError(f"{cause} named {wanted[:100]!r} {under}. {remedy}")
            cluster = int(children[found.argmax()])
        return cluster

    def tree(self, text: int) -> pd.DataFrame:
        """A row for each word of a text. A root is its own head."""
        places = np.arange(self.words.offsets[text], self.words.offsets[text + 1] - 1)
        clusters, heads = self.cluster_of[places], np.arange(len(places)) + self.words.rows["head"][places]
        return pd.DataFrame({"node": self.nodes(clusters), "head": heads, "path": self.paths(clusters)})

    def texts(self, cluster: int) -> Ints:
        """The texts in a cluster, in order."""
        return row_of(self.members, cluster)

    def below(self, cluster: int) -> tuple[Ints, sparse.csr_array]:
        """The sub-clusters, and a row of texts for each."""
        children = self._children(cluster)
        return children, self.members[children]

    def ending_in(self, word: str, within: int) -> tuple[Ints, sparse.csr_array]:
        """The clusters anywhere under `within` whose last node has this word or lemma, and a row of texts for each."""
        rows, number = self.words.rows, self.words.number(word) if word else -1
        places = np.flatnonzero((rows["text"] == number) | (rows["lemma"] == number))
        above = self.parent[self.cluster_of[places]]
        while within != TOP and (climbing := above > within).any():
            above[climbing] = self.parent[above[climbing]]
        places = places[(above == within) | (within == TOP)]
        numbers, clusters = pd.factorize(self.cluster_of[places])
        return clusters, pair_counts(numbers, self.words.text_of[places], (len(clusters), len(self.words.texts))) > 0

    def next_nodes(self, cluster: int, texts: Ints) -> list[list[str]]:
        """For each of these texts, the nodes of the sub-clusters that it is in, from left to right."""
        places, text = ranges(self.words.offsets[texts], self.words.offsets[texts + 1])
        is_child = self.parent[self.cluster_of[places]] == cluster
        found: list[list[str]] = [[] for _ in texts]
        nodes = self.nodes(self.cluster_of[places[is_child]]).tolist()
        for number, node in dict.fromkeys(zip(text[is_child].tolist(), nodes, strict=True)):
            found[number].append(node)
        return found

    def _children(self, cluster: int) -> Ints:
        return np.arange(*self.parent.searchsorted(np.array([cluster, cluster + 1], self.parent.dtype)))

    @cached_property
    def _names(self) -> pa.Array:
        strings = pa.array(self.words.strings, pa.string())
        return pc.binary_join_element_wise(*map(strings.take, self.node_strings.T), "/")
