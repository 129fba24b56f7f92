from pathlib import Path

import pytest

import manyways as mw


def test_trials_equal_those_asked_from_python(shell):
    twin = mw.Study(mw.Problem.read("plain.toml"), mw.PoWER(), seed=1)
    for reward in (-0.04, 2.0, 1e-9):
        trial = twin.ask()
        assert shell.json("ask s.study") == trial.to_dict()
        receipt = shell.json(f"tell s.study {trial.id} --reward {reward}")
        assert receipt == {"id": trial.id, "state": "told"}
        twin.tell(trial, reward)


def test_what_ask_prints_can_be_told_back_as_what_ran(shell):
    heading, *values = shell("ask s.study").stdout.splitlines()
    [asked] = mw.Study.open("s.study").pending()
    shell("tell s.study 0 --reward 1", *(f"--param={value.strip()}" for value in values))
    assert heading == "Trial 0"
    assert shell.json("trials s.study")[0]["w[1]"] == asked["w"][1]


def test_keys_and_batches(shell):
    assert shell.json("ask s.study --key k") == shell.json("ask s.study --key k")
    assert [trial["id"] for trial in shell.json("ask s.study --count 2")] == [1, 2]


def test_every_outcome_reaches_the_table(shell):
    shell("ask s.study --count 4")
    shell("tell s.study 0 --reward 1000 --info", '{"video": "0.mp4"}')
    shell("correct s.study 0 --reward 1")
    shell("fail s.study 1 --reason", "hit the wall")
    shell("discard s.study 2 --reason glare")
    rows = shell.json("trials s.study")
    assert [row["state"] for row in rows] == ["told", "failed", "discarded", "pending"]
    assert [row["reward"] for row in rows] == [1, None, None, None]
    assert (rows[0]["info"], rows[1]["reason"]) == ({"video": "0.mp4"}, "hit the wall")


def test_targets_and_the_context_that_really_held(shell):
    shell("new t.study aimed.toml --search creps")
    assert "'heat'" in shell.error("ask t.study")
    assert shell.json("ask t.study --context x=1 --context heat=20")["context"]["heat"] == 20
    shell("tell t.study 0 --reached x=1.5 --cost 1 --context x=0.5 --context heat=21")
    [row] = shell.json("trials t.study")
    assert (row["reward"], row["heat"]) == (-2, 21)
    assert 0 <= shell.json("ask t.study --context choose")["context"]["heat"] <= 40


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("tell s.study 1", 2, "give --reward"),
        ("tell s.study 1 --reward nan", 2, "run 'manyways fail'"),
        ("tell s.study 1 --reward 1,5", 2, "--reward"),
        ("tell s.study 1 --reward 1 --info {broken", 2, "begins like JSON"),
        ("tell s.study 1 --reward 1 --param a=2 --param w=0,0", 2, "outside its range"),
        ("tell s.study 1 --reward 1 --param a=1,w=0", 2, "repeat the option"),
        ("tell s.study 1 --reward 1 --param a=1 --param a=0", 2, "given twice"),
        ("tell s.study 1 --reward 1 --param choose", 2, "choose"),
        ("tell s.study 9 --reward 1", 3, "no trial 9"),
        ("tell s.study 0 --reward 2", 4, "run 'manyways correct'"),
        ("ask s.study --count 1000000", 2, "100,000"),
        ("ask s.study --count 2 --key k", 2, "one trial"),
        ("new s.study aimed.toml", 2, "another problem"),
        ("new n.study plain.toml --search best", 2, "PoWER"),
        ("ask absent.study", 6, "no study at absent.study"),
        ("add s.study plain.toml --column a", 2, "tau=Duration"),
        ("tel s.study", 2, "tell"),
    ],
)
def test_mistakes_get_one_line_and_change_nothing(shell, line, code, words):
    shell("ask s.study --count 2")
    shell("tell s.study 0 --reward 1")
    before = Path("s.study").read_bytes()
    assert words in shell.error(line, code=code)
    assert Path("s.study").read_bytes() == before
    assert [path.name for path in Path().glob("*.study")] == ["s.study"]


def test_new_keeps_a_study_that_is_there(shell):
    shell("ask s.study")
    assert shell.json("new s.study plain.toml")["trials"] == 1


def test_add_passes_on_its_options_and_says_what_it_read(shell):
    shell("new t.study aimed.toml")
    Path("runs.csv").write_text("Angle,x,landed,when\n1,1,1.5,2025-03-01\n2,1,,2025-03-02\n")
    line = "add t.study runs.csv --column a=angle --column reached_x=landed --context heat=20"
    said = shell(f"{line} --blank fail --time-column when").stdout
    assert "a from 'Angle'" in said
    assert "Added 2 trials (1 failed)." in said
    assert shell.json(f"{line} --blank fail")["known"] == 2
    assert shell.json("trials t.study")[0]["reward"] == -0.25
