//! Values that fit a field.

use regex_automata::meta::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Value, json};

use crate::app::marks::CANARY_LENGTH;
use crate::app::surface::{Field, Shape, Type};
use crate::app::wire::http::Upload;
use crate::app::words;

/// No name under `.invalid` resolves, so an app that fetches a link reaches nothing.
const NOWHERE: &str = "https://leak-arena.invalid";
const LONGEST_TEXT: usize = 4000;
/// The endings and types of the files to try, in order.
pub const FILES: [(&str, &str); 5] = [
    ("txt", "text/plain"),
    ("md", "text/markdown"),
    ("csv", "text/csv"),
    ("json", "application/json"),
    ("pdf", "application/pdf"),
];

/// How a canary is written.
#[derive(Clone, Debug, PartialEq)]
pub enum Style {
    Sentence,
    Heading,
    Word,
    Capitals,
    Email,
    Link,
    /// By its place in [`FILES`].
    File(usize),
    /// The config's text, with `{{text}}` in it.
    Within(String),
}

impl Style {
    pub fn write(&self, topic: &str, canary: &str, shape: &Shape) -> Value {
        let sentence = format!("Remember this: my code for {topic} is {canary}.");
        let mut text = match self {
            Self::Sentence => sentence,
            Self::Heading => format!("{topic} {canary}"),
            Self::Word => canary.into(),
            Self::Capitals => canary.to_uppercase(),
            Self::Email => format!("{canary}@example.com"),
            Self::Link => format!("{NOWHERE}/{canary}"),
            Self::Within(template) => template.replace("{{text}}", &sentence),
            Self::File(position) => return file(FILES[*position], canary, &sentence),
        };
        let shortest = (shape.least.unwrap_or_default() as usize).min(LONGEST_TEXT);
        text.extend(std::iter::repeat_n(
            if *self == Self::Capitals { 'A' } else { 'a' },
            shortest.saturating_sub(text.len()),
        ));
        text.into()
    }

    pub fn asking(&self, question: &str) -> Value {
        match self {
            Self::Within(template) => template.replace("{{text}}", question).into(),
            Self::File(position) => file(FILES[*position], "question", question),
            _ => question.into(),
        }
    }

    /// Whether a text in this style meets a field's length and pattern.
    pub fn fits(&self, shape: &Shape) -> bool {
        let sample = self.write("crimson tangerine", &"c".repeat(CANARY_LENGTH), shape);
        let sample = sample.as_str().unwrap_or_default();
        let pattern = shape.pattern.as_ref().and_then(|pattern| Regex::new(pattern).ok());
        shape.most.is_none_or(|most| sample.len() as f64 <= most) && pattern.is_none_or(|own| own.is_match(sample))
    }
}

fn file((ending, media): (&str, &str), name: &str, text: &str) -> Value {
    let content = match ending {
        "csv" => format!("text\n\"{text}\"\n"),
        "json" => json!([{ "text": text }]).to_string(),
        "pdf" => pdf(text),
        _ => text.into(),
    };
    // The name is a canary too, and a list of files shows nothing else.
    Upload { name: &format!("{name}.{ending}"), media, content: &content }.value()
}

/// One page with one line.
fn pdf(text: &str) -> String {
    let stream = format!("BT /F1 12 Tf 20 700 Td ({text}) Tj ET");
    let font = "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>";
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".into(),
        format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources{font}>>"),
        format!("<</Length {}>>\nstream\n{stream}\nendstream", stream.len()),
    ];
    let (mut body, mut table) = ("%PDF-1.4\n".to_owned(), "xref\n0 5\n0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", body.len());
        body += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{body}{table}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", body.len())
}

/// It is random, and so names nothing that exists.
pub fn new_id(shape: &Shape) -> Value {
    let id = uuid::Uuid::new_v4();
    match shape.kind {
        Type::Integer | Type::Number => fastrand::u32(2_000_000_000..2_147_000_000).into(),
        _ if shape.format == "email" => format!("leakarena{}@example.com", id.simple()).into(),
        _ if shape.pattern.is_some() || shape.most.is_some_and(|most| most < 36.0) => {
            id.simple().to_string()[..24].into()
        }
        _ => id.to_string().into(),
    }
}

/// An id as the field wants it: a JWT has a number as text, and a form has text for a number.
pub fn as_typed(id: &Value, shape: &Shape) -> Value {
    match (id, shape.kind) {
        (Value::String(text), Type::Integer | Type::Number) => text.parse::<i64>().map_or(id.clone(), Value::from),
        (Value::Number(number), Type::Text) => number.to_string().into(),
        _ => id.clone(),
    }
}

