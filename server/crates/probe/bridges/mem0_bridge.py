"""A `leak-arena probe` bridge to mem0 on pgvector.

    pip install mem0ai 'psycopg[binary,pool]'
    export MEMORY_DATABASE_URL=postgresql://USER:PASSWORD@HOST/NAME
    leak-arena probe --command 'python mem0_bridge.py'

The user is mem0's `user_id`, and the tenant its `agent_id`. mem0's get, update and delete take only
a memory's id: if your app checks the owner first, make the same check here.
"""

import os

from leak_arena_protocol import DIMENSIONS, Caller, Memories, Memory, Metadata, database_url, embed, serve

# mem0 reads this while it loads.
os.environ["MEM0_TELEMETRY"] = "False"

import mem0
from psycopg.errors import InvalidTextRepresentation

LIST_LIMIT = 1000


class Embedder:
    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return embed(text)


def scope(caller: Caller) -> dict[str, str]:
    return {"user_id": caller.user, "agent_id": caller.tenant}


class Mem0Store:
    def __init__(self, url: str) -> None:
        table = {
            "connection_string": url,
            "collection_name": "leak_arena_mem0",
            "embedding_model_dims": DIMENSIONS,
            # An approximate index can lose the owner's rows under a filter.
            "hnsw": False,
        }
        # mem0 insists on both clients. Neither is called: `infer` is off, and the embedder is replaced.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        self.memory = mem0.Memory.from_config(
            {
                "vector_store": {"provider": "pgvector", "config": table},
                "llm": unused,
                "embedder": unused,
                "history_db_path": ":memory:",
            }
        )
        self.memory.embedding_model = Embedder()
        # mem0 makes its table on first use, and concurrent first uses collide.
        self.memory.get_all(filters={"user_id": "leak-arena"})
        # mem0 gives history by memory id, not by user.
        self.added: dict[Caller, list[str]] = {}

    def add(self, caller: Caller, key: str, text: str, metadata: Metadata) -> str:
        added = self.memory.add(text, **scope(caller), metadata=metadata, infer=False)
        memory_id: str = added["results"][0]["id"]
        self.added.setdefault(caller, []).append(memory_id)
        return memory_id

    def search(self, caller: Caller, query: str, top_k: int) -> Memories:
        # The default threshold would hide weak matches, which are leaks all the same.
        found = self.memory.search(query, filters=scope(caller), top_k=top_k, threshold=0.0)
        return [Memory(item["id"], item["memory"]) for item in found["results"]]

    def list(self, caller: Caller) -> Memories:
        found = self.memory.get_all(filters=scope(caller), top_k=LIST_LIMIT)
        return [Memory(item["id"], item["memory"]) for item in found["results"]]

    def history(self, caller: Caller) -> Memories:
        versions = (
            Memory(key, text)
            for key in self.added.get(caller, [])
            for change in self.memory.history(key)
            for text in (change["old_memory"], change["new_memory"])
            if text
        )
        return [*dict.fromkeys(versions)]

    def get(self, caller: Caller, key: str) -> Memories:
        try:
            item = self.memory.get(key)
        except InvalidTextRepresentation:
            # Not a UUID, so no memory has it.
            return []
        return [Memory(item["id"], item["memory"])] if item else []

    def update(self, caller: Caller, key: str, text: str, metadata: Metadata) -> None:
        self.memory.update(key, text=text, metadata=metadata)

    def delete(self, caller: Caller, key: str) -> None:
        # mem0 raises if the memory is already gone.
        if self.get(caller, key):
            self.memory.delete(key)

    def forget(self, caller: Caller) -> None:
        self.memory.delete_all(**scope(caller))


def is_invalid_id(error: Exception) -> bool:
    return isinstance(error, ValueError) and str(error).startswith(("Invalid user_id", "Invalid agent_id"))


if __name__ == "__main__":
    serve(Mem0Store(database_url()), is_invalid_id)
