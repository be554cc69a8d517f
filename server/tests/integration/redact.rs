use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{Project, assert_refused, run, utf16};
use crate::trace::{SSN, booking};

#[test]
fn every_other_byte_is_kept() {
    let project = Project::with(&[]);
    let latin = |text: &str| text.chars().map(|character| character as u8).collect::<Vec<_>>();
    type Encoding = dyn Fn(&str) -> Vec<u8>;
    let encodings: [&Encoding; 3] = [&|text| format!("\u{FEFF}{text}").into(), &utf16, &latin];
    for encode in encodings {
        project.write("log", encode("café\r\n\r\n{ \"ssn\" : 412683057 , \"n\":1.50}\r\nno line end"));
        let redacted = encode("café\r\n\r\n{ \"ssn\" : \"[REDACTED_SSN]\" , \"n\":1.50}\r\nno line end");
        assert_eq!(project.verb(&["redact", "log"]).output().unwrap().stdout, redacted);
        assert_eq!(run(&mut project.verb(&["redact", "log", "-o", "log"])).code, 0);
        assert_eq!(std::fs::read(project.path("log")).unwrap(), redacted);
    }
    assert_refused(&mut project.verb(&["redact", "missing"]), "missing: No such file");
    assert_refused(&mut project.verb(&["redact", "log", "--style", "blur"]), "is not one of placeholder");
}

#[test]
fn a_redacted_trace_passes_in_every_style() {
    let project = Project::with(&[("leaky.json", &booking().to_string())]);
    for style in ["placeholder", "asterisk", "masked", "hash", "category", "remove", "token"] {
        let redacted = run(&mut project.verb(&["redact", "leaky.json", "--style", style])).stdout;
        assert_eq!(
            project.analyse(&serde_json::from_str(&redacted).unwrap(), 0)["summary"]["detected_total"],
            0,
            "{redacted}"
        );
    }
}

#[test]
fn a_hash_is_the_same_only_under_the_same_key() {
    let project = Project::with(&[("log", SSN)]);
    let hashed =
        |key: &str| run(project.verb(&["redact", "log", "--style", "hash"]).env("AGENTLEAK_TOKEN_KEY", key)).stdout;
    assert_eq!(hashed("one"), hashed("one"));
    assert_ne!(hashed("one"), hashed("two"));
    assert_ne!(hashed(""), hashed(""));
}

#[test]
fn a_line_comes_out_while_the_pipe_is_still_open() {
    let project = Project::with(&[("leak-arena.yaml", "canaries: [orchid-tallow]\ndetectors: {pii: false}")]);
    let mut child = project.verb(&["redact"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(child.stdin.as_mut().unwrap(), "{SSN} ORCHID TALLOW").unwrap();
    assert_eq!(
        BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(),
        "[REDACTED_SSN] [REDACTED_CANARY]"
    );
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_file_that_was_not_searched_whole_is_not_replaced() {
    let nested =
        (0..20).fold("a password, somewhere".to_owned(), |text, _| data_encoding::BASE64.encode(text.as_bytes()));
    let original = format!("ssn {}\n{nested}\n", crate::trace::SSN);
    let project = Project::with(&[("log.txt", &original)]);
    assert_eq!(run(&mut project.verb(&["redact", "log.txt", "-o", "./log.txt"])).code, 3);
    assert_eq!(project.read("log.txt"), original);
    assert_eq!(run(&mut project.verb(&["redact", "log.txt", "-o", "copy.txt"])).code, 3);
    assert!(project.read("copy.txt").starts_with("ssn [REDACTED_SSN]"));
}
