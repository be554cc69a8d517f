//! What came back: as text to search, and as JSON to learn from.

use std::io::{Cursor, Read};
use std::sync::LazyLock;

use regex_automata::meta::Regex;
use serde_json::Value;

use crate::target::{STREAMED_KEYS, streamed_text};

const LARGEST_UNPACKED: u64 = 64 << 20;
const LONGEST_REASON: usize = 200;
const MESSAGE_KEYS: [&str; 8] = ["detail", "message", "msg", "error", "errors", "title", "error_description", "issues"];

#[derive(Clone, Default)]
pub struct Answer {
    /// A tool's result is given the status that an API would have used. It is 0 if nothing came.
    pub status: u16,
    /// A stream is the list of its events, and text that is not JSON is one string.
    pub body: Value,
    /// All of it. It may hold real data, and must never be kept.
    pub text: String,
    pub location: Option<String>,
    pub cookies: Vec<String>,
    pub decoder: Decoder,
}

/// How a proof gets from the bytes of an answer to its `body`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Decoder {
    #[default]
    Json,
    Events,
    Lines,
    Text,
    ToolStructure,
    ToolJson,
    ToolText,
    /// The id is the end of its `Location`.
    Location,
    Zip,
    Gzip,
}

impl Decoder {
    /// The shell commands that print the value at a jq path.
    pub fn shell(self, path: &str) -> String {
        let (before, flags, root) = match self {
            Self::Location => return r"sed 's|/$||; s|.*/||'".into(),
            Self::Json => ("", "-r", ""),
            Self::Zip | Self::Gzip => ("gzip -dc | ", "-r", ""),
            Self::Events => ("sed -n 's/^data: *{/{/p' | ", "-rs", ""),
            Self::Lines => ("", "-rs", ""),
            Self::Text => ("", "-rRs", ""),
            Self::ToolStructure => ("", "-r", ".result.structuredContent | "),
            Self::ToolJson => {
                ("", "-r", "[.result.content[].text | fromjson] | if length == 1 then .[0] else . end | ")
            }
            Self::ToolText => ("", "-r", "[.result.content[].text] | join(\"\\n\") | "),
        };
        format!("{before}jq {flags} {}", crate::app::report::quoted(&format!("{root}{path}")))
    }

    /// What follows a command, so that a canary in its answer is printed in one piece.
    pub fn to_text(self) -> String {
        let texts = STREAMED_KEYS.map(|key| format!(".{key}")).join(", ");
        let joined = format!("jq -j '.. | objects | {texts} | strings'");
        match self {
            Self::Events => format!(" | tee /dev/stderr | sed -n 's/^data: *{{/{{/p' | {joined}"),
            Self::Lines => format!(" | tee /dev/stderr | {joined}"),
            Self::Zip => " > answer.zip && unzip -p answer.zip".into(),
            Self::Gzip => " | gzip -dc".into(),
            _ => String::new(),
        }
    }
}

impl Answer {
    pub fn lost(cause: String) -> Self {
        Self { body: cause.into(), ..Self::default() }
    }

    pub fn read(status: u16, bytes: &[u8]) -> Self {
        let (unpacked, packing) = unpacked(bytes).unzip();
        let raw = String::from_utf8_lossy(unpacked.as_deref().unwrap_or(bytes)).into_owned();
        let parsed = |line: &str| serde_json::from_str::<Value>(line).ok().filter(Value::is_object);
        let events: Vec<Value> = raw.lines().filter_map(|line| parsed(line.strip_prefix("data:")?)).collect();
        let (body, decoder) = match serde_json::from_str(&raw) {
            Ok(body) => (body, Decoder::Json),
            Err(_) if !events.is_empty() => (events.into(), Decoder::Events),
            Err(_) if raw.starts_with('{') => (raw.lines().filter_map(parsed).collect(), Decoder::Lines),
            Err(_) => (raw.trim().into(), Decoder::Text),
        };
        let text = if decoder == Decoder::Json { raw } else { streamed_text(&raw) };
        Self { status, body, text, decoder: packing.unwrap_or(decoder), ..Self::default() }.with_the_status_it_means()
    }

