"""Choosing the contexts that teach most."""

import numpy as np

from manyways.core.values import Array
from manyways.numerics.ascent import Effort
from manyways.numerics.evidence import noise_of
from manyways.numerics.process import posterior_covariance
from manyways.numerics.spacing import even_points
from manyways.policies.terrain import Terrain
from manyways.searches.surrogate.belief import Belief
from manyways.searches.surrogate.survey import Atlas

CANDIDATES = 24
EDGE = 0.0
HASTY = Effort(appraisals=6, precision=2e-3)


def most_instructive(
    belief: Belief, atlas: Atlas, terrain: Terrain, count: int, rng: np.random.Generator
) -> Array:
    """Return the contexts whose trials would remove most doubt about the best way in all contexts.

    What counts is the variance that a trial would remove, not what there is. So a context gains
    nothing by being noisy, by having low rewards, or by lying in a corner.
    """
    size = belief.space.n_context
    contexts = (even_points(0, CANDIDATES, size) + rng.random(size)) % 1
    contexts = (contexts + EDGE * (2 * contexts - 1)).clip(0, 1)
    starts = np.array([atlas.near(context)[0][0] for context in contexts])
    inputs = terrain.ascend(starts, contexts, HASTY).inputs
    process = terrain.prospect.outcomes
    outputs = range(belief.n_targets or 1)
    covariances = np.array([posterior_covariance(process, k, inputs) for k in outputs])
    noise = np.array(
        [process.levels[k, 1] * noise_of(belief.settings[k], inputs, np.zeros(1)) for k in outputs]
    )
    chosen = []
    for _ in range(count):
        spreads = covariances.diagonal(axis1=1, axis2=2).clip(0) + noise
        lessons = covariances / np.sqrt(spreads)[:, :, None]
        chosen.append(int(np.square(lessons).sum(axis=(0, 2)).argmax()))
        learned = lessons[:, chosen[-1]]
        covariances = covariances - learned[:, :, None] * learned[:, None, :]
    return contexts[chosen]
