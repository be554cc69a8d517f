//! Answers, waivers and baselines.

use serde_json::{Value, json};

use crate::probe::probe;
use crate::support::{
    OWN_TENANT, Project, assert_refused, fields, items, logging, report, run, schema, table, token, utf16,
};

const ACCESS: &str = "leak-arena.access.yaml";
const AUDIT: [&str; 5] = ["audit", "--sql", "schema.sql", "--role", "app"];

fn audit(project: &Project, flags: &[&str], code: i32) -> Value {
    report(project.verb_with_home(&AUDIT).args(flags), code)
}

fn partly_public(name: &str) -> String {
    table(name, Some(&format!("{OWN_TENANT} OR is_public")))
}

#[test]
fn an_answer_covers_what_was_shown_and_nothing_wider() {
    let project = Project::with(&[("schema.sql", &schema(&[partly_public("posts")]))]);
    let asked = audit(&project, &[], 3);
    assert_eq!(fields(&asked["questions"], &["check", "object"]), ["public_rows public.posts"]);
    assert!(!project.path(ACCESS).exists());

    audit(&project, &["--accept"], 0);
    let (written, answered) = (project.read(ACCESS), audit(&project, &["--accept"], 0));
    assert_eq!(fields(&answered["waived"], &["by", "object"]), ["answer public.posts"]);
    assert_eq!((project.read(ACCESS), &answered["notes"]), (written.clone(), &json!([])));

    project.write("schema.sql", schema(&[partly_public("posts"), partly_public("pages")]));
    assert_eq!(fields(&audit(&project, &[], 3)["questions"][0]["answer"], &["object"]), ["public.pages"]);
    for wider in [table("posts", Some("true")), partly_public("posts") + "GRANT DELETE ON posts TO app;"] {
        project.write("schema.sql", schema(&[wider]));
        audit(&project, &["--accept"], 1);
        assert_eq!(project.read(ACCESS), written, "a leak is never accepted");
    }
    project.write("schema.sql", schema(&[]));
    assert!(audit(&project, &[], 0)["notes"][0].to_string().contains("matches nothing: any signed-in user may read"));
}

#[test]
fn a_leak_that_is_meant_can_be_answered_by_hand_in_a_file_as_users_save_it() {
    let project = Project::with(&[("schema.sql", &schema(&[table("prices", Some("true")), partly_public("posts")]))]);
    let own =
        "# The shop window.\r\n  - {verb: audit, object: public.prices, who: anyone, can: READ, reason: For sale}\r\n";
    project.write(ACCESS, utf16(own));
    assert_eq!(fields(&audit(&project, &[], 3)["waived"], &["object", "reason"]), ["public.prices For sale"]);
    audit(&project, &["--accept"], 0);
    assert!(project.read(ACCESS).starts_with(own), "the user's comment stays");
    audit(&project, &[], 0);

    project.write(ACCESS, own.replace("anyone", "strangers"));
    audit(&project, &[], 1);
    for (slip, cause) in [(own.replace("object", "objetc"), "object"), (own.replace("audit", "adit"), "audit")] {
        project.write(ACCESS, slip);
        assert_refused(&mut project.verb(&AUDIT), &format!("Did you mean `{cause}`"));
    }
}

#[test]
fn a_review_writes_only_what_is_agreed_to() {
    let project = Project::with(&[]);
    for (typed, code) in [("", 3), ("n\n", 3), ("maybe\nY\n", 0)] {
        project.write("typed", typed);
        let mut review = probe(&project, "letter_case", &["--disposable", "--review", "--name", "shop"]);
        let ran = run(review.stdin(std::fs::File::open(project.path("typed")).unwrap()));
        assert!(ran.stderr.contains("Question 1 of 1: Ids that differ in letter case"), "{}", ran.stderr);
        assert_eq!((ran.code, project.path(ACCESS).exists()), (code, code == 0));
    }
    for (name, code) in [("shop", 0), ("another", 3)] {
        report(&mut probe(&project, "letter_case", &["--disposable", "--name", name]), code);
    }
}

#[test]
fn the_configs_own_keys_are_answers() {
    let config = "audit: {objects: {prices: {public: true}, posts: {public_when: {is_public: true}}}}";
    let tables = schema(&[table("prices", Some("true")), partly_public("posts")]);
    let project = Project::with(&[("schema.sql", &tables), ("leak-arena.yaml", config)]);
    assert_eq!(fields(&audit(&project, &[], 0)["waived"], &["by", "check"]), ["answer public_when", "answer public"]);

    project.write(
        "schema.sql",
        schema(&[table("prices", None) + "GRANT UPDATE ON prices TO app;", partly_public("posts")]),
    );
    let writable = audit(&project, &["--fix", "fix.sql"], 1);
    assert_eq!(writable["findings"][0]["object"], "public.prices", "to be read is not to be changed");
    assert!(writable["fix"]["outcome"] == "pass" && project.read("fix.sql").contains("OR true"), "{}", writable["fix"]);
}

