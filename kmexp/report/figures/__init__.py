"""Drawing. Each function takes arrays or tables and returns a Figure, and none reads a study."""

import os
import sys
from contextlib import suppress

# Matplotlib cannot be imported while MPLBACKEND names a backend that is not installed, as it does
# for a command started from another environment's notebook. Our figures need no backend, so we
# apply the user's choice after the import, if it is valid.
if "matplotlib" not in sys.modules and (_backend := os.environ.pop("MPLBACKEND", None)):
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = _backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = _backend
