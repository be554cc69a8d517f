import hmac
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from psycopg import Connection


@contextmanager
def as_user(connection: Connection, key: bytes, identity: Mapping[str, str | int]) -> Iterator[None]:
    with connection.transaction():
        [(challenge,)] = connection.execute("SELECT agent_memory.challenge()").fetchall()
        claims = json.dumps(identity)
        signature = hmac.new(key, f"{challenge}.{claims}".encode(), "sha256").hexdigest()
        connection.execute("SELECT set_config('app.identity', %s, true)", [f"{signature}.{claims}"])
        yield
