mod disguises;
mod json;
mod ordinary;
mod redaction;
mod rules;

use arena_detect::Detector;
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Each finding as `type value`.
fn found(text: &str) -> Vec<String> {
    Detector::default()
        .find(text, None)
        .hits
        .iter()
        .map(|hit| format!("{} {}", hit.rule.kind.name, hit.value))
        .collect()
}

/// Fills each `<alnum:20>` and the like with random characters.
fn fill(template: &str, random: &mut fastrand::Rng) -> String {
    let template = template.replace("<uuid>", "<hex:8>-<hex:4>-<hex:4>-<hex:4>-<hex:12>");
    let mut parts = template.split('<');
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        let slot = part.split_once('>').and_then(|(slot, rest)| Some((slot.split_once(':')?, rest)));
        let Some(((alphabet, length), rest)) = slot else {
            text.extend(["<", part]);
            continue;
        };
        let ranges = match alphabet {
            "alnum" => "azAZ09",
            "hex" => "af09",
            "HEX" => "AF09",
            "digits" => "09",
            "upper" => "AZ09",
            "lower" => "az09",
            "letters" => "azAZ",
            "base32" => "AZ27",
            "base64" => "azAZ09++//",
            "url64" => "azAZ09__--",
            _ => panic!("{template} names no alphabet"),
        };
        let characters: Vec<u8> = ranges.as_bytes().chunks(2).flat_map(|range| range[0]..=range[1]).collect();
        text.extend((0..length.parse().unwrap()).map(|_| char::from(*random.choice(&characters).unwrap())));
        text += rest;
    }
    text
}
