import asyncio
from contextlib import contextmanager
from functools import partial

from scenarios import URL, run
from sqlalchemy import create_engine, make_url
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import Session, scoped_session, sessionmaker
from weave_sqlalchemy import emit

url = make_url(URL).set(drivername="postgresql+psycopg")
engine = create_engine(url)
AUTOCOMMIT = {"isolation_level": "AUTOCOMMIT"}


@contextmanager
def transaction(engine=engine):
    with Session(engine) as session, session.begin():
        yield partial(emit, session)


def in_session(engine):
    def attempt(event):
        with transaction(engine) as emit_here:
            emit_here(**event)

    return attempt


def on_connection(event, **options):
    with engine.connect().execution_options(**options) as connection, connection.begin():
        emit(connection, **event)


def in_scoped_session(event):
    session = scoped_session(sessionmaker(engine))
    with session.begin():
        emit(session, **event)


def after_rollback(event):
    with Session(engine) as session:
        session.connection()
        session.rollback()
        emit(session, **event)
        session.commit()


async def with_asyncio(event, **options):
    engine = create_async_engine(url, **options)
    try:
        async with AsyncSession(engine) as session, session.begin():
            await session.run_sync(emit, **event)
    finally:
        await engine.dispose()


run(
    transaction,
    inside={
        "connection": on_connection,
        "scoped session": in_scoped_session,
        "asyncio": lambda event: asyncio.run(with_asyncio(event)),
    },
    outside={
        "engine": lambda event: emit(engine, **event),
        "after a rollback": after_rollback,
        "AUTOCOMMIT engine": in_session(create_engine(url, **AUTOCOMMIT)),
        "AUTOCOMMIT option": in_session(engine.execution_options(**AUTOCOMMIT)),
        "AUTOCOMMIT connection": lambda event: on_connection(event, **AUTOCOMMIT),
        "AUTOCOMMIT asyncio": lambda event: asyncio.run(with_asyncio(event, **AUTOCOMMIT)),
        "autocommit in the driver": in_session(create_engine(url, connect_args={"autocommit": True})),
    },
)
