"""Load, crash and latency of the server: `python benchmarks/service.py PART...`.

Run it under `.ci/with-services`, which provides PostgreSQL and Label Studio. The parts are load,
latency, studio, scale, tables and spammers.
Every annotator is simulated, and every request goes to loopback.
"""

import http.client
import json
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

import pandas as pd
import psutil
import sqlalchemy as sa
from flask.sessions import SecureCookieSessionInterface
from itsdangerous import URLSafeTimedSerializer
from msgspec.structs import replace

from augment import server
from augment.annotator import labelstudio
from augment.annotator.agreement import reliability
from augment.annotator.queue import intake
from augment.annotator.store import people
from augment.annotator.store.tables import Assignment, Label, Pair
from augment.discourse.relation import Relation, digest
from augment.selection import quotas
from augment.workspace import Workspace

DATABASES = os.environ.get("DATABASES", "sqlite postgresql").split()
CORPUS = Path(__file__).parents[1] / "demo" / "corpus.jsonl"
TEXT = "A sentence of about the length that mined arguments have, give or take a few words."
PAIR = Relation(
    arg1=TEXT,
    arg2=TEXT,
    connective="so",
    senses={"Contingency.Cause": 1.0},
    stripped=True,
    before=3 * TEXT,
    after=3 * TEXT,
    arg1_spans=((600, 683),),
    arg2_spans=((684, 767),),
    provenance={"passage": {"start": 0, "text": 16 * f"{TEXT} "}},
)


@contextmanager
def project(pairs, database="sqlite"):
    with tempfile.TemporaryDirectory() as folder:
        settings = f"[quota]\nadd = {pairs}\nshare = 1\n"
        if database == "postgresql":
            server, name = os.environ["TEST_POSTGRES_URL"], f"bench_{uuid.uuid4().hex}"
            engine = sa.create_engine(
                server.replace(":", "+psycopg:", 1), isolation_level="AUTOCOMMIT"
            )
            with engine.connect() as connection:
                connection.exec_driver_sql(f"CREATE DATABASE {name}")
            settings = f"database_url = '{server.rpartition('/')[0]}/{name}'\n{settings}"
        workspace = Workspace(folder)
        workspace.settings_file.write_text(settings)
        senses = workspace.label_set.level2
        entries = (
            intake.Entry(replace(PAIR, id=digest(str(i))), senses[i % 14], i) for i in range(pairs)
        )
        with workspace.writing() as session:
            intake.enqueue(session, entries, workspace.config.annotation)
        yield workspace


