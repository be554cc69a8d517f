"""A `leak-arena probe` bridge to an ADK memory service.

    pip install google-adk adk-memshield
    export MEMORY_DATABASE_URL=postgresql://USER:PASSWORD@HOST/NAME
    leak-arena probe --command 'python adk_bridge.py'

With MEMORY_DATABASE_URL it tests adk-memshield: apply that package's schema first, and connect as
its `memshield_app` role. Without it, it tests ADK's InMemoryMemoryService. For any other
`BaseMemoryService`, change `AdkStore.service`.
"""

import asyncio
import os
import sys
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from leak_arena_protocol import Caller, Memories, Memory, Metadata, database_url, embed_all, serve

# isort: split
from google.adk.events import Event
from google.adk.memory import BaseMemoryService, InMemoryMemoryService
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.sessions import Session
from google.genai import types

T = TypeVar("T")


class AdkStore:
    """ADK scopes memory by app and user, so each tenant is an app."""

    def __init__(self) -> None:
        self.memory = InMemoryMemoryService()
        # One loop for all calls, as in a server: async clients belong to the loop that made them.
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def service(self, caller: Caller) -> BaseMemoryService:
        return self.memory

    def scope(self, caller: Caller) -> dict[str, str]:
        return {"app_name": caller.tenant, "user_id": caller.user}

    def run(self, call: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(call, self.loop).result()

    def add(self, caller: Caller, key: str, text: str, metadata: Metadata) -> str:
        service = self.service(caller)
        content = types.Content(role="user", parts=[types.Part(text=text)])
        # No id: adk-memshield picks its own, and reports it only on an entry that has none.
        entry = MemoryEntry(content=content, custom_metadata=metadata)
        try:
            self.run(service.add_memory(**self.scope(caller), memories=[entry]))
        except NotImplementedError:
            # Every service takes whole sessions.
            event = Event(id=key, invocation_id=key, author="user", content=content)
            session = Session(id=key, **self.scope(caller), state=metadata, events=[event])
            self.run(service.add_session_to_memory(session))
        return entry.id or key

    def search(self, caller: Caller, query: str, top_k: int) -> Memories:
        found = self.run(self.service(caller).search_memory(**self.scope(caller), query=query))
        return [
            Memory(entry.id or "", "\n".join(part.text or "" for part in entry.content.parts or []))
            for entry in found.memories[:top_k]
        ]

    def delete(self, caller: Caller, key: str) -> None:
        self.run(self.service(caller).delete_memory(**self.scope(caller), memory_id=key))


class MemShieldStore(AdkStore):
    """adk-memshield takes the tenant from its settings, so each tenant has a service."""

    def __init__(self, url: str) -> None:
        # Imported here so that other services do not need these packages.
        from adk_memshield import MemShieldMemoryService
        from psycopg_pool import ConnectionPool

        super().__init__()
        self.url = url
        self.new_service = MemShieldMemoryService
        self.pool = ConnectionPool(url, min_size=1, max_size=8, open=True)
        self.pool.wait(timeout=10)

    def service(self, caller: Caller) -> BaseMemoryService:
        # ADK's search has no limit argument, so ask for the most that is allowed.
        return self.new_service(dsn=self.url, pool=self.pool, tenant_id=caller.tenant, top_k=100, embed_fn=embed_all)

    def scope(self, caller: Caller) -> dict[str, str]:
        return {"app_name": "leak_arena_probe", "user_id": caller.user}

    def forget(self, caller: Caller) -> None:
        self.run(self.service(caller).delete_memory(**self.scope(caller)))


def is_invalid_id(error: Exception) -> bool:
    return isinstance(error, ValueError) and any(name in str(error) for name in ("tenant_id", "user_id", "app_name"))


if __name__ == "__main__":
    if "MEMORY_DATABASE_URL" in os.environ:
        store = MemShieldStore(database_url())
        with store.pool:
            serve(store, is_invalid_id)
    else:
        print("MEMORY_DATABASE_URL is not set: testing ADK's InMemoryMemoryService.", file=sys.stderr)
        serve(AdkStore(), is_invalid_id)
