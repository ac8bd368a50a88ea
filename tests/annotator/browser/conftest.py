import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.security import generate_password_hash

from augment.annotator.answers import labels
from augment.annotator.store import people
from augment.annotator.store.tables import Label, Pair
from tests.annotator.conftest import PASSWORD, PATIENCE, Team
from tests.conftest import serving

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
QUICK_HASH = generate_password_hash(PASSWORD, "pbkdf2:sha256:1")
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
# The slip guard's clock moves only when a test reads, so no result depends on the machine's speed.
STILL_CLOCK = "globalThis.elapsed = 0; performance.now = () => elapsed"
expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def team(workspace):
    """On SQLite, and also on PostgreSQL in a test that asks for `database_url` first."""
    team = Team(workspace.database_url)
    team.fill(6, before="Earlier words.")
    yield team
    team.database.close()


@pytest.fixture
def server(workspace, team):
    with serving(workspace) as server:
        yield server


@pytest.fixture
def browser(chromium, server):
    """Opens a page in a browser of its own. An error in any script fails the test."""
    errors = []

    def browser(**device):
        context = contexts.enter_context(chromium.new_context(**{"base_url": server.url, **device}))
        context.set_default_timeout(1000 * PATIENCE)
        context.add_init_script(STILL_CLOCK)
        context.on("weberror", lambda error: errors.append(error.error))
        return context.new_page()

    with ExitStack() as contexts:
        yield browser
    assert errors == []


@pytest.fixture
def sign_in(browser, team):
    def sign_in(name, role="annotator", page=None, **device):
        with team.database.writing() as session:
            user = people.named(session, name) or people.add(session, name, role)
            user.password_hash = QUICK_HASH
        page = page or browser(**device)
        page.goto("/sign-in")
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Start labelling").click()
        page.wait_for_url("/")
        return page

    return sign_in


def read(page):
    """Take as long over a pair as the quickest reader, and return its key."""
    expect(page.locator("#pair")).to_be_visible()
    page.wait_for_load_state()
    return page.locator("#pair").evaluate("(pair) => ((elapsed += 300), pair.dataset.pair)")


def press(page, *keys):
    pair = read(page)
    for key in keys:
        page.keyboard.press(key)
    return pair


def saved(page, team):
    expect(page.locator("#saved")).to_have_text("Saved")
    return stored(team)


def stored(team):
    columns = labels.current(Pair.key, Label.choice, Label.direction, Label.second, Label.comment)
    return {key: tuple(rest) for key, *rest in team.ask(lambda s: s.execute(columns).all())}
