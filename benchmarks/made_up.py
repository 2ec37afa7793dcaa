"""Seeded tables whose right answer is known: groups, clouds, and shapes that are not round."""

import numpy as np

TRAITS = "plain", "unequal", "long", "mixed units", "idle columns", "outliers", "skewed", "all"
CLOUDS = "uniform", "gaussian", "skewed", "heavy-tailed", "ratings", "counts"
SHAPES = "rings", "spirals", "moons", "bands"


def groups(trait, seed):
    """Points and classes. Outliers have the class -1. The seed draws the size of the table too."""
    rng = np.random.RandomState([seed, TRAITS.index(trait)])

    def has(name):
        return trait == name or (trait == "all" and rng.uniform() < 0.5)

    rows = rng.choice([50, 100, 200, 400, 1000, 3000, 10_000, 100_000])
    features = rng.choice([2, 2, 3, 4, 6, 10, 20, 50, 200][: 6 if rows > 10_000 else 9])
    k = rng.randint(2, min(rng.choice([6, 10, 26]), rows // 12 + 1))
    shares, widths = np.ones(k), np.ones(k)
    if has("unequal"):
        shares, widths = 8 ** rng.uniform(size=k), 3 ** rng.uniform(-1, 0.3, k)
    classes = np.sort(rng.choice(k, rows, p=shares / shares.sum()))
    points = rng.normal(size=(rows, features)) * widths[classes, None]
    if rng.uniform() < 0.25:
        points = rng.uniform(-1.7, 1.7, (rows, features)) * widths[classes, None]
    if has("long"):
        for cluster in range(k):
            axis = _unit(rng.normal(size=features))
            members = points[classes == cluster]
            points[classes == cluster] += np.outer(members @ axis, axis) * rng.uniform(0.5, 2.5)
    gap = rng.uniform(3, 7) * (1 + (features / rows) ** 0.5)
    points += _centers(k, features, gap, rng)[classes]
    if has("idle columns"):
        idle = rng.normal(size=(rows, rng.randint(1, features + 3)))
        points = np.hstack([points, idle * rng.uniform(1, 2)])
    if has("skewed"):
        chosen = rng.uniform(size=points.shape[1]) < 0.7
        points[:, chosen] = np.exp(points[:, chosen] / points[:, chosen].std(axis=0))
    if has("outliers"):
        wild = rng.choice(rows, max(1, int(rows * rng.uniform(0, 0.02))), replace=False)
        reach = points.std(axis=0) * 10 ** rng.uniform(0.3, 2)
        points[wild] += rng.normal(size=(len(wild), points.shape[1])) * reach
        classes[wild] = -1
    if has("mixed units"):
        points = points * 10 ** rng.uniform(-2, 4, points.shape[1])
    return points, classes


def _unit(vector):
    return vector / np.linalg.norm(vector)


def _centers(k, features, gap, rng):
    """Random centers, no two of them closer than `gap`."""
    centers, reach = [], gap / features**0.5 * rng.uniform(0.7, 2)
    while len(centers) < k:
        center = rng.uniform(-reach, reach, features)
        if all(np.linalg.norm(center - other) > gap for other in centers):
            centers.append(center)
        else:
            reach *= 1.02
    return np.array(centers)


def cloud(kind, seed):
    """One cloud. Half of them have correlated columns, and half have columns in mixed units."""
    rng = np.random.RandomState([seed, 100 + CLOUDS.index(kind)])
    rows, features = rng.choice([60, 150, 500, 2000, 20_000]), rng.choice([1, 2, 2, 3, 5, 10, 40])
    normal = rng.normal(size=(rows, features))
    normal += rng.normal(size=(rows, 1)) * rng.choice([0, rng.uniform(0.5, 1.5)])
    normal /= normal.std(axis=0)
    points = {
        "uniform": lambda: rng.uniform(size=normal.shape),
        "gaussian": lambda: normal,
        "skewed": lambda: (
            np.exp(normal * rng.uniform(0.5, 1.5))
            if seed % 2
            else rng.exponential(size=normal.shape)
        ),
        "heavy-tailed": lambda: (
            normal / np.sqrt(rng.chisquare(3, (rows, 1 if seed % 2 else features)) / 3)
        ),
        "ratings": lambda: (
            np.clip(np.rint(3.3 + normal), 1, 5) if seed % 2 else rng.randint(1, 6, normal.shape)
        ),
        "counts": lambda: rng.poisson(rng.uniform(0.5, 8) * np.exp(normal * rng.uniform(0, 0.6))),
    }[kind]()
    return points * rng.choice([0, 1]).choose([1.0, 10.0 ** rng.randint(0, 4, features)])


def shape(kind, seed):
    """Two or three groups that are not round, and their classes."""
    rng = np.random.RandomState([seed, 200 + SHAPES.index(kind)])
    rows, k = rng.choice([300, 600, 1500, 8000]), 2 if kind == "moons" else rng.randint(2, 4)
    classes, along = np.arange(rows) % k, rng.uniform(size=rows)
    if kind == "rings":
        points = (1 + classes) * np.exp(2j * np.pi * along)
    elif kind == "spirals":
        turns = 0.25 + along**0.5 * rng.uniform(0.7, 1.2)
        points = k * turns * np.exp(2j * np.pi * (turns + classes / k))
    elif kind == "moons":
        points = 1.3 * (np.exp(1j * np.pi * (along + classes)) + classes * (1 + 0.5j))
    else:
        points = (along * rng.uniform(6, 15) + 1j * classes) * np.exp(1j * rng.uniform(0.4, 1.2))
    noise = rng.normal(size=(rows, 2)) * rng.uniform(0.04, 0.13)
    return np.column_stack([points.real, points.imag]) + noise, classes
