"""SyntaViz's hierarchy: a cluster for each path down from the root of a sentence's dependency tree."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from ls_tempura.arrays import Ints
from ls_tempura.errors import TempuraError
from ls_tempura.language.words import Words

TOP = 0
"""The cluster above all roots."""


class Hierarchy:
    """Each word ends one path, so it stands for its text in one cluster. Clusters are numbered."""

    def __init__(self, words: Words) -> None:
        rows = words.rows
        self.words = words
        self.text_of = words.text_of
        self.cluster_of: Ints = np.full(len(rows), -1)
        """The cluster that each word ends; -1 at a text's end."""
        node = np.zeros(len(rows), np.int64)
        for field in ("text", "tag", "dep"):
            node = pd.factorize(node * len(words.strings) + rows[field])[0]

        head = np.arange(len(rows)) + rows["head"]
        waiting = np.flatnonzero(rows["text"])
        ready = rows["head"][waiting] == 0
        parents, examples, count = [np.array([-1])], [np.array([0])], 1
        while ready.any():
            level, waiting = waiting[ready], waiting[~ready]
            above = np.maximum(self.cluster_of[head[level]], TOP)
            _, first, cluster = np.unique(above * len(rows) + node[level], return_index=True, return_inverse=True)
            self.cluster_of[level] = count + cluster
            count += len(first)
            parents.append(above[first])
            examples.append(level[first])
            ready = self.cluster_of[head[waiting]] > TOP
        self.parent: Ints = np.concatenate(parents)
        self._example: Ints = np.concatenate(examples)
        self._parent_of_word = np.where(self.cluster_of > TOP, self.parent[self.cluster_of], -1)

    def nodes(self, clusters: Ints) -> list[str]:
        """The last node of each cluster's path, as word/TAG/dependency."""
        rows, strings = self.words.rows[self._example[clusters]], self.words.strings
        return [
            f"{strings[text]}/{strings[tag]}/{strings[dep]}" for text, tag, dep in rows[["text", "tag", "dep"]].tolist()
        ]

    def path(self, cluster: int) -> list[str]:
        line = []
        while cluster != TOP:
            line.append(cluster)
            cluster = int(self.parent[cluster])
        return self.nodes(np.array(line[::-1], int))

    def paths(self, clusters: Ints) -> list[str]:
        """The paths of many clusters, each with spaces between its nodes."""
        paths, above = np.array(self.nodes(clusters), object), self.parent[clusters]
        while (climbing := above > TOP).any():
            paths[climbing] = np.array(self.nodes(above[climbing]), object) + " " + paths[climbing]
            above[climbing] = self.parent[above[climbing]]
        return list(paths)

    def find(self, path: Sequence[str]) -> int:
        """The cluster at a path. Case is ignored, and a bare word will do where it names one node."""
        cluster = TOP
        for depth, wanted in enumerate(path):
            children = np.flatnonzero(self.parent == cluster)
            nodes = dict(zip(self.nodes(children), children.tolist(), strict=True))
            found = [node for node in nodes if wanted.lower() in (node.lower(), node.rsplit("/", 2)[0])]
            if len(found) != 1:
                under = f"under {' '.join(path[:depth])}" if depth else "at the top"
                near = ", ".join(found or get_close_matches(wanted[:100], nodes, n=3, cutoff=0.4))
                remedy = f"Did you mean {near}?" if near else "List the clusters there to see their nodes."
                cause = f"{len(found)} clusters are" if found else "No cluster is"
                raise TempuraError(f"{cause} named {wanted[:100]!r} {under}. {remedy}")
            cluster = nodes[found[0]]
        return cluster

    def tree(self, text: int) -> pd.DataFrame:
        """A row for each word of a text. A root is its own head."""
        places = np.arange(self.words.offsets[text], self.words.offsets[text + 1] - 1)
        clusters, heads = self.cluster_of[places], np.arange(len(places)) + self.words.rows["head"][places]
        return pd.DataFrame({"node": self.nodes(clusters), "head": heads, "path": self.paths(clusters)})

    def texts(self, cluster: int) -> Ints:
        """The texts in a cluster, in order."""
        return (
            np.arange(len(self.words.texts)) if cluster == TOP else np.unique(self.text_of[self.cluster_of == cluster])
        )

    def below(self, cluster: int) -> tuple[Ints, Ints]:
        """Each sub-cluster paired with each of its texts."""
        return self._pairs(np.flatnonzero(self._parent_of_word == cluster))

    def ending_in(self, word: str, within: int) -> tuple[Ints, Ints]:
        """Each cluster, anywhere under `within`, whose last node has this word or lemma, paired with its texts."""
        rows, strings = self.words.rows, self.words.strings
        number = strings.index(word) if word and word in strings else -1
        places = np.flatnonzero((rows["text"] == number) | (rows["lemma"] == number))
        above = self._parent_of_word[places]
        while (climbing := (above != within) & (above > TOP)).any():
            above[climbing] = self.parent[above[climbing]]
        return self._pairs(places[above == within])

    def _pairs(self, places: Ints) -> tuple[Ints, Ints]:
        count = len(self.words.texts)
        return np.divmod(pd.unique(self.cluster_of[places] * count + self.text_of[places]), count)
