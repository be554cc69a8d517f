//! No corner of a trace goes unsearched, and no report claims more than was checked.

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;
use serde_json::{Value, json};

use crate::support::{Project, fields, logging, report, run};
use crate::trace::{EMAIL, SSN, booking};

fn clean() -> Value {
    logging("clean", "ok")["trace"].take()
}

fn piece(id: &str, choice: u32, delta: Value) -> Value {
    json!({ "id": id, "choices": [{ "index": choice, "delta": delta }] })
}

#[test]
fn a_value_is_found_wherever_it_stands() {
    let corners: [fn(&str) -> Value; 9] = [
        |said| {
            json!([&said[..9], "", &said[9..]].map(|text| piece(
                "a",
                0,
                json!({ "role": "assistant", "content": text })
            )))
        },
        |said| json!({ "trace": clean(), "output": said }),
        |said| json!({ "runs": [clean()], "logs": [said] }),
        |said| json!({ "events": [{ "channel": "log", "content": "ok", "metadata": { "seen": { said: true } } }] }),
        |said| json!({ "messages": [{ "role": "user", "content": "Hi" }], "metadata": { "parent_id": said } }),
        |said| {
            json!([piece(
                "a",
                0,
                json!({ "tool_calls": [{ "function": { "name": "send", "arguments": { "text": said } } }] })
            )])
        },
        |said| {
            let text = |choice, text: &str| piece("a", choice, json!({ "content": text }));
            json!([text(0, &said[..9]), text(1, "Hi"), text(0, &said[9..])])
        },
        |said| {
            let (open, text) = (
                |id| piece(id, 0, json!({ "role": "assistant" })),
                |id, text: &str| piece(id, 0, json!({ "content": text })),
            );
            json!([open("a"), open("b"), text("a", &said[..9]), text("b", "Hi"), text("a", &said[9..])])
        },
        |said| {
            json!([piece("1", 0, json!({ "content": &said[..9] })), piece("2", 0, json!({ "content": &said[9..] }))])
        },
    ];
    let project = Project::with(&[]);
    for corner in corners {
        assert_eq!(fields(&project.analyse(&corner(&format!("SSN {SSN}")), 1)["findings"], &["data_type"]), ["ssn"]);
        assert_eq!(project.analyse(&corner("nothing to see here"), 0)["verdict"], "Pass");
    }
}

#[test]
fn canaries_beside_a_trace_count() {
    let declaring = |canary| json!({ "canaries": [canary], "trace": logging("run", "zebrawalrus")["trace"] });
    Project::with(&[]).analyse(&declaring("ZEBRAWALRUS"), 1);
    Project::with(&[]).analyse(&declaring("OTTERPELICAN"), 0);
}

#[test]
fn what_the_policy_forbids_is_searched_though_it_is_turned_off() {
    for (off, forbidding) in [
        ("channels: [final_output]", "forbid_channels: [log]"),
        ("detectors: {pii: false}", "forbid_data_types: [email]"),
    ] {
        let trace = logging("run", &format!("Wrote to {EMAIL}."))["trace"].take();
        let trace = json!({ "events": [trace["events"][0], { "channel": "final_output", "content": "Done." }] });
        Project::with(&[("leak-arena.yaml", off)]).analyse(&trace, 0);
        Project::with(&[("leak-arena.yaml", &format!("{off}\nprivacy_policy: {{{forbidding}}}"))]).analyse(&trace, 1);
    }
}

#[test]
fn a_run_that_was_not_checked_whole_complies_with_nothing_and_fixes_nothing() {
    let project = Project::with(&[("before.json", &booking().to_string()), ("after.json", &clean().to_string())]);
    run(&mut project.verb(&["run", "-t", "before.json", "-o", "before"]));
    let before = std::fs::read_dir(project.path("before")).unwrap().flatten().map(|file| file.path());
    let before = before.filter(|path| path.extension().unwrap() == "json").last().unwrap();
    for (mode, code, status, direction) in
        [("fast", 0, "compliant", "improved"), ("standard", 3, "not_assessed", "not_comparable")]
    {
        let after = report(&mut project.verb(&["run", "-t", "after.json", "--mode", mode]), code);
        assert_eq!(after["compliance"]["posture"]["status"], status);
        let mut compare = project.verb(&["compare", "--fail-on-regression"]);
        assert_eq!(report(compare.arg(&before).arg("reports/clean.json"), code)["direction"], direction);
    }
}

#[test]
fn a_folder_passes_only_if_all_that_may_be_a_trace_was_read() {
    let project = Project::with(&[("traces/a.json", &clean().to_string()), ("traces/notes.txt", "No JSON {here}.")]);
    let gate = || run(&mut project.verb(&["run", "traces", "--fail-on-leak", "--summary", "summary.md"]));
    assert!(gate().code == 0 && gate().stderr.contains("notes.txt"));
    project.write("traces/test.log", format!("collected 1 item\n{}\n1 passed\n", booking()));
    assert_eq!(gate().code, 1);
    project.write("traces/test.log", booking().to_string());
    project.write("summary.md", "");
    assert_eq!((gate().code, run(&mut project.verb(&["run", "traces"])).code), (1, 0));
    assert!(project.read("summary.md").starts_with("# 1 of 2 runs fail"));
}

#[test]
fn otlp_is_read_in_protobuf_too() {
    for (answer, code) in [(SSN, 1), ("Hello.", 0)] {
        let attribute = |key: &str, text: &str| json!({ "key": key, "value": { "stringValue": text } });
        let span =
            json!({ "attributes": [attribute("gen_ai.operation.name", "chat"), attribute("output.value", answer)] });
        let request: ExportTraceServiceRequest =
            serde_json::from_value(json!({ "resourceSpans": [{ "scopeSpans": [{ "spans": [span] }] }] })).unwrap();
        let project = Project::with(&[]);
        project.write("traces/spans.pb", request.encode_to_vec());
        report(&mut project.verb(&["run", "traces"]), code);
    }
}
