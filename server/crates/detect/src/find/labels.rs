//! What a key says about its value.

use std::cell::Cell;

use smallvec::SmallVec;

use crate::checks::parts;
use crate::json::Token;
use crate::lexicon::{Entry, Hash, LEXICON, Letters, Trigger, is, push_letters};

const MOST_WORDS: usize = 4;
const LONGEST_KEY: usize = 80;
const JOINED_ENDINGS: [&[u8]; 7] = [b"password", b"passwd", b"secret", b"apikey", b"secretkey", b"accesskey", b"token"];

#[derive(Clone, Copy, Default)]
pub(crate) struct Label {
    /// The entry whose rules apply to the value.
    pub entry: Entry,
    /// The roles of the key's last word.
    pub roles: u32,
    /// The text is itself a key, and an ordinary one.
    pub is_plain_key: bool,
}

impl Label {
    /// The longest ending of the key that means something decides: `patient.home_address`, `nextPageToken`.
    pub fn of(parent: &str, key: &str) -> Self {
        const REMEMBERED: usize = 512;
        thread_local! {
            static KNOWN: [Cell<Option<(Hash, Label)>>; REMEMBERED] = const { [const { Cell::new(None) }; REMEMBERED] };
        }
        let hash = Hash::of_bytes(parent.as_bytes()).then(Hash::of_bytes(key.as_bytes()));
        KNOWN.with(|known| {
            let slot = &known[hash.slot(REMEMBERED)];
            let label = slot
                .get()
                .filter(|(own, _)| *own == hash)
                .map_or_else(|| Self::work_out(parent, key), |(_, label)| label);
            slot.set(Some((hash, label)));
            label
        })
    }

    fn work_out(parent: &str, key: &str) -> Self {
        let (mut letters, mut words) = (Letters::new(), SmallVec::<[usize; 8]>::new());
        for part in parts(parent).chain(parts(key)) {
            words.push(letters.len());
            push_letters(part, &mut letters);
        }
        while let Some(&last) = words.last() {
            let mut roles = 0;
            for first in words.len().saturating_sub(MOST_WORDS)..words.len() {
                let entry = LEXICON.get(Hash::of_bytes(&letters[words[first]..]));
                roles = entry.roles;
                if entry.rules(Trigger::Key).next().is_some() {
                    return Self {
                        entry,
                        roles: LEXICON.get(Hash::of_bytes(&letters[last..])).roles & !is::THING,
                        is_plain_key: false,
                    };
                }
                if roles & is::THING != 0 {
                    break;
                }
            }
            // `jwtsecret`, `dbpassword`.
            if let Some(ending) = JOINED_ENDINGS.iter().find(|own| roles == 0 && letters[last..].ends_with(own)) {
                return Self { entry: LEXICON.get(Hash::of_bytes(ending)), ..Self::default() };
            }
            if roles & is::KEY_NOISE == 0 {
                return Self { roles, ..Self::default() };
            }
            words.pop();
            letters.truncate(last);
        }
        Self::default()
    }
}

#[derive(Clone, Default)]
struct Frame {
    /// Where its key starts in `Labeller::keys`.
    key: usize,
    label: Option<Label>,
    is_array: bool,
}

/// Follows the tokens of a JSON text, and knows the key of each value.
#[derive(Clone, Default)]
pub(crate) struct Labeller {
    frames: SmallVec<[Frame; 6]>,
    /// The key of each open object, end to end.
    keys: String,
    outer: Label,
    /// The value of the last `key` or `name`, which labels a `value` beside it.
    alias: String,
}

impl Labeller {
    pub fn under(outer: Label) -> Self {
        Self { outer, ..Self::default() }
    }

    /// Returns a label if the token has text to search.
    pub fn take(&mut self, token: Token, text: &str) -> Option<Label> {
        match token {
            Token::Object | Token::Array => {
                let label = (token == Token::Array).then(|| self.label());
                self.frames.push(Frame { key: self.keys.len(), label, is_array: token == Token::Array });
                None
            }
            Token::Close => {
                self.keys.truncate(self.frames.pop()?.key);
                self.alias.clear();
                None
            }
            Token::Key => {
                let (key, frame) = (&text[1..text.len() - 1], self.frames.last_mut()?);
                self.keys.truncate(frame.key);
                self.keys.push_str(match key {
                    "value" if !self.alias.is_empty() => &self.alias,
                    _ => &key[key.ceil_char_boundary(key.len().saturating_sub(LONGEST_KEY))..],
                });
                frame.label = None;
                let is_plain_key =
                    key.len() <= 24 && key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
                Some(Label { is_plain_key, ..Label::default() })
            }
            Token::Scalar if !text.ends_with(|last: char| last.is_ascii_digit()) => None,
            Token::String | Token::Scalar => {
                let own_key = self.frames.last().map_or("", |frame| &self.keys[frame.key..]);
                if matches!(own_key, "key" | "name" | "field" | "label") && text.len() <= LONGEST_KEY {
                    text.clone_into(&mut self.alias);
                }
                (text.len() > 2).then(|| self.label())
            }
        }
    }

    fn label(&mut self) -> Label {
        let Some((frame, outer)) = self.frames.split_last_mut() else { return self.outer };
        let parent = outer.iter().rfind(|frame| !frame.is_array).map_or("", |parent| &self.keys[parent.key..frame.key]);
        *frame.label.get_or_insert_with(|| Label::of(parent, &self.keys[frame.key..]))
    }
}
