"""A results folder, its journal and its manifest."""
