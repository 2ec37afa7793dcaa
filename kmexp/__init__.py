"""Fast, exact k-means evaluation."""
