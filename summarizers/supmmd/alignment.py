"""Kernel weights by centred alignment (Cortes, Mohri and Rostamizadeh 2010)."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import nnls


def aligned_weights(topics: Iterable[tuple[Sequence[np.ndarray], np.ndarray]]) -> np.ndarray:
    """Minimise wᵀMw − 2wᵀa over w ≥ 0, summed over topics, then scale w to a sum of 1.

    A topic is its kernel matrices and a mask of its oracle's sentences.
    """
    terms = [_alignment_terms(kernels, oracle) for kernels, oracle in topics]
    between = np.sum([each for each, _ in terms], axis=0)
    with_target = np.sum([each for _, each in terms], axis=0)
    # With M = RᵀR, this is the least squares problem ‖Rw − R⁻ᵀa‖².
    values, vectors = np.linalg.eigh(between)
    root = np.sqrt(values.clip(0))[:, None] * vectors.T
    weights, _ = nnls(root, np.linalg.pinv(root.T, rcond=1e-6) @ with_target)
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))


def _alignment_terms(
    kernels: Sequence[np.ndarray], oracle: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    labels = np.where(oracle, 1.0, -1.0)
    centred = np.array([_centred(kernel) for kernel in kernels], dtype=float)
    flat = centred.reshape(len(kernels), -1)
    return flat @ flat.T, centred @ labels @ labels


def _centred(kernel: np.ndarray) -> np.ndarray:
    means = kernel.mean(axis=0)
    return kernel - means - means[:, None] + means.mean()
