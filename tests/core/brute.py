"""Every definition again, by brute force on SciPy. Nothing here comes from kmexp."""

from fractions import Fraction
from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

ANGULAR = {"cosine", "pearson", "spearman"}
_SCIPY = {"manhattan": "cityblock", "pearson": "correlation", "spearman": "correlation"}


def distances(a, b, metric):
    """Between normalised points, or centers."""
    return cdist(a, b, _SCIPY.get(metric, metric))


def normalised(points, metric):
    if metric not in ANGULAR:
        return points
    rows = rankdata(points, axis=1) if metric == "spearman" else points
    rows = rows if metric == "cosine" else rows - rows.mean(axis=1, keepdims=True)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def exact_mean(points):
    return np.array([float(sum(map(Fraction, column)) / len(column)) for column in points.T])


def lloyd(points, centers, metric, center="mean", max_iter=1000, mean=exact_mean):
    """Labels, centers, iterations and the reason for stopping."""
    points, k, seen = normalised(points, metric), len(centers), []
    centers = normalised(centers, metric)
    rule = mean if center == "mean" else lambda members: np.median(members, axis=0)
    while True:
        table = distances(points, centers, metric)
        labels = table.argmin(axis=1)
        for empty in sorted(set(range(k)) - set(labels)):
            has_company = np.bincount(labels)[labels] > 1
            labels[np.where(has_company, table.min(axis=1), -1).argmax()] = empty
        centers = np.array([rule(points[labels == cluster]) for cluster in range(k)])
        key = labels.tobytes()
        if key in seen or len(seen) + 1 == max_iter:
            stop = "max_iter" if key not in seen else "converged" if key == seen[-1] else "cycle"
            return labels, centers, len(seen) + 1, stop
        seen.append(key)


def generalised_dunn(points, labels, metric):
    """All 18 indices by name, with NaN where no cluster has any spread."""
    points = normalised(points, metric)
    clusters = [points[labels == label] for label in np.unique(labels)]
    centers = [exact_mean(cluster)[None] for cluster in clusters]
    separations, spreads = [], []
    for (a, center_a), (b, center_b) in combinations(zip(clusters, centers, strict=True), 2):
        across = distances(a, b, metric)
        to_other = np.vstack([distances(a, center_b, metric), distances(b, center_a, metric)])
        hausdorff = max(across.min(axis=0).max(), across.min(axis=1).max())
        gap = distances(center_a, center_b, metric).item()
        separations.append(
            [across.min(), across.max(), across.mean(), gap, to_other.mean(), hausdorff]
        )
    for cluster, center in zip(clusters, centers, strict=True):
        within = distances(cluster, cluster, metric)
        mean_pair = within.sum() / max(len(cluster) * (len(cluster) - 1), 1)
        spreads.append([within.max(), mean_pair, 2 * distances(cluster, center, metric).mean()])
    return {
        f"gdi{u}{v}": separation / spread if spread else np.nan
        for u, separation in enumerate(np.min(separations, axis=0), 1)
        for v, spread in enumerate(np.max(spreads, axis=0), 1)
    }


def davies_bouldin(points, labels, metric):
    points = normalised(points, metric)
    clusters = [points[labels == label] for label in np.unique(labels)]
    centers = np.array([exact_mean(cluster) for cluster in clusters])
    radii = [distances(c, m[None], metric).mean() for c, m in zip(clusters, centers, strict=True)]
    gaps = distances(centers, centers, metric) + np.diag([np.inf] * len(centers))
    return (np.add.outer(radii, radii) / gaps).max(axis=1).mean() if gaps.all() else np.nan
