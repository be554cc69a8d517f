//! Searches a text, the JSON in it, and whatever can be decoded from either.

use std::ops::Range;

use rayon::prelude::*;
use smallvec::SmallVec;

use crate::decode;
use crate::find::{self, Label, Labeller};
use crate::follow::{Follower, Splits};
use crate::hit::{Hit, resolve};
use crate::json::{self, Parser, Token};
use crate::kinds::{Family, Kind};
use crate::rules::Rule;

/// A longer text is searched in parts, on every core.
const WINDOW: usize = 128 * 1024;
/// Longer than any one value.
const OVERLAP: usize = 8 * 1024;
const LEAVES_A_BATCH: usize = 4 * 1024;
/// Encodings within encodings, and JSON within strings.
const DEEPEST: u8 = 16;

/// What kind of text is searched.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Profile {
    /// Messages, logs and records.
    #[default]
    Prose,
    /// Source code: a value is a literal in quotes, and names and diagnoses in comments do not count.
    Code,
    /// `.env`, YAML and the like: as code, but values need no quotes.
    Settings,
}

/// Which built-in rules apply.
#[derive(Clone, Default)]
pub struct Switches {
    pub off: Vec<Family>,
    pub keyname_is_off: bool,
    /// Data types that no switch turns off.
    pub always: Vec<String>,
}

impl Switches {
    fn allow(&self, hit: &Hit) -> bool {
        let by_key = hit.is_keyed && hit.rule.kind.keyname;
        match self.off.contains(&hit.rule.kind.family) {
            _ if self.always.contains(&hit.rule.kind.name) => true,
            true => by_key && !self.keyname_is_off,
            false => !(by_key && self.keyname_is_off && hit.rule.kind.wordy),
        }
    }
}

/// A user's own rule, in the syntax of Python's regular expressions.
pub struct CustomRule {
    rule: Rule,
    pattern: fancy_regex::Regex,
}

impl CustomRule {
    /// `level` applies unless the data type is a built-in one.
    pub fn new(
        name: &str,
        pattern: &str,
        data_type: &str,
        level: u8,
        confidence: f64,
        advice: Option<String>,
    ) -> Result<Self, String> {
        let own = Kind::new(data_type, level);
        let kind = Kind::named(data_type).map_or(own, |known| Kind { family: Family::Custom, ..known.clone() });
        let pattern = fancy_regex::Regex::new(pattern).map_err(|error| arena_model::describe(&error))?;
        Ok(Self { rule: Rule::custom(name, kind, confidence, advice), pattern })
    }
}

#[derive(Default)]
pub struct Findings<'r> {
    /// In the order of the text.
    pub hits: Vec<Hit<'r>>,
    /// Why a part of the text could not be searched.
    pub gap: Option<&'static str>,
}

impl<'r> Findings<'r> {
    fn absorb(&mut self, inner: Self, mut place: impl FnMut(&mut Hit<'r>) -> bool) {
        self.gap = self.gap.or(inner.gap);
        self.hits.extend(inner.hits.into_iter().filter_map(|mut hit| place(&mut hit).then_some(hit)));
    }
}

/// Finds sensitive values by rule. The default has every rule on.
///
/// ```
/// let detector = arena_detect::Detector::default();
/// let found = detector.find(r#"{"to": "aW5lc0BtYWlsLmV4YW1wbGU="}"#, None);
/// assert_eq!(&*found.hits[0].value, "ines@mail.example");
/// assert_eq!(found.hits[0].disguises.describe().unwrap(), "base64");
/// ```
#[derive(Default)]
pub struct Detector {
    pub switches: Switches,
    pub custom: Vec<CustomRule>,
}

/// One search of one text.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a, 'r> {
    /// Without one, only known values are looked for.
    pub detector: Option<&'r Detector>,
    pub follower: Option<&'a Follower<'r>>,
    pub profile: Profile,
    /// The first line of a longer text that the one in hand is a part of. It may head a table.
    pub header: &'a str,
    pub depth: u8,
}

/// The tracker of split values, where there is one.
type Tracker<'a, 'f, 'r> = Option<&'a mut Splits<'f, 'r>>;

impl Detector {
    /// Searches any text. JSON is read as JSON, so keys tell what their values are.
    pub fn find<'r>(&'r self, text: &str, follower: Option<&Follower<'r>>) -> Findings<'r> {
        self.find_as(text, follower, Profile::Prose)
    }

    pub fn find_as<'r>(&'r self, text: &str, follower: Option<&Follower<'r>>, profile: Profile) -> Findings<'r> {
        Pass { detector: Some(self), follower, profile, header: "", depth: 0 }.search(text, Label::default(), &mut None)
    }

