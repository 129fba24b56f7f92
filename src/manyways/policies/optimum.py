"""One way to do a task, in the user's own terms."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from manyways.core.ranges import Box
from manyways.core.values import Array, positive, show


@dataclass(frozen=True, eq=False)
class Optimum:
    """A local optimum. `optimum["tau"]` gives one parameter.

    `label` names the same way across contexts and over time. `reward` is predicted, with the
    standard error `reward_std`. `weight` is this way's share of the search's attention, and
    `covariance` the spread of good parameters around it. A step `d` away from `params` makes the
    reward worse by about `d @ curvature @ d / 2`, whether it is maximised or minimised.
    """

    label: int
    params: Array
    reward: float
    reward_std: float
    weight: float
    covariance: Array
    curvature: Array
    box: Box = field(repr=False)

    def tolerance(self, loss: float) -> Array:
        """Return how far each parameter may stray, alone, before the reward worsens by `loss`.

        A parameter with no measurable effect gets the width of its range.
        """
        loss = positive(loss, "loss")
        with np.errstate(divide="ignore", over="ignore"):
            reach = np.sqrt(2 * loss / np.abs(self.curvature.diagonal().clip(min=0)))
        return np.minimum(reach, self.box.high - self.box.low)

    def __getitem__(self, name: str) -> Any:
        if name not in self.box.places:
            raise KeyError(f"there is no parameter {name!r}; use {show(self.box.names)}")
        return self.box.pick(self.params, name)

    def to_dict(self) -> dict[str, Any]:
        """Return the label, the parameters by name and the rewards, as JSON data."""
        return {
            "label": self.label,
            "params": self.box.by_name(self.params),
            "reward": self.reward,
            "reward_std": self.reward_std,
            "weight": self.weight,
        }

    def __repr__(self) -> str:
        return (
            f"Optimum(label={self.label}, {self.box.describe(self.params)}, "
            f"reward={self.reward:.4g} ± {self.reward_std:.2g})"
        )
