import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import manyways as mw
from tests.toy import SQUARE, bowl, params_of


@pytest.mark.parametrize("name", ["Surrogate", "BOCPS", "Mixture"])
def test_trials_do_not_depend_on_how_many_threads_blas_has(name):
    def trials(threads):
        study = mw.Study(SQUARE, getattr(mw, name)(), seed=7)
        with threadpool_limits(threads, "blas"):
            study.run(bowl, until=60)
        return params_of(study)

    np.testing.assert_array_equal(trials(1), trials(2))
