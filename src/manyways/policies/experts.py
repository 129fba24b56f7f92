"""A mixture of experts: labelled ways whose points and rewards are polynomials in the context."""

import functools
import math
from itertools import combinations_with_replacement

import msgspec
import numpy as np

from manyways.core.values import Array, Indices
from manyways.policies.model import Model, Way

MOST_DEGREE = 5
NEAR_COPY = 2.0  # standard deviations: gated ways that come this close are listed as one


def feature_count(n_context: int, degree: int = 2) -> int:
    """Return the number of columns that `context_features` gives."""
    return math.comb(n_context + degree, degree)


@functools.cache
def _factors(n_context: int, degree: int) -> Indices:
    """Return for each feature the entries that it multiplies, with −1 for each factor of one."""
    products = combinations_with_replacement(range(-1, n_context), degree)
    return np.array(list(products), dtype=np.int64)


def monomials(n_context: int, degree: int) -> Indices:
    """Return a row for each feature, with the power to which it raises each context entry."""
    return np.sum(_factors(n_context, degree)[..., None] == np.arange(n_context), axis=1)


def context_features(contexts: Array, degree: int = 2) -> Array:
    """Return 1, each zᵢ, each zᵢzⱼ with i ≤ j, and so on up to `degree`, where z = 2·context − 1.

    The features run along the last axis, and those of a lower degree come first.
    """
    entries = np.concatenate([2.0 * contexts - 1.0, np.ones((*contexts.shape[:-1], 1))], axis=-1)
    return entries[..., _factors(contexts.shape[-1], degree)].prod(axis=-1)


def _evaluate(polynomial: Array, features: Array) -> Array:
    return features[: len(polynomial)] @ polynomial


def _are_copies(way: Way, other: Way) -> bool:
    variances = way.covariance.diagonal() + other.covariance.diagonal()
    return bool((np.square(way.point - other.point) <= NEAR_COPY**2 * variances / 2).all())


class Expert(msgspec.Struct, frozen=True, forbid_unknown_fields=True, eq=False):
    """One way. Each polynomial has a row for each context feature up to some degree."""

    label: int
    mean: Array  # polynomial, features × n_params; its value is clipped to the unit cube
    reward: Array  # polynomial
    reward_std: float
    weight: float
    covariance: Array
    curvature: Array
    depth: float | None = None  # None where the peak is not known to level out
    gate: Array | None = None  # polynomial; the way exists where it is 0 or more

    @property
    def terms(self) -> int:
        """The number of features that its longest polynomial takes."""
        return max(len(self.mean), len(self.reward), 0 if self.gate is None else len(self.gate))

    def openness(self, features: Array) -> float:
        """Return the value of the gate, which is 0 or more where this way exists."""
        return 0.0 if self.gate is None else float(_evaluate(self.gate, features))

    def way(self, features: Array) -> Way:
        """Return this way in the context that has these features."""
        return Way(
            self.label,
            np.clip(_evaluate(self.mean, features), 0.0, 1.0),
            float(_evaluate(self.reward, features)),
            self.reward_std,
            self.weight,
            self.covariance,
            self.curvature,
            math.inf if self.depth is None else self.depth,
        )

    def validate(self, n_params: int, n_context: int) -> None:
        """Raise ValueError unless all shapes and values fit together."""
        counts = [feature_count(n_context, degree) for degree in range(MOST_DEGREE + 1)]
        shapes: dict[str, list[tuple[int, ...]]] = {
            "mean": [(count, n_params) for count in counts],
            "reward": [(count,) for count in counts],
            "gate": [(count,) for count in counts],
            "covariance": [(n_params, n_params)],
            "curvature": [(n_params, n_params)],
        }
        for name, expected in shapes.items():
            array = getattr(self, name)
            if array is not None and array.shape not in expected:
                raise ValueError(
                    f"{name} of way {self.label} has shape {array.shape}; expected {expected[0]}"
                )
        if min(self.label, self.reward_std, self.weight, self.depth or 0.0) < 0:
            raise ValueError(f"way {self.label} has a negative label, reward_std, weight or depth")


class Experts(Model, tag="experts", frozen=True, eq=False):
    """The model kind of the mixture searches. Where every gate is shut, the least shut opens."""

    experts: list[Expert]

    def ways(self, context: Array) -> list[Way]:
        """Return the ways that exist in this context, best first."""
        terms = max(expert.terms for expert in self.experts)
        degree = next(k for k in range(MOST_DEGREE + 1) if feature_count(len(context), k) >= terms)
        features = context_features(context, degree)
        gates = [expert.openness(features) for expert in self.experts]
        level = min(0.0, max(gates))
        ways: list[Way] = []
        for expert, gate in zip(self.experts, gates, strict=True):
            if gate >= level:
                way = expert.way(features)
                if expert.gate is None or not any(_are_copies(way, other) for other in ways):
                    ways.append(way)
        return sorted(ways, key=lambda way: -way.reward)

    def validate(self, n_params: int, n_context: int) -> None:
        """Raise ValueError unless all shapes and values fit together."""
        if not self.experts or len({e.label for e in self.experts}) < len(self.experts):
            raise ValueError("expected one expert or more, each with a label of its own")
        for expert in self.experts:
            expert.validate(n_params, n_context)
