"""One fit: its start, its passes, its centers and when it stops."""
