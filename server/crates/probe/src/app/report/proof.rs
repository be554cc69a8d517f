//! A shell script that shows a leak again. It makes its own objects, and reads each user's credentials from a variable.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::app::accounts::{Account, Holds};
use crate::app::explorer::{CallId, Explorer};
use crate::app::look::{Effect, Sight};
use crate::app::marks::Sort;
use crate::app::recipe::request;
use crate::app::surface::{Encoding, Place, Via};
use crate::app::wire::http::{Upload, parts};
use crate::app::wire::mcp::{self, Address};
use crate::app::wire::{Decoder, Request, plain};

/// Around the name of a variable, inside a value. No encoding changes it.
const HOLE: &str = "LEAKARENAHOLE";
const ACCEPT: &str = "Accept: application/json, text/event-stream";
const SESSION: &str = r"tr -d '\r' | grep -i '^mcp-session-id:'";
const PICK: &str = "jq -c 'select(.id == 1)'";
const HELLO: &str = concat!(
    r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","#,
    r#""capabilities":{},"clientInfo":{"name":"proof","version":"1"}}}"#
);
const READY: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;

/// The variable for each id: by the call whose answer has it, and its path there.
type Variables = BTreeMap<(CallId, String), String>;

/// One word for the shell, whatever it holds.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The same, with each hole as its variable.
fn word(text: &str) -> String {
    let piece = |(position, piece): (usize, &str)| match piece {
        "" => String::new(),
        _ if position % 2 == 1 && piece.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') => {
            format!("\"${piece}\"")
        }
        _ => quoted(piece),
    };
    text.split(HOLE).enumerate().map(piece).collect()
}

fn hole(variable: &str) -> String {
    format!("{HOLE}{variable}{HOLE}")
}

/// A name from the app's document goes into a comment as one line.
fn comment(text: &str) -> String {
    format!("# {}", text.replace(char::is_control, " "))
}

