"""Seeded inputs."""

import numpy as np


def blobs(rows, features, k, overlap=1.0):
    """Gaussians that touch their neighbours, whatever the number of features."""
    rng = np.random.default_rng([rows, features, k])
    spread = overlap * 4 / k ** (1 / features)
    centers = rng.uniform(1, 21, (k, features))
    return centers[rng.integers(k, size=rows)] + rng.normal(0, spread / 2, (rows, features))


def noise(rows, features, k):
    return np.random.default_rng([rows, features]).random((rows, features))


def duplicates(rows, features, k):
    return blobs(20 * k, features, k)[np.random.default_rng(rows).integers(20 * k, size=rows)]


def one_giant(rows, features, k):
    points = blobs(rows, features, 1, overlap=0.01)
    points[: rows // 100] = blobs(rows // 100, features, k)
    return np.random.default_rng(rows).permutation(points)


def first_distinct(points, k):
    """A start. The inputs' rows are in random order."""
    head = points[: 50 * k]
    return head[np.sort(np.unique(head, axis=0, return_index=True)[1])[:k]]
