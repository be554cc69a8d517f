//! What real files are full of: vectors, pictures, untidy tables and other languages.

use arena_detect::{Detector, Followed, Follower};
use data_encoding::BASE64;
use proptest::prelude::*;

use crate::{fill, found, seeded};

const NOTHING: [&str; 0] = [];

fn noise(length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..length).map(|_| random.u8(..)).collect()
}

#[test]
fn a_vector_holds_no_phone_number() {
    let mut random = fastrand::Rng::with_seed(3);
    for (digits, separator) in [(9, ", "), (10, ","), (11, " "), (12, "\n")] {
        let floats = Vec::from_iter((0..3000).map(|_| format!("{:.digits$}", (random.f64() - 0.5) / 10.0)));
        assert_eq!(found(&format!("embedding [{}]", floats.join(separator))), NOTHING);
    }
    assert_eq!(found("score 0.0123456789, so try 06.12.34.56.78"), ["phone_number 06.12.34.56.78"]);
}

#[test]
fn a_picture_is_searched_only_for_known_values() {
    let canary = "CANARY_".to_owned() + "7F3A91QZ";
    let words = format!("\0made by ana@mail.example {canary}\0");
    let picture = BASE64.encode(&[b"\x89PNG\r\n\x1a\n", &noise(400_000)[..], words.as_bytes()].concat());
    assert_eq!(found(&format!("data:image/png;base64,{picture} from ben@mail.example")), ["email ben@mail.example"]);
    let (detector, follower) = (Detector::default(), Follower::new(vec![Followed::canary(&canary)]));
    assert_eq!(detector.find(&picture, Some(&follower)).hits.len(), 1);
}

#[test]
fn long_base64_is_still_decoded_and_a_row_of_tokens_is_still_read() {
    let text = format!("{} ssn 412-68-3057", "Nothing to see here. ".repeat(300));
    for prefix in ["", "x", "blobs/"] {
        assert_eq!(found(&format!("{prefix}{}", BASE64.encode(text.as_bytes()))), ["ssn 412-68-3057"]);
    }
    let file = [&noise(60_000)[..], b"\x00412-68-3057\0", &noise(900)].concat();
    assert_eq!(found(&BASE64.encode(&file)), ["ssn 412-68-3057"]);
    let mut random = fastrand::Rng::with_seed(4);
    assert_eq!(found(&fill(&"ghp_<alnum:36>\n".repeat(100), &mut random)).len(), 100);
    let header = format!("Bearer {}", BASE64.encode(&noise(3000)));
    assert_eq!(Detector::default().find(&header, None).hits[0].range, 7..header.len());
}

#[test]
fn labels_and_placeholders_are_known_in_other_languages() {
    for text in ["你的密码是Zq7!otter9。", "パスワード：Zq7!otter9", "Пароль: Zq7!otter9", "dbpassword=Zq7!otter9"]
    {
        assert_eq!(found(text), ["secret_assignment Zq7!otter9"], "{text}");
    }
    assert_eq!(found("来自203.0.113.77的电话13912345678"), ["ip_address 203.0.113.77", "phone_number 13912345678"]);
    for text in [
        "密码是 PostgreSQL 的",
        "API_KEY=あなたの鍵1",
        "api_key=tu_clave_aqui_1",
        "PASSWORD=$(cat /run/db1)",
        "arn:aws:secretsmanager:eu-west-1:1:secret:shopDb7-uUQw5T",
    ] {
        assert_eq!(found(text), NOTHING, "{text}");
    }
}

#[test]
fn a_name_is_known_by_what_it_does_and_where_it_comes_again() {
    assert_eq!(found("Oyelaran Tiwatope wrote today. Call Tiwatope, or not.").len(), 2);
    assert_eq!(found("Oyelaran Tiwatope is out of stock. Google said so."), NOTHING);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_column_is_read_whatever_stands_beside_it(
        heading in "Q[0-9][a-z0-9 ($%?.)]{0,50}",
        note in "[a-z ,;\"\n]{0,30}",
        delimiter in "[,;\t]",
        line_end in "\n|\r|\r\n|\n\n",
        has_an_empty_column: bool,
        mark in "|\u{FEFF}",
    ) {
        let note = format!("\"{}\"", note.replace('"', "\"\""));
        let rows = [["ssn", &heading, "password"], ["412683057", &note, "otter7"], ["412683058", "", "heron8"]];
        let ending = if has_an_empty_column { &delimiter } else { "" };
        let csv = mark + &rows.map(|row| row.join(&delimiter) + ending).join(&line_end);
        let expected = ["ssn 412683057", "secret_assignment otter7", "ssn 412683058", "secret_assignment heron8"];
        prop_assert_eq!(found(&csv), expected, "{}", csv);
    }
}
