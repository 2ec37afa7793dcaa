"""What an analyst writes instead of `kmexp predict`: apply a pickled scikit-learn pipeline.

Usage: python plain_predict.py MODEL TABLE.csv LABELS.csv
"""

import pickle
import sys
from pathlib import Path

import pandas as pd

if __name__ == "__main__":
    saved, source, target = sys.argv[1:]
    model, table = pickle.loads(Path(saved).read_bytes()), pd.read_csv(source)
    table.assign(cluster=model.predict(table[model.feature_names_in_])).to_csv(target, index=False)
