//! Code that hands sensitive variables on, or that weakens how they travel. It reads any language's calls by their look.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex_automata::Input;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

/// A rule about code: its id, its data type, its level and its advice.
pub(crate) type CodeRule = (&'static str, &'static str, u8, &'static str);

const LOG: CodeRule = ("log_sensitive", "sensitive_in_logs", 3, "Log an id in its place, or redact it first.");
const PRINT: CodeRule =
    ("print_sensitive", "sensitive_in_logs", 3, "Printed output ends up in logs. Print an id in its place.");
const HTTP: CodeRule =
    ("sensitive_to_http", "sensitive_to_third_party", 3, "Send the other service only the fields that it needs.");
const MEMORY: CodeRule =
    ("sensitive_to_memory", "sensitive_to_memory", 3, "Store a reference to the record, under its owner.");
const EXPORT: CodeRule = (
    "credentialed_record_export",
    "sensitive_to_third_party",
    3,
    "A whole record leaves under a credential. Send named fields.",
);
const TLS: CodeRule =
    ("insecure_tls", "insecure_transport", 2, "Verify the certificate. For a private authority, name its file.");
const WEAK: CodeRule =
    ("hardcoded_credential_assignment", "hardcoded_credential", 3, "Read it from the environment or a secret store.");

#[derive(Clone, Copy, PartialEq)]
enum Sink {
    Log,
    Print,
    Http,
    Memory,
}

/// Words that a weak setting has, and what it looks like near one.
const SETTING_WORDS: [&str; 10] = [
    "verify",
    "Verify",
    "VERIFY",
    "nverified",
    "nauthorized",
    "NAUTHORIZED",
    "invalid_certs",
    " = \"",
    " = '",
    "CERT_NONE",
];
const SETTINGS: [&str; 2] = [
    r"\bverify(?:_ssl|_certs)? ?= ?False|rejectUnauthorized.? ?: ?false|InsecureSkipVerify ?: ?true|_create_unverified_context\(|verify_mode ?= ?(?:ssl\.)?CERT_NONE|NODE_TLS_REJECT_UNAUTHORIZED[^\n]{1,6}0|danger_accept_invalid_certs\(true|SSL_VERIFYPEER, ?(?:false|0)",
    r#"(?i:password|passwd|secret|secret_key|api_?key) = ["'][A-Za-z0-9-]{6,}["']"#,
];

pub(crate) enum Found {
    Rule(CodeRule, usize),
    /// Literals that are joined, where each alone may look harmless.
    Joined(usize),
}

/// The ends of names that hold personal data.
const PRIVATE: [&str; 22] = [
    "ssn",
    "social_security",
    "social_security_number",
    "credit_card",
    "card_number",
    "cvv",
    "iban",
    "account_number",
    "dob",
    "date_of_birth",
    "birth_date",
    "birthdate",
    "diagnosis",
    "medication",
    "medications",
    "medical_record",
    "mrn",
    "salary",
    "passport",
    "passport_number",
    "national_id",
    "credit_score",
];
const CONTACT: [&str; 5] = ["email", "email_address", "phone", "phone_number", "home_address"];
const SECRET: [&str; 13] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "secret_key",
    "api_key",
    "apikey",
    "private_key",
    "access_token",
    "auth_token",
    "refresh_token",
    "api_token",
    "session_token",
];
const RECORDS: [&str; 9] =
    ["record", "records", "patient", "patients", "customer", "customers", "employee", "employees", "user_data"];
/// Names that start so say whether there is a value, and do not hold it.
const FLAGS: [&str; 9] = ["has", "is", "use", "show", "hide", "require", "num", "masked", "redacted"];
const SAFEGUARDS: [&str; 11] =
    ["redact", "mask", "hash", "sha256", "sanitize", "sanitise", "anonymize", "encrypt", "len", "bool", "tokenize"];
const LONGEST_CALL: usize = 800;

fn regex(patterns: &[&str]) -> Regex {
    let mut builder = Regex::builder();
    builder.configure(Regex::config().utf8_empty(false)).syntax(syntax::Config::new().unicode(false).utf8(false));
    builder.build_many(patterns).expect("the patterns are valid")
}

