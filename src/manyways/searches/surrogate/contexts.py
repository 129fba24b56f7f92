"""Choosing the contexts that teach most."""

import numpy as np
from scipy.spatial.distance import cdist

from manyways.core.values import Array
from manyways.numerics.ascent import Effort
from manyways.numerics.process import posterior_covariance
from manyways.numerics.spacing import even_points
from manyways.policies.terrain import Terrain
from manyways.searches.surrogate.belief import Belief
from manyways.searches.surrogate.opening import is_guided
from manyways.searches.surrogate.priors import TIME
from manyways.searches.surrogate.survey import Atlas

CANDIDATES = 24
HASTY = Effort(appraisals=6, precision=2e-3)
# Candidates fill this many times the range and are clipped to it. A trial on the edge turns
# extrapolation into interpolation; but with reward alone, a way is found sooner in the middle.
FIRST_WIDTH, WIDTH = 0.2, 1.3
WIDENED = (2, 8)  # the trials for each input between which the one grows into the other
NUDGE = 0.05  # length scales, across which the slope at a way is taken
NEIGHBOURHOOD = 0.1  # the width within which contexts count as alike, along each axis
EVENNESS = 6.0  # the power by which a context is marked down for more than its share of trials


def spread_out(belief: Belief, even: Array) -> Array:
    """Map points that fill the unit cube evenly on to the contexts worth trying by now."""
    per_input = belief.seen / (belief.space.n_params + belief.space.n_context)
    first = WIDTH if belief.n_targets or is_guided(belief.space) else FIRST_WIDTH
    width = np.interp(per_input, WIDENED, (first, WIDTH))
    return (0.5 + width * (even - 0.5)).clip(0, 1)


def most_instructive(
    belief: Belief, atlas: Atlas, terrain: Terrain, count: int, rng: np.random.Generator
) -> Array:
    """Return the contexts whose trials would remove most doubt about the best way in all contexts.

    What counts is the share of each doubt that a trial would remove, not how much doubt there is.
    So a context gains nothing by being noisy or by having low rewards.
    """
    size, process = belief.space.n_context, terrain.prospect.outcomes
    contexts = spread_out(belief, (even_points(0, CANDIDATES, size) + rng.random(size)) % 1)
    starts = np.array([atlas.near(context)[0][0] for context in contexts])
    inputs = terrain.ascend(starts, contexts, HASTY).inputs
    covariances = _covariances(belief, terrain, inputs, rng)
    # Poor results are trusted less, so the noise is taken from the most similar trial.
    like = cdist(inputs[:, :TIME], process.inputs[:, :TIME]).argmin(axis=1)
    noise = (process.levels[:, 1:] * process.noise[:, like])[: len(covariances)]
    appeal = _excess(belief, contexts) ** -EVENNESS
    doubts = covariances.diagonal(axis1=1, axis2=2)[:, None, -CANDIDATES:].clip(1e-300)
    chosen = []
    for _ in range(count):
        spreads = covariances.diagonal(axis1=1, axis2=2)[:, :CANDIDATES].clip(0) + noise
        lessons = covariances[:, :CANDIDATES] / np.sqrt(spreads)[:, :, None]
        removed = np.minimum(lessons[:, :, -CANDIDATES:] ** 2, doubts) / doubts
        chosen.append(int(np.argmax(appeal * removed.sum(axis=(0, 2)))))
        learned = lessons[:, chosen[-1]]
        covariances = covariances - learned[:, :, None] * learned[:, None, :]
    return contexts[chosen]


def _covariances(
    belief: Belief, terrain: Terrain, inputs: Array, rng: np.random.Generator
) -> Array:
    """Return for each output the covariance of the trials at `inputs` and of what places the ways.

    With targets, that is what those same trials reach. With reward alone it is the slope at each,
    taken in a random direction, and these follow the trials as further rows.
    """
    process, size = terrain.prospect.outcomes, belief.space.n_params
    if belief.n_targets:
        return np.array([posterior_covariance(process, k, inputs) for k in range(belief.n_targets)])
    headings = rng.standard_normal((len(inputs), size))
    headings /= np.linalg.norm(headings, axis=1)[:, None] * process.rates[0, :size].clip(1)
    around = np.tile(inputs, (3, 1))
    around[len(inputs) :, :size] += NUDGE * np.vstack([headings, -headings])
    around[:, :size] = around[:, :size].clip(0, 1)
    contrasts = np.kron([[1, 0, 0], [0, 1, -1]], np.eye(len(inputs)))
    return (contrasts @ posterior_covariance(process, 0, around) @ contrasts.T)[None]


def _excess(belief: Belief, contexts: Array) -> Array:
    """Return how many times its share of trials each context has had nearby, or else one.

    This stops a run on contexts whose doubt does not yield, such as targets out of reach.
    """
    size = contexts.shape[1]
    had, fair = (
        np.exp(-cdist(contexts, others, "sqeuclidean") / (2 * size * NEIGHBOURHOOD**2)).mean(axis=1)
        for others in (belief.record.trials.contexts, spread_out(belief, even_points(0, 128, size)))
    )
    return np.maximum(had / fair, 1.0)
