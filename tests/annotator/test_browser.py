"""The pages in real Chromium, against a real server."""

import shutil
import subprocess
import threading
from contextlib import ExitStack
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect, sync_playwright
from sqlalchemy import func, select
from werkzeug.middleware.http_proxy import ProxyMiddleware
from werkzeug.security import generate_password_hash
from werkzeug.serving import make_server

from augment.annotator.answers import labels
from augment.annotator.store import people
from augment.annotator.store.tables import Label, Pair
from tests.annotator.conftest import CAUSE, CONTRAST, MANNER, PASSWORD, PATIENCE, Team, until
from tests.conftest import serving

pytestmark = pytest.mark.service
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


def test_two_people_label_and_the_page_shows_their_alpha(database_url, sign_in, team):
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
    directed = press(page, "l", "q", "/", *"1 or 2", "Enter", "2", "l")
    commented = press(page, "/", *"odd.", "Enter", "9")
    expect(page.locator("#comment")).to_have_value("")
    press(page, "k")
    expect(page.get_by_text("Earlier words.")).to_be_visible()
    press(page, ".")
    undone = press(page, "/", *"hm", "Enter", "q")
    press(page, "u")
    expect(page.locator("#comment")).to_be_visible()
    assert press(page, "b") == undone
    one_after_all = press(page, "p", "q", "p")
    assert saved(page, team) == {
        two: (CAUSE, None, CONTRAST, ""),
        directed: (CAUSE, "Result", None, "1 or 2"),
        commented: ("meaning-changed", None, None, "odd."),
        undone: (MANNER, None, None, "hm"),
        one_after_all: (CAUSE, None, None, ""),
    }
    expect(page.locator("#done")).to_have_text("5")


def test_revising_keeps_what_is_not_changed(sign_in, team):
    (pair,) = team.work("ana", most=1)
    team.answer("ana", pair, CAUSE, direction="Result", second=MANNER)
    page = sign_in("ana")

    def revise(*keys):
        page.goto("/answers")
        page.locator(".answer").click()
        expect(page.locator("#prompt")).to_contain_text("Cause (Result) + Manner")
        for key in keys:
            press(page, key)
        page.wait_for_url("**/answers")
        return stored(team)[pair]

    assert revise("/", "x", "Enter") == (CAUSE, "Result", MANNER, "x")
    assert revise("q", "Enter", "Enter") == (CAUSE, "Result", MANNER, "x")
    assert revise("p", "s") == (CONTRAST, None, None, "x")


def test_slips_of_the_hand_are_ignored(sign_in, team):
    page = sign_in("ana")
    for keys in ("ss", "bb", "uu", "l22", "1"):
        press(page, *keys)
    read(page)
    page.get_by_role("button", name="Contrast").dblclick()
    assert sorted(saved(page, team).values()) == [
        (CONTRAST, None, None, ""),
        (CONTRAST, None, None, ""),
        ("Temporal.Asynchronous", "Precedence", None, ""),
    ]


def test_a_pair_that_arrives_late_blocks_an_answer_but_not_an_undo(sign_in, team):
    page = sign_in("ana")
    read(page)
    page.context.set_offline(True)
    kept, _ = press(page, "s"), press(page, "b")
    expect(page.locator("#pair")).to_be_hidden()
    page.context.set_offline(False)
    saved(page, team)
    expect(page.locator("#pair")).to_be_visible()
    page.keyboard.type("qu")
    assert saved(page, team) == {kept: (CONTRAST, None, None, "")}


def test_a_second_tab_and_a_second_browser_overwrite_nothing(sign_in, team):
    page, far = sign_in("ana"), sign_in("ana")
    tab = page.context.new_page()
    tab.goto("/")
    assert read(tab) == read(page) == read(far)
    far.context.set_offline(True)
    first = press(far, "b")
    press(page, "q")
    expect(tab.locator("#pair")).not_to_have_attribute("data-pair", first)
    assert read(tab) == read(page) != first
    saved(page, team)
    far.context.set_offline(False)
    expect(far.get_by_role("alert")).to_contain_text("another window")
    assert stored(team) == {first: (CAUSE, None, None, "")}


