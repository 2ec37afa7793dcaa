"""Choosing the scale and k for a table, and judging whether it has groups. All in memory."""
