"""Arrays in, numbers out: metrics, starts, k-means and indices."""