def test_a_tab_stops_when_someone_else_signs_in(sign_in, team):
    page = sign_in("ana")
    pair = press(page, "q")
    saved(page, team)
    sign_in("ben", page=page.context.new_page())
    expect(page.get_by_role("dialog")).to_contain_text("belongs to ana")
    press(page, "Escape", "Escape", "s", "u")
    assert not page.evaluate("Object.keys(localStorage).some((key) => /\\d{13}/.test(key))")
    assert stored(team) == {pair: (CAUSE, None, None, "")}


def test_habits_last_and_keys_work_on_a_cyrillic_layout(sign_in, team):
    page = sign_in("ana")
    press(page, "k", "l")
    page.reload()
    pair = read(page)
    expect(page.get_by_text("Earlier words.")).to_be_visible()
    page.dispatch_event("body", "keydown", {"key": "й", "code": "KeyQ"})
    page.keyboard.press("1")
    assert saved(page, team) == {pair: (CAUSE, "Reason", None, "")}


def test_boundaries_are_fixed_by_key_and_by_selecting(sign_in, team):
    team.work("ana"), team.work("ben")
    around = {
        "before": "We 🚲 left. It was dark, and it rained.",
        "after": "Then, at last, we slept.",
    }
    team.fill(1, first=9, **around)
    ana, ben = sign_in("ana"), sign_in("ben")
    press(ana, "f", "ArrowUp", "ArrowRight", "4", "ArrowDown", "Shift+ArrowLeft", "Enter")
    expect(ana.locator("#arg1")).to_have_text("and it rained. First part 9.")
    expect(ana.locator("#arg2")).to_have_text("Second part 9. Then, at last, we")
    press(ben, "f")
    words = ben.locator("#passage span")
    words.filter(has_text="rained").drag_to(words.filter(has_text="9.").first)
    press(ben, "q", "Enter")
    expect(ben.locator("#arg1")).to_have_text("rained. First part 9.")
    for page in (ana, ben):
        press(page, "q")
        saved(page, team)
    judge = sign_in("judge", "adjudicator")
    judge.goto("/adjudicate")
    judge.get_by_role("radio", name="ben").check()
    press(judge, "f", "ArrowUp", "Enter", "q")
    expect(judge.get_by_text("No disagreement")).to_be_visible()
    assert team.curated().relations[-1].arg1 == "It was dark, and it rained. First part 9."


def test_answers_outlive_the_server_and_the_tab(sign_in, team, server, workspace):
    team.fill(100, first=6)
    page = sign_in("ana")
    # It asks for two more only once it has the ones before.
    until(lambda: team.ask(lambda session: session.scalar(select(func.sum(Pair.taken)))) >= 8)
    server.kill()
    pairs = {press(page, "q") for _ in range(6)}
    expect(page.get_by_role("alert")).to_contain_text("6 answers are kept")
    reopened = page.context.new_page()
    page.close()
    with serving(workspace, urlparse(server.url).port):
        reopened.goto("/")
        third = press(reopened, "b")
        assert set(saved(reopened, team)) == pairs | {third}


def test_practice_has_an_introduction_a_count_feedback_and_a_score(sign_in, team, cli, sample):
    cli("gold", "--corpus", "sample", "--practice", 2, "--hidden", 0)
    page = sign_in("ana")
    expect(page.get_by_text("The first 2 pairs are practice")).to_be_visible()
    for number in (1, 2):
        expect(page.locator("#hint-note")).to_contain_text(f"practice, {number} of 2")
        press(page, "8")
        expect(page.locator("#prompt")).to_contain_text("The corpus has")
        press(page, "/", *"qs", "Enter", "Enter")
    expect(page.locator("#prompt")).to_contain_text("Practice is over, with 0 of 2 right")
    assert saved(page, team) == {}
    comments = labels.current(Label.comment, streams=["practice"])
    assert team.ask(lambda session: session.scalars(comments).all()) == ["qs", "qs"]


