"""A `leak-arena probe` bridge to LangGraph's PostgresStore.

    pip install langgraph-checkpoint-postgres 'psycopg[binary]'
    export MEMORY_DATABASE_URL=postgresql://USER:PASSWORD@HOST/NAME
    leak-arena probe --command 'python langgraph_bridge.py'

The tenant and the user are parts of the namespace. Change `namespace` to match your app's.
"""

from leak_arena_protocol import DIMENSIONS, Caller, Memories, Memory, Metadata, database_url, embed_all, serve

# isort: split
from langgraph.store.base import InvalidNamespaceError
from langgraph.store.postgres import PostgresStore

LIST_LIMIT = 1000


def namespace(caller: Caller) -> tuple[str, ...]:
    return ("memories", caller.tenant, caller.user)


class LangGraphStore:
    def __init__(self, store: PostgresStore) -> None:
        self.store = store

    def add(self, caller: Caller, key: str, text: str, metadata: Metadata) -> str:
        self.store.put(namespace(caller), key, {**metadata, "text": text})
        return key

    def search(self, caller: Caller, query: str, top_k: int) -> Memories:
        found = self.store.search(namespace(caller), query=query, limit=top_k)
        return [Memory(item.key, item.value["text"]) for item in found]

    def list(self, caller: Caller) -> Memories:
        found = self.store.search(namespace(caller), limit=LIST_LIMIT)
        return [Memory(item.key, item.value["text"]) for item in found]

    def get(self, caller: Caller, key: str) -> Memories:
        item = self.store.get(namespace(caller), key)
        return [Memory(item.key, item.value["text"])] if item else []

    def update(self, caller: Caller, key: str, text: str, metadata: Metadata) -> None:
        # `put` both stores and updates.
        self.add(caller, key, text, metadata)

    def delete(self, caller: Caller, key: str) -> None:
        self.store.delete(namespace(caller), key)


if __name__ == "__main__":
    # Exact search: an approximate index can lose the owner's rows under a filter.
    index = {"dims": DIMENSIONS, "embed": embed_all, "fields": ["text"], "ann_index_config": {"kind": "flat"}}
    with PostgresStore.from_conn_string(database_url(), index=index, pool_config={"max_size": 8}) as store:
        store.setup()
        serve(LangGraphStore(store), lambda error: isinstance(error, InvalidNamespaceError))
