"""The plain scripts that kmexp is measured against. Each also runs on its own."""
