"""What only Gircys's paper needs."""