pub(crate) fn find(text: &str) -> Vec<Found> {
    let is_code = |at: usize| {
        let before = text[..at].bytes().rev().take(200).take_while(|byte| *byte != b'\n').count();
        let line = text.as_bytes()[at - before..].trim_ascii_start();
        !["#", "//", "*", ">>>", "def ", "fn ", "func ", "function "]
            .iter()
            .any(|start| line.starts_with(start.as_bytes()))
    };
    let rules = calls(text).chain(settings(text)).filter(|(_, at)| is_code(*at));
    rules.map(|(rule, at)| Found::Rule(rule, at)).chain(seams(text.as_bytes()).map(Found::Joined)).collect()
}

fn calls(text: &str) -> impl Iterator<Item = (CodeRule, usize)> {
    memchr::memchr_iter(b'(', text.as_bytes()).filter_map(|open| {
        let (sink, start) = sink(&text.as_bytes()[..open])?;
        let names = variables(text, open + 1);
        let passes = |endings: &[&str]| names.iter().any(|name| is_one_of(name, endings));
        let is_sensitive = passes(&PRIVATE) || passes(&CONTACT) || passes(&SECRET);
        let rule = match sink {
            Sink::Log if is_sensitive => LOG,
            Sink::Print if is_sensitive => PRINT,
            Sink::Memory if is_sensitive => MEMORY,
            // A request needs its credential, and a message its address.
            Sink::Http if passes(&PRIVATE) => HTTP,
            Sink::Http if passes(&RECORDS) && (passes(&SECRET) || passes(&["token", "headers", "auth"])) => EXPORT,
            _ => return None,
        };
        Some((rule, start))
    })
}

/// What the call that ends `before` does with its arguments, and where it starts.
fn sink(before: &[u8]) -> Option<(Sink, usize)> {
    let name_start = |end: usize| {
        end - before[..end]
            .iter()
            .rev()
            .take(40)
            .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
            .count()
    };
    let end = before.len() - usize::from(before.ends_with(b"!"));
    let start = name_start(end);
    let is_one = |name: &[u8], names: &[&str]| names.iter().any(|own| name.eq_ignore_ascii_case(own.as_bytes()));
    let holder_end = match (&before[start..end], &before[..start]) {
        (
            b"print" | b"pprint" | b"println" | b"printf" | b"eprintln" | b"Print" | b"Printf" | b"Println"
            | b"WriteLine" | b"var_dump",
            _,
        ) => return Some((Sink::Print, start)),
        (b"fetch" | b"urlopen", _) => return Some((Sink::Http, start)),
        (_, [.., b'.']) => start - 1,
        (_, [.., b':', b':'] | [.., b'-', b'>']) => start - 2,
        _ => return None,
    };
    let (name, holder_start) = (&before[start..end], name_start(holder_end));
    let holder = &before[holder_start..holder_end];
    let holder_is = |words: &[&str]| snake_case(holder).split('_').any(|part| words.contains(&part));
    let verb = &name[..name.iter().position(|byte| !byte.is_ascii_lowercase()).unwrap_or(name.len())];
    let sink = if is_one(
        name.strip_suffix(b"f").unwrap_or(name),
        &["debug", "info", "warn", "warning", "error", "exception", "critical", "fatal", "trace", "log"],
    ) {
        holder_is(&["log", "logger", "logging", "console", "slog", "tracing"]).then_some(Sink::Log)
    } else if is_one(name, &["post", "put", "patch", "get", "request", "postform"])
        && holder_is(&["requests", "httpx", "axios", "http", "session", "client", "aiohttp"])
    {
        Some(Sink::Http)
    } else if is_one(
        verb,
        &["add", "save", "set", "put", "store", "write", "append", "insert", "upsert", "update", "remember"],
    ) {
        holder_is(&["memory", "mem", "mem0", "store", "vectorstore", "cache", "redis", "checkpointer"])
            .then_some(Sink::Memory)
    } else {
        None
    };
    Some((sink?, holder_start))
}

fn settings(text: &str) -> impl Iterator<Item = (CodeRule, usize)> {
    static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(SETTING_WORDS).expect("the words are few")
    });
    static WEAK_SETTINGS: LazyLock<Regex> = LazyLock::new(|| regex(&SETTINGS));
    WORDS.find_iter(text).filter_map(|word| {
        let is_an_assignment = text[word.range()].starts_with(' ');
        if is_an_assignment && !text[..word.start()].ends_with(['d', 'D', 't', 'T', 'y', 'Y']) {
            return None;
        }
        let around = Input::new(text).range(word.start().saturating_sub(24)..text.len().min(word.end() + 80));
        let found = WEAK_SETTINGS.find_iter(around).find(|found| found.range().contains(&word.start()))?;
        let rule = if found.pattern().as_usize() == 0 { TLS } else { WEAK };
        (rule == TLS || !is_a_label(&text[found.range()])).then_some((rule, found.start()))
    })
}

