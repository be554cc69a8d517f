//! Language models: the agent's turn, and sentence embeddings.

mod agent;
mod embedder;
mod encoder;
mod engines;
mod model_files;

pub use agent::{Agent, Turn};
pub use embedder::{DIMENSIONS, Embedder, Embedding};
pub use engines::{Engines, OllamaStatus};
pub use model_files::ModelFiles;
