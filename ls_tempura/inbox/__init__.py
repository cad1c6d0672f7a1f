"""The unlabelled queries: their suggestions, their batches, and which to label next."""
