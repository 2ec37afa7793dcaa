"""Statistics, claims, figures and the document, all made from result files."""
