"""A user's own index or start: its entry in a config, its code, and the calls to it."""
