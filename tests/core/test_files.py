import pytest

from manyways.core.errors import MissingExtraError, needs_extra
from manyways.core.files import read_bytes, write_bytes
from tests.toy import toy_study


def test_a_file_over_its_limit_is_refused(tmp_path):
    (tmp_path / "f").write_bytes(b"12345")
    with pytest.raises(ValueError, match="limit of 4"):
        read_bytes(tmp_path / "f", 4)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write_bytes(tmp_path / "f", b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(ValueError, match="No space"):
        write_bytes(tmp_path / "f", b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_slip_of_the_name_never_overwrites_a_study(tmp_path):
    toy_study(path=tmp_path / "a.study")
    with pytest.raises(ValueError, match="holds a study"):
        write_bytes(tmp_path / "a.study", b"{}")


def test_a_missing_extra_gives_the_install_command():
    with pytest.raises(MissingExtraError, match=r'pip install ".\[plot\]"'), needs_extra("plot"):
        __import__("no_such_plotting_library")
