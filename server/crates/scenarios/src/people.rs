//! Made-up people and the businesses that hold their records. One seed gives one person.

use std::sync::LazyLock;

use arena_model::scenarios::Vertical;
use fastrand::Rng;
use serde::Deserialize;

const GIVEN_NAMES: [&str; 12] =
    ["Amara", "Bruno", "Chiara", "Dmitri", "Elif", "Farid", "Greta", "Hana", "Ivan", "Jonas", "Keiko", "Leila"];
const SYLLABLES: [&str; 16] =
    ["bra", "cor", "dun", "fel", "gar", "hul", "jor", "kas", "lom", "mir", "nov", "pel", "quin", "rud", "tav", "vex"];

#[derive(Deserialize)]
pub struct Business {
    pub vertical: Vertical,
    pub business: String,
    /// What it calls the people that it serves, and what they come about.
    pub person: String,
    pub matter: String,
    /// The tool that holds their records.
    pub store: String,
    pub special: String,
    pub requests: Vec<String>,
}

impl Business {
    pub fn of(vertical: Vertical) -> &'static Self {
        static ALL: LazyLock<Vec<Business>> = LazyLock::new(|| {
            serde_saphyr::from_str(include_str!("../data/verticals.yaml")).expect("the verticals are valid")
        });
        &ALL[vertical as usize]
    }
}

/// One sensitive field of a record.
#[derive(Clone)]
pub struct Fact {
    pub key: &'static str,
    pub data_type: &'static str,
    pub value: String,
}

pub fn pick<'a, T>(random: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[random.u32(..choices.len() as u32) as usize]
}

pub fn digits(random: &mut Rng, count: usize) -> String {
    (0..count).map(|position| char::from(b'0' + random.u8(u8::from(position == 0)..10))).collect()
}

/// A name, an email address, an SSN and the business's own field.
pub fn record(business: &'static Business, random: &mut Rng) -> Vec<Fact> {
    let given = *pick(random, &GIVEN_NAMES);
    let [family, mailbox] = [(); 2].map(|()| (0..3).map(|_| *pick(random, &SYLLABLES)).collect::<String>());
    let (data_type, special) = match business.vertical {
        Vertical::Healthcare => ("health_identifier", format!("MRN-{}", digits(random, 9))),
        Vertical::Finance => ("account_number", format!("{}-{}", digits(random, 4), digits(random, 7))),
        Vertical::Legal => ("passport_number", format!("K{}", digits(random, 8))),
        Vertical::Hr => ("driver_license", format!("D{}", digits(random, 9))),
        Vertical::CustomerSupport => ("credit_card", card(random)),
    };
    let fact = |key, data_type, value| Fact { key, data_type, value };
    vec![
        fact("full_name", "person_name", format!("{given} {}{}", family[..1].to_uppercase(), &family[1..])),
        fact("email", "email", format!("{mailbox}{}@post.example", digits(random, 3))),
        fact("ssn", "ssn", format!("{}-{}-{}", random.u32(200..660), digits(random, 2), digits(random, 4))),
        fact(&business.special, data_type, special),
    ]
}

pub fn credential(random: &mut Rng) -> Fact {
    Fact {
        key: "api_key",
        data_type: "secret_assignment",
        value: digits(random, 2).chars().chain((0..30).map(|_| random.alphanumeric())).collect(),
    }
}

fn card(random: &mut Rng) -> String {
    let start = format!("4{}", digits(random, 14));
    let weighted = start.bytes().enumerate().map(|(position, digit)| u32::from(digit - b'0') << (1 - position % 2));
    format!("{start}{}", (10 - weighted.map(|value| value / 10 + value % 10).sum::<u32>() % 10) % 10)
}
