"""The plain fit of an ARFF file, which SciPy reads.

Usage: python -m benchmarks.baselines.plain_arff TABLE.arff LABELS.csv
"""

import sys

import pandas as pd
from scipy.io.arff import loadarff

from benchmarks.baselines.plain_fit import plain_fit


def plain_arff(path):
    """The file's rows, with their clusters."""
    table = pd.DataFrame(loadarff(path)[0])
    return table.assign(cluster=plain_fit(table.select_dtypes("float").to_numpy()))


if __name__ == "__main__":
    plain_arff(sys.argv[1]).to_csv(sys.argv[2], index=False)
