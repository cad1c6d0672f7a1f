"""What `serve` adds: following sources in the background, and the snapshots that pages read."""
