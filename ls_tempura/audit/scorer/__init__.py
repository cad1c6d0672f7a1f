"""The statistical scorer: similarities between texts, held-out signals, and the posterior of each true label."""
