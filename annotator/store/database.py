"""Opening, migrating and copying the database, on SQLite or PostgreSQL."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from augment.annotator.store.tables import Base, Fact, Pair, User
from augment.discourse.errors import UserError

REVISION = "0001"
"""The newest migration. Knowing it spares most commands from importing Alembic."""

# With stale statistics, as after a bulk load, PostgreSQL would sort the whole queue to find the
# first pair instead of reading it off the index. Forbidding that would in turn wake its compiler.
_POSTGRES_TURN = """SELECT pg_advisory_xact_lock(7102),
    set_config('enable_sort', 'off', true), set_config('jit', 'off', true)"""


class Database:
    def __init__(self, url: str, *, create: bool = True) -> None:
        """With `create` off, a SQLite file that does not exist reads as an empty database."""
        address = _address(url)
        self.sqlite = address.get_backend_name() == "sqlite"
        self._writer = threading.Lock()
        if self.sqlite and not Path(address.database or "").is_file():
            if not create:
                self.engine = sa.create_engine("sqlite://", poolclass=sa.StaticPool)
                Base.metadata.create_all(self.engine)
                return
            Path(address.database or "").parent.mkdir(parents=True, exist_ok=True)
            Path(address.database or "").touch(mode=0o600)
        try:
            self.engine = sa.create_engine(address, pool_size=10, pool_pre_ping=not self.sqlite)
            if self.sqlite:
                sa.event.listen(self.engine, "connect", _set_up_sqlite)
            self._migrate()
        except ModuleNotFoundError:
            raise UserError('PostgreSQL needs its driver: pip install ".[postgres]".') from None
        except sa.exc.DBAPIError as error:
            reason = str(error.orig).splitlines()[0]
            raise UserError(f"The database at {address} cannot be opened: {reason}") from None

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A snapshot, which neither waits for writers nor holds them up."""
        begin = "BEGIN" if self.sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        with Session(self.engine) as session:
            session.connection().exec_driver_sql(begin)
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction that is on disk when the block ends.

        Writers take turns, across threads and processes. Each takes milliseconds, and in return
        no code that writes has to reason about races.
        """
        lock = "BEGIN IMMEDIATE" if self.sqlite else _POSTGRES_TURN
        with self._writer, Session(self.engine, expire_on_commit=False) as session, session.begin():
            session.connection().exec_driver_sql(lock)
            yield session

    def token(self, name: str, size: int) -> str:
        """A random value of `size` bytes that is made on first use and then kept."""
        with self.writing() as session:
            if not (fact := session.get(Fact, name)):
                session.add(fact := Fact(name=name, value=secrets.token_hex(size)))
            return fact.value

    def copy_into(self, target: "Database") -> dict[str, int]:
        """Copy one snapshot into an unused database. Returns the rows of each table."""
        counts = {}
        with self.reading() as source, target.writing() as destination:
            if any(destination.scalar(sa.select(table.id).limit(1)) for table in (User, Pair)):
                raise UserError("That database already has people or pairs. Use a new workspace.")
            for table in Base.metadata.sorted_tables:
                destination.execute(table.delete())
                rows = source.execute(table.select().execution_options(yield_per=5000))
                counts[table.name] = 0
                for chunk in rows.mappings().partitions():
                    destination.execute(table.insert(), list(map(dict, chunk)))
                    counts[table.name] += len(chunk)
                if "id" in table.c and not target.sqlite:
                    sequence = sa.func.pg_get_serial_sequence(table.name, "id")
                    destination.execute(
                        sa.select(sa.func.setval(sequence, sa.func.max(table.c.id)))
                    )
        return counts

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        with self.reading() as session:
            tables = sa.inspect(session.connection()).get_table_names()
            if tables and "alembic_version" not in tables:
                raise UserError(f"{self.engine.url} holds another program's tables. Use another.")
            version = sa.text("SELECT version_num FROM alembic_version")
            if tables and session.scalar(version) == REVISION:
                return
        from alembic import command, config, util

        with self.writing() as session:
            settings = config.Config(attributes={"connection": session.connection()})
            settings.set_main_option("script_location", "augment.migrations:.")
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise UserError(
                    "The database was made by a newer discourse-augment. Upgrade to open it."
                ) from None


def _address(url: str) -> sa.URL:
    try:
        address = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        address = None
    if address and address.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return address.set(drivername="postgresql+psycopg")
    if (
        address
        and address.drivername == "sqlite"
        and address.database not in (None, "", ":memory:")
    ):
        return address
    raise UserError("The database URL must look like postgresql://HOST/NAME or sqlite:///FILE.")


def _set_up_sqlite(connection: Any, record: object) -> None:
    connection.isolation_level = None  # `reading` and `writing` begin transactions themselves.
    for pragma in (
        "busy_timeout=120000",
        "journal_mode=WAL",
        "synchronous=FULL",
        "foreign_keys=ON",
    ):
        connection.execute(f"PRAGMA {pragma}")
