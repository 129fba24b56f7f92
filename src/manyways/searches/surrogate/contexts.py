"""Choosing the contexts that teach most."""

import numpy as np
from scipy.spatial.distance import cdist

from manyways.core.values import Array
from manyways.numerics.ascent import Effort
from manyways.numerics.process import posterior_covariance
from manyways.numerics.spacing import even_points
from manyways.policies.terrain import Terrain
from manyways.searches.surrogate.belief import Belief
from manyways.searches.surrogate.priors import TIME
from manyways.searches.surrogate.survey import Atlas

CANDIDATES = 24
NEIGHBOURHOOD = 0.1  # the width within which contexts count as alike, along each axis
EVENNESS = 12.0  # the power by which a context is marked down for more than its share of trials
HASTY = Effort(appraisals=6, precision=2e-3)


def most_instructive(
    belief: Belief, atlas: Atlas, terrain: Terrain, count: int, rng: np.random.Generator
) -> Array:
    """Return the contexts whose trials would remove most doubt about the best way in all contexts.

    What counts is the variance that a trial would remove, not what there is. So a context gains
    nothing by being noisy or by having low rewards. Where the doubt does not yield to trials, as
    for a target out of reach, the context soon has had more than its share and is marked down.
    """
    size = belief.space.n_context
    contexts = (even_points(0, CANDIDATES, size) + rng.random(size)) % 1
    starts = np.array([atlas.near(context)[0][0] for context in contexts])
    inputs = terrain.ascend(starts, contexts, HASTY).inputs
    process = terrain.prospect.outcomes
    outputs = range(belief.n_targets or 1)
    covariances = np.array([posterior_covariance(process, k, inputs) for k in outputs])
    # Poor rewards are trusted less, so the noise is taken from the most similar trial.
    like = cdist(inputs[:, :TIME], process.inputs[:, :TIME]).argmin(axis=1)
    noise = (process.levels[:, 1:] * process.noise[:, like])[outputs]
    appeal = _excess(contexts, belief.record.trials.contexts) ** -EVENNESS
    chosen = []
    for _ in range(count):
        spreads = covariances.diagonal(axis1=1, axis2=2).clip(0) + noise
        lessons = covariances / np.sqrt(spreads)[:, :, None]
        chosen.append(int(np.argmax(appeal * np.square(lessons).sum(axis=(0, 2)))))
        learned = lessons[:, chosen[-1]]
        covariances = covariances - learned[:, :, None] * learned[:, None, :]
    return contexts[chosen]


def _excess(contexts: Array, tried: Array) -> Array:
    """Return how many times its share of trials each context has had nearby, or else one."""
    size = contexts.shape[1]
    had, fair = (
        np.exp(-cdist(contexts, others, "sqeuclidean") / (2 * size * NEIGHBOURHOOD**2)).mean(axis=1)
        for others in (tried, even_points(0, 128, size))
    )
    return np.maximum(had / fair, 1.0)
