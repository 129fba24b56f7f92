import manyways as mw
from manyways.testing import check_search


def test_it_keeps_the_rules_of_a_search():
    check_search(mw.Surrogate(), trials=30)
