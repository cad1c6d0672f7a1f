"""People's verdicts, the journal of their edits, and the store that keeps both."""
