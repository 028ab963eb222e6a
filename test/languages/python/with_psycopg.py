import asyncio
from contextlib import contextmanager
from functools import partial

import psycopg
from psycopg.rows import dict_row
from scenarios import URL, run
from weave_psycopg import emit, emit_async


@contextmanager
def transaction():
    with psycopg.connect(URL, autocommit=True, row_factory=dict_row) as connection, connection.transaction():
        yield partial(emit, connection)


def after(*statements, autocommit=False):
    def attempt(event):
        with psycopg.connect(URL, autocommit=autocommit) as connection:
            for statement in statements:
                connection.execute(statement)
            emit(connection, **event)

    return attempt


def in_pipeline(event):
    with psycopg.connect(URL, autocommit=True) as connection, connection.pipeline():
        connection.execute("select 1")
        emit(connection, **event)


def in_pipelined_transaction(event):
    with psycopg.connect(URL, autocommit=True) as connection, connection.pipeline(), connection.transaction():
        connection.execute("select 1")
        emit(connection, **event)


async def with_asyncio(event, begin):
    async with await psycopg.AsyncConnection.connect(URL, autocommit=not begin) as connection:
        async with connection.pipeline():
            await connection.execute("select 1")
            await emit_async(connection, **event)


run(
    transaction,
    inside={
        "implicit transaction": after("select 1"),
        "pipeline": in_pipelined_transaction,
        "asyncio": lambda event: asyncio.run(with_asyncio(event, begin=True)),
    },
    outside={
        "autocommit": after("select 1", autocommit=True),
        "after a commit": after("begin", "commit", autocommit=True),
        "after a rollback": after("select 1", "rollback"),
        "pipeline": in_pipeline,
        "asyncio": lambda event: asyncio.run(with_asyncio(event, begin=False)),
    },
)
