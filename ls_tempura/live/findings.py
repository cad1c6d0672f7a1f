"""The findings that a page shows, while newer ones may be on their way."""

import pandas as pd

from ls_tempura.live.follower import LiveSource
from ls_tempura.live.jobs import Jobs
from ls_tempura.review.verdicts import DismissFinding, Mute


def open_findings(live: LiveSource, jobs: Jobs) -> tuple[pd.DataFrame, bool]:
    """The latest findings, and whether they know of every verdict. One that is dismissed or muted leaves at once."""
    table, is_current = jobs.findings(live, snapshot := live.ready())
    if table.empty or (is_current and not snapshot.pending):
        return table, is_current and not snapshot.pending
    verdicts = [action.verdict for action in live.origin.standing()]
    dismissed = [one.detail["id"] for one in verdicts if isinstance(one, DismissFinding)]
    muted = [one.detail for one in verdicts if isinstance(one, Mute)]
    is_muted = [
        "mute" in actions and sorted(labels) in muted for actions, labels in table[["actions", "labels"]].values
    ]
    return table[~(table["id"].isin(dismissed) | pd.Series(is_muted, table.index))], False
