"""The table of queries, and the files that it is read from."""
