import csv
import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from manyways.tables.reader import read_table
from manyways.tables.writer import csv_bytes, write_csv

AWKWARD = st.lists(st.text("=+-@'\";,\t\r\n #a1é", max_size=8).map(str.rstrip), min_size=1)


@given(AWKWARD)
def test_text_never_starts_a_formula_whatever_the_separator(texts):
    text = csv_bytes({"id": range(len(texts)), "=reason": texts}).decode()
    for separator in ",;\t":
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator):
            assert not any(cell.lstrip(" ").startswith(tuple("=+-@")) for cell in row)


@given(AWKWARD)
def test_an_export_reads_back_the_same(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "export.csv"
    rewards = np.r_[np.nan, -np.random.default_rng(0).random(len(texts) - 1)]
    write_csv(path, {"id": range(len(texts)), "reward": rewards, "-reason": texts})
    table = read_table(path, ["id", "reward"])
    assert table.texts(table.column("-reason")) == texts
    np.testing.assert_array_equal(table.numbers(1, blanks=True), rewards)
