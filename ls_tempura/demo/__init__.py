"""A sample of assistant queries, as a file or as a project. It is synthetic and model-labelled."""