class Server:
    def __init__(self, workspace):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        augment = Path(sys.executable).with_name("augment")
        self.command = [augment, "-w", workspace.path, "serve", "--port", str(self.port)]

    def __enter__(self):
        self.process = subprocess.Popen(
            self.command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.process.stdout.readline()
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()


class Client:
    def __init__(self, port, headers):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.headers = {"Content-Type": "application/json", **headers}
        self.statuses = Counter()

    def call(self, path, body=None):
        """Like the labelling page, it sends the same request again while the server is away."""
        for _ in range(600):
            try:
                data = None if body is None else json.dumps(body).encode()
                self.connection.request("POST" if data else "GET", path, data, self.headers)
                response = self.connection.getresponse()
                reply = response.read()
                self.statuses[response.status] += 1
                return reply
            except (OSError, http.client.HTTPException):
                self.connection.close()
                time.sleep(0.1)
        raise TimeoutError(path)


def annotators(workspace, ports, count, role="annotator"):
    """Signed-in clients. Their cookies are made here: hashing passwords is beside the point."""
    app = server.create_app(workspace.path)
    cookies = SecureCookieSessionInterface().get_signing_serializer(app)
    token = URLSafeTimedSerializer(app.secret_key, salt="wtf-csrf-token").dumps("token")
    with workspace.writing() as session:
        users = [people.add(session, f"simulated-{uuid.uuid4().hex}", role) for _ in range(count)]
        sign_ins = [people.start_sign_in(session, user) for user in users]
    signed = (cookies.dumps({"_user_id": one, "csrf_token": "token"}) for one in sign_ins)
    name = app.config["SESSION_COOKIE_NAME"]
    return [
        Client(ports[i % len(ports)], {"Cookie": f"{name}={cookie}", "X-CSRFToken": token})
        for i, cookie in enumerate(signed)
    ]


def label(client, count, stop=None):
    """Returns the seconds that each acknowledged answer took, by its token."""
    acknowledged, reply = {}, json.loads(client.call("/api/next", {}))
    while len(acknowledged) < count and not (stop and stop.is_set()):
        choice = random.choice(["Contingency.Cause", "Expansion.Manner"])
        answer = {"token": uuid.uuid4().hex, "pair": reply["pairs"][0]["key"], "choice": choice}
        start = time.perf_counter()
        reply = json.loads(client.call("/api/answers", answer | {"seconds": 9}))
        acknowledged[answer["token"]] = time.perf_counter() - start
    return acknowledged


def load():
    for database in DATABASES:
        with (
            project(100_000, database) as workspace,
            Server(workspace) as one,
            Server(workspace) as two,
        ):
            before = set()
            for kills, ports in ((0, [one.port, two.port]), (20, [one.port])):
                clients, stop = annotators(workspace, ports, 50), threading.Event()
                start = time.perf_counter()
                with ThreadPoolExecutor(50) as pool:
                    work = [pool.submit(label, client, 1000, stop) for client in clients]
                    time.sleep(0 if kills else 15)
                    for _ in range(kills):
                        await_saves(workspace, random.randint(10, 30))
                        one.__exit__()
                        one.__enter__()
                    stop.set()
                acknowledged = {token for future in work for token in future.result()}
                seconds = time.perf_counter() - start
                with workspace.reading() as session:
                    stored = set(session.scalars(sa.select(Label.token))) - before
                    both = Counter(session.execute(sa.select(Label.pair_id, Label.user_id)).all())
                    real = set(session.scalars(sa.select(Pair.id).where(Pair.in_use())))
                before |= stored
                per_pair = Counter(pair for pair, _ in both.elements() if pair in real)
                print(
                    f"{database}, {len(ports)} servers, {kills} kills:",
                    f"{len(acknowledged):,} labels in {seconds:.0f} s,",
                    f"lost {len(acknowledged - stored)},",
                    f"doubled {both.total() - len(both) + len(stored - acknowledged)},",
                    f"over the overlap {sum(n > 2 for n in per_pair.values())},",
                    f"statuses {dict(sum((c.statuses for c in clients), Counter()))}",
                    flush=True,
                )


def await_saves(workspace, count):
    """A server that was killed after a fixed time might not have saved anything yet."""

    def saved():
        with workspace.reading() as session:
            return session.scalar(sa.select(sa.func.count(Label.id)))

    wanted = saved() + count
    while saved() < wanted:
        time.sleep(0.05)


def latency():
    pairs = 100_000
    for database in DATABASES:
        with project(pairs, database) as workspace, Server(workspace) as server:
            (client,) = annotators(workspace, [server.port], 1)
            saves = median(label(client, 400).values())
            floor = median(timed(client.call, "/static/icon.svg") for _ in range(200))
            print(f"{database}, {pairs:,} pairs: save and next {1000 * saves:.1f} ms,", end=" ")
            print(f"against {1000 * floor:.1f} ms for a static file", flush=True)
            assert set(client.statuses) == {200}


def scale():
    """200,000 labels by 200 people. The baseline for a save is the same save on a quiet server."""
    for database in DATABASES:
        with project(100_000, database) as workspace:
            with Server(workspace) as server:
                (saver,) = annotators(workspace, [server.port], 1)
                own = [pair["key"] for pair in json.loads(saver.call("/api/next", {}))["pairs"]]
            label_everything(workspace)
            with workspace.writing() as session:  # What is left is for the saver alone.
                session.execute(sa.update(Pair).where(Pair.key.in_(own)).values(taken=2))
            print(f"{database}, at a load average of {os.getloadavg()[0]:.1f}:", flush=True)
            with server:
                pages(server, workspace)
                saves(server, workspace, saver, own)
            held_out = ("import", "--source", "jsonl", CORPUS, "--name", "demo")
            measured("-w", workspace.path, *held_out)  # So that the guard has text to look for.
            print("  curate: {:.1f} s, {} MB".format(*measured("-w", workspace.path, "curate")))


def pages(server, workspace):
    (admin,) = annotators(workspace, [server.port], 1, "admin")
    start = time.perf_counter()
    while b'id="alpha"' not in admin.call("/agreement"):
        time.sleep(0.1)
    print(f"  agreement is worked out {time.perf_counter() - start:.1f} s after the server starts")
    for page in ("/agreement", "/progress", "/pairs?text=absent", "/pairs?state=disputed"):
        print(f"  {page}: {median(timed(admin.call, page) for _ in range(5)):.3f} s", flush=True)
    memory = psutil.Process(
        server.process.pid
    ).memory_info  # Without the worker, which is learning.
    before, start = memory().rss // 2**20, time.perf_counter()
    admin.connection.request("GET", "/labels.csv", headers=admin.headers)
    download = admin.connection.getresponse()
    size, first, most = len(download.read(1000)), time.perf_counter() - start, before
    while chunk := download.read(2**22):
        size, most = size + len(chunk), max(most, memory().rss // 2**20)
    print(
        f"  download: first rows after {first:.2f} s, {size / 2**20:.0f} MB in",
        f"{time.perf_counter() - start:.1f} s, while the server grows by {most - before} MB",
    )


def saves(server, workspace, saver, own):
    """One person revises their answers, and is told each time that the queue is finished."""
    tabs = annotators(workspace, [server.port], 200)
    readers = annotators(workspace, [server.port], 8, "admin")
    polling = [(tab, "/api/next", {}, 10) for tab in tabs]  # Three times as often as real tabs.
    others = ["/progress", "/pairs?text=absent", "/pairs?state=disputed", "/adjudicate"]
    others += ["/reliability", "/labels.csv", "/team", "/agreement"]

    def repeat(stop, client, path, body, pause):
        seconds = []
        stop.wait(random.uniform(0, pause))
        while not stop.is_set():
            seconds.append(timed(client.call, path, body))
            stop.wait(pause)
        return seconds

    for name, background in {
        "alone": [],
        "8 load Agreement, 200 poll": [(r, "/agreement", None, 1) for r in readers] + polling,
        "8 load other pages, 200 poll": [
            *((reader, path, None, 1) for reader, path in zip(readers, others, strict=True)),
            *polling,
        ],
    }.items():
        stop, seconds = threading.Event(), []
        with ThreadPoolExecutor(256) as pool:
            work = [pool.submit(repeat, stop, *job) for job in background]
            for n in range(300):
                choice = random.choice(workspace.label_set.level2)
                answer = {"token": uuid.uuid4().hex, "pair": own[n % len(own)], "choice": choice}
                seconds.append(timed(saver.call, "/api/answers", answer))
                time.sleep(0.04)
            stop.set()
        print(f"  a save, {name}: median {1000 * median(seconds):.0f} ms,", end=" ")
        print(f"99% under {1000 * quantiles(seconds, n=100)[-1]:.0f} ms", flush=True)
        if "Agreement" in name:
            slowest = max(max(future.result()) for future in work[:8])
            print(f"    the slowest Agreement page took {slowest:.2f} s")
    assert {status for c in (saver, *tabs, *readers) for status in c.statuses} <= {200, 302}


def tables():
    """`agreement --from` on a wide table and on one with many labels, beside a tiny one."""
    rng = random.Random(0)
    for items, persons, labels in ((10, 2, 2), (300, 500, 14), (13_000, 5, 200)):
        rows = (
            f"{item},p{person},x{item % labels if rng.random() < 0.6 else rng.randrange(labels)}"
            for item in range(items)
            for person in range(persons)
        )
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "labels.csv")).write_text(
                "\n".join(["item,annotator,label", *rows])
            )
            cost = "{:.1f} s, {} MB".format(*measured("-w", folder, "agreement", "--from", file))
        print(f"{items:,} items by {persons} people, {labels} labels: {cost}", flush=True)


