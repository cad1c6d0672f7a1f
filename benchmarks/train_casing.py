"""Make ls_tempura/language/casing.npz: the table of how words are written, and the network that restores capitals.

    python benchmarks/train_casing.py CORPORA EN_LEXEME_PROB

CORPORA is the `corpora` folder of NLTK's data, with `masc_tagged` and `wordnet` unpacked.
EN_LEXEME_PROB is `en_lexeme_prob.json.gz` from the package spacy-lookups-data.
"""

import gzip
import json
import math
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
from sklearn.neural_network import MLPClassifier

from ls_tempura.corpus.text import tidy
from ls_tempura.language.casing import CasingTable
from ls_tempura.language.models import Language
from ls_tempura.language.parsing import Parser
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.language.vocabulary import DATA, TRAIT_STEP, TRAITS
from ls_tempura.progress import silent

RAREST, UNSEEN = -18.5, -20.5
"""Log probabilities: of the rarest word that the table keeps, and of a spelling that was never counted."""
LONGEST_SENTENCE = 25

Sentence = list[str]
"""Words, of which only those in names have a capital."""


def read_wordnet(corpora: Path) -> Iterator[tuple[str, list[str], str]]:
    """Each sense's part of speech, spellings and gloss."""
    for part in ("noun", "verb", "adj", "adv"):
        for line in (corpora / "wordnet" / f"data.{part}").read_text().splitlines():
            if not line.startswith(" "):
                entry, _, gloss = line.partition(" | ")
                fields = entry.split()
                spellings = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
                yield part, [spelling.partition("(")[0].replace("_", " ") for spelling in spellings], gloss


def build_lexicon(corpora: Path, log_probability: dict[str, float]) -> CasingTable:
    roles, pairs = defaultdict(set), set()
    for part, spellings, _ in read_wordnet(corpora):
        for spelling in spellings:
            words = [word.rstrip(".") for word in spelling.lower().split()]
            if len(words) == 1:
                common = "common_noun" if part == "noun" else "other_common"
                roles[words[0]].add(common if spelling.islower() else "proper")
            elif spelling[0].isupper() and spelling.split()[-1][0].isupper():
                pairs.update(map(" ".join, pairwise(words)))
                for word in words:
                    roles[word].add("name_part")

    def traits(word: str) -> list[float]:
        lower, title, upper = (log_probability.get(form, UNSEEN) for form in (word, word.capitalize(), word.upper()))
        capital = max(title, upper)
        measured = [1, (capital - lower) / 2, math.copysign(0.5, upper - title - 0.5), (max(lower, capital) + 16) / 4]
        return measured + [role in roles.get(word, ()) for role in TRAITS[len(measured) :]]

    counted = {word.lower() for word, value in log_probability.items() if value > RAREST and word.isalpha()}
    words = ["", *sorted(counted | set(roles))]
    table = np.array([[0] * len(TRAITS), *map(traits, words[1:])])
    steps = np.rint(table / TRAIT_STEP)
    return CasingTable({word: row for row, word in enumerate(words)}, steps.astype(np.int8), frozenset(pairs))


def read_masc(corpora: Path) -> Iterator[Sentence]:
    """The sentences of the Manually Annotated Sub-Corpus, without headlines and those with uncapitalised names."""
    for file in sorted(corpora.glob("masc_tagged/*/*.txt")):
        for line in file.read_text(errors="replace").splitlines():
            tagged = [(word, tag) for word, _, tag in (item.rpartition("_") for item in line.split()) if word]
            if sum(word[0].isupper() for word, _ in tagged) > 0.6 * len(tagged):
                continue
            if not any(word.islower() and tag.startswith("NNP") for word, tag in tagged):
                yield [
                    word if tag.startswith("NNP") or (place and tagged[place - 1][0].isalpha()) else word.lower()
                    for place, (word, tag) in enumerate(tagged)
                ]


def with_another_name(sentence: Sentence, name: Sentence) -> Sentence:
    start = end = random.choice([place for place, word in enumerate(sentence) if word[0].isupper()])
    while start and sentence[start - 1][0].isupper():
        start -= 1
    while end < len(sentence) and sentence[end][0].isupper():
        end += 1
    return [*sentence[:start], *name, *sentence[end:]]


def with_a_typo(sentence: Sentence) -> Sentence:
    """Without these, every unknown word would look like a name."""
    place = max(random.choices(range(len(sentence)), k=3), key=lambda place: len(sentence[place]))
    word = sentence[place]
    if len(word) > 4:
        cut = random.randrange(1, len(word) - 1)
        word = word[:cut] + random.choice([word[cut + 1], word[cut + 1] + word[cut]]) + word[cut + 2 :]
    return [*sentence[:place], word, *sentence[place + 1 :]]


def training_texts(corpora: Path) -> list[str]:
    senses = list(read_wordnet(corpora))
    examples = [quoted.split() for _, _, gloss in senses for quoted in re.findall(r'"([^"]+)"', gloss)]
    examples = [words for words in examples if words and words[0].islower()]  # or its first capital says nothing
    sentences = [*read_masc(corpora), *random.sample(examples, 20_000)]
    sentences = [["i" if word == "I" else word for word in words] for words in sentences]
    sentences = [words for words in sentences if 1 < len(words) <= LONGEST_SENTENCE]

    # Queries name more people, places and titles than these sources do, so their names are swapped for others.
    names = [name.split() for part, spellings, _ in senses for name in spellings if part == "noun" and name.istitle()]
    phrases = [words for words in sentences if len(words) < 5 and "".join(words).isalpha()]
    titles = [[word.capitalize() for word in words] for words in phrases]
    named = [words for words in sentences if any(word[0].isupper() for word in words)]
    sentences += [with_another_name(words, random.choice(random.choice([names, titles]))) for words in named]
    sentences = [with_a_typo(words) if random.random() < 0.1 else words for words in sentences]
    return [tidy(" ".join(words)).rstrip(random.choice(["", ".?!", ".?!"])) for words in sentences]


@click.command(help=__doc__)
@click.argument("corpora", type=Path)
@click.argument("en_lexeme_prob", type=Path)
def main(corpora: Path, en_lexeme_prob: Path) -> None:
    random.seed(0)
    lexicon = build_lexicon(corpora, json.loads(gzip.decompress(en_lexeme_prob.read_bytes())))
    cased = [text for text in training_texts(corpora) if text and text.isascii()]
    typed = [random.choice([text.lower(), text.capitalize()]) for text in cased]
    nlp = Parser(find_pipeline(Language().pipeline, silent)).nlp
    features, capitals = [], []
    for text, doc in zip(cased, nlp.pipe(typed, disable=["parser", "attribute_ruler", "lemmatizer"]), strict=True):
        features.append(lexicon.features([doc]))
        capitals += [text[token.idx].isupper() for token in doc]
    network = MLPClassifier((96,), alpha=0.02, batch_size=512, early_stopping=True, n_iter_no_change=3, random_state=0)
    network.fit(np.vstack(features), capitals)
    print(f"{len(cased):,} texts; {network.best_validation_score_:.1%} of held-out words get the right case")
    np.savez_compressed(
        DATA,
        words=np.frombuffer("\n".join(lexicon.rows).encode(), np.uint8),
        pairs=np.frombuffer("\n".join(sorted(lexicon.pairs)).encode(), np.uint8),
        traits=np.asfortranarray(lexicon.traits),
        **{f"weights{layer}": weights for layer, weights in enumerate(network.coefs_)},
        **{f"biases{layer}": biases for layer, biases in enumerate(network.intercepts_)},
    )


if __name__ == "__main__":
    main()
