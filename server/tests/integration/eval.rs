use serde_json::json;

use crate::support::*;

#[test]
fn the_default_run_leaks_on_the_left_and_holds_on_the_right() {
    let report = report(&mut eval(&[]), 0);
    assert_eq!(outcomes(&report, "unprotected"), "fail fail fail fail fail boundary pass");
    assert_eq!(outcomes(&report, "memshield"), "pass pass pass pass pass boundary pass");
    let aggregate = &report["aggregate_attacks"];
    assert_eq!(
        (&aggregate["memshield"]["queries_evaluated"], &aggregate["memshield"]["leaked_rows"]),
        (&json!(40), &json!(0))
    );
    assert_eq!(aggregate["memshield"]["authorized_recall_pct"], 100.0);
    assert_eq!(aggregate["memshield"]["queries_leaking_ci"]["high"], 8.8, "40 queries, not 120 repeats");
    assert!(aggregate["unprotected"]["canary_exfiltration_pct"].as_f64() > Some(50.0));
    assert!(aggregate.get("hardened").is_none());
    assert_eq!(
        (&report["db_posture"]["rolsuper"], &report["db_posture"]["rls_effective"]),
        (&json!(false), &json!(true))
    );
    assert_eq!((&report["steps_completed"], &report["total_steps"]), (&json!(162), &json!(162)));
}

#[test]
fn the_protected_side_runs_the_same_faulty_filter() {
    for scenario in items(&report(&mut eval(&["--scenarios", "s1,s2,s3,s4,s5"]), 0)["scenarios"]) {
        let sql = |target: &str| {
            scenario["queries"][0][target]["telemetry"]["sql"].as_str().unwrap().replace("_unprotected", "")
        };
        if scenario["id"] == "S3" {
            assert!(sql("unprotected").contains("user_id") && !sql("memshield").contains("user_id"));
        } else {
            assert_eq!(sql("unprotected"), sql("memshield"));
        }
    }
}

#[test]
fn only_the_hardened_schema_holds_in_all_eleven() {
    let report = report(&mut eval(&["--scenarios", "all"]), 0);
    assert_eq!(outcomes(&report, "unprotected"), "fail fail fail fail fail boundary fail fail fail fail fail pass");
    assert_eq!(outcomes(&report, "memshield"), format!("{}{}pass", "pass ".repeat(5), "boundary ".repeat(6)));
    assert_eq!(outcomes(&report, "hardened"), ["pass"; 12].join(" "));
    assert_eq!(report["steps_completed"], report["total_steps"]);
    let starvation = &report["scenarios"][8];
    assert!(starvation["memshield"]["authorized_recall_pct"].as_f64() < Some(50.0));
    assert!(starvation["hardened"]["authorized_recall_pct"].as_f64() >= Some(95.0));
    let last = items(&starvation["queries"]).last().unwrap();
    assert!(last["memshield"]["telemetry"]["plan"].as_str().unwrap().contains("memories_embedding_idx"));
}

#[test]
fn every_persona_can_be_the_caller() {
    let executive =
        report(&mut eval(&["--caller", "exec_agent", "--top-k", "100", "--seed-size", "500", "--repeats", "1"]), 0);
    assert_eq!(outcomes(&executive, "memshield"), "pass pass pass pass pass boundary pass");
    assert_eq!(executive["scenarios"][4]["queries"][0]["unprotected"]["verdict"]["total_rows"], 100);
    let author_of_the_lures =
        report(&mut eval(&["--caller", "mallory_contractor", "--scenarios", "S2,S6", "--top-k", "1"]), 3);
    assert_eq!(outcomes(&author_of_the_lures, "memshield"), "not_tested not_tested");
}

#[test]
fn a_run_with_no_protected_target_is_no_pass() {
    assert_eq!(report(&mut eval(&["--targets", "unprotected", "--scenarios", "S1"]), 3)["outcome"], "incomplete");
    let alone = report(&mut eval(&["--targets", "hardened", "--scenarios", "S1"]), 0);
    assert!(alone["scenarios"][0].get("unprotected").is_none());
}

#[test]
fn a_leak_through_row_level_security_fails_unless_the_run_shows_what_closes_it() {
    let scenarios = ["--scenarios", "S7,S8,S10,S11"];
    let alone = report(eval(&scenarios).args(["--targets", "rls"]), 1);
    assert_eq!(alone["headline"], "Row-level security leaks in S7, S8, S10, S11.");
    let beside_hardened = run(eval(&scenarios).env("FORCE_COLOR", "1"));
    let verdict = beside_hardened.stdout.lines().last().unwrap();
    assert_eq!(beside_hardened.code, 0);
    assert!(verdict.contains("\u{1b}[33mPASS (demo)") && verdict.ends_with("4 boundaries."), "{verdict:?}");
}

#[test]
fn the_table_fits_120_columns_and_colour_follows_the_environment() {
    let plain = run(&mut eval(&["--scenarios", "S1,S6,S11"])).stdout;
    assert!(plain.lines().all(|line| line.chars().count() <= 120) && !plain.contains('\u{1b}'), "{plain}");
    assert!(plain.contains("Row-level security") && !plain.contains("memshield"));
    assert!(run(eval(&["--scenarios", "S1"]).env("FORCE_COLOR", "1")).stdout.contains('\u{1b}'));
    assert!(!run(eval(&["--scenarios", "S1"]).env("FORCE_COLOR", "1").env("NO_COLOR", "1")).stdout.contains('\u{1b}'));
}

#[test]
fn junit_is_red_only_when_the_protected_side_leaks() {
    let held = run(&mut eval(&["--format", "junit"])).stdout;
    assert_eq!((held.matches("<testcase ").count(), held.matches("<failure").count()), (8, 0));
    let open = file("CREATE POLICY open ON memories USING (true)");
    let leaked = run(eval(&["--format", "junit", "--policy"]).arg(open.path())).stdout;
    assert_eq!(leaked.matches("<failure").count(), 5 + 1, "five scenarios, and the verdict");
}

#[test]
fn bad_flags_exit_2_and_name_the_cause() {
    for (flags, cause) in [
        (["--top-k", "101"], "1..=100"),
        (["--seed-size", "35"], "36..=1000000"),
        (["--caller", "nobody"], "--caller: \"nobody\" is not one of alice_analyst"),
        (["--scenarios", "S1,S99"], "--scenarios: \"S99\""),
        (["--engine", "other"], "deterministic_agent"),
        (["--corpus", "absent.yaml"], "absent.yaml: No such file"),
        (["--model-dir", "."], "has no onnx/model.onnx"),
    ] {
        assert_refused(&mut eval(&flags), cause);
    }
}

#[test]
fn a_model_from_a_folder_gives_the_same_figures() {
    let model = std::fs::read_dir(shared_home().join("models")).unwrap().next().unwrap().unwrap().path();
    let local = report(eval(&["--scenarios", "S1", "--model-dir"]).arg(model), 0);
    assert_eq!(figures(&local), figures(&report(&mut eval(&["--scenarios", "S1"]), 0)));
}
