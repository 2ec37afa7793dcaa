"""Seeded data of the kinds that break pruning."""


def blobs(rng, rows, features, k=6, spread=1.0):
    centers = rng.uniform(-10, 10, (k, features))
    return centers[rng.integers(k, size=rows)] + rng.normal(0, spread, (rows, features))


AWKWARD = {
    "blobs": blobs,
    "ties": lambda rng, *shape: rng.integers(-3, 4, shape).astype(float),
    "decimals": lambda rng, *shape: rng.integers(0, 12, shape) / 10,
    "duplicates": lambda rng, rows, features: blobs(rng, 25, features)[rng.integers(25, size=rows)],
    "zeros": lambda rng, *shape: rng.normal(size=shape) * rng.integers(2, size=shape),
    "huge": lambda rng, *shape: blobs(rng, *shape) * 1e140,
    "tiny": lambda rng, *shape: blobs(rng, *shape) * 1e-140,
    "far": lambda rng, *shape: blobs(rng, *shape) + 1e12,
    "wild": lambda rng, *shape: rng.normal(size=shape) * 10.0 ** rng.integers(-30, 30, shape),
}
