"""A grid of fits: its config, its runner and its result files."""
