"""Choosing the next token."""

import numpy as np

from gcsd.engines.runner import Floats
from gcsd.model.checkpoint import Sampling

HOPELESS = 30  # In log odds. A whole vocabulary that far behind weighs less than a rounding error.


def sample(logits: Floats, sampling: Sampling, seed: int, position: int) -> int:
    """Nucleus sampling by the Gumbel-max rule.

    Unlike a draw along the cumulative sum, it is seldom changed by the rounding differences between a cached prompt
    and a fresh one. The noise depends on the seed and the position alone.
    """
    if sampling.temperature == 0:
        return int(logits.argmax())
    top = logits.max()
    tokens = np.flatnonzero(logits >= top - HOPELESS * sampling.temperature)
    weights = np.exp((logits[tokens] - top) / sampling.temperature)
    total = weights.sum()
    # Tokens below this cannot be in the nucleus, even all together, so they need no sorting.
    likely = np.flatnonzero(weights >= (1 - sampling.top_p) * total / len(weights))
    ranked = likely[np.argsort(-weights[likely], kind="stable")]
    nucleus = ranked[: np.searchsorted(weights[ranked].cumsum(), sampling.top_p * total) + 1]
    if len(nucleus) == 1:
        return int(tokens[nucleus[0]])
    noise = np.random.default_rng([seed % 2**64, position]).standard_exponential(len(logits))
    return int(tokens[nucleus[(weights[nucleus] / noise[tokens[nucleus]]).argmax()]])
