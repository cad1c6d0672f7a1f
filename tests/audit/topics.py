"""Made-up queries on a few topics, and vectors for them that need no model."""

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

TOPICS = {
    "music": "play song album band jazz louder playlist track",
    "weather": "rain sunny forecast wind cold snow umbrella degrees",
    "bank": "card transfer balance account fee deposit loan cash",
    "food": "pizza recipe dinner cook pasta oven salad bake",
}
FILLERS = "please now today my the some again quickly for me".split()  # noqa: SIM905


def embed(texts):
    """Random word vectors, summed."""
    counts = HashingVectorizer(n_features=2048, alternate_sign=False).transform(texts)
    return normalize(counts @ np.random.default_rng(0).normal(size=(2048, 96))).astype(np.float32)


def queries(each=50, seed=0):
    rng, labels = np.random.default_rng(seed), [topic for topic in TOPICS for _ in range(each)]
    words = [[*rng.choice(TOPICS[label].split(), 4, replace=False), *rng.choice(FILLERS, 2)] for label in labels]
    return [" ".join(text) for text in words], labels
