"""The array types of the core."""

import ctypes
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Points = NDArray[np.float64 | np.float32]  # kernels widen float32 values as they read them

_CACHE_LINE = 8  # in float64 values

# A smaller or narrower float32 array is copied, which is quicker than compiling each kernel again.
_FEWEST_FLOAT32_VALUES, _FEWEST_FLOAT32_FEATURES = 500_000, 32


def aligned_zeros(*shape: int) -> Floats:
    """Return zeros that start on a cache line, since a vector on two lines loads at half speed."""
    size = math.prod(shape)
    buffer = np.zeros(size + _CACHE_LINE)
    skip = -(ctypes.addressof(ctypes.c_char.from_buffer(buffer.data)) // 8) % _CACHE_LINE
    return buffer[skip : skip + size].reshape(shape)


def for_kernels(rows: ArrayLike) -> Points:
    """Return rows as the kernels take them: writable float64 in C order, copied only if need be.

    A large float32 array stays float32, since copying it would take as long as the work on it.
    """
    rows = np.asarray(rows)
    is_large = rows.size >= _FEWEST_FLOAT32_VALUES and rows.shape[-1] >= _FEWEST_FLOAT32_FEATURES
    stays = is_large and rows.dtype == np.float32
    rows = np.asarray(rows, np.float32 if stays else np.float64, order="C")
    return rows if rows.flags.behaved else rows.copy()
