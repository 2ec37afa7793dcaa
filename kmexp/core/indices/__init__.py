"""Scores of a clustering. `agreement` has those that need true classes."""

from kmexp.core.indices.partition import Partition, Score
from kmexp.core.indices.registry import INDICES, Index, Undefined

__all__ = ["INDICES", "Index", "Partition", "Score", "Undefined"]
