"""The report's first line: the best figure for the share of wrong labels, how sure it is, and how to be surer."""

from math import ceil

from ls_tempura.audit.status import ReviewStatus
from ls_tempura.intervals import percent, wilson

# These are judgements.
NEXT_AUDIT = 100  # the queries that the advice asks for, which take about half an hour
_PRECISE = 0.1  # an audit whose range is narrower needs no more
_ROUGH = 4  # a range whose top is more times its bottom is put in words, and left to the section on wrong labels
_PLANNED_RATE = 0.1  # the least error rate that the advice assumes, so that a low estimate promises no false precision


def error_rate(review: ReviewStatus, labelled: int) -> str:
    """`labelled` counts repeats of a query once, as the review does."""
    if not labelled:
        return "No query has a label yet, so none could be checked."
    return " ".join(filter(None, [_measured(review), _estimated(review, labelled), _advice(review, labelled)]))


def _measured(review: ReviewStatus) -> str:
    if not review.error_rate_range:
        return ""
    low, high = map(percent, review.error_rate_range)
    return (
        f"A random audit found {review.audited_wrong:,} of {review.audited:,} labels wrong, so about "
        f"{percent(review.audited_wrong / review.audited)} were wrong before the review (90% range {low} to {high})."
    )


def _estimated(review: ReviewStatus, labelled: int) -> str:
    if not review.is_estimated:
        return "There are too few labels to estimate how many are still wrong."
    left = percent(review.left / labelled, 1)
    if not review.left_range:
        found = f"About {left} of the labels look" if review.left else "No label looks"
        return f"{found} wrong to a model, but it may miss most errors: too few have been reviewed to tell."
    low, high = review.left_range
    estimate = f"About {left} of the labels are still wrong, by a model's estimate"
    if not review.left:
        return f"No wrong label is left by a model's estimate, though up to {percent(high / labelled, 1)} may be."
    if high > _ROUGH * low:
        return f"{estimate}. That is rough: the true share may be several times larger or smaller."
    return f"{estimate} (90% range {percent(low / labelled, 1)} to {percent(high / labelled, 1)})."


def _advice(review: ReviewStatus, labelled: int) -> str:
    least, most = review.error_rate_range or (0, 1)
    if most - least < _PRECISE or review.reviewed >= labelled:
        return ""
    if labelled - review.reviewed <= NEXT_AUDIT:
        return f"Reviewing the other {labelled - review.reviewed:,} would settle it."
    rate = review.audited_wrong / review.audited if review.audited else (review.fixed + review.left) / labelled
    size = review.audited + NEXT_AUDIT
    _, low, high = wilson(min(max(rate, _PLANNED_RATE), 0.5) * size, size, 0.9)
    return (
        f"Checking {NEXT_AUDIT}{' more' * bool(review.audited)} queries, drawn at random, would measure the error rate "
        f"to within about {ceil(100 * (high - low) / 2)} points."
    )
