import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import manyways as mw
from manyways.report import render, write_report
from tests.toy import SQUARE, bowl, toy_study

AWKWARD = '<script>$\\frac{$</script> & "{{7*7}}" 角度'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.figures = set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(dict(attributes)["src"].split(",")[1]))
            self.figures.append([text.text for text in svg.findall(".//{*}text")])

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text_in_the_page_and_in_its_figures(tmp_path):
    problem = mw.Problem({"$a^$<b>": (0, 1)}, {"cost in $ or \\$": (0, 1)})
    with toy_study(problem, path=tmp_path / "<i>.study") as study:
        study.run(lambda trial: mw.Result(bowl(trial), info={"note": "<u>"}), 20)
        study.fail(study.ask([0.5]), AWKWARD)
        write_report(study, tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    page = Page(html)
    assert not page.tags & {"script", "i", "u"}
    assert all(text in page.text for text in (AWKWARD, "<i>.study", "$a^$<b>", "<u>"))
    assert {"$a^$<b>", "cost in $ or \\$"} <= set(page.figures[4])
    assert all(re.match("data:|#", url) for url in re.findall('(?:src|href)="(.*?)"', html))


WIDE = {"w": mw.Range(-1, 1, size=14), "k": mw.Range(0.1, 9, log=True), "fixed": (2, 2)}
STEPPED = {"gear": mw.Range(1, 6, step=1), "k": mw.Range(1, 64, log=True, step=1)}
THREE = {"c": mw.Range(0, 1, size=2), "load": mw.Range(1, 100, log=True), "still": (1, 1)}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("search", "problem", "trials", "figures"),
    [
        (mw.PoWER(), mw.Problem(WIDE, minimize=True), 60, 4),
        (mw.SplitMergeEM(), mw.Problem({"a": (0, 1)}, drift=True), 60, 4),
        (mw.CREPS(), mw.Problem(SQUARE.params, THREE), 60, 10),
        (mw.BOCPS(), mw.Problem(STEPPED), 12, 4),
        (mw.Mixture(), mw.Problem({"a": (0, 1)}, {"c": (0, 1)}), 200, 6),
        (None, mw.Problem({"a": (0, 1)}, {"c": (0, 1)}, targets=["c"]), 1, 5),
    ],
)
def test_every_search_and_shape_of_problem_gets_its_figures(search, problem, trials, figures):
    def task(trial):
        if trial.id % 7 == 3:
            raise mw.TrialFailed("slipped")
        return mw.Result(reached=trial.params) if problem.targets else bowl(trial)

    study = mw.Study(problem, search, seed=0)
    study.run(task, trials)
    page = Page(render(study))
    assert len(page.figures) == figures
    assert (
        f"Way {study.policy().optima(problem.context_box.read_or_middle(None))[0].label}"
        in page.text
    )
    assert not re.search(r"\bnan\b|\binf\b", page.text)


@pytest.mark.filterwarnings("error")
def test_rewards_at_the_limits_of_a_float_are_drawn():
    study = toy_study()
    study.run(lambda trial: -np.finfo(float).max if trial.id % 3 else 1e-12 * bowl(trial), 30)
    assert "20 off the scale" in Page(render(study)).figures[0]


def test_before_any_success_it_says_what_to_do():
    study = toy_study()
    assert "Ask for one" in render(study)
    study.fail(study.ask(), "jammed")
    page = Page(render(study))
    assert "No trial has succeeded, and 1 failed" in page.text
    assert "jammed" in page.text


def test_without_the_users_own_search_it_still_shows_the_trials(tmp_path):
    with toy_study(path=tmp_path / "own.study") as study:
        study.run(bowl, 5)
    with mw.Study.open(tmp_path / "own.study") as study:
        page = Page(render(study))
    assert "There is no policy" in page.text
    assert len(page.figures) == 2


def test_a_context_outside_its_range_is_an_error_and_not_a_page():
    study = toy_study(mw.Problem(SQUARE.params, {"c": (0, 1)}))
    with pytest.raises(mw.InputError, match="context 'c' is 3"):
        render(study, context=[3])


def test_the_page_stays_small_however_many_trials_and_reasons_there_are():
    study = mw.Study(SQUARE, mw.PoWER(), seed=0)
    study.run(bowl, 20_000, batch=5000)
    for trial in study.ask_many(1000):
        study.fail(trial, f"{trial.id} " * 1000)
    html = render(study)
    assert len(html) < 1e6
    assert "And 988 rarer reasons" in html