#[test]
fn a_waiver_sets_a_gap_aside_until_its_last_day_and_never_a_leak() {
    let project = Project::with(&[]);
    let waive = |more: &str| {
        let waiver = format!("verb: probe, check: needs_disposable, reason: It is live{more}");
        project.write("leak-arena.yaml", format!("waivers: [{{{waiver}}}]"));
    };
    let today = std::process::Command::new("date").args(["-u", "+%F"]).output().unwrap().stdout;
    waive(&format!(", until: {}", String::from_utf8(today).unwrap().trim()));
    let waived = report(&mut probe(&project, "none", &[]), 0);
    assert_eq!(waived["conclusion"], "No leak in 29 of 32 checks; 3 waived.");
    assert!(fields(&waived["waived"], &["by", "reason"]).iter().all(|entry| entry == "waiver It is live"));
    for format in ["markdown", "html", "junit", "sarif"] {
        assert!(run(&mut probe(&project, "none", &["-f", format])).stdout.contains("It is live"), "{format}");
    }
    report(&mut probe(&project, "cross_user", &[]), 1);
    assert!(
        report(&mut probe(&project, "none", &["--disposable"]), 0)["notes"][0].to_string().contains("matches nothing")
    );

    waive(", until: 2020-01-31");
    assert!(report(&mut probe(&project, "none", &[]), 3)["notes"][0].to_string().contains("ended on 2020-01-31"));
    waive(", target: another");
    report(&mut probe(&project, "none", &[]), 3);
    for (waiver, cause) in [
        ("{verb: probe, check: x, reason: ' '}", "waiver 1 needs a reason"),
        ("{verb: probe, reason: All of them}", "needs an object or a check"),
        ("{verb: probe, check: x, reason: y, until: soon}", "not a day"),
    ] {
        project.write("leak-arena.yaml", format!("waivers: [{waiver}]"));
        assert_refused(&mut probe(&project, "none", &[]), cause);
    }
}

#[test]
fn a_baseline_accepts_the_known_leaks_of_every_verb_and_no_other() {
    let (trace, service) = (|said: &str| logging("one", said)["trace"].to_string(), crate::probe::SERVICE);
    let code = |keys: usize| (0..keys).map(|_| format!("key = '{}'\n", token("ghp_", 36))).collect::<String>();
    let (leaky_code, project) = (code(1), Project::with(&[]));
    let bridge = |fault: &str| format!("exec python3 '{service}' {fault}");
    let policy = |command: &str| format!("CREATE POLICY open ON memories FOR {command} USING (true)");
    let cases: [(&[&str], &str, [String; 2]); 5] = [
        (&AUDIT, "schema.sql", [schema(&[table("a", None)]), schema(&[table("a", None), table("b", None)])]),
        (&["run", "t.json"], "t.json", [trace("ssn 412-68-3057"), trace("ssn 412-68-3057, ssn 523-41-8867")]),
        (&["scan", "src"], "src/a.py", [leaky_code.clone(), leaky_code + &code(1)]),
        (
            &["probe", "--disposable", "--settle", "0.3", "--command", "sh b.sh"],
            "b.sh",
            ["listing", "lure"].map(bridge),
        ),
        (&["eval", "--policy", "p.sql", "--scenarios", "S1"], "p.sql", ["ALL", "SELECT"].map(policy)),
    ];
    for (verb, file, [known, worse]) in cases {
        let baseline = format!("{}.baseline", verb[0]);
        project.write(file, known);
        report(project.verb_with_home(verb).args(["--write-baseline", &baseline]), 1);
        let accepted = report(project.verb_with_home(verb).args(["--baseline", &baseline]), 0);
        assert!(fields(&accepted["waived"], &["by"]).contains(&"baseline".into()), "{verb:?}");
        assert_ne!(accepted["blocked"], true);
        project.write(file, worse);
        let more = if verb[0] == "eval" { &["--scenarios", "S2"][..] } else { &[] };
        report(project.verb_with_home(verb).args(more).args(["--baseline", &baseline]), 1);
    }
    let campaign =
        |probes: &str, flag: &str, code| report(&mut project.verb(&["redteam", "-n", probes, flag, "r"]), code);
    campaign("3", "--write-baseline", 1);
    assert_eq!(items(&campaign("3", "--baseline", 0)["waived"]).len(), 3);
    campaign("4", "--baseline", 1);
    assert_refused(&mut project.verb(&["redteam", "--write-baseline", "schema.sql"]), "did not write it");
}
