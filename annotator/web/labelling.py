"""The labelling page, and the calls that it makes. It is all that a crowd's workers see."""

from hmac import compare_digest
from typing import Any

import msgspec
from flask import abort, render_template, request
from sqlalchemy.orm import Session

from augment.annotator import crowd, guidelines
from augment.annotator.answers import boundaries, labels
from augment.annotator.queue import empty, leases, progress
from augment.annotator.settings import Rules
from augment.annotator.store.tables import (
    WITHDRAWN,
    Assignment,
    Origin,
    Pair,
    Role,
    Stream,
    User,
    Worker,
)
from augment.annotator.web.site import area, field, me, number, signature, site

blueprint = area("labelling", Role.WORKER)
own = area("own", Role.ANNOTATOR)
blueprint.register_blueprint(own)
PAGE = 50


@own.get("/start")
def start() -> str:
    """Unlike the labelling page, it takes no pairs from those who came to work."""
    with site().database.reading() as session:
        user = me(session)
        done, practice = progress.answered_by(session, user), progress.practice(session, user)
    return render_template("start.html", done=done, practice=practice)


@blueprint.get("/")
def label() -> str:
    with site().database.reading() as session:
        user = me(session)
        part = crowd.worker(session, user)
        done = crowd.labels_of(session, part) if part else progress.answered_by(session, user)
        practice = progress.practice(session, user)
        if part:  # A score would tell a worker which answers to pass on to the next.
            practice = practice._replace(right=0)
        return _render_page(session, done=done, practice=practice._asdict(), part=part)


@own.get("/answers/<path:key>")
def revise(key: str) -> str:
    with site().database.reading() as session:
        assignment = labels.assignment_of(session, user := me(session), key.replace("\0", ""))
        pair, label = assignment.pair, assignment.label
        if label is None or label.choice == WITHDRAWN:
            abort(404, "You have not answered that pair.")
        names = ("choice", "direction", "second", "bounds", "comment")
        earlier = {name: getattr(label, name) for name in names}
        revising = _shown(pair, user, site().rules()) | {"earlier": earlier, "token": label.token}
        final = assignment.revealed or pair.public or pair.stream == Stream.PRACTICE
        return _render_page(session, revising=revising | {"final": final})


@own.get("/answers")
def answers() -> str:
    page = min(number("page"), 10**6)
    with site().database.reading() as session:
        given = labels.history(session, me(session), page, PAGE)
        return render_template("answers.html", own=given, page=page, more=len(given) == PAGE)


@blueprint.post("/api/next")
def upcoming() -> dict[str, Any]:
    """`showing` names the pair on their screen, which they may have answered somewhere else."""
    rules = site().rules()
    with site().database.reading(by_index=True) as session:
        user = me(session)
        part = crowd.worker(session, user)
        stale = {"answered": labels.has_answered(session, user, field("showing"))}
        is_ungraded = part and part.passed is None
        terms = _terms(session, user, part, rules)
        if not (is_ungraded or leases.may_have_work(session, user, rules, terms)):
            return _reply([], user, part, rules, session) | stale
    with site().database.writing() as session:
        user = me(session)
        leased = _lease(session, user, part := crowd.worker(session, user), rules)
    return _reply_later(leased, user, part, rules) | stale


@blueprint.post("/api/answers")
def save() -> dict[str, Any]:
    """Saves an answer and returns the next pairs. The reply leaves only after the commit."""
    try:
        answer = msgspec.json.decode(request.get_data(), type=labels.Answer)
    except msgspec.DecodeError as error:
        abort(422, f"The answer is malformed: {error}")
    rules = site().rules()
    with site().database.writing() as session:
        user = me(session)
        assignment = _assignment(session, user, answer)
        if part := crowd.worker(session, user):
            leases.take(assignment.pair, part.crowd.votes)  # Their lease may have lapsed.
        origin = Origin.CROWD if part else Origin.WEB
        notice = labels.record(session, assignment, answer, rules, origin)
        leased = _lease(session, user, part, rules)
    return _reply_later(leased, user, part, rules) | {"notice": notice}


@blueprint.post("/api/leave")
def leave() -> dict[str, Any]:
    with site().database.writing() as session:
        leases.leave(session, me(session))
    return {}


def _ticket(user: User, key: str) -> str:
    return signature(f"ticket/{user.name}/{key}")


def _assignment(session: Session, user: User, answer: labels.Answer) -> Assignment:
    """A database from a backup has not heard of the pairs that were handed out since."""
    if compare_digest((answer.ticket or "").encode(), _ticket(user, answer.pair).encode()):
        return leases.assign(session, labels.pair_with(session, answer.pair), user)
    return labels.assignment_of(session, user, answer.pair)


def _render_page(session: Session, **shown: object) -> str:
    words = crowd.connectives(site().rules().labels)
    current = guidelines.current(session)
    return render_template("label.html", guidelines=current, connectives=words, **shown)


def _terms(session: Session, user: User, part: Worker | None, rules: Rules) -> leases.Terms:
    if part:
        return crowd.terms(session, user, part, rules)
    return leases.Terms(rules.settings.pairs_ahead)


def _lease(session: Session, user: User, part: Worker | None, rules: Rules) -> list[Pair]:
    if part:
        crowd.grade(session, user, part)
    return leases.lease(session, user, rules, _terms(session, user, part, rules))


def _reply_later(
    pairs: list[Pair], user: User, part: Worker | None, rules: Rules
) -> dict[str, Any]:
    """Describe the pairs. This runs after the write lock is released."""
    with site().database.reading(by_index=True) as session:
        return _reply(pairs, user, part, rules, session)


def _reply(
    pairs: list[Pair], user: User, part: Worker | None, rules: Rules, session: Session
) -> dict[str, Any]:
    reply: dict[str, Any] = {
        "pairs": [_shown(pair, user, rules, is_worker=bool(part)) for pair in pairs],
        "guidelines": labels.guidelines_version(session),
        "reason": None,
    }
    if part and not pairs:
        return reply | {"finish": {"passed": bool(part.passed), "code": crowd.code(part)}}
    return reply if pairs else reply | {"reason": empty.reason(session, user, rules)}


def _shown(pair: Pair, user: User, rules: Rules, *, is_worker: bool = False) -> dict[str, Any]:
    """All that the browser learns of a pair. What must stay hidden is never sent."""
    relation, is_practice = pair.relation, pair.stream == Stream.PRACTICE
    shown = {
        "key": pair.key,
        "ticket": _ticket(user, pair.key),
        "arg1": relation.arg1,
        "arg2": relation.arg2,
        "arg2First": relation.arg2_first,
        "before": relation.before,
        "after": relation.after,
        "practice": is_practice,
    }
    if is_worker:
        return shown
    setting = boundaries.setting(pair, relation)
    return shown | {
        "hint": relation.connective if leases.is_hinted(pair, rules) else None,
        "solution": pair.sense if is_practice else None,
        "passage": setting and setting.for_editing(),
    }
