//! The ready bridges, which `init --bridge` writes out.

macro_rules! bridges {
    ($($name:literal = $file:literal),+) => {
        [$(($name, $file, include_str!(concat!("../bridges/", $file)))),+]
    };
}

/// Each one's name, its file and its source.
pub const BRIDGES: [(&str, &str, &str); 6] = bridges!(
    "adk" = "adk_bridge.py",
    "mem0" = "mem0_bridge.py",
    "langchain-postgres" = "langchain_postgres_bridge.py",
    "langgraph" = "langgraph_bridge.py",
    "llamaindex" = "llamaindex_bridge.py",
    "agno" = "agno_bridge.py"
);

/// The module that every bridge imports.
pub const PROTOCOL: (&str, &str) = ("leak_arena_protocol.py", include_str!("../bridges/leak_arena_protocol.py"));
