"""The browser's answers while the database is away, in real Chromium against a real server."""

from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect

from tests.annotator.test_browser import browser, chromium, press, read, server, sign_in, team  # noqa: F401
from tests.annotator.test_storage import labels_in
from tests.conftest import serving

pytestmark = pytest.mark.service


def test_answers_wait_for_a_restored_database(sign_in, team, server, workspace, cli, tmp_path):  # noqa: F811
    page = sign_in("ana")
    read(page)
    cli("backup", tmp_path / "backup.db")
    press(page, "q")
    press(page, "q")
    expect(page.locator("#saved")).to_have_text("Saved")
    workspace.database_file.unlink()
    handed_out_since = {press(page, "s"), press(page, "b")}
    expect(page.get_by_role("alert")).to_contain_text("cannot use its database")
    expect(page.get_by_role("alert")).to_contain_text("2 answers are kept")
    server.kill()
    server.wait()
    cli("restore", tmp_path / "backup.db")
    with serving(workspace, urlparse(server.url).port):
        expect(page.locator("#saved")).to_have_text("Saved")
    assert labels_in(workspace) == len(handed_out_since) == 2