def spammers(seeds=5, items=1000):
    """Seven people are right 55 to 85% of the time. Two guess, and one always says the same."""
    skill = {f"p{n}": 0.55 + 0.05 * n for n in range(7)} | dict.fromkeys(["s1", "s2", "s3"], 0)
    for votes in (2, 3, 5, 10):
        counts = Counter()
        for rng in map(random.Random, range(seeds)):
            truth = rng.choices(range(14), [1 / n for n in range(1, 15)], k=items)
            rows = [
                (item, name, right if rng.random() < skill[name] else guess, 9)
                for item, right in enumerate(truth)
                for name in rng.sample(sorted(skill), votes)
                for guess in [3 if name == "s3" else rng.randrange(14)]
            ]
            table = pd.DataFrame(rows, columns=["item", "annotator", "label", "seconds"])
            tops = {i: Counter(v).most_common(1)[0] for i, v in table.groupby("item")["label"]}
            for method, choices in {
                "majority": {item: top for item, (top, n) in tops.items() if 2 * n > votes},
                "commonest": {item: top for item, (top, _) in tops.items()},
                "weighted": reliability.fit(table).choices,
                "likeliest": reliability.fit(table, sure=0).choices,
            }.items():
                counts[method, "kept"] += len(choices)
                counts[method, "right"] += sum(truth[item] == c for item, c in choices.items())
            for person in reliability.by_person(table):
                low, high = person.interval
                counts[person.name[0]] += bool(person.flags)
                counts["covered"] += person.name[0] == "p" and low <= skill[person.name] <= high
        print(f"{votes} votes: flagged {counts['s']} of {3 * seeds} spammers,", end=" ")
        print(f"and {counts['p']} of {7 * seeds} others;", end=" ")
        print(f"{counts['covered']} of those have their true competence in its interval")
        for method in ("majority", "weighted", "commonest", "likeliest"):
            kept, right = counts[method, "kept"], counts[method, "right"]
            print(
                f"  {method} keeps {kept / seeds / items:.1%}, {right / kept:.1%} right", flush=True
            )


