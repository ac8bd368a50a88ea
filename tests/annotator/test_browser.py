"""The pages in real Chromium, against a real server."""

import shutil
from contextlib import ExitStack
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect, sync_playwright

from augment.annotator.answers import labels
from augment.annotator.store.tables import Label, Pair
from tests.annotator.conftest import CAUSE, CONTRAST, MANNER, Team
from tests.conftest import serving

pytestmark = pytest.mark.service
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def team(workspace):
    team = Team(workspace.database_url)
    team.fill(6, before="Earlier words.")
    return team


@pytest.fixture
def server(workspace, team):
    with serving(workspace) as server:
        yield server


@pytest.fixture
def sign_in(chromium, server, cli):
    errors = []

    def sign_in(name, role="annotator", **device):
        password = cli("user", "add", name, "--role", role, "--json").json["password"]
        page = contexts.enter_context(
            chromium.new_context(base_url=server.url, **device)
        ).new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto("/")
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(password)
        page.keyboard.press("Enter")
        page.wait_for_url(server.url)
        return page

    with ExitStack() as contexts:
        yield sign_in
    assert errors == []


def read(page):
    """Take as long over a pair as the quickest reader, and return its key."""
    expect(page.locator("#pair")).to_be_visible()
    page.wait_for_timeout(300)
    return page.locator("#pair").get_attribute("data-pair")


def press(page, *keys):
    pair = read(page)
    for key in keys:
        page.keyboard.press(key)
    return pair


def saved(page, team):
    expect(page.locator("#saved")).to_have_text("Saved", timeout=15000)
    columns = labels.standing(Pair.key, Label.choice, Label.direction, Label.second, Label.comment)
    return {key: tuple(rest) for key, *rest in team.ask(lambda s: s.execute(columns).all())}


def test_two_people_label_and_the_page_shows_their_alpha(sign_in, team):
    for name, keys in (("ana", "qqqsss"), ("ben", "qqssss")):
        page = sign_in(name)
        for key in keys:
            press(page, key)
        saved(page, team)
        expect(page.locator("#empty")).to_contain_text(
            "remaining" if name == "ana" else "Every pair"
        )
    page.get_by_role("link", name="Agreement").click()
    # Twelve labels, five of one sense and seven of the other, and one disagreement.
    expect(page.locator("#alpha")).to_have_text(f"{1 - 11 * 2 / (2 * 5 * 7):.3f}")
    expect(page.locator("#raw")).to_have_text("0.833")


def test_every_kind_of_answer_by_key(sign_in, team):
    page = sign_in("ana")
    two = press(page, "p", "q", "s")
    expect(page.locator(".chosen, #two[aria-pressed=true]")).to_have_count(0)
    directed = press(page, "l", "q", "2", "l")
    commented = press(page, "/", *"odd.", "Enter", "9")
    expect(page.locator("#comment")).to_have_value("")
    press(page, "k")
    expect(page.get_by_text("Earlier words.")).to_be_visible()
    press(page, ".")
    undone = press(page, "q", "u")
    assert press(page, "b") == undone
    assert saved(page, team) == {
        two: (CAUSE, None, CONTRAST, ""),
        directed: (CAUSE, "Result", None, ""),
        commented: ("meaning-changed", None, None, "odd."),
        undone: (MANNER, None, None, ""),
    }
    expect(page.locator("#done")).to_have_text("4")


def test_an_old_answer_can_be_revised(sign_in, team):
    page = sign_in("ana")
    pair = press(page, "q")
    saved(page, team)
    page.keyboard.press("h")
    page.locator(".answer").click()
    press(page, "b")
    expect(page.locator(".verdict")).to_have_text("Manner")
    assert team.ask(lambda s: s.execute(labels.standing(Pair.key, Label.choice)).all()) == [
        (pair, MANNER)
    ]


def test_a_double_click_and_a_second_tab_save_one_label(sign_in, team):
    page = sign_in("ana")
    tab = page.context.new_page()
    tab.goto("/")
    assert read(tab) == read(page)
    page.get_by_role("button", name="Contrast").dblclick()
    saved(page, team)
    press(tab, "s")
    assert len(saved(tab, team)) == 1


def test_answers_outlive_the_server_and_the_tab(sign_in, team, server, workspace):
    page = sign_in("ana")
    read(page)
    server.kill()
    pairs = {press(page, "q"), press(page, "s")}
    expect(page.get_by_role("alert")).to_contain_text("2 answers are kept")
    reopened = page.context.new_page()
    page.close()
    with serving(workspace, urlparse(server.url).port):
        reopened.goto("/")
        third = press(reopened, "b")
        assert set(saved(reopened, team)) == pairs | {third}


def test_practice_gives_feedback(sign_in, cli, sample):
    cli("gold", "--corpus", "sample", "--practice", 1, "--hidden", 0)
    page = sign_in("ana")
    practice = press(page, "8")
    expect(page.locator("#prompt")).to_contain_text("The corpus has")
    page.keyboard.press("Enter")
    assert read(page) != practice


def test_a_dispute_is_settled_by_key(sign_in, team):
    team.work("ana", CAUSE)
    team.work("ben", MANNER)
    page = sign_in("judge", "adjudicator")
    page.goto("/adjudicate")
    page.keyboard.press("q")
    expect(page.get_by_text("5 to settle")).to_be_visible()


def test_a_phone_can_label_and_no_page_scrolls_sideways(sign_in, team):
    team.work("ben", CAUSE)
    page = sign_in(
        "ana", "admin", viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True
    )
    read(page)
    page.get_by_role("button", name="Manner").tap()
    saved(page, team)
    for path in (
        "",
        "answers",
        "guidelines",
        "progress",
        "agreement",
        "adjudicate",
        "team",
        "account",
    ):
        page.goto(f"/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_a_suggested_connective_is_marked_as_the_models(workspace, sign_in, team):
    team.work("first"), team.work("second")
    team.fill(1, first=100, stripped=False, provenance={"suggested_by": "m"})
    workspace.settings_file.write_text("[annotation]\nblind_share = 0")
    expect(sign_in("ana").locator("#hint-note")).to_contain_text("the model’s guess")


def test_the_report_is_styled_and_its_plots_show(cli, sample, tiny, sign_in):
    cli("train", "--corpus", "sample", "--encoder", tiny)
    cli("report")
    page = sign_in("ana")
    page.get_by_role("link", name="Report").click()
    expect(page.locator("section").first).to_have_css("border-radius", "12px")
    expect(page.locator("img")).not_to_have_js_property("naturalWidth", 0)
    page.locator("details[open] > .pair > summary").first.click()
    expect(page.locator("details[open] > .pair blockquote").first).to_be_visible()
