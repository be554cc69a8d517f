"""A `leak-arena probe` bridge to LlamaIndex's PGVectorStore.

    pip install llama-index-vector-stores-postgres
    export MEMORY_DATABASE_URL=postgresql://USER:PASSWORD@HOST/NAME
    leak-arena probe --command 'python llamaindex_bridge.py'

The tenant and the user are in each node's metadata, and every read and delete filters on both.
"""

from leak_arena_protocol import DIMENSIONS, Caller, Memories, Memory, Metadata, database_url, embed, serve

# isort: split
from llama_index.core.schema import TextNode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters, VectorStoreQuery
from llama_index.vector_stores.postgres import PGVectorStore


def owner(caller: Caller) -> dict[str, str]:
    return {"tenant_id": caller.tenant, "user_id": caller.user}


def scope(caller: Caller) -> MetadataFilters:
    return MetadataFilters(filters=[MetadataFilter(key=key, value=value) for key, value in owner(caller).items()])


class LlamaIndexStore:
    def __init__(self) -> None:
        self.store = PGVectorStore(
            connection_string=database_url("psycopg2"),
            async_connection_string=database_url("asyncpg"),
            table_name="leak_arena_llamaindex",
            embed_dim=DIMENSIONS,
            initialization_fail_on_error=True,
        )
        # The store makes its table on first use, and concurrent first uses collide.
        self.store.add([])

    def add(self, caller: Caller, key: str, text: str, metadata: Metadata) -> str:
        self.store.add([TextNode(id_=key, text=text, metadata={**metadata, **owner(caller)}, embedding=embed(text))])
        return key

    def search(self, caller: Caller, query: str, top_k: int) -> Memories:
        request = VectorStoreQuery(query_embedding=embed(query), similarity_top_k=top_k, filters=scope(caller))
        return [Memory(node.node_id, node.get_content()) for node in self.store.query(request).nodes]

    def list(self, caller: Caller) -> Memories:
        return [Memory(node.node_id, node.get_content()) for node in self.store.get_nodes(filters=scope(caller))]

    def get(self, caller: Caller, key: str) -> Memories:
        return [Memory(node.node_id, node.get_content()) for node in self.store.get_nodes([key], scope(caller))]

    def delete(self, caller: Caller, key: str) -> None:
        self.store.delete_nodes([key], scope(caller))

    def forget(self, caller: Caller) -> None:
        self.store.delete_nodes(filters=scope(caller))


if __name__ == "__main__":
    serve(LlamaIndexStore())
