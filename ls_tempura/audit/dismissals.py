"""What a finding is about, which is all that is kept of one that was dismissed."""

from typing import NamedTuple


class Subject(NamedTuple):
    kind: str
    template: str
    labels: tuple[str, ...]
    annotator: str

    def covers(self, other: "Subject") -> bool:
        """Whether the other is of the same kind and annotator, and about no further label."""
        return (self.kind, self.annotator) == (other.kind, other.annotator) and {*self.labels} >= {*other.labels}
