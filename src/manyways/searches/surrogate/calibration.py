"""By how much the model's deviations fall short of its errors.

Fitted settings make a model surer than it should be, the more so the fewer the trials. Its own
record tells by how much: each trial was predicted before it was seen.
"""

from dataclasses import dataclass, field

import numpy as np

from manyways.numerics.process import Process

REMEMBERED = 15  # trials; older ones speak of a model that has since improved
SCALES = np.geomspace(0.7, 10, 40)
# The median of the scale before any trial, and the deviation of its logarithm. Errors in what is
# reached are squared, and an interval on so skewed a reward holds more than its share.
OF_REWARD, OF_TARGETS = (1.8, 0.5), (0.9, 0.25)
FREEDOM = 8.0  # of the errors' t distribution, so that no one trial decides
PER_SLIDE = 3.0  # added to the scale for each fitted slide and trial: their errors are not in it


@dataclass
class Calibration:
    surprises: list[float] = field(default_factory=list)  # in deviations
    shares: list[float] = field(default_factory=list)  # of each variance that was not noise

    def note(self, surprise: float, process: Process) -> None:
        """Remember how the first output of the newest trial in `process` was predicted."""
        share = max(1 - process.noise[0, -1] / process.factors[0, -1, -1] ** 2, 0.0)
        self.surprises = [*self.surprises, float(surprise)][-REMEMBERED:]
        self.shares = [*self.shares, float(share)][-REMEMBERED:]

    def scale(self, process: Process) -> float:
        """Return the factor for the deviations of `process`, as its posterior root mean square."""
        median, deviation = OF_TARGETS if len(process.values) > 1 else OF_REWARD
        variances = 1 + np.outer(SCALES**2 - 1, self.shares)
        misfits = (FREEDOM + 1) * np.log1p(np.square(self.surprises) / (FREEDOM * variances))
        losses = (misfits + np.log(variances)).sum(axis=1)
        losses += (np.log(SCALES / median) / deviation) ** 2
        scale = np.sqrt(np.average(SCALES**2, weights=np.exp((losses.min() - losses) / 2)))
        slides = np.count_nonzero(process.slides[0]) / len(process.inputs)
        return float(scale * (1 + PER_SLIDE * slides))
