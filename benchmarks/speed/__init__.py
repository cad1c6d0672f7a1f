"""Each feature through each interface, beside its peer."""
