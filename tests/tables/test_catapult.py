import runpy
from pathlib import Path

import numpy as np

import manyways as mw

EXAMPLE = Path(__file__).parents[2] / "examples" / "catapult.py"


def test_real_shots_lead_to_the_settings_that_nists_regression_favours(shared, monkeypatch):
    shots = shared / "data" / "nist_catapult.csv"
    monkeypatch.setattr("sys.argv", [str(EXAMPLE), str(shots)])
    study = runpy.run_path(str(EXAMPLE))["study"]
    distances = np.loadtxt(shots, delimiter=",", skiprows=1)[:, 0]
    np.testing.assert_array_equal(study.table()["reward"][:20], distances)
    assert mw.add_trials(study, shots, reward_column="distance").added == 0
    # A low start angle, and all else high.
    shares = study.problem.param_box.to_unit(study.policy()())
    assert (shares > 0.5).tolist() == [True, False, True, True, True]
