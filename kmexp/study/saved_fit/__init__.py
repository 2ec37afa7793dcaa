"""The folder of a fit: writing it, reading it again, and what it keeps for new rows."""