def measured(*arguments):
    """A command's seconds, and its peak memory in MB."""
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("augment"), *arguments]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        status, peak = Path(f"/proc/{process.pid}/status"), 0
        while process.poll() is None:
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status.read_text()))])
            time.sleep(0.02)
    assert process.returncode == 0
    return time.perf_counter() - start, peak // 1024


def label_everything(workspace):
    """Two labels on every pair that has none, written straight into the tables."""
    senses = workspace.label_set.level2
    with workspace.writing() as session:
        users = [people.add(session, f"simulated-{n}").id for n in range(200)]
        free = session.execute(sa.select(Pair.id, Pair.sense).filter_by(taken=0)).all()
        labels, seats, pairs = [], [], []
        for pair, sense in free:
            choices = (sense, sense if random.random() < 0.8 else random.choice(senses))
            outcome = sense if len(set(choices)) == 1 else None
            pairs.append(
                {"id": pair, "taken": 2, "answers": 2, "overlap_met": 2, "outcome": outcome}
            )
            for user, choice in zip(random.sample(users, 2), choices, strict=True):
                number, who = 10**6 + len(labels), {"pair_id": pair, "user_id": user}
                fixed = {
                    "comment": "",
                    "hinted": pair % 10 > 0,
                    "seconds": 9,
                    "origin": "simulated",
                }
                labels.append(
                    {"id": number, "token": str(number), "choice": choice, **who, **fixed}
                )
                seats.append({"state": "answered", "label_id": number, **who})
        session.execute(sa.insert(Label), labels)
        session.execute(sa.insert(Assignment), seats)
        session.execute(sa.update(Pair), pairs)


def studio(rounds=200):
    url, key = os.environ["TEST_LABEL_STUDIO_URL"], os.environ["TEST_LABEL_STUDIO_KEY"]
    os.environ.update(LABEL_STUDIO_URL=url, LABEL_STUDIO_API_KEY=key)
    with project(2000) as workspace, Server(workspace) as server:
        ours = median(label(annotators(workspace, [server.port], 1)[0], rounds).values())
        print(f"ours: {1000 * ours:.1f} ms in {megabytes(server.process.pid)} MB")
    with project(2000) as workspace:
        database = workspace.database()
        number = labelstudio.push(database, quotas.rules(workspace), "Benchmark")["project"]
    client = Client(int(re.search(r"\d+$", url)[0]), {"Authorization": f"Token {key}"})
    value = {
        "from_name": "choice",
        "to_name": "arg2",
        "type": "choices",
        "value": {"choices": ["Cause"]},
    }

    def next_and_save():
        task = json.loads(client.call(f"/api/projects/{number}/next/"))["id"]
        client.call(f"/api/tasks/{task}/annotations/", {"result": [value]})

    theirs = median(timed(next_and_save) for _ in range(rounds))
    assert set(client.statuses) == {200, 201}
    memory = megabytes(int(os.environ["TEST_LABEL_STUDIO_PID"]))
    print(f"Label Studio: {1000 * theirs:.1f} ms in {memory} MB")
    print(f"ours is {theirs / ours:.1f} times as fast")


def timed(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def megabytes(pid):
    process = psutil.Process(pid)
    return sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]) // 2**20


if __name__ == "__main__":
    for chosen in sys.argv[1:]:
        {f.__name__: f for f in (load, latency, studio, scale, tables, spammers)}[chosen]()
