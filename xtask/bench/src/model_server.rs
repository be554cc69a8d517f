//! An OpenAI-compatible server that answers at once, so that only our own time is measured.

use anyhow::Result;
use axum::{Json, Router};
use serde_json::json;

/// Returns its address. It has a thread of its own, since timing a process blocks the caller's.
pub fn start() -> Result<String> {
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    let address = format!("http://{}/v1", listener.local_addr()?);
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let router = Router::new().fallback(async |_: String| Json(json!({ "choices": [] })));
    let serve = async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await };
    std::thread::spawn(move || runtime.block_on(serve));
    Ok(address)
}