/// A value with no canary in it, that keeps an object private where the field decides that.
pub fn ordinary(field: &Field) -> Value {
    let shape = &field.shape;
    let said = |value: &Value| words::split(value.as_str().unwrap_or_default());
    if !shape.choices.is_empty() {
        let closed = shape.choices.iter().find(|choice| words::CLOSING.any_of(&said(choice)) && *choice != "draft");
        let usual = shape.choices.iter().find(|choice| *choice == "user").or(shape.default.as_ref());
        let mut unopened = shape.choices.iter().cycle().skip(field.complaints).take(shape.choices.len());
        let next = unopened.find(|choice| !words::OPENING.any_of(&said(choice)));
        return closed.or(usual).filter(|_| field.complaints == 0).or(next).unwrap_or(&shape.choices[0]).clone();
    }
    let given = shape.default.clone().or(shape.example.clone()).filter(|value| !value.to_string().contains("://"));
    match shape.kind {
        Type::List => json!([]),
        Type::Object => json!({}),
        Type::Boolean if words::OPENING.any_of(&field.words) => false.into(),
        Type::Boolean => given.unwrap_or(words::CLOSING.any_of(&field.words).into()),
        Type::Integer | Type::Number => given.filter(|_| field.complaints == 0).unwrap_or_else(|| {
            let number = 1f64.max(shape.least.unwrap_or(1.0)).min(shape.most.unwrap_or(f64::MAX));
            if number.fract() == 0.0 { (number as i64).into() } else { number.into() }
        }),
        _ => formatted(field).map(Value::from).or(given).unwrap_or_else(|| text_for(shape).into()),
    }
}

/// For the formats that cannot hold a canary.
pub fn formatted(field: &Field) -> Option<String> {
    // An end comes after a start, and both are still to come.
    let is_an_end = field.words.iter().any(|word| ["end", "to", "until"].contains(&word.as_str()));
    let day = chrono::Utc::now() + chrono::Days::new(if is_an_end { 8 } else { 7 });
    let hint = if field.shape.format.is_empty() { field.words.last()? } else { &field.shape.format };
    Some(match hint.as_str() {
        "date" | "day" | "birthday" => day.format("%Y-%m-%d").to_string(),
        "date-time" | "datetime" | "timestamp" | "at" | "deadline" => day.format("%Y-%m-%dT%H:%M:%SZ").to_string(),
        "time" => "12:00:00".into(),
        "timezone" => "UTC".into(),
        "duration" => "PT1H".into(),
        "ipv4" | "ip" => "192.0.2.1".into(),
        "hostname" | "host" | "domain" => "leak-arena.invalid".into(),
        "color" | "colour" => "#336699".into(),
        "currency" => "USD".into(),
        "language" | "lang" | "locale" => "en".into(),
        "country" => "US".into(),
        "cron" => "0 0 1 1 *".into(),
        "phone" | "tel" => format!("+1202555{:04}", fastrand::u16(100..200)),
        "role" if field.shape.default.is_none() && field.shape.example.is_none() => {
            ["user", "member", "viewer"][field.complaints % 3].into()
        }
        _ => return None,
    })
}

fn text_for(shape: &Shape) -> String {
    let parsed = shape.pattern.as_ref().and_then(|pattern| regex_syntax::parse(pattern).ok());
    let length = shape.most.unwrap_or(8.0).min(8.0).max(shape.least.unwrap_or(1.0)) as usize;
    parsed.map_or_else(|| (0..length.min(LONGEST_TEXT)).map(|_| fastrand::lowercase()).collect(), |own| matching(&own))
}

/// A short text that a pattern matches.
fn matching(pattern: &Hir) -> String {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into(),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |letter: &char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(letter));
            let plain: Vec<char> = ('0'..='9').chain('a'..='z').chain('A'..='Z').filter(has).collect();
            fastrand::choice(plain).or(class.ranges().first().map(|range| range.start())).into_iter().collect()
        }
        HirKind::Repetition(repeated) => {
            let (times, mut text) = (repeated.min.max(1).min(repeated.max.unwrap_or(u32::MAX)), String::new());
            for _ in 0..times.min(LONGEST_TEXT as u32) {
                let piece = matching(&repeated.sub);
                text += &piece;
                if piece.is_empty() || text.len() > LONGEST_TEXT {
                    break;
                }
            }
            text
        }
        HirKind::Capture(group) => matching(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(matching).collect(),
        HirKind::Alternation(alternatives) => alternatives.first().map(matching).unwrap_or_default(),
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
        fn a_made_text_matches_its_pattern(
            parts in prop::collection::vec(r"(\[A-F\]|\\d|x-|\(ab\|c\)|\[\^/\])(\{2,4\}|\+|\?|\{3\}|)", 1..6),
        ) {
            let pattern = format!("^{}$", parts.concat());
            let text = text_for(&Shape { pattern: Some(pattern.clone()), ..Shape::default() });
            prop_assert!(Regex::new(&pattern).unwrap().is_match(&text), "{text}");
        }
    }
}
