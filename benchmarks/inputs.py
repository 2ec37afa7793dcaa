"""Seeded inputs, and real matrices of embeddings."""

import numpy as np

# Each model's name on Hugging Face, and the tensor that holds its token embeddings.
EMBEDDINGS = {
    "MiniLM": ("sentence-transformers/all-MiniLM-L6-v2", "embeddings.word_embeddings.weight"),
    "distilgpt2": ("distilbert/distilgpt2", "transformer.wte.weight"),
}


def embeddings(name="MiniLM"):
    """Token embeddings as float32: 30,522 × 384 for MiniLM, and 50,257 × 768 for distilgpt2.

    The model is downloaded once, into Hugging Face's cache.
    """
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    model, tensor = EMBEDDINGS[name]
    with safe_open(hf_hub_download(model, "model.safetensors"), framework="numpy") as weights:
        return weights.get_tensor(tensor)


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
