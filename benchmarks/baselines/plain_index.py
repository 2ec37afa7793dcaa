"""What a researcher writes instead of a study with their own index: a loop over scikit-learn.

Usage: python -m benchmarks.baselines.plain_index POINTS.npy K RUNS
"""

import sys

import numpy as np


def ball_hall(points, labels):
    """The mean, over the clusters, of the mean squared distance to the cluster's center."""
    return np.mean([points[labels == label].var(axis=0).sum() for label in np.unique(labels)])


def plain_index(points, k, runs):
    """The index of each of `runs` fits from random starts, run to convergence."""
    from sklearn.cluster import KMeans  # A study imports this file for the index alone.

    models = (KMeans(k, init="random", n_init=1, tol=0, random_state=run) for run in range(runs))
    return [ball_hall(points, model.fit_predict(points)) for model in models]


if __name__ == "__main__":
    print(plain_index(np.load(sys.argv[1]), *map(int, sys.argv[2:])))
