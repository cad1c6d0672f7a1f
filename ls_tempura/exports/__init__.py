"""The files that we write: corrected data in each format, and the labelling guideline."""
