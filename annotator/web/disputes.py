"""Adjudicating and browsing: the only pages that show other people's answers."""

import msgspec
from flask import abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from augment.annotator import guidelines
from augment.annotator.answers import adjudication, boundaries, search
from augment.annotator.store import people
from augment.annotator.store.tables import REAL, Bounds, Pair, Role
from augment.annotator.web.site import LARGEST, area, field, me, number, site
from augment.discourse.errors import UserError

blueprint = area("disputes", Role.ADJUDICATOR)
PAGE = 25
ONE = f"/adjudicate/<int(max={LARGEST}):pair_id>"


@blueprint.get("/adjudicate")
def adjudicate() -> ResponseReturnValue:
    """Leads to the next dispute's own address, so that Back returns to the same pair."""
    rules, after = site().rules(), number("after")
    while True:  # The search is too slow to hold the write lock, so someone else may be first.
        with site().database.reading() as session:
            if not (found := adjudication.next_dispute(session, rules, after, me(session))):
                waiting = adjudication.waiting(session, rules)
                return render_template("adjudicate.html", waiting=waiting, last=after)
        with site().database.writing() as session:
            pair, user = session.get_one(Pair, found.id), me(session)
            if adjudication.is_free(session, pair, user):
                adjudication.claim(session, pair, user)
                return redirect(url_for(".case", pair_id=pair.id, last=after or None))


@blueprint.get(ONE)
def case(pair_id: int, problem: str | None = None) -> str:
    rules = site().rules()
    with site().database.writing() as session:
        pair, user = _pair(session, pair_id), me(session)
        finished = pair.is_finished(rules.settings.overlap)
        if is_open := finished or search.is_open_to(session, pair, user, rules):
            adjudication.reveal(session, pair, user)
        if finished and not pair.outcome:
            adjudication.claim(session, pair, user)
    with site().database.reading() as session:
        setting = boundaries.setting(pair := _pair(session, pair_id))
        return render_template(
            "adjudicate.html",
            pair=pair,
            case=is_open and adjudication.case(session, pair),
            finished=finished,
            passage=setting and setting.for_editing(),
            guidelines=guidelines.current(session),
            waiting=adjudication.waiting(session, rules),
            last=number("last"),
            problem=problem,
        )


@blueprint.post(ONE)
def rule(pair_id: int) -> ResponseReturnValue:
    rules = site().rules()
    with site().database.writing() as session:
        pair = _pair(session, pair_id)
        seen = field("version") in ("", adjudication.case(session, pair).version)
        if seen and pair.is_finished(rules.settings.overlap):
            adjudication.rule(session, pair, me(session), field("choice"), rules, _bounds())
            return redirect(url_for(".adjudicate", after=pair_id))
    problem = (
        "Nothing was saved: an answer or the ruling has changed. This is the pair as it is now."
    )
    return case(pair_id, problem), 409


@blueprint.post(f"{ONE}/reveal")
def reveal(pair_id: int) -> ResponseReturnValue:
    with site().database.writing() as session:
        adjudication.reveal(session, _pair(session, pair_id), me(session))
    return redirect(url_for(".case", pair_id=pair_id))


@blueprint.get("/pairs")
def browse() -> str:
    rules = site().rules()
    try:
        query = msgspec.convert({name: field(name)[:500] for name in request.args}, search.Query)
    except msgspec.ValidationError:
        raise UserError(f"{field('state')!r} is not a state of a pair.") from None
    with site().database.reading() as session:
        found = search.find(session, query, me(session), rules, number("after"), PAGE + 1)
        shown = [pair.id for pair, is_open in found[:PAGE] if is_open]
        new = adjudication.unrevealed(session, shown, me(session))
    for pair_id in new:  # One transaction each, so that no save waits for them all.
        with site().database.writing() as session:
            adjudication.reveal(session, session.get_one(Pair, pair_id), me(session))
    with site().database.reading() as session:
        rows = [(p, p.id in shown and adjudication.case(session, p)) for p, _ in found[:PAGE]]
        return render_template(
            "browse.html",
            query=query,
            asked=msgspec.to_builtins(query),
            rows=rows,
            more=len(found) > PAGE,
            users=people.everyone(session),
        )


def _pair(session: Session, pair_id: int) -> Pair:
    pair = session.get(Pair, pair_id)
    if not pair or pair.stream not in REAL or pair.withdrawn:
        abort(404, "There is no such pair in the queue.")
    return pair


def _bounds() -> Bounds | None:
    try:
        given = field("bounds").split()
        return msgspec.convert(given, Bounds, strict=False) if given else None
    except msgspec.ValidationError:
        raise UserError("The boundaries must be four numbers.") from None
