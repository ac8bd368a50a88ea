"""The Model page: what the worker is doing, the last verdict, and a button for a round."""

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from augment.annotator.store.tables import Role
from augment.annotator.web.site import require
from augment.background.board import Board
from augment.workspace import Workspace


def blueprint(workspace: Workspace) -> Blueprint:
    pages, board = Blueprint("model", __name__, template_folder="templates"), Board(workspace)
    pages.before_request(lambda: require(Role.ADMIN))

    @pages.get("/model")
    def show() -> str:
        return render_template("model.html", board=board, workspace=Workspace(workspace.path))

    @pages.post("/model")
    def start_round() -> ResponseReturnValue:
        if board.has_worker and board.status.doing != "round":
            board.round_wanted = True
        return redirect(url_for(".show"))

    return pages
