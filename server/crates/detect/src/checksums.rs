//! The check digits of cards, bank accounts and national identity numbers.

use smallvec::SmallVec;

type Digits = SmallVec<[u32; 20]>;

fn digits(text: &str) -> Digits {
    text.chars().filter_map(|character| character.to_digit(10)).collect()
}

fn number(digits: &[u32]) -> u64 {
    digits.iter().fold(0, |number, digit| number * 10 + u64::from(*digit))
}

fn weighted(digits: &[u32], weights: impl IntoIterator<Item = u32>) -> u32 {
    digits.iter().zip(weights).map(|(digit, weight)| digit * weight).sum()
}

fn ends_with_letter(text: &str, letters: &str, position: u64) -> bool {
    text.ends_with(char::from(letters.as_bytes()[(position % letters.len() as u64) as usize]))
}

fn passes_luhn(digits: &[u32]) -> bool {
    let term = |(position, digit): (usize, &u32)| if position % 2 == 1 { digit * 2 % 10 + digit / 5 } else { *digit };
    digits.iter().any(|digit| *digit != 0) && digits.iter().rev().enumerate().map(term).sum::<u32>() % 10 == 0
}

pub fn luhn(text: &str) -> bool {
    passes_luhn(&digits(text)) && !text.ends_with(" 000")
}

/// Luhn alone passes one number in ten, so the issuer's prefix and length must fit too.
pub fn card(text: &str) -> bool {
    let digits = digits(text);
    let is_issued = match (number(&digits[..4]), digits.len()) {
        (4000..=4999, 13 | 16) | (5100..=5599 | 2200..=2720 | 6011 | 6200..=6299 | 6400..=6599 | 3528..=3589, 16) => {
            true
        }
        (3400..=3499 | 3700..=3799 | 2131 | 1800, 15) | (3000..=3059 | 3600..=3699 | 3800..=3999, 14) => true,
        (4000..=6999, 16 | 19) => text.len() > digits.len(),
        _ => false,
    };
    is_issued && passes_luhn(&digits)
}

pub fn us_ssn(text: &str) -> bool {
    let digits = digits(text);
    !matches!(number(&digits[..3]), 0 | 666) && number(&digits[3..5]) != 0 && number(&digits[5..]) != 0
}

/// Verhoeff's check, which works in the symmetries of a pentagon.
pub fn aadhaar(text: &str) -> bool {
    const STEP: [u32; 10] = [1, 5, 7, 6, 2, 8, 3, 0, 9, 4];
    let compose =
        |a: u32, b: u32| (if a < 5 { a + b } else { a + 10 - b }) % 5 + if (a < 5) == (b < 5) { 0 } else { 5 };
    let permuted = |(position, digit): (usize, &u32)| (0..position % 8).fold(*digit, |digit, _| STEP[digit as usize]);
    let digits = digits(text);
    let are_years = digits.chunks(4).all(|group| (1900..2100).contains(&number(group)));
    digits[0] > 1 && !are_years && digits.iter().rev().enumerate().map(permuted).fold(0, compose) == 0
}

pub fn france_nir(text: &str) -> bool {
    let digits = digits(text);
    matches!((digits[0], number(&digits[3..5])), (1 | 2, 1..=12))
        && 97 - number(&digits[..13]) % 97 == number(&digits[13..])
}

pub fn brazil_cpf(text: &str) -> bool {
    let digits = digits(text);
    let holds = |count: usize| weighted(&digits[..count], (2..count as u32 + 2).rev()) * 10 % 11 % 10 == digits[count];
    digits.iter().any(|digit| *digit != digits[0]) && holds(9) && holds(10)
}

fn is_date(year_month_day: &[u32]) -> bool {
    matches!((number(&year_month_day[2..4]), number(&year_month_day[4..6])), (1..=12, 1..=31))
}

pub fn starts_with_birth_date(text: &str) -> bool {
    is_date(&digits(text))
}

