"""Where points come from: the catalogue, generated sets and users' tables."""
