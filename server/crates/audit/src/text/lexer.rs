use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Word,
    QuotedName,
    String,
    /// `$tag$ ... $tag$`.
    Body,
    Number,
    Parameter,
    /// An operator or a punctuation mark.
    Symbol,
    /// A psql command, to the end of its line.
    Meta,
    /// A quote or comment that never closes.
    Unclosed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Token<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is this key word, in any case, or this symbol.
    pub fn is(&self, wanted: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Symbol) && self.text.eq_ignore_ascii_case(wanted)
    }

    pub fn is_any(&self, wanted: &[&str]) -> bool {
        wanted.iter().any(|wanted| self.is(wanted))
    }

    /// The identifier, folded as PostgreSQL folds it.
    pub fn name(&self) -> Option<Cow<'a, str>> {
        match self.kind {
            Kind::Word if self.text.bytes().any(|byte| byte.is_ascii_uppercase()) => {
                Some(self.text.to_ascii_lowercase().into())
            }
            Kind::Word => Some(self.text.into()),
            Kind::QuotedName => Some(self.text[1..self.text.len() - 1].replace("\"\"", "\"").into()),
            _ => None,
        }
    }

    /// The contents of a quoted or dollar-quoted string.
    pub fn string(&self) -> Option<String> {
        match self.kind {
            Kind::String if self.text.starts_with('\'') => Some(self.text[1..self.text.len() - 1].replace("''", "'")),
            Kind::String => {
                Some(self.text[2..self.text.len() - 1].replace("''", "'").replace("\\'", "'").replace("\\\\", "\\"))
            }
            Kind::Body => {
                let tag = self.text[1..].find('$')? + 2;
                Some(self.text[tag..self.text.len() - tag].into())
            }
            _ => None,
        }
    }
}

/// Yields every token but space and comments. It never fails: what it does not know is a symbol.
pub struct Lexer<'a> {
    text: &'a str,
    pub position: usize,
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    Lexer::new(text).collect()
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }
}

fn is_name_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

fn run_of(bytes: &[u8], keep: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !keep(byte)).unwrap_or(bytes.len())
}

/// The length of the quoted text that `bytes` starts with.
fn quoted(bytes: &[u8], backslash_escapes: bool) -> Option<usize> {
    let mut at = 1;
    loop {
        match *bytes.get(at)? {
            b'\\' if backslash_escapes => at += 2,
            byte if byte != bytes[0] => at += 1,
            _ if bytes.get(at + 1) == Some(&bytes[0]) => at += 2,
            _ => return Some(at + 1),
        }
    }
}

fn block_comment(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        (at, depth) = match bytes.get(at..at + 2)? {
            b"/*" => (at + 2, depth + 1),
            b"*/" => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

fn operator(bytes: &[u8]) -> usize {
    let mut length = run_of(bytes, |byte| b"+-*/<>=~!@#%^&|`?".contains(&byte));
    length = bytes[..length].windows(2).position(|pair| pair == b"--" || pair == b"/*").unwrap_or(length);
    // As in PostgreSQL, `=-1` is `=` and `-1`.
    while length > 1
        && b"+-".contains(&bytes[length - 1])
        && !bytes[..length].iter().any(|byte| b"~!@#%^&|`?".contains(byte))
    {
        length -= 1;
    }
    length.max(1)
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let rest = &self.text[self.position..];
            let bytes = rest.as_bytes();
            let (kind, length) = match *bytes {
                [] => return None,
                [byte, ..] if byte.is_ascii_whitespace() => (None, Some(1)),
                [0xEF, 0xBB, 0xBF, ..] => (None, Some(3)),
                [b'-', b'-', ..] => (None, Some(run_of(bytes, |byte| !b"\r\n".contains(&byte)))),
                [b'/', b'*', ..] => (None, block_comment(bytes)),
                [b'\\', ..] => (Some(Kind::Meta), Some(run_of(bytes, |byte| !b"\r\n".contains(&byte)))),
                [b'\'', ..] => (Some(Kind::String), quoted(bytes, false)),
                [b'e' | b'E', b'\'', ..] => (Some(Kind::String), quoted(&bytes[1..], true).map(|length| length + 1)),
                [b'"', ..] => (Some(Kind::QuotedName), quoted(bytes, false)),
                [b'$', b'0'..=b'9', ..] => {
                    (Some(Kind::Parameter), Some(1 + run_of(&bytes[1..], |byte| byte.is_ascii_digit())))
                }
                [b'$', ..] if bytes.get(1 + run_of(&bytes[1..], is_name_part)) == Some(&b'$') => {
                    let (tag, after) = rest.split_at(2 + run_of(&bytes[1..], is_name_part));
                    (Some(Kind::Body), after.find(tag).map(|inside| inside + 2 * tag.len()))
                }
                [b'0'..=b'9', ..] => {
                    (Some(Kind::Number), Some(run_of(bytes, |byte| byte.is_ascii_digit() || byte == b'.')))
                }
                [byte, ..] if is_name_part(byte) => {
                    (Some(Kind::Word), Some(run_of(bytes, |byte| is_name_part(byte) || byte == b'$')))
                }
                [b':', b':' | b'=', ..] => (Some(Kind::Symbol), Some(2)),
                _ => (Some(Kind::Symbol), Some(operator(bytes))),
            };
            let (kind, length) = length.map_or((Some(Kind::Unclosed), rest.len()), |length| (kind, length));
            let start = self.position;
            self.position += length;
            if let Some(kind) = kind {
                return Some(Token { kind, text: &rest[..length], start });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use arena_postgres::sql::{ident, literal};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn quotes_and_comments_hide_what_is_inside() {
        let found: Vec<_> =
            tokens("a/* ; /* ; */ */->>'x;''' $b$ $$; $b$--;\n\"q;\"=-1::t").iter().map(|token| token.text).collect();
        assert_eq!(found, ["a", "->>", "'x;'''", "$b$ $$; $b$", "\"q;\"", "=", "-", "1", "::", "t"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_cut_into_ordered_slices(text in r#"[ae1 '"$\\/*;:=\n😀-]{0,40}"#) {
            let mut end = 0;
            for token in tokens(&text) {
                prop_assert!(token.start >= end && &text[token.start..token.end()] == token.text);
                let _ = (token.name(), token.string());
                end = token.end();
            }
        }

        #[test]
        fn quoted_text_is_one_token_that_reads_back(text in r#"[aZ_ '"$;\né-]{1,12}"#) {
            let (name, string) = (ident(&text), literal(&text));
            prop_assert_eq!(tokens(name.as_str()).iter().map(|token| token.name().unwrap().into_owned()).collect::<Vec<_>>(), [&*text]);
            prop_assert_eq!(tokens(string.as_str()).iter().map(|token| token.string().unwrap()).collect::<Vec<_>>(), [&*text]);
        }
    }
}
