"""The Fréchet article's run (M = 3, 100 replications) here and in vectorised NumPy, in turn.

Both sides are timed from the first draw to the last mean, without start-up or the figure. NumPy
computes only the cross-validated weights, where we add six rivals.
"""

import itertools
import re
import subprocess
import tempfile

import numpy as np
from harness import binary, seconds
from scipy.special import ndtr

MODELS, REPLICATIONS, TRAINING, TEST = 3, 100, 50, 100


def in_numpy() -> float:
    rng, lags = np.random.default_rng(0), np.abs(np.subtract.outer(np.arange(9), np.arange(9)))
    x = 2 * ndtr(rng.standard_normal((REPLICATIONS, TRAINING + TEST, 9)) @ np.linalg.cholesky(0.5**lags).T)
    mu = rng.normal(3 + 2 * x[..., ::2] @ (1 / np.arange(1, 10, 2)))
    g = 3 + 3 * x[..., 1::2] @ (1 / np.arange(2, 9, 2))
    sigma = rng.gamma(g * g / 2, 2 / g)
    y = sigma[..., None] + mu[..., None] * np.equal(*np.triu_indices(5))
    left_out, tested = [], []
    for size in range(1, MODELS + 1):
        design = np.concatenate([np.ones_like(x[..., :1]), x[..., :size]], axis=-1)
        known = design[:, :TRAINING]
        inverse = np.linalg.solve(known.mT @ known, known.mT)
        residuals = design @ (inverse @ y[:, :TRAINING]) - y
        left_out.append(residuals[:, :TRAINING] / (1 - (known * inverse.mT).sum(-1, keepdims=True)))
        tested.append(residuals[:, TRAINING:])
    gram, test_gram = (
        (flat := np.stack(each, axis=1).reshape(REPLICATIONS, MODELS, -1)) @ flat.mT for each in (left_out, tested)
    )
    best, error = np.full(REPLICATIONS, np.inf), np.zeros(REPLICATIONS)
    for size in range(1, MODELS + 1):
        for face in map(list, itertools.combinations(range(MODELS), size)):
            solution = np.linalg.solve(gram[:, face][:, :, face], np.ones(size))
            weights, value = solution / solution.sum(1, keepdims=True), 1 / solution.sum(1)
            better = (weights >= 0).all(1) & (value < best)
            best = np.where(better, value, best)
            error = np.where(better, np.einsum("ri,rij,rj->r", weights, test_gram[:, face][:, :, face], weights), error)
    return float(error.mean() / TEST)


def ours(folder: str) -> float:
    command = [binary(), "frechet", "simulate", "--models", str(MODELS), "--out", folder]
    notes = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return float(re.findall(r"Simulated in ([\d.]+) ms", notes)[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rounds = [(ours(scratch), 1e3 * seconds(in_numpy)) for _ in range(20)]
    own, peer = map(min, zip(*rounds, strict=True))
    print(f"ours {own:.1f} ms, NumPy {peer:.1f} ms (FPE {in_numpy():.2f}), ratio {peer / own:.2f}")