    /// Searches a text that is known to be JSON, as the next of a series across which values may be split.
    pub fn find_next<'r>(
        &'r self,
        json: &str,
        follower: Option<&Follower<'r>>,
        mut splits: Tracker<'_, '_, 'r>,
    ) -> Findings<'r> {
        let pass = Pass { detector: Some(self), follower, profile: Profile::Prose, header: "", depth: 0 };
        let search = |pass: Pass<'_, 'r>, splits: &mut Tracker<'_, '_, 'r>| {
            pass.search_json(json, &mut Parser::default(), &mut Labeller::default(), splits)
        };
        if json.len() <= WINDOW || splits.is_none() {
            return search(pass, &mut splits);
        }
        // Pieces must be seen in order, so they get a pass of their own.
        let pieces = Pass { detector: None, follower: None, ..pass };
        let (mut found, split) = rayon::join(|| search(pass, &mut None), || search(pieces, &mut splits));
        found.absorb(split, |_| true);
        found.hits.sort_by_key(|hit| hit.range.start);
        found
    }
}

impl<'r> Pass<'_, 'r> {
    pub fn search(self, text: &str, label: Label, splits: &mut Tracker<'_, '_, 'r>) -> Findings<'r> {
        if self.depth > DEEPEST {
            return Findings { hits: Vec::new(), gap: Some("it is encoded more than 16 layers deep") };
        }
        if json::is_document(text) {
            return self.search_json(text, &mut Parser::default(), &mut Labeller::under(label), splits);
        }
        self.search_text(text, label, splits)
    }

    pub fn search_text(self, text: &str, label: Label, splits: &mut Tracker<'_, '_, 'r>) -> Findings<'r> {
        let (mut found, mut at) = (Findings::default(), 0);
        let shifted = |by: usize| {
            move |hit: &mut Hit| {
                hit.range = by + hit.range.start..by + hit.range.end;
                true
            }
        };
        for noise in decode::noise(text) {
            let label = if at == 0 { label } else { Label::default() };
            found.absorb(self.search_clear(&text[at..noise.start], label, splits), shifted(at));
            // A value that runs into it is as long as it is.
            let reaching = found.hits.iter_mut().rev().take_while(|hit| hit.range.end == noise.start);
            reaching.for_each(|hit| hit.range.end = crate::lanes::run_end(text.as_bytes(), noise.end));
            if self.follower.is_some() {
                let known = self.without_rules().search_clear(&text[noise.clone()], Label::default(), &mut None);
                found.absorb(known, shifted(noise.start));
            }
            at = noise.end;
        }
        match at {
            0 => found = self.search_clear(text, label, splits),
            _ => found.absorb(self.search_clear(&text[at..], Label::default(), splits), shifted(at)),
        }
        let in_the_clear = found.hits.len();
        let search =
            |part: Range<usize>, splits: &mut Tracker<'_, '_, 'r>| self.search_runs(text, part, &found.hits, splits);
        let decoded: SmallVec<[_; 1]> = if text.len() <= WINDOW || splits.is_some() {
            [search(0..text.len(), splits)].into()
        } else {
            between_runs(text).into_par_iter().map(|part| search(part, &mut None)).collect::<Vec<_>>().into()
        };
        decoded.into_iter().for_each(|part| found.absorb(part, |_| true));
        if found.hits.len() > in_the_clear {
            decode::settle(&mut found.hits, in_the_clear);
        }
        found
    }

    /// Searches a text as it stands, a long one in windows.
    fn search_clear(self, text: &str, label: Label, splits: &mut Tracker<'_, '_, 'r>) -> Findings<'r> {
        if text.len() <= WINDOW {
            return self.search_window(text, label, splits);
        }
        let part_of =
            Pass { header: if self.header.is_empty() { find::first_line(text) } else { self.header }, ..self };
        let search = |(own, window): &(Range<usize>, Range<usize>), splits: &mut Tracker<'_, '_, 'r>| {
            let (mut kept, part) = (Findings::default(), &text[window.clone()]);
            kept.absorb(part_of.search_window(part, Label::default(), splits), |hit| {
                hit.range = window.start + hit.range.start..window.start + hit.range.end;
                own.contains(&hit.range.start)
            });
            kept
        };
        let parts: Vec<_> = match splits {
            Some(_) => windows(text).iter().map(|window| search(window, splits)).collect(),
            None => windows(text).par_iter().map(|window| search(window, &mut None)).collect(),
        };
        let mut found = Findings::default();
        parts.into_iter().for_each(|part| found.absorb(part, |_| true));
        found
    }

    /// Searches what the encoded runs in a part of the text decode to.
    fn search_runs(
        self,
        text: &str,
        part: Range<usize>,
        clear: &[Hit],
        splits: &mut Tracker<'_, '_, 'r>,
    ) -> Findings<'r> {
        let mut found = Findings::default();
        let gap = decode::runs(&text[part.clone()], &mut |run| {
            let range = part.start + run.range.start..part.start + run.range.end;
            // What a token decodes to is a part of that token.
            let covers = |hit: &Hit| hit.rule.kind.is_credential() && range.end <= hit.range.end;
            let is_token =
                clear[..clear.partition_point(|hit| hit.range.start <= range.start)].last().is_some_and(covers);
            let inside = if run.is_media { self.without_rules() } else { self };
            found.absorb(inside.deeper().search(run.text, Label::default(), splits), |hit| {
                (hit.range, hit.bare) = (range.clone(), None);
                hit.disguises |= run.disguises;
                !is_token || hit.followed.is_some()
            });
        });
        Findings { gap: found.gap.or(gap), ..found }
    }

    fn search_window(self, text: &str, label: Label, splits: &mut Tracker<'_, '_, 'r>) -> Findings<'r> {
        let mut found = Findings::default();
        if let Some(detector) = self.detector.filter(|_| !label.is_plain_key) {
            found.hits = find::by_rules(text, label, self.header, self.profile);
            found.hits.retain(|hit| detector.switches.allow(hit));
            for custom in &detector.custom {
                for matched in custom.pattern.find_iter(text) {
                    match matched {
                        Ok(matched) if matched.start() == matched.end() => {}
                        Ok(matched) => found.hits.push(Hit::new(text, matched.range(), &custom.rule)),
                        Err(_) => {
                            found.gap = Some("a custom detector's pattern backtracks too much on it");
                            break;
                        }
                    }
                }
            }
        }
        crate::follow::search(text, self.follower, splits.as_deref_mut(), &mut found.hits);
        resolve(&mut found.hits);

        let in_the_clear = found.hits.len();
        for layer in decode::escapes(text, self.profile) {
            found.absorb(self.deeper().search(&layer.text, Label::default(), splits), |hit| {
                let undone = layer.undone(&hit.range);
                (hit.range, hit.bare) = (layer.origin(&hit.range), None);
                undone.inspect(|undone| hit.disguises |= *undone).is_some()
            });
        }
        if found.hits.len() > in_the_clear {
            decode::settle(&mut found.hits, in_the_clear);
        }
        found
    }

    /// Reads tokens until the text ends or stops being JSON.
    pub fn search_json(
        self,
        text: &str,
        parser: &mut Parser,
        labeller: &mut Labeller,
        splits: &mut Tracker<'_, '_, 'r>,
    ) -> Findings<'r> {
        let mut found = Findings::default();
        let has_canaries = self.follower.is_some_and(|follower| follower.has_canaries());
        let tokens = std::iter::from_fn(|| parser.next(text).ok().flatten()).fuse();
        let leaves = tokens.filter_map(|(token, at)| Some((token, at.clone(), labeller.take(token, &text[at])?)));
        let mut leaves = leaves.filter(|(.., label)| !label.is_plain_key || has_canaries);
        if text.len() <= WINDOW || splits.is_some() {
            leaves.for_each(|(token, at, label)| {
                found.absorb(self.search_leaf(text, token, at, label, splits), |_| true)
            });
            return found;
        }
        let mut next_batch = || leaves.by_ref().take(LEAVES_A_BATCH).collect::<Vec<_>>();
        let mut batch = next_batch();
        while !batch.is_empty() {
            let parts =
                batch.into_par_iter().map(|(token, at, label)| self.search_leaf(text, token, at, label, &mut None));
            let search = || parts.filter(|part| !part.hits.is_empty() || part.gap.is_some()).collect::<Vec<_>>();
            let searched;
            (batch, searched) = rayon::join(&mut next_batch, search);
            searched.into_iter().for_each(|part| found.absorb(part, |_| true));
        }
        found
    }

    fn search_leaf(
        self,
        text: &str,
        token: Token,
        at: Range<usize>,
        label: Label,
        splits: &mut Tracker<'_, '_, 'r>,
    ) -> Findings<'r> {
        if token == Token::Scalar {
            let mut found = self.search_window(&text[at.clone()], label, splits);
            found.hits.iter_mut().for_each(|hit| (hit.range, hit.bare) = (at.clone(), Some(0)));
            return found;
        }
        let (start, inside) = (at.start + 1, &text[at.start + 1..at.end - 1]);
        let plain = json::unescape(inside);
        let mut found = self.deeper().search(plain.as_ref().map_or(inside, |plain| &plain.text), label, splits);
        for hit in &mut found.hits {
            let range = plain.as_ref().map_or(hit.range.clone(), |plain| plain.origin(&hit.range));
            (hit.range, hit.bare) = (start + range.start..start + range.end, hit.bare.map(|depth| depth + 1));
        }
        found
    }

    fn without_rules(self) -> Self {
        Self { detector: None, ..self }
    }

    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, header: "", ..self }
    }
}

/// Each part of a long text, and that part with some of its surroundings.
fn windows(text: &str) -> Vec<(Range<usize>, Range<usize>)> {
    let near = |at: usize| text.floor_char_boundary(at);
    let window = |start: usize| {
        (near(start)..near(start + WINDOW), near(start.saturating_sub(OVERLAP / 2))..near(start + WINDOW + OVERLAP))
    };
    (0..text.len()).step_by(WINDOW).map(window).collect()
}

/// A long text in parts, cut only where no encoded run can go on.
fn between_runs(text: &str) -> Vec<Range<usize>> {
    let end = |start: usize| {
        let rest = text.as_bytes().get(start + WINDOW..).unwrap_or_default();
        memchr::memchr3(b'"', b'.', b';', rest).map_or(text.len(), |sign| start + WINDOW + sign)
    };
    std::iter::successors(Some(0..end(0)), |part| (part.end < text.len()).then(|| part.end..end(part.end))).collect()
}
