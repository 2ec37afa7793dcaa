"""What only Gircys's paper needs: its claims, its Table I and its Figures 2 and 5.

A report has these only if its study holds the paper's grid.
"""

OWN_PARTS = ("claims", "voronoi")
EXTENDED_PARTS = ("anova", "best_and_worst")  # Each adds to the general part of the same name.
