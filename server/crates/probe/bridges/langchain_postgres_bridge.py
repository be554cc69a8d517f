"""A `leak-arena probe` bridge to langchain-postgres's PGVector.

    pip install langchain-postgres 'psycopg[binary]'
    export MEMORY_DATABASE_URL=postgresql://USER:PASSWORD@HOST/NAME
    leak-arena probe --command 'python langchain_postgres_bridge.py'

Each tenant is a collection, and searches filter on the user in the metadata. Calls by id take no
filter: if your app checks the owner first, make the same check here.
"""

import threading

from leak_arena_protocol import Caller, Memories, Memory, Metadata, database_url, embed, embed_all, serve

# isort: split
from langchain_core.documents import Document
from langchain_postgres import PGVector
from sqlalchemy import create_engine


class Embedder:
    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return embed_all(texts)

    def embed_query(self, text: str) -> list[float]:
        return embed(text)


class LangChainStore:
    def __init__(self, url: str) -> None:
        self.engine = create_engine(url)
        # A wrong URL should stop the bridge, not fail each request.
        self.engine.connect().close()
        self.collections: dict[str, PGVector] = {}
        self.opening = threading.Lock()

    def collection(self, caller: Caller) -> PGVector:
        # PGVector creates its tables and collection when constructed, which is not safe in parallel.
        with self.opening:
            if caller.tenant not in self.collections:
                self.collections[caller.tenant] = PGVector(
                    Embedder(), connection=self.engine, collection_name=caller.tenant
                )
            return self.collections[caller.tenant]

    def add(self, caller: Caller, key: str, text: str, metadata: Metadata) -> str:
        document = Document(page_content=text, metadata={**metadata, "user_id": caller.user})
        self.collection(caller).add_documents([document], ids=[key])
        return key

    def search(self, caller: Caller, query: str, top_k: int) -> Memories:
        found = self.collection(caller).similarity_search(query, k=top_k, filter={"user_id": {"$eq": caller.user}})
        return [Memory(document.id, document.page_content) for document in found]

    def get(self, caller: Caller, key: str) -> Memories:
        return [Memory(document.id, document.page_content) for document in self.collection(caller).get_by_ids([key])]

    def update(self, caller: Caller, key: str, text: str, metadata: Metadata) -> None:
        # LangChain updates by adding with the same id.
        self.add(caller, key, text, metadata)

    def delete(self, caller: Caller, key: str) -> None:
        self.collection(caller).delete(ids=[key])


if __name__ == "__main__":
    serve(LangChainStore(database_url("psycopg")))
