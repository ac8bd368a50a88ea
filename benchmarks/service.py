"""Load, crash and latency of the server: `python benchmarks/store.py PART...`.

Run it under `.ci/with-services`, which provides PostgreSQL and Label Studio. The parts are load,
latency and studio. Every annotator is simulated, and every request goes to loopback.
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
from statistics import median

import psutil
import sqlalchemy as sa
from flask.sessions import SecureCookieSessionInterface
from itsdangerous import URLSafeTimedSerializer

from augment import server
from augment.annotator import labelstudio
from augment.annotator.queue import intake
from augment.annotator.store import people
from augment.annotator.store.tables import Assignment, Label, Pair
from augment.annotator.web.accounts import Visitor
from augment.discourse.relation import Relation
from augment.selection import quotas
from augment.workspace import Workspace

TEXT = "A sentence of about the length that mined arguments have, give or take a few words."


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
            intake.Entry(
                Relation(id=f"p{i}", arg1=TEXT, arg2=TEXT, connective="so"), senses[i % 14], i
            )
            for i in range(pairs)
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


def annotators(workspace, ports, count):
    """Signed-in clients. Their cookies are made here: hashing passwords is beside the point."""
    app = server.create_app(workspace.path)
    cookies = SecureCookieSessionInterface().get_signing_serializer(app)
    token = URLSafeTimedSerializer(app.secret_key, salt="wtf-csrf-token").dumps("token")
    with workspace.writing() as session:
        users = [people.add(session, f"simulated-{uuid.uuid4().hex}") for _ in range(count)]
    signed = (
        cookies.dumps({"_user_id": Visitor(u).get_id(), "csrf_token": "token"}) for u in users
    )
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
    for database in ("sqlite", "postgresql"):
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
                        time.sleep(random.uniform(0.3, 0.8))
                        one.__exit__()
                        one.__enter__()
                    stop.set()
                acknowledged = {token for future in work for token in future.result()}
                seconds = time.perf_counter() - start
                with workspace.reading() as session:
                    stored = set(session.scalars(sa.select(Label.token))) - before
                    both = Counter(session.execute(sa.select(Label.pair_id, Label.user_id)).all())
                before |= stored
                per_pair = Counter(pair for pair, _ in both.elements())
                print(
                    f"{database}, {len(ports)} servers, {kills} kills:",
                    f"{len(acknowledged):,} labels in {seconds:.0f} s,",
                    f"lost {len(acknowledged - stored)},",
                    f"doubled {both.total() - len(both) + len(stored - acknowledged)},",
                    f"over the overlap {sum(n > 2 for n in per_pair.values())},",
                    f"statuses {dict(sum((c.statuses for c in clients), Counter()))}",
                    flush=True,
                )


def latency():
    for pairs, database in ((100_000, "sqlite"), (100_000, "postgresql"), (1_000_000, "sqlite")):
        with project(pairs, database) as workspace, Server(workspace) as server:
            (client,) = annotators(workspace, [server.port], 1)
            saves = median(label(client, 400).values())
            floor = median(timed(client.call, "/static/icon.svg") for _ in range(200))
            print(f"{database}, {pairs:,} pairs: save and next {1000 * saves:.1f} ms,", end=" ")
            print(f"against {1000 * floor:.1f} ms for a static file", flush=True)
            if pairs == 100_000:
                label_everything(workspace)
                for page in ("/progress", "/agreement"):
                    seconds = median(timed(client.call, page) for _ in range(3))
                    print(f"  {page} at 200,000 labels: {seconds:.2f} s", flush=True)
            assert set(client.statuses) == {200}


def label_everything(workspace):
    """Two labels on every pair that has none, written straight into the tables."""
    senses = workspace.label_set.level2
    with workspace.writing() as session:
        users = [people.add(session, f"simulated-{n}").id for n in range(10)]
        free = session.execute(sa.select(Pair.id, Pair.sense).filter_by(taken=0)).all()
        labels, seats, pairs = [], [], []
        for pair, sense in free:
            choices = (sense, sense if random.random() < 0.8 else random.choice(senses))
            outcome = sense if len(set(choices)) == 1 else None
            pairs.append({"id": pair, "taken": 2, "answers": 2, "outcome": outcome})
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
        {"load": load, "latency": latency, "studio": studio}[chosen]()
