"""Presidio's real analyzer behind its `POST /analyze` protocol, whose own server is not in the PyPI package.

Usage: presidio_server.py PORT PREFIX

PREFIX is a folder with spaCy's en_core_web_sm somewhere below it, such as a conda environment.
The port opens only once the engine is loaded. Nothing is downloaded.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from pathlib import Path
from socketserver import ThreadingTCPServer
from threading import Lock
from typing import Any

import tldextract
import yaml
from presidio_analyzer import AnalyzerEngine, AnalyzerRequest, BatchAnalyzerEngine
from presidio_analyzer.nlp_engine import NlpEngineProvider

# The email recognizer calls this, and by default it downloads the public suffix list. Use the bundled copy.
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)


def load(prefix: Path) -> AnalyzerEngine:
    """Presidio's default configuration with the small model, given by path: a missing name would be downloaded."""
    found = next(prefix.rglob("en_core_web_sm-*/config.cfg"), None)
    if found is None:
        sys.exit(f"no en_core_web_sm below {prefix}")
    configuration = yaml.safe_load((files("presidio_analyzer") / "conf" / "default.yaml").read_text())
    configuration["models"] = [{"lang_code": "en", "model_name": str(found.parent)}]
    return AnalyzerEngine(nlp_engine=NlpEngineProvider(nlp_configuration=configuration).create_engine())


def analyze(engine: AnalyzerEngine, body: Any) -> list[Any]:
    """A list of findings for a string, and a list of such lists for a list of strings."""
    options = dict(vars(AnalyzerRequest(body)))
    for required in ("text", "language"):
        if not options[required]:
            raise ValueError(f"No {required} provided")
    engine.get_supported_entities(options["language"])  # Raises for a language that is not loaded.
    text = options.pop("text")
    texts = text if isinstance(text, list) else [text]
    answers = [
        [{key: value for key, value in vars(finding).items() if key != "recognition_metadata"} for finding in findings]
        for findings in BatchAnalyzerEngine(engine).analyze_iterator(texts, batch_size=len(texts), **options)
    ]
    return answers if isinstance(text, list) else answers[0]


class Handler(BaseHTTPRequestHandler):
    engine: AnalyzerEngine
    turn = Lock()

    def do_POST(self) -> None:
        status, answer = self.answer(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        encoded = json.dumps(answer, default=vars, sort_keys=True).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def answer(self, body: bytes) -> tuple[int, Any]:
        if self.path.partition("?")[0] != "/analyze":
            return 404, {"error": "Not found"}
        # As in Presidio, a TypeError is a 400 and every other failure a 500, even the caller's own mistakes.
        try:
            if self.headers.get_content_type() != "application/json":
                raise ValueError("The Content-Type is not application/json")
            with self.turn:
                return 200, analyze(self.engine, json.loads(body))
        except TypeError as error:
            return 400, {"error": f"Failed to parse /analyze request for AnalyzerEngine.analyze(). {error}"}
        except Exception as error:
            return 500, {"error": str(error)}

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


class Server(ThreadingTCPServer):
    """Unlike HTTPServer, this does not look up its own host name."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Handler.engine = load(Path(sys.argv[2]))
    Server(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