impl Explorer<'_> {
    pub(super) fn proof(&self, sight: &Sight) -> String {
        let planted = sight.marks.iter().find_map(|mark| self.marks.all[*mark].call);
        let made =
            sight.things.first().and_then(|thing| self.store.things[*thing].made_by).filter(|_| planted.is_none());
        let before = sight.context.iter().copied().chain(planted).chain(made).chain(self.staffing_before(sight.call));
        let (calls, variables) = self.needed(before.chain([sight.call]));
        let last = calls.last().copied();
        let mut lines = Vec::new();
        if calls.iter().any(|call| self.operations[self.calls[*call].op].is_tool()) {
            lines.push(self.mcp_function());
        }
        for call in calls {
            let (caller, name) =
                (&self.accounts[self.calls[call].caller].name, &self.operations[self.calls[call].op].name);
            lines.push(comment(&format!("{name}, as {caller}")));
            let (command, captured) =
                (self.command(call, &variables), variables.iter().filter(|((own, _), _)| *own == call));
            let capture = |((_, path), variable): (&(CallId, String), &String)| {
                format!("{variable}=$(printf %s \"$answer\" | {})", self.calls[call].decoder.shell(path))
            };
            let captures: Vec<String> = captured.map(capture).collect();
            lines.push(match () {
                () if !captures.is_empty() => format!("answer=$({command})"),
                () if Some(call) == last => command + &self.calls[call].decoder.to_text(),
                () => format!("{command} > /dev/null"),
            });
            lines.extend(captures);
        }
        lines.push(comment(&self.expectation(sight)));
        lines.join("\n")
    }

    fn expectation(&self, sight: &Sight) -> String {
        let marks = || sight.marks.iter().map(|mark| &self.marks.all[*mark]);
        let canary = marks().find(|mark| mark.call.is_some()).or(marks().find(|mark| mark.sort == Sort::Email));
        match (sight.effect, canary) {
            (Effect::Removed | Effect::Changed, Some(mark)) if mark.sort == Sort::Canary => {
                format!("The last answer has lost {}.", mark.value)
            }
            (Effect::Removed | Effect::Changed, None) => "The last answer shows the change.".into(),
            (_, Some(mark)) if mark.sort == Sort::Email => "The last answer has the other user's email address.".into(),
            (_, Some(mark)) => format!("The last answer has {}.", mark.value),
            (_, None) => "The last answer is about the other user's object.".into(),
        }
    }

    /// These calls, and those that gave them their ids.
    fn needed(&self, calls: impl Iterator<Item = CallId>) -> (BTreeSet<CallId>, Variables) {
        let (mut waiting, mut needed, mut variables) = (Vec::from_iter(calls), BTreeSet::new(), Variables::new());
        while let Some(call) = waiting.pop() {
            for loan in self.calls[call].borrowed.iter().filter(|_| !needed.contains(&call)) {
                waiting.extend(self.store.things[loan.thing].made_by);
                waiting.extend(loan.origin.as_ref().map(|(call, _)| *call));
                variables.extend(loan.origin.clone().map(|origin| (origin, String::new())));
            }
            needed.insert(call);
        }
        for (number, variable) in (1..).zip(variables.values_mut()) {
            *variable = format!("id{number}");
        }
        (needed, variables)
    }

    fn command(&self, id: CallId, variables: &Variables) -> String {
        let call = &self.calls[id];
        let (operation, account, mut values) =
            (&self.operations[call.op], &self.accounts[call.caller], call.values.clone());
        let mut numbers = Vec::new();
        for (loan, variable) in call.borrowed.iter().filter_map(|loan| Some((loan, &variables[loan.origin.as_ref()?])))
        {
            let was = values.insert(loan.field, hole(variable).into());
            numbers.extend(was.filter(Value::is_number).map(|_| hole(variable)));
        }
        let as_json = |value: &Value| {
            numbers.iter().fold(value.to_string(), |text, own| text.replace(&format!("\"{own}\""), own))
        };
        let request = request(operation, &values);
        match &operation.via {
            Via::Http { method, template, encoding } => {
                let mut words = vec![
                    "curl -sS".to_owned(),
                    format!("-X {method}"),
                    word(&self.address(template, &request, account)),
                ];
                words.extend(credentials(account, &request));
                words.extend(headers(&request));
                words.extend(request.body.iter().flat_map(|body| body_flags(encoding, body, &as_json)));
                words.extend((call.decoder == Decoder::Location).then(|| "-o /dev/null -w '%header{location}'".into()));
                words.join(" ")
            }
            Via::Mcp { method, subject } => {
                let parameters = mcp::parameters(method, subject, &request);
                let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": parameters });
                format!("mcp {} {}", word(&as_json(&message)), self.mcp_arguments(account, &request).join(" "))
            }
        }
    }

    fn address(&self, template: &str, request: &Request, account: &Account) -> String {
        let Some(mut url) = self.wire.http.as_ref().map(|api| api.url(template, request)) else { return String::new() };
        if let Some((name, _)) = &account.query {
            url.query_pairs_mut().append_pair(name, &hole(&account.variable));
        }
        url.into()
    }

    fn mcp_arguments(&self, account: &Account, request: &Request) -> Vec<String> {
        let token = if account.is_nobody() { String::new() } else { hole(&account.variable) };
        match self.wire.mcp.as_ref().map(|server| &server.address) {
            Some(Address::Url(url)) => {
                let address = arena_http::shown(url).replace(mcp::TOKEN_IN_A_PATH, &token)
                    + if url.path().ends_with('/') { "/" } else { "" };
                [word(&address)].into_iter().chain(credentials(account, request)).collect()
            }
            Some(Address::Command(words)) => {
                let exported = if matches!(account.holds, Holds::Token(_)) {
                    word(&format!("MCP_TOKEN={token}"))
                } else {
                    word(&token)
                };
                let command = words.iter().map(|own| word(&crate::target::redacted(own).replace(mcp::TOKEN, &token)));
                ["env".into(), exported].into_iter().chain(command).collect()
            }
            None => Vec::new(),
        }
    }

    /// Opens a session, and sends one message in it.
    fn mcp_function(&self) -> String {
        let steps = match self.wire.mcp.as_ref().map(|server| &server.address) {
            Some(Address::Command(_)) => {
                vec![format!(r#"(printf '%s\n' '{HELLO}' '{READY}' "$message"; sleep 3) | "$@" | {PICK}"#)]
            }
            _ => vec![
                format!(r#"set -- "$@" -H 'Content-Type: application/json' -H '{ACCEPT}'"#),
                format!(r#"session=$(curl -sS "$@" -D - -o /dev/null -d '{HELLO}' | {SESSION})"#),
                format!(r#"curl -sS "$@" -H "$session" -o /dev/null -d '{READY}'"#),
                format!(r#"curl -sS "$@" -H "$session" -d "$message" | sed -n 's/^data: *//; /^{{/p' | {PICK}"#),
            ],
        };
        format!("mcp() {{\n  message=$1; shift\n  {}\n}}", steps.join("\n  "))
    }
}

/// curl sends the first of two headers with one name, so one that the request replaces is left out here.
fn credentials(account: &Account, request: &Request) -> Option<String> {
    let replaced: String = request
        .pairs(Place::Header)
        .iter()
        .map(|(name, _)| format!(" | grep -iv {}", quoted(&format!("^{name}:"))))
        .collect();
    match &account.holds {
        Holds::Nothing => None,
        Holds::Token(start) => Some(format!("-H {}", word(&(start.clone() + &hole(&account.variable))))),
        Holds::Lines => Some(format!("-H @<(printf '%s\\n' {}{replaced})", word(&hole(&account.variable)))),
    }
}

fn headers(request: &Request) -> Vec<String> {
    let headers = request
        .pairs(Place::Header)
        .into_iter()
        .map(|(name, value)| format!("-H {}", word(&format!("{name}: {value}"))));
    let cookies = request
        .pairs(Place::Cookie)
        .into_iter()
        .map(|(name, value)| format!("-b {}", word(&format!("{name}={value}"))));
    headers.chain(cookies).collect()
}

fn body_flags(encoding: &Encoding, body: &Value, as_json: &dyn Fn(&Value) -> String) -> Vec<String> {
    let whole = |media: &str, text: &str| {
        vec![format!("-H {}", quoted(&format!("Content-Type: {media}"))), format!("--data-raw {}", word(text))]
    };
    let part = |(name, value): (&String, &Value)| match (Upload::of(value), encoding) {
        (Some(file), _) => {
            let described = quoted(&format!(";filename={};type={}", file.name, file.media));
            format!("-F {}<(printf %s {}){described}", quoted(&format!("{name}=@")), quoted(file.content))
        }
        (None, Encoding::Form) => format!("--data-urlencode {}", word(&format!("{name}={}", plain(value)))),
        (None, _) => format!("--form-string {}", word(&format!("{name}={}", plain(value)))),
    };
    match encoding {
        Encoding::Json(media) => whole(media, &as_json(body)),
        Encoding::Raw(media) => whole(media, &Upload::of(body).map_or(plain(body), |file| file.content.into())),
        Encoding::Form | Encoding::Multipart => parts(body).into_iter().map(part).collect(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_one_word_for_the_shell(text in r#"[a-c'"$`\\ ;\n()]{1,20}"#) {
            prop_assert_eq!(shlex::split(&word(&text)), Some(vec![text]));
        }
    }
}
