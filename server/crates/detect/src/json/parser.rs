use std::ops::Range;

pub const DEEPEST: u8 = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Object,
    Array,
    Close,
    /// The range of a key or a string includes its quotes.
    Key,
    String,
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The text ends inside a token.
    Cut,
    Syntax,
    TooDeep,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Expect {
    #[default]
    Value,
    ValueOrClose,
    Key,
    KeyOrClose,
    Colon,
    CommaOrClose,
}

/// Reads any number of documents, token by token. It can be copied, and can go on in another piece of text.
#[derive(Clone, Copy, Default)]
pub struct Parser {
    /// After a fault, where it is.
    pub at: usize,
    depth: u8,
    /// A bit for each open container: whether it is an object.
    objects: u128,
    expect: Expect,
}

impl Parser {
    pub fn depth(&self) -> u8 {
        self.depth
    }

    #[inline]
    pub fn next(&mut self, text: &str) -> Result<Option<(Token, Range<usize>)>, Fault> {
        let bytes = text.as_bytes();
        loop {
            let Some(&byte) = bytes.get(self.at) else { return Ok(None) };
            let (start, in_object) = (self.at, self.objects & 1 == 1);
            let (token, end) = match (byte, self.expect) {
                (b' ' | b'\n' | b'\r' | b'\t', _) => {
                    self.at += 1;
                    continue;
                }
                (b':', Expect::Colon) | (b',', Expect::CommaOrClose) => {
                    self.expect = if byte == b',' && in_object { Expect::Key } else { Expect::Value };
                    self.at += 1;
                    continue;
                }
                (b'"', Expect::Key | Expect::KeyOrClose) => (Token::Key, string_end(bytes, start)?),
                (b'"', Expect::Value | Expect::ValueOrClose) => (Token::String, string_end(bytes, start)?),
                (b'{' | b'[', Expect::Value | Expect::ValueOrClose) => {
                    if self.depth == DEEPEST {
                        return Err(Fault::TooDeep);
                    }
                    (self.depth, self.objects) = (self.depth + 1, self.objects << 1 | u128::from(byte == b'{'));
                    (if byte == b'{' { Token::Object } else { Token::Array }, start + 1)
                }
                (b'}' | b']', Expect::CommaOrClose | Expect::KeyOrClose | Expect::ValueOrClose)
                    if in_object == (byte == b'}') =>
                {
                    (self.depth, self.objects) = (self.depth - 1, self.objects >> 1);
                    (Token::Close, start + 1)
                }
                (_, Expect::Value | Expect::ValueOrClose) if self.depth > 0 => {
                    (Token::Scalar, scalar_end(text, start)?)
                }
                // A byte order mark, also where files were joined.
                (0xEF, Expect::Value) if text[start..].starts_with('\u{FEFF}') => {
                    self.at += 3;
                    continue;
                }
                _ => return Err(Fault::Syntax),
            };
            self.expect = match token {
                Token::Object => Expect::KeyOrClose,
                Token::Array => Expect::ValueOrClose,
                Token::Key => Expect::Colon,
                _ if self.depth == 0 => Expect::Value,
                _ => Expect::CommaOrClose,
            };
            self.at = end;
            return Ok(Some((token, start..end)));
        }
    }
}

#[inline]
fn string_end(bytes: &[u8], start: usize) -> Result<usize, Fault> {
    let mut at = start + 1;
    loop {
        let rest = bytes.get(at..).ok_or(Fault::Cut)?;
        // Most strings are shorter than a vector search takes to start.
        let is_special = |byte: &u8| matches!(byte, b'"' | b'\\' | b'\n');
        let found = rest.iter().take(12).position(is_special).or_else(|| memchr::memchr3(b'"', b'\\', b'\n', rest));
        at += found.ok_or(Fault::Cut)?;
        match bytes[at] {
            b'"' => return Ok(at + 1),
            b'\\' if bytes.get(at + 1) != Some(&b'\n') => at += 2,
            _ => return Err(Fault::Syntax),
        }
    }
}

/// Python writes NaN and Infinity.
fn scalar_end(text: &str, start: usize) -> Result<usize, Fault> {
    let length = text[start..].bytes().position(|byte| !byte.is_ascii_alphanumeric() && !b"+-.".contains(&byte));
    let scalar = &text[start..start + length.ok_or(Fault::Cut)?];
    let is_number = match scalar.strip_prefix('-').unwrap_or(scalar).as_bytes() {
        [b'0', b'0'..=b'9', ..] => false,
        digits @ [b'0'..=b'9', ..] => digits.iter().all(u8::is_ascii_digit) || scalar.parse::<f64>().is_ok(),
        _ => false,
    };
    let is_valid = is_number || matches!(scalar, "true" | "false" | "null" | "NaN" | "Infinity" | "-Infinity");
    if is_valid { Ok(start + scalar.len()) } else { Err(Fault::Syntax) }
}

/// Whether all of a text is JSON: objects, arrays or strings.
pub fn is_document(text: &str) -> bool {
    let mut parser = Parser::default();
    text.trim_ascii_start().starts_with(['{', '[', '"'])
        && loop {
            match parser.next(text) {
                Ok(Some(_)) => {}
                Ok(None) => break parser.depth == 0,
                Err(_) => break false,
            }
        }
}
