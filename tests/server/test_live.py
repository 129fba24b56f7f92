import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import manyways as mw

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on the PATH")
expect.set_options(timeout=120_000)  # the first report compiles, perhaps on a busy machine

MARKUP = '<img src=x onerror="window.ran=1">'
PLAIN = mw.Problem({MARKUP: (0, 1), "w": mw.Range(0, 1, size=2)})
AIMED = mw.Problem({"angle": (0, 90)}, {"x": (1, 3)}, targets=["x"])


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, launch, tmp_path):
    pages, faults = [], []

    def visit(problem, width, token=None):
        study = mw.Study(problem, mw.CREPS(), tmp_path / "rig.study", seed=0)
        url, _ = launch(study.path, *(["--token", token] if token else []))
        login = token and {"username": "", "password": token}
        page = browser.new_page(viewport={"width": width, "height": 800}, http_credentials=login)
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(url, timeout=120_000)
        pages.append(page)
        return page, study

    yield visit
    for page in pages:
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth && !window.ran")
        page.close()
    assert not faults


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def card(page, title):
    found = page.locator("#trials form", has=page.get_by_role("heading", name=title))
    expect(found).to_be_visible()
    return found


def test_at_a_desk_one_asks_tells_corrects_and_fails(visit):
    page, study = visit(PLAIN, 1280)
    press(page, "Ask")
    first = card(page, "Trial 0")
    expect(first.locator("dd").first).to_have_text(f"{study.pending()[0].params[0]:.6g}")
    for typed in ("", "1,250", "3 m"):
        first.get_by_label("reward").fill(typed)
        press(first, "Tell")
        expect(first.get_by_role("alert")).to_contain_text(typed or "empty")
    first.get_by_label("reward").fill("-15")
    page.keyboard.press("Enter")
    card(page, "Trial 0 is told").get_by_label("reward").fill("-1,5")
    press(first, "Correct")
    card(page, "Trial 0 is corrected")

    press(page, "Ask")
    second = card(page, "Trial 1")
    second.get_by_label("what went wrong").fill(MARKUP)
    press(second, "Fail")
    expect(page.locator("#report")).to_contain_text("2 trials, 1 failed")
    table = study.table()
    assert (table["reward"][0], table["reason"][1]) == (-1.5, MARKUP)


def test_on_a_phone_with_a_token_the_page_follows_the_rig_and_survives_a_lost_answer(visit):
    page, study = visit(AIMED, 360, token="sesame")
    page.locator("#ask").get_by_label("x").fill("9")
    press(page, "Ask")
    expect(page.locator("#ask").get_by_role("alert")).to_contain_text("outside its range")

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/ask", lose_the_answer, times=1)
    page.locator("#ask").get_by_label("x").fill("2")
    press(page, "Ask")
    expect(page.locator("#ask").get_by_role("alert")).to_contain_text("safe to try again")
    with page.expect_response("**/ask"):
        press(page, "Ask")
    assert study.status()["trials"] == 1

    mine = card(page, "Trial 0 · x = 2")
    mine.get_by_label("reached x").fill("2.5")
    other = study.ask([1.5])
    card(page, "Trial 1 · x = 1.5")
    study.discard(other)
    expect(page.locator("#trials form")).to_have_count(1)
    mine.get_by_text("It ran with other values").click()
    mine.get_by_label("angle").fill("45")
    press(mine, "Tell")  # with what was typed before the page changed
    card(page, "Trial 0 is told")
    assert (study.table()["reward"][0], study.table()["angle"][0]) == (-0.25, 45)