def test_back_returns_to_the_pair_that_was_ruled_on(database_url, sign_in, team):
    team.work("ana", CAUSE), team.work("ben", MANNER)
    page = sign_in("judge", "adjudicator")
    page.goto("/adjudicate")
    first = press(page, "q")
    expect(page.get_by_text("5 to settle")).to_be_visible()
    page.go_back()
    assert press(page, "s") == first
    page.wait_for_url("**/adjudicate/2*")
    press(page, "h")
    page.locator(".found").click()
    expect(page.locator(".status")).to_contain_text("Ruled by judge: Contrast")


def test_a_phone_can_label_and_nothing_is_off_screen(sign_in, team):
    team.work("ben", CAUSE)
    page = sign_in("ana", "admin", **PHONE)
    read(page)
    button = page.get_by_role("button", name="Meaning changed")
    unlit = button.evaluate("(button) => getComputedStyle(button).borderColor")
    button.tap()
    saved(page, team)
    expect(page.locator("#arg1")).to_be_in_viewport(ratio=1)
    expect(button).to_have_css("border-color", unlit)
    paths = page.locator("nav a").evaluate_all("(links) => links.map((link) => link.href)")
    for path in [*paths, "/guidelines/edit"]:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        expect(page.locator("nav a").last).to_be_in_viewport(ratio=1)


def test_a_worker_goes_from_the_link_to_the_code(sign_in, browser, team):
    admin = sign_in("root", "admin")
    admin.goto("/crowds")
    typed = {"Name": "Pilot", "Consent text": "Terms.", "Pairs a worker": "2", "Pass mark": "0"}
    for label, text in (typed | {"Completion code": "C0DE"}).items():
        admin.get_by_label(label).fill(text)
    admin.get_by_role("button", name="Make its link").click()
    page = browser(**PHONE)
    page.goto(admin.get_by_label("Join link").input_value() + "?PROLIFIC_PID=5f3a")
    page.get_by_label("I consent").check()
    page.get_by_role("button", name="Start").tap()
    for done, word in enumerate(("as a result", "by contrast")):
        expect(page.locator("#done")).to_have_text(str(done))
        read(page)
        page.get_by_role("button", name=word).tap()
    expect(page.locator("#code")).to_have_text("C0DE")
    assert {said[:2] for said in stored(team).values()} == {(CAUSE, "Result"), (CONTRAST, None)}


def test_signing_in_and_labelling_behind_a_proxy_that_ends_https(
    sign_in, team, workspace, tmp_path
):
    files = (str(tmp_path / "certificate"), str(tmp_path / "key"))
    request = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run(["openssl", "req", *request, "-out", files[0], "-keyout", files[1]], check=True)
    forwarded = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "127.0.0.9"}
    with serving(workspace, 0, "--behind-proxy") as behind:
        target = {"target": behind.url, "host": None, "headers": forwarded}
        target |= {"remove_prefix": False, "ssl_context": None}

        def relay(environ, start):
            middleware = ProxyMiddleware(None, {}, timeout=PATIENCE)
            return middleware.proxy_to(target, environ["PATH_INFO"], "/")(environ, start)

        proxy = make_server("127.0.0.1", 0, relay, threaded=True, ssl_context=files)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        address = f"https://127.0.0.1:{proxy.port}/"
        try:
            page = sign_in("ana", base_url=address, ignore_https_errors=True)
            pair = press(page, "q")
            assert list(saved(page, team)) == [pair] and page.url == address
            assert all(cookie["secure"] for cookie in page.context.cookies())
        finally:
            proxy.shutdown()


def test_the_report_is_styled_and_its_plots_show(cli, sample, tiny, sign_in):
    cli("train", "--corpus", "sample", "--encoder", tiny)
    cli("report")
    page = sign_in("ana")
    page.get_by_role("link", name="Report").click()
    expect(page.locator("section").first).to_have_css("border-radius", "12px")
    expect(page.locator("img")).not_to_have_js_property("naturalWidth", 0)
    page.locator("details[open] > .pair > summary").first.click()
    expect(page.locator("details[open] > .pair blockquote").first).to_be_visible()
    page.get_by_role("link", name="Back to the workbench").click()
    expect(page.get_by_role("heading", name="Progress")).to_be_visible()