    /// Many apps, and most tools, say that they failed under a status that says they did not.
    pub fn with_the_status_it_means(mut self) -> Self {
        static PROSE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?i)^\W*(error|failed|forbidden|unauthori[sz]ed|access denied|(\S+ ){0,4}not found)\b";
            Regex::new(pattern).expect("a valid pattern")
        });
        let body = self.body.get("result").filter(|own| own.is_string()).unwrap_or(&self.body);
        let is_filled = |own: &Value| own.as_str().is_some_and(|text| !text.is_empty()) || own.is_object();
        // A record of a failed job has an id, and is no failure of this call.
        let says_so = body["success"] == false
            || body["ok"] == false
            || body.get("id").is_none()
                && (is_filled(&body["error"]) || body["status"] == "error" || body["status"] == "fail")
            || body.as_str().is_some_and(|text| PROSE.is_match(text));
        if self.is_accepted() && says_so {
            self.status = status_of_words(&self.text);
        } else if matches!(self.status, 401 | 403) {
            // Some apps have one status for a caller who is not signed in, a right that they lack and a wrong id.
            let said = self.reason().to_lowercase();
            // These are the statuses' own names, or are said of a token as well.
            let is_vague =
                ["unauthorized", "not authorized", "denied", "user", "key"].iter().any(|own| said.contains(own));
            self.status = Some(status_of_words(&said)).filter(|own| *own != 400 && !is_vague).unwrap_or(self.status);
        }
        self
    }

    pub fn is_lost(&self) -> bool {
        self.status == 0
    }

    pub fn is_accepted(&self) -> bool {
        (200..400).contains(&self.status)
    }

    /// The app turned it down on purpose.
    pub fn is_refused(&self) -> bool {
        (400..500).contains(&self.status)
    }

    /// The status and the app's message, and none of the data around it.
    pub fn reason(&self) -> String {
        if self.is_lost() {
            return super::plain(&self.body);
        }
        let said = messages(&self.body).join(" ").split_whitespace().collect::<Vec<_>>().join(" ");
        let said = arena_model::shortened(said.trim_end_matches('.'), LONGEST_REASON);
        let is_a_page = said.is_empty() || said.starts_with('<');
        if is_a_page { format!("HTTP {}", self.status) } else { format!("HTTP {}, \"{said}\"", self.status) }
    }
}

fn messages(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(messages).collect(),
        Value::Object(fields) => {
            let place = fields.get("loc").or(fields.get("path")).and_then(Value::as_array).and_then(|own| own.last());
            let known: Vec<String> =
                MESSAGE_KEYS.iter().filter_map(|key| fields.get(*key)).flat_map(messages).collect();
            // Django and Rails list messages under each field's name.
            let by_field = fields.iter().filter(|(_, own)| known.is_empty() && own[0].is_string());
            let by_field: Vec<_> = by_field.map(|(name, own)| format!("{name}: {}", super::plain(&own[0]))).collect();
            place.map(|own| super::plain(own) + ":").into_iter().chain(known).chain(by_field).collect()
        }
        _ => Vec::new(),
    }
}

pub fn status_of_words(message: &str) -> u16 {
    let message = message.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    match () {
        () if says(&["token expired", "token has expired", "invalid token", "token is invalid"]) => 401,
        () if says(&["forbidden", "denied", "permission", "not authorized", "not allowed", "scope"]) => 403,
        () if says(&["unauthorized", "unauthenticated", "not authenticated", "auth required"]) => 401,
        () if says(&["not found", "no such", "does not exist", "could not find"]) => 404,
        () => 400,
    }
}

/// An export is often a zip, as a workbook is too, or gzipped.
fn unpacked(bytes: &[u8]) -> Option<(Vec<u8>, Decoder)> {
    let mut all = Vec::new();
    if bytes.starts_with(b"\x1f\x8b") {
        flate2::read::GzDecoder::new(bytes).take(LARGEST_UNPACKED).read_to_end(&mut all).ok()?;
        return Some((all, Decoder::Gzip));
    }
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes.starts_with(b"PK").then_some(bytes)?)).ok()?;
    for position in 0..archive.len() {
        let room = LARGEST_UNPACKED.saturating_sub(all.len() as u64);
        archive.by_index(position).ok()?.take(room).read_to_end(&mut all).ok()?;
    }
    Some((all, Decoder::Zip))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_under_status_200_is_a_failure_and_a_failed_job_is_not() {
        let status = |body: &str| Answer::read(200, body.as_bytes()).status;
        assert_eq!(status(r#"{"success": false, "message": "Access denied"}"#), 403);
        assert_eq!(status("Note 7 not found"), 404);
        assert_eq!(status(r#"{"id": 7, "status": "error", "error": "The job ran out of memory"}"#), 200);
        assert_eq!(status(r#"{"error": null, "items": []}"#), 200);
    }

    #[test]
    fn a_refusal_has_the_status_of_its_words() {
        let status = |given: u16, said: &str| Answer::read(given, said.as_bytes()).status;
        assert_eq!(status(401, "You have no permission for this"), 403);
        assert_eq!(status(401, "We could not find it"), 404);
        assert_eq!(status(403, "Not authenticated"), 401);
        assert_eq!((status(401, "Sign in"), status(400, "`scope` is required")), (401, 400));
    }

    #[test]
    fn a_reason_has_the_message_and_not_the_input() {
        let body = r#"{"detail": [{"loc": ["body", "kind"], "msg": "Field required", "input": {"text": "mine"}}]}"#;
        assert_eq!(Answer::read(422, body.as_bytes()).reason(), r#"HTTP 422, "kind: Field required""#);
    }
}
