import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import openpyxl
import pytest

from manyways.core.errors import InputError
from manyways.tables.reader import read_table

CLEAN = "x,tau,reward\n0.5,1.25,-3\n0.25,2,4.5\n1,0.125,6\n"
VALUES = [[0.5, 1.25, -3], [0.25, 2, 4.5], [1, 0.125, 6]]
NAMES = ["x", "tau", "reward"]
HEADER, BODY = CLEAN.split("\n", 1)
FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "old line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": "  " + CLEAN.replace(",", "    ").replace("\n", " \n  "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": 'x,tau,reward\n"0,5","1,25",-3\n"0,25",2,"4,5"\n1,"0,125",6\n',
    "title": "Throws on 3 May, second rig\n\n" + CLEAN,
    "padded metadata": "Report,,\nrate,100,\n,,\n" + CLEAN + ",,\n",
    "long title over spaces": "Throws with the second rig in May\n" + CLEAN.replace(",", " "),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "group names": "Settings,,Outcome\n" + CLEAN,
    "letter case": "X, Tau ,REWARD\n" + BODY,
    "units in names": "x (m),tau [s],reward\n" + BODY,
    "units below names": f"{HEADER}\nm,s,-\n{BODY}",
    "commented header": "# x [m] tau [s] reward\n" + BODY.replace(",", " "),
    "trailing separators": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "comment and empty rows": CLEAN.replace("\n1,", "\n\n  \n# paused\n1,"),
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, expected=()):
        (tmp_path / "runs.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(tmp_path / "runs.csv", expected)

    return read


def values_of(table):
    return np.transpose([table.numbers(table.column(name)) for name in NAMES]).tolist()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("expected", [(), NAMES])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_values(read, form, expected):
    assert values_of(read(FORMS[form], expected)) == VALUES


def test_a_table_with_no_header_keeps_its_first_row(read):
    table = read("A title\n" + BODY)
    assert (table.names, table.numbers(0).tolist()) == ([], [0.5, 0.25, 1])


def test_lines_count_titles_empty_rows_and_line_breaks_in_cells(read):
    assert read('Title\n\nx,y,note\n1,2,"a\nb"\n\n3,4,c\n').lines.tolist() == [4, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;tau\n1;0,5\n2;0,4s\n", r"line 3, column 'tau': '0,4s' is not a number"),
        ("x,tau\n1,oops\n2,3\n4,5\n", r"line 2, column 'tau': 'oops' is not a number"),
        ("x,tau\n1,2\n2,\n", r"line 3, column 'tau': the cell is empty"),
        ("x,tau\n1,inf\n2,3\n", "'inf' is not a number"),
        ("x,tau\n1,1_0\n2,3\n", "'1_0' is not a number"),
        ('x,tau\n0.5,"1,250"\n2,3\n', "line 2.*decimals or thousands"),
        ("x;tau\n0,5;1.250\n2;3\n", "line 2.*decimals or thousands"),
        ("x,tau\n1,2\n1,0,5\n3,4\n5,6\n", "line 3: it has 3 cells"),
        ("x,y,tau\n1,2,3\n1,2\n", "line 3: it has 2 cells"),
        ('x,tau\n1,"2\n3,4\n', "line 2.*quotation marks"),
        ("x,tau,tau\n1,2,3\n", "several columns named 'tau'"),
        ("x,y\n1,2\n", r"no column 'tau'; its columns are \['x', 'y'\]"),
        ("\n \n", "is empty"),
        ("x,tau\n1,2\n3,é\n".encode("cp1252"), "line 3: this is not UTF-8"),
        (b"PK\x03\x04 broken", "not a readable spreadsheet"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(read, text, message):
    def tau():
        table = read(text, ["x", "tau"])
        return table.numbers(table.column("tau"))

    with pytest.raises(InputError, match=message):
        tau()


def test_blanks_can_be_allowed(read):
    values = read("x,y\n1,\n2,n/a\n3,0.5\n").numbers(1, blanks=True)
    np.testing.assert_array_equal(values, [np.nan, np.nan, 0.5])


@pytest.mark.parametrize(
    "date",
    [
        "2025-01-31T14:30:00",
        "31/01/2025 14:30",
        "1/31/2025 2:30 PM",
        "31.01.2025 14:30:00",
        "31 Jan 2025 14:30",
        datetime(2025, 1, 31, 14, 30).astimezone(UTC).isoformat(),
    ],
)
def test_dates_are_read_as_they_are_written(read, date):
    table = read(f"x,when\n1,{date}\n", ["x", "when"])
    assert table.times(1).tolist() == [datetime(2025, 1, 31, 14, 30).timestamp()]


def test_the_order_of_day_and_month_is_never_guessed(read):
    with pytest.raises(InputError, match="line 2.*day or the month first"):
        read("x,when\n1,01/02/2025\n2,03/02/2025\n").times(1)
    settled = read("x,when\n1,01/02/2025\n2,13/02/2025\n").times(1)
    assert settled[0] == datetime(2025, 2, 1).timestamp()


def test_a_workbook_is_read_from_the_sheet_with_the_table(tmp_path):
    when = datetime(2025, 1, 31, 14, 30)
    rows = [["Throws"], [], [*NAMES, "when"], *([*row, when] for row in VALUES)]
    table = read_table(workbook(tmp_path / "a.xlsx", notes=[["see runs"]], runs=rows))
    assert values_of(table) == VALUES
    assert table.lines.tolist() == [4, 5, 6]
    assert table.times(3)[0] == when.timestamp()


def test_a_workbook_with_two_tables_needs_the_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", may=[NAMES, *VALUES[:2]], june=[NAMES, *VALUES])
    with pytest.raises(InputError, match=r"sheets \['may', 'june'\]"):
        read_table(path, NAMES)
    assert values_of(read_table(path, sheet="june")) == VALUES


def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="reaches cell XFD1048576"):
        read_table(tmp_path / "a.xlsx")


def test_tables_load_neither_scipy_nor_numba():
    code = "import sys, manyways.tables.reader; sys.exit(bool({'scipy', 'numba'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
