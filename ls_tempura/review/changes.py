"""What the actions in force did to the queries that a source has now."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from ls_tempura.corpus.table import Corpus
from ls_tempura.review.actions import Action
from ls_tempura.review.overlay import rows_with
from ls_tempura.review.replay import matched
from ls_tempura.review.verdicts import Accept, Choice, Dismiss


def changes_in_force(corpus: Corpus, actions: Sequence[Action], by_id: bool) -> pd.DataFrame:
    """A row for each query that each action relabelled or kept, oldest first, with its `row` in the corpus.

    The actions are taken back one by one, so one that no longer applies is left out.
    """
    answers = [action for action in actions if isinstance(action.verdict, Accept | Dismiss)]
    labels, row_of, found = defaultdict[str, dict[str, str]](dict), {}, []
    for row, query in rows_with(corpus, {text for action in answers for text in action.texts}).items():
        labels[query.text][query.id], row_of[query.id] = query.label, row
    for action in reversed(answers):
        undoing = defaultdict[str, list[Choice]](list)
        for choice in action.choices:
            undoing[choice.text].append(choice._replace(new_label=action.verdict.label_after(choice)).reversed())
        for text, choices in undoing.items():
            for id, back in matched(choices, labels[text]).items():
                if id == back.id or not by_id:  # in a file, rows move
                    labels[text][id] = back.new_label
                    found.append((row_of[id], action.kind, action.reviewer, action.at, back.new_label, back.label))
    return pd.DataFrame(found[::-1], columns=["row", "kind", "reviewer", "at", "label", "new_label"]).astype(
        {"row": int}
    )
