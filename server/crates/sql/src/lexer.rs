//! Tokens, for what psql does before any parser sees a file: cutting it into statements, and filling in variables.

use squawk_lexer::{LiteralKind, TokenKind, tokenize};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Word,
    QuotedName,
    String,
    /// `$tag$ ... $tag$`.
    Body,
    /// A number, or one character of an operator or of punctuation.
    Other,
    /// A quote or comment that never closes.
    Unclosed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is this key word, in any case, or this symbol.
    pub fn is(&self, wanted: &str) -> bool {
        self.text.eq_ignore_ascii_case(wanted)
    }
}

pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    tokens_from(text, 0)
}

/// Every token from a position on, without space and comments.
pub fn tokens_from(text: &str, mut position: usize) -> impl Iterator<Item = Token<'_>> {
    tokenize(&text[position..]).filter_map(move |token| {
        let start = position;
        position += token.len as usize;
        Some(Token { class: class_of(token.kind)?, text: &text[start..position], start })
    })
}

fn class_of(kind: TokenKind) -> Option<Class> {
    use LiteralKind::*;
    let (class, is_closed) = match kind {
        TokenKind::Whitespace | TokenKind::LineComment | TokenKind::BlockComment { terminated: true } => return None,
        TokenKind::BlockComment { .. } => (Class::Other, false),
        TokenKind::Ident => (Class::Word, true),
        TokenKind::QuotedIdent { terminated, .. } => (Class::QuotedName, terminated),
        TokenKind::Literal { kind } => match kind {
            DollarQuotedString { terminated } => (Class::Body, terminated),
            Str { terminated } | EscStr { terminated } | UnicodeEscStr { terminated } => (Class::String, terminated),
            NationalStr { terminated } | ByteStr { terminated } | BitStr { terminated } => (Class::String, terminated),
            Int { .. } | Numeric { .. } => (Class::Other, true),
        },
        _ => (Class::Other, true),
    };
    Some(if is_closed { class } else { Class::Unclosed })
}

/// An identifier, as PostgreSQL folds it.
pub fn folded(name: &str) -> String {
    let quoted = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    quoted.map_or_else(|| name.to_ascii_lowercase(), |inner| inner.replace("\"\"", "\""))
}

/// The contents of a quoted or dollar-quoted string.
pub fn unquoted(token: &str) -> Option<String> {
    if let Some(rest) = token.strip_prefix('$') {
        let tag = &token[..rest.find('$')? + 2];
        return token[tag.len()..].strip_suffix(tag).map(String::from);
    }
    let Some(escaped) = token.strip_prefix(['e', 'E']) else {
        return Some(token.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'"));
    };
    let (mut text, mut characters) = (String::new(), escaped.strip_prefix('\'')?.strip_suffix('\'')?.chars());
    while let Some(character) = characters.next() {
        text.push(match (character, "\\'".contains(character).then(|| characters.next()).flatten()) {
            ('\\', Some('n')) => '\n',
            ('\\', Some('r')) => '\r',
            ('\\', Some('t')) => '\t',
            (_, next) => next.unwrap_or(character),
        });
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn quoted_text_is_one_token_that_reads_back(text in r#"[aZ_ '"$;\\\né-]{1,12}"#) {
            let plain = text.replace('\'', "''");
            let escaped = format!("E'{}'", plain.replace('\\', r"\\"));
            for string in [format!("'{plain}'"), escaped, format!("$q${text}$q$")] {
                let read: Vec<_> = tokens(&string).map(|token| unquoted(token.text)).collect();
                prop_assert_eq!(read, [Some(text.clone())]);
            }
            prop_assert_eq!(folded(&format!("\"{}\"", text.replace('"', "\"\""))), text);
        }
    }
}
