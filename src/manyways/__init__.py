"""Policy search that learns several good ways to do a task, for every context, under drift."""

from typing import TYPE_CHECKING

from manyways.core.lazy import load_on_first_use

if TYPE_CHECKING:
    from manyways.core.errors import InputError as InputError
    from manyways.core.errors import TrialFailed as TrialFailed
    from manyways.core.problem import Problem as Problem
    from manyways.core.ranges import Range as Range
    from manyways.core.result import PastTrial as PastTrial
    from manyways.core.result import Result as Result
    from manyways.core.trial import Trial as Trial
    from manyways.policies.optimum import Optimum as Optimum
    from manyways.policies.policy import Policy as Policy
    from manyways.primitives.dmp import DMP as DMP
    from manyways.primitives.limits import LimitError as LimitError
    from manyways.primitives.player import Player as Player
    from manyways.primitives.trajectory import Trajectory as Trajectory
    from manyways.primitives.tuning import Tuning as Tuning
    from manyways.searches.bocps import BOCPS as BOCPS
    from manyways.searches.creps import CREPS as CREPS
    from manyways.searches.mixture import Mixture as Mixture
    from manyways.searches.power import PoWER as PoWER
    from manyways.searches.split_merge import SplitMergeEM as SplitMergeEM
    from manyways.searches.surrogate import Surrogate as Surrogate
    from manyways.study.find import find_optima as find_optima
    from manyways.study.study import Study as Study
    from manyways.tables.exporting import write_trials as write_trials
    from manyways.tables.importing import add_trials as add_trials

__version__ = "0.1.0"

# Names load on first use, so that `manyways tell` never pays for SciPy or Numba.
_HOMES = {
    "InputError": "core.errors",
    "TrialFailed": "core.errors",
    "Problem": "core.problem",
    "Range": "core.ranges",
    "PastTrial": "core.result",
    "Result": "core.result",
    "Trial": "core.trial",
    "Optimum": "policies.optimum",
    "Policy": "policies.policy",
    "BOCPS": "searches.bocps",
    "CREPS": "searches.creps",
    "Mixture": "searches.mixture",
    "PoWER": "searches.power",
    "SplitMergeEM": "searches.split_merge",
    "Surrogate": "searches.surrogate",
    "DMP": "primitives.dmp",
    "LimitError": "primitives.limits",
    "Player": "primitives.player",
    "Trajectory": "primitives.trajectory",
    "Tuning": "primitives.tuning",
    "find_optima": "study.find",
    "Study": "study.study",
    "add_trials": "tables.importing",
    "write_trials": "tables.exporting",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = load_on_first_use(globals(), _HOMES, ("plot", "report", "tasks", "testing"))
