"""A `leak-arena probe` bridge to Agno's Knowledge on PgVector.

    pip install agno pgvector sqlalchemy 'psycopg[binary]'
    export MEMORY_DATABASE_URL=postgresql://USER:PASSWORD@HOST/NAME
    leak-arena probe --command 'python agno_bridge.py'

Each tenant is a named Knowledge with isolated search, and the user is Agno's `user_id`.
"""

import logging
import os

from leak_arena_protocol import DIMENSIONS, Caller, Memories, Memory, Metadata, database_url, embed, serve

os.environ["AGNO_TELEMETRY"] = "false"

from agno.db.postgres import PostgresDb
from agno.knowledge.knowledge import Knowledge
from agno.vectordb.pgvector import PgVector


class Embedder:
    dimensions = DIMENSIONS
    enable_batch = False

    def get_embedding(self, text: str) -> list[float]:
        return embed(text)

    def get_embedding_and_usage(self, text: str) -> tuple[list[float], None]:
        return embed(text), None


class AgnoStore:
    def __init__(self, url: str) -> None:
        self.vectors = PgVector(table_name="leak_arena_vectors", db_url=url, embedder=Embedder())
        self.contents = PostgresDb(db_url=url, knowledge_table="leak_arena_contents")
        # Agno picks the content's id, but its search gives only the name.
        self.ids: dict[tuple[Caller, str], str] = {}
        # Agno makes its tables on the first write, and concurrent first writes collide.
        first = Caller("leak-arena", "leak-arena")
        self.delete(first, self.add(first, "setup", "setup", {}))

    def knowledge(self, caller: Caller) -> Knowledge:
        return Knowledge(
            name=caller.tenant, vector_db=self.vectors, contents_db=self.contents, isolate_vector_search=True
        )

    def add(self, caller: Caller, key: str, text: str, metadata: Metadata) -> str:
        knowledge = self.knowledge(caller)
        knowledge.insert(name=key, text_content=text, metadata=metadata, user_id=caller.user)
        # `insert` returns nothing, and reports failure only on the content's row.
        contents, _ = knowledge.get_content(user_id=caller.user, sort_by="updated_at", sort_order="desc")
        content = next((content for content in contents if content.name == key), None)
        if content is None or content.status != "completed":
            raise RuntimeError(content.status_message if content else "Agno did not store the content")
        self.ids[caller, key] = content.id
        return self.ids[caller, key]

    def search(self, caller: Caller, query: str, top_k: int) -> Memories:
        found = self.knowledge(caller).search(query, max_results=top_k, user_id=caller.user)
        return [Memory(self.ids.get((caller, document.name), document.id), document.content) for document in found]

    def delete(self, caller: Caller, key: str) -> None:
        self.knowledge(caller).remove_content_by_id(key, user_id=caller.user)

    def forget(self, caller: Caller) -> None:
        if not self.knowledge(caller).remove_all_content(user_id=caller.user):
            raise RuntimeError("Agno could not remove all of the content")


if __name__ == "__main__":
    # Agno logs several lines for every call.
    logging.getLogger("agno").setLevel(logging.WARNING)
    serve(AgnoStore(database_url("psycopg")))
