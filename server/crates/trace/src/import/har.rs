//! Recorded HTTP traffic. A call to a model is a chat, and any other is a tool's.

use std::io::Read;

use arena_model::trace::Channel;

use super::conversation::{Recorder, SYSTEM, USER};
use super::document::{Document, Json};
use super::messages::Role;
use super::parties::Ids;
use super::sessions;

const LARGEST_BODY: u64 = 64 << 20;
const NO_BODY: &str =
    "The answer to a model call is missing from the HAR, or is not text or gzip. Save it with content.";

/// Records a value if it is one entry.
pub(super) fn read(entry: Json, recorder: &mut Recorder) -> Option<&'static str> {
    let (request, response) = (entry.get(&["request"])?, entry.get(&["response"])?);
    let url = request.get(&["url"]).filter(|_| request.has("method") && response.has("content"))?;
    let sent = request.get(&["postData"]).and_then(|data| data.get(&["text"]));
    let (asked, received) = (sent.and_then(Json::nested), body(response.get(&["content"])?));
    let answers = Document::parse(as_json(received.as_deref().unwrap_or_default()).into()).ok();
    let headers = request.get(&["headers"]).into_iter().flat_map(Json::items);
    let mut ids = Ids::default();
    ids.read(headers.filter_map(|own| Some((own.get(&["name"])?.raw().trim_matches('"'), own.get(&["value"])?))));
    let outer = std::mem::replace(&mut recorder.outer, ids);

    let question =
        asked.as_ref().and_then(|own| own.root().get(&["message", "question"])).filter(|own| own.string().is_some());
    if let Some(asked) =
        asked.as_ref().filter(|own| question.is_none() && sessions::read(own.root(), recorder).is_some())
    {
        recorder.metadata(asked.root());
        read_the_reply(received.as_deref(), answers.as_ref(), recorder);
    } else if let Some((asked, question)) = asked.as_ref().zip(question) {
        let mut ids = Ids::default();
        ids.read(asked.root().fields());
        recorder.enter_new();
        recorder.file_under(ids);
        recorder.speak(Role::User, "", question);
        recorder.rest(Channel::UserInput, SYSTEM, asked.root(), false);
        read_the_reply(received.as_deref(), answers.as_ref(), recorder);
    } else {
        let host = url.raw().split('/').nth(2).unwrap_or("tool").trim_end_matches('"');
        [url].into_iter().chain(sent).for_each(|part| recorder.record(Channel::ToolCall, host, part));
        received.inspect(|text| _ = recorder.record_raw(Channel::ToolResponse, host, &as_a_string(text)));
    }
    recorder.outer = outer;
    // A credential in a header goes to the service that issued it.
    for holder in [request, response] {
        let transport = holder.fields().filter(|(key, _)| ["headers", "cookies"].contains(key));
        transport.for_each(|(_, value)| recorder.record(Channel::UserInput, SYSTEM, value));
    }
    entry.get(&["serverIPAddress"]).map(Json::take);
    sent.map(Json::take);
    Some("HAR")
}

fn read_the_reply(text: Option<&str>, answers: Option<&Document>, recorder: &mut Recorder) {
    let Some(text) = text.filter(|text| !text.is_empty()) else { return recorder.omit(NO_BODY) };
    let roots = || answers.into_iter().flat_map(Document::roots);
    if roots().filter(|root| sessions::read(*root, recorder).is_some()).count() == 0 {
        recorder.record_raw(Channel::FinalOutput, USER, &as_a_string(text));
        return;
    }
    recorder.end_stream();
    roots().for_each(|root| recorder.metadata(root));
}

fn as_a_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A stream of events becomes JSON Lines.
fn as_json(body: &str) -> String {
    let events: Vec<&str> =
        body.lines().filter_map(|line| line.strip_prefix("data:")).filter(|own| own.trim().starts_with('{')).collect();
    if events.is_empty() { body.into() } else { events.join("\n") }
}

/// It is `None` for one that is missing or is no text, such as a picture.
fn body(content: Json) -> Option<String> {
    let stored = content.get(&["text"])?;
    let (text, is_base64) =
        (stored.take().string()?, content.get(&["encoding"]).is_some_and(|own| own.raw() == "\"base64\""));
    // Polly.JS keeps a list of chunks, and its older versions write them in hex.
    let chunks: Option<Vec<String>> = serde_json::from_str(&text)
        .ok()
        .filter(|_| is_base64 || content.has("_isBinary") || text.starts_with("[\"1f8b"));
    let decode = |chunk: &str| match is_base64 {
        true => data_encoding::BASE64.decode(chunk.as_bytes()).ok(),
        false => hex::decode(chunk).ok(),
    };
    let bytes = match chunks {
        Some(chunks) => chunks.iter().map(|chunk| decode(chunk)).collect::<Option<Vec<_>>>()?.concat(),
        None if is_base64 => decode(&text)?,
        None => return Some(text.into()),
    };
    let mut unpacked = String::new();
    let is_gzip = flate2::read::GzDecoder::new(&bytes[..]).take(LARGEST_BODY).read_to_string(&mut unpacked).is_ok();
    if is_gzip { Some(unpacked) } else { String::from_utf8(bytes).ok() }
}