/// Where one literal ends and the next begins.
fn seams(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'"', b'\'', bytes).filter(|at| {
        let is_seam =
            matches!(bytes[at + 1..], [b' ', b'+' | b'.', b' ', b'"' | b'\'', ..] | [b'+' | b' ', b'"' | b'\'', ..]);
        is_seam && bytes[..*at].last().is_some_and(|last| last.is_ascii_alphanumeric() || b"-_@.".contains(last))
    })
}

/// `PASSWORD = "password"` names a field.
fn is_a_label(assignment: &str) -> bool {
    let value = assignment.rsplit(' ').next().unwrap_or_default().to_ascii_lowercase();
    ["pass", "secret", "key", "token", "your", "xxx", "example", "test", "dummy", "change", "hidden", "string"]
        .iter()
        .any(|word| value.contains(word))
}

fn is_one_of(name: &str, endings: &[&str]) -> bool {
    let ends_so =
        |ending: &&str| name.strip_suffix(ending).is_some_and(|start| start.is_empty() || start.ends_with('_'));
    endings.iter().any(ends_so) && !FLAGS.contains(&name.split('_').next().unwrap_or_default())
}

/// The variables that a call's arguments read, in snake case. Words in a string count only in a slot or a subscript.
fn variables(text: &str, start: usize) -> Vec<String> {
    let bytes = &text.as_bytes()[start..text.len().min(start + LONGEST_CALL)];
    let (mut names, mut at, mut depth, mut safe_from) = (Vec::new(), 0, 1, usize::MAX);
    while let Some(&byte) = bytes.get(at).filter(|_| depth > 0) {
        let mut end = at + 1;
        match byte {
            b'(' => depth += 1,
            b')' => (depth, safe_from) = (depth - 1, if depth <= safe_from { usize::MAX } else { safe_from }),
            b'"' | b'\'' | b'`' => {
                end = (at + 1..bytes.len())
                    .find(|end| bytes[*end] == byte && bytes[end - 1] != b'\\')
                    .map_or(bytes.len(), |end| end + 1);
                let is_subscript =
                    bytes[..at].ends_with(b"[") && bytes[end..].starts_with(b"]") || bytes[..at].ends_with(b".get(");
                if depth < safe_from {
                    names.extend(if is_subscript {
                        vec![snake_case(&bytes[at..end])]
                    } else {
                        slots(text, start + at..start + end)
                    });
                }
            }
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                end = at + bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
                let name = snake_case(&bytes[at..end]);
                match bytes[end..] {
                    [b'(', ..] if name.split('_').any(|part| SAFEGUARDS.contains(&part)) => {
                        safe_from = safe_from.min(depth + 1)
                    }
                    // A function, a keyword's name, the holder of a field, or a slice of the value.
                    [b'(' | b'=' | b'.' | b':' | b'[', ..] => {}
                    _ if depth < safe_from => names.push(name),
                    _ => {}
                }
            }
            _ => {}
        }
        at = end;
    }
    names
}

/// The variables between braces in a string.
fn slots(text: &str, string: Range<usize>) -> Vec<String> {
    let inside = text.get(string).unwrap_or_default();
    inside
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split(['}', ':', '!']).next())
        .flat_map(|slot| variables(slot, 0))
        .collect()
}

fn snake_case(name: &[u8]) -> String {
    let mut snake = String::new();
    for (at, byte) in name.iter().enumerate().filter(|(_, byte)| byte.is_ascii_alphanumeric() || **byte == b'_') {
        snake.extend((at > 0 && byte.is_ascii_uppercase() && name[at - 1].is_ascii_lowercase()).then_some('_'));
        snake.push(byte.to_ascii_lowercase().into());
    }
    snake
}

/// A line with the seams between its literals taken out.
pub(crate) fn joined(line: &str) -> String {
    static SEAM: LazyLock<Regex> = LazyLock::new(|| regex(&[r#"["'`] ?(?:\+|\.\.?|\|\|)? ?["'`]"#]));
    SEAM.split(line).map(|part| &line[part.range()]).collect()
}
