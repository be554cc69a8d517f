use std::fs::File;
use std::path::Path;
use std::process::Command;

use super::{Process, eventually, free_port, run};

/// A real Ollama, with a small model called `smol`.
pub struct Ollama {
    pub url: String,
    _server: Process,
    _turn: File,
}

impl Ollama {
    pub async fn start() -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ollama");
        let model = folder.join("smollm2");
        std::fs::create_dir_all(&model).unwrap();
        // One at a time, since they share the folder and the cores.
        let _turn = File::create(folder.join("lock")).unwrap();
        _turn.lock().unwrap();
        for name in
            ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]
        {
            if !model.join(name).exists() {
                let url = format!("https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/{name}");
                let response = reqwest::get(url).await.unwrap().error_for_status().unwrap();
                std::fs::write(model.join(name), response.bytes().await.unwrap()).unwrap();
            }
        }
        std::fs::write(model.join("Modelfile"), "FROM .\nPARAMETER num_predict 32\n").unwrap();
        let host = format!("127.0.0.1:{}", free_port());
        let ollama = |arguments: &[&str]| {
            let mut command = Command::new(std::env::var_os("OLLAMA").unwrap_or_else(|| "ollama".into()));
            command
                .args(arguments)
                .current_dir(&model)
                .env("HOME", &folder)
                .env("OLLAMA_HOST", &host)
                .env("OLLAMA_NO_CLOUD", "1");
            command
        };
        let _server = Process::spawn(&mut ollama(&["serve"]));
        eventually("Ollama listens", async || std::net::TcpStream::connect(&host).is_ok()).await;
        let created = run(&mut ollama(&["create", "smol"]));
        assert_eq!(created.code, 0, "{}", created.stderr);

        Self { url: format!("http://{host}"), _server, _turn }
    }
}
