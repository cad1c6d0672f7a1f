"""Tests of a model made from templates, and the other things made from a corpus: splits, comparisons and exports."""