pub fn sweden(text: &str) -> bool {
    let digits = digits(text);
    let (century, short) = digits.split_at(digits.len() - 10);
    // A date of these years before four digits is more often a build or a time.
    matches!(number(century), 0 | 19 | 20)
        && !(20..=39).contains(&number(&short[..2]))
        && is_date(short)
        && passes_luhn(short)
}

pub fn swiss_ahv(text: &str) -> bool {
    text.starts_with("756") && weighted(&digits(text), [1, 3].into_iter().cycle()).is_multiple_of(10)
}

pub fn belgium(text: &str) -> bool {
    let digits = digits(text);
    [0, 2_000_000_000].iter().any(|century| 97 - (century + number(&digits[..9])) % 97 == number(&digits[9..]))
}

pub fn spain(text: &str) -> bool {
    let foreigner = "XYZ".find(&text[..1]).unwrap_or(0) as u64 * 10_000_000;
    let is_date = text.starts_with("20") && text.ends_with(['T', 'Z']);
    !is_date && ends_with_letter(text, "TRWAGMYFPDXBNJZSQVHLCKE", foreigner + number(&digits(text)))
}

pub fn italy(text: &str) -> bool {
    const ODD: [u64; 26] =
        [1, 0, 5, 7, 9, 13, 15, 17, 19, 21, 2, 4, 18, 20, 11, 3, 6, 8, 12, 14, 16, 10, 22, 25, 24, 23];
    let term = |(position, byte): (usize, u8)| {
        let rank = byte - if byte.is_ascii_digit() { b'0' } else { b'A' };
        if position % 2 == 0 { ODD[rank as usize] } else { rank.into() }
    };
    ends_with_letter(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", text.bytes().take(15).enumerate().map(term).sum())
}

pub fn china(text: &str) -> bool {
    ends_with_letter(
        text,
        "10X98765432",
        weighted(&digits(text)[..17], (1..18).rev().map(|power| (1 << power) % 11)).into(),
    )
}

pub fn finland(text: &str) -> bool {
    let digits = digits(text);
    (1..=12).contains(&number(&digits[2..4]))
        && ends_with_letter(text, "0123456789ABCDEFHJKLMNPRSTUVWXY", number(&digits[..9]))
}

pub fn singapore(text: &str) -> bool {
    let sum = weighted(&digits(text), [2, 7, 6, 5, 4, 3, 2]) + if text.starts_with(['T', 'G']) { 4 } else { 0 };
    ends_with_letter(text, if text.starts_with(['S', 'T']) { "JZIHGFEDCBA" } else { "XWUTRQPNMLK" }, sum.into())
}

/// How many characters an IBAN of this country has.
pub fn iban_length(country: &str) -> Option<usize> {
    const COUNTRIES: [(usize, &str); 17] = [
        (15, "NO"),
        (16, "BE"),
        (18, "DK FI FO GL NL SD"),
        (19, "MK SI"),
        (20, "AT BA EE KZ LT LU MN XK"),
        (21, "CH HR LI LV"),
        (22, "BG BH CR DE GB GE IE ME RS VA"),
        (23, "AE GI IL IQ OM TL"),
        (24, "AD CZ ES MD PK RO SA SE SK TN VG"),
        (25, "LY PT ST"),
        (26, "IR IS TR"),
        (27, "FR GR IT MC MR SM"),
        (28, "AL AZ BY CY DO GT HU LB PL SV"),
        (29, "BR EG PS QA UA"),
        (30, "JO KW MU"),
        (31, "MT SC"),
        (33, "RU"),
    ];
    let knows = |codes: &str| codes.split(' ').any(|code| code.eq_ignore_ascii_case(country));
    COUNTRIES.iter().find(|(_, codes)| knows(codes)).map(|(length, _)| *length)
}

pub fn iban(text: &str) -> bool {
    let values = || text.chars().filter_map(|character| character.to_digit(36));
    values()
        .skip(4)
        .chain(values().take(4))
        .fold(0, |rest, value| (rest * if value < 10 { 10 } else { 100 } + value) % 97)
        == 1
}
