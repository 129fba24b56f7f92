"""Start from twenty real shots of a catapult, and ask what to try next for a longer throw.

Run `python examples/catapult.py shots.csv`. The shots are the table in section 5.4.7.2 of the
NIST/SEMATECH e-Handbook of Statistical Methods, in inches and degrees. Save it as CSV or XLSX,
with a column named `distance` and one for each parameter below.
"""

import sys

import manyways as mw

problem = mw.Problem(
    {
        "band_height": (3.25, 4.75),
        "start_angle": (0, 20),
        "n_bands": mw.Range(1, 2, step=1),
        "arm_length": (0, 4),
        "stop_angle": (45, 80),
    },
    drift=False,
)

if len(sys.argv) != 2:
    sys.exit(__doc__)

study = mw.Study(problem, seed=0)
print(mw.add_trials(study, sys.argv[1], reward_column="distance"))
print(study.policy())
print("Next:", problem.param_box.describe(study.ask().params))
