"""A user's file or DataFrame, read into rows and columns."""
