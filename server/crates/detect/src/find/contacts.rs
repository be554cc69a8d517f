//! Email and IP addresses.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::Search;
use crate::detector::Profile;
use crate::lexicon::is;
use crate::rules::Finder;

/// These belong to no person.
const SHARED_MAILBOXES: [&str; 20] = [
    "noreply",
    "no-reply",
    "no_reply",
    "donotreply",
    "do-not-reply",
    "mailer-daemon",
    "postmaster",
    "notifications",
    "support",
    "help",
    "info",
    "sales",
    "abuse",
    "git",
    "security",
    "feedback",
    "team",
    "privacy",
    "legal",
    "press",
];
const FILE_TYPES: [&str; 12] =
    ["png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json", "service", "socket", "patch"];
const RESOLVERS: [[u8; 4]; 4] = [[8, 8, 8, 8], [8, 8, 4, 4], [208, 67, 222, 222], [208, 67, 220, 220]];

impl Search<'_> {
    pub(super) fn emails(&mut self) {
        let text = self.text;
        let is_letter = |character: &char| character.is_alphanumeric() && *character < '\u{0E00}';
        for at in memchr::memchr_iter(b'@', text.as_bytes()) {
            let before = text[..at]
                .chars()
                .rev()
                .take(64)
                .take_while(|character| is_letter(character) || "._+-'".contains(*character));
            let mailbox =
                text[at - before.map(char::len_utf8).sum::<usize>()..at].trim_start_matches(['.', '\'', '-', '+']);
            let mailbox = mailbox
                .split_once('\'')
                .filter(|(opening, _)| opening.len() > 1 && !opening.ends_with(".o") || *opening == "b")
                .map_or(mailbox, |(_, rest)| rest);
            let after = text[at + 1..]
                .chars()
                .take(253)
                .take_while(|character| is_letter(character) || ".-".contains(*character));
            let domain = text[at + 1..at + 1 + after.map(char::len_utf8).sum::<usize>()].trim_end_matches(['.', '-']);
            let Some((name, ending)) = domain.rsplit_once('.') else { continue };
            let ending = ending.split('-').next().unwrap_or(ending);
            let (start, end) = (at - mailbox.len(), at + 2 + name.len() + ending.len());

            let opening = text[..start]
                .rsplit(|sign: char| sign.is_whitespace() || "\"'".contains(sign))
                .next()
                .filter(|_| text[..start].ends_with([':', '/']));
            let is_login =
                opening.and_then(|opening| opening.rsplit_once("://")).is_some_and(|(_, rest)| !rest.contains('/'));
            let is_one_of = |word: &str, list: &[&str]| list.iter().any(|listed| listed.eq_ignore_ascii_case(word));
            let is_example = self.profile != Profile::Prose
                && name.split('.').any(|part| is_one_of(part, &["example", "domain", "localhost"]));
            let is_valid =
                !mailbox.is_empty() && !name.is_empty() && ending.len() >= 2 && ending.chars().all(char::is_alphabetic);
            let is_masked = text[..start].ends_with(['*', '•']) && !text[..start].ends_with(" **") && start > 2;
            let is_call = text[end..].starts_with(['(', '_']);
            if is_valid
                && !is_login
                && !is_example
                && !is_masked
                && !is_call
                && !is_one_of(mailbox, &SHARED_MAILBOXES)
                && !is_one_of(ending, &FILE_TYPES)
            {
                self.add_found(start..end, Finder::Email);
            }
        }
    }

    pub(super) fn ip_address(&mut self, index: usize) {
        let (word, text) = (self.words.all[index], self.text);
        let run = |holds: fn(u8) -> bool| {
            text[word.start..word.start + text[word.start..].bytes().take(46).take_while(|byte| holds(*byte)).count()]
                .trim_end_matches(['.', ':'])
        };
        let found = match text.as_bytes().get(word.end) {
            Some(b'.') if word.len() <= 3 => {
                let found = run(|byte| byte.is_ascii_digit() || byte == b'.');
                let is_labelled = || {
                    (index.saturating_sub(2)..index)
                        .any(|at| ["ip", "from", "client"].contains(&&*self.words.text_of(at).to_lowercase()))
                };
                let is_version = self.words.gap_before(index).ends_with(['@', '-', '^', '~'])
                    || self.words.gap_before(index) == "/"
                    || self.words.gap_before(index).ends_with("==");
                found
                    .parse()
                    .ok()
                    .filter(|address: &Ipv4Addr| {
                        is_public(*address)
                            && !is_version
                            && (address.octets().iter().filter(|part| **part > 20).count() > 0
                                && address.octets()[0] > 9
                                || is_labelled())
                    })
                    .map(|_| found)
            }
            Some(b':') if word.len() == 4 => {
                let found = run(|byte| byte.is_ascii_hexdigit() || byte == b':');
                found
                    .parse()
                    .ok()
                    .filter(|address: &Ipv6Addr| address.segments()[0] >> 13 == 1 && address.segments()[4..] != [0; 4])
                    .map(|_| found)
            }
            _ => None,
        };
        let is_thing = self.names_a_thing(index) && self.roles_before(index) & is::FILLER == 0;
        if let Some(found) = found.filter(|found| {
            !is_thing && !text[word.start + found.len()..].starts_with(|next: char| next.is_ascii_alphabetic())
        }) {
            self.add_found(word.start..word.start + found.len(), Finder::IpAddress);
        }
    }
}

/// The ranges kept for documentation count, since synthetic people are given those.
fn is_public(address: Ipv4Addr) -> bool {
    let octets = address.octets();
    let is_reserved = matches!(octets, [0 | 224.., ..] | [100, 64..=127, ..] | [.., 0]);
    !(address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || is_reserved
        || RESOLVERS.contains(&octets))
}
