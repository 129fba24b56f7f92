"""Files of format 1, which every release must open whole. Never write them again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import manyways as mw

FOLDER = Path(__file__).parent / "format1"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


def test_the_study_has_every_trial_and_goes_on(tmp_path):
    with mw.Study.open(shutil.copy(FOLDER / "throw.study", tmp_path)) as study:
        table = study.table()
        for name, column in ANSWERS["table"].items():
            np.testing.assert_equal(list(table[name]), [np.nan if v is None else v for v in column])
        assert (study.seed, study.budget, study.keys()) == (1, 60, {"monday": 41})
        assert study.problem == mw.Policy.load(FOLDER / "landscape.json").problem

        [pending] = study.pending()
        study.discard(pending)
        assert study.ask().id == len(table["id"])
        angle, speed, *_ = study.policy()([4.0])
        assert speed**2 * np.sin(2 * angle) / 9.81 == pytest.approx(4.0, abs=0.1)


@pytest.mark.parametrize("kind", ["experts", "landscape"])
def test_a_policy_gives_the_answers_that_it_gave(kind):
    optima = mw.Policy.load(FOLDER / f"{kind}.json").optima([4.0])
    answers = [[optimum.label, optimum.reward, *optimum.params] for optimum in optima]
    np.testing.assert_allclose(answers, ANSWERS[kind], atol=1e-3)


def test_a_dmp_gives_the_movement_that_it_gave():
    movement = mw.DMP.load(FOLDER / "dmp.json").rollout(goal=[0.5, 0.1], steps=5)
    np.testing.assert_allclose(movement.position, ANSWERS["dmp"], atol=1e-9)
