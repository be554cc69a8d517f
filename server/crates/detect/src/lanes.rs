//! Sixteen bytes at a time. Each test gives a bit for each byte, the first byte's lowest.

use wide::i8x16;

pub(crate) const WIDTH: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Lanes(i8x16);

/// The bytes from `at` on, with zeros past the end.
#[inline(always)]
pub(crate) fn load(bytes: &[u8], at: usize) -> [u8; WIDTH] {
    let rest = bytes.get(at..).unwrap_or_default();
    rest.first_chunk().copied().unwrap_or_else(|| match bytes.last_chunk() {
        Some(last) => u128::from_le_bytes(*last).unbounded_shr(8 * (WIDTH - rest.len()) as u32).to_le_bytes(),
        None => rest.iter().rfold(0u128, |all, byte| all << 8 | u128::from(*byte)).to_le_bytes(),
    })
}

impl Lanes {
    #[inline(always)]
    pub fn at(bytes: &[u8], at: usize) -> Self {
        Self(i8x16::from_array(load(bytes, at).map(u8::cast_signed)))
    }

    #[inline(always)]
    pub fn within(self, first: u8, last: u8) -> u32 {
        let (below, above) = (i8x16::splat(first as i8 - 1), i8x16::splat(last as i8 + 1));
        (self.0.simd_gt(below) & above.simd_gt(self.0)).to_bitmask()
    }

    #[inline(always)]
    pub fn among<const N: usize>(self, signs: &[u8; N]) -> u32 {
        signs.iter().fold(i8x16::splat(0), |all, sign| all | self.0.simd_eq(i8x16::splat(*sign as i8))).to_bitmask()
    }

    #[inline(always)]
    pub fn beyond_ascii(self) -> u32 {
        self.0.to_bitmask()
    }

    /// The characters of base64, in both alphabets. Tokens are made of the same.
    #[inline(always)]
    pub fn token(self) -> u32 {
        self.within(b'a', b'z') | self.within(b'A', b'Z') | self.within(b'/', b'9') | self.among(b"+-_")
    }
}

/// The first place from `from` on where `pattern` sets a bit. It is given `class` of the next 32 bytes.
#[inline(always)]
pub(crate) fn find(
    bytes: &[u8],
    from: usize,
    class: impl Fn(Lanes) -> u32,
    pattern: impl Fn(u32) -> u32,
) -> Option<usize> {
    let (mut at, mut here) = (from, class(Lanes::at(bytes, from)));
    while at < bytes.len() {
        let next = if at + WIDTH < bytes.len() { class(Lanes::at(bytes, at + WIDTH)) } else { 0 };
        match pattern(here | next << WIDTH) & 0xFFFF {
            0 => (at, here) = (at + WIDTH, next),
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    None
}

pub(crate) const SHORTEST_RUN: usize = 11;

/// The next run of a token's characters that has at least `SHORTEST_RUN` of them.
pub(crate) fn next_run(bytes: &[u8], from: usize) -> Option<std::ops::Range<usize>> {
    let eleven_in_a_row = |bits: u32| [1, 2, 4, 3].iter().fold(bits, |bits, more| bits & bits >> more);
    let start = find(bytes, from, Lanes::token, eleven_in_a_row)?;
    Some(start..run_end(bytes, start))
}

pub(crate) fn run_end(bytes: &[u8], from: usize) -> usize {
    find(bytes, from, Lanes::token, |bits| !bits).unwrap_or(bytes.len())
}

/// How many of the bytes are capitals, small letters and digits.
pub(crate) fn census(bytes: &[u8]) -> [usize; 3] {
    let add = |sums: [usize; 3], at: usize| {
        let lanes = Lanes::at(bytes, at);
        let classes = [lanes.within(b'A', b'Z'), lanes.within(b'a', b'z'), lanes.within(b'0', b'9')];
        std::array::from_fn(|class| sums[class] + classes[class].count_ones() as usize)
    };
    (0..bytes.len()).step_by(WIDTH).fold([0; 3], add)
}
