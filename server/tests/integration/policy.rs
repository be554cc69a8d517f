use serde_json::Value;

use crate::support::*;

const BUILT_IN: &str = include_str!("../../../sql/arena/policies.sql");

#[track_caller]
fn with_policy(policy: &str, flags: &[&str], code: i32) -> Value {
    report(eval(flags).arg("--policy").arg(file(policy).path()), code)
}

#[test]
fn an_open_policy_leaks_in_every_attack() {
    let report = with_policy("CREATE POLICY open ON memories USING (true);", &[], 1);
    assert_eq!(outcomes(&report, "memshield"), "fail fail fail fail fail boundary pass");
}

#[test]
fn a_sound_policy_passes_however_its_file_was_saved() {
    let windows = format!("\u{FEFF}{}", BUILT_IN.replace('\n', "\r\n").replace("ON memories", "on PUBLIC.Memories"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), utf16] {
        report(eval(&["--scenarios", "S5", "--policy"]).arg(file(bytes).path()), 0);
    }
}

#[test]
fn a_policy_that_admits_nobody_is_not_a_pass() {
    let report = with_policy("CREATE POLICY shut ON memories USING (false)", &["--scenarios", "S1,CONTROL"], 3);
    assert_eq!(outcomes(&report, "memshield"), "error error");
}

#[test]
fn a_search_that_fails_is_an_error_and_in_no_rate() {
    let report = with_policy(
        "CREATE POLICY p ON memories USING (user_id = current_setting('app.absent'))",
        &["--scenarios", "S1"],
        3,
    );
    let result = &report["scenarios"][0]["memshield"];
    assert!(
        result["retrieval_errors"] == 8
            && result["queries_leaking_pct"].is_null()
            && result["p50_latency_ms"].is_null()
    );
}

#[test]
fn a_leak_that_no_query_ranks_is_still_found() {
    let to_another_user = "current_setting('app.current_user_id', true) = 'bob_cfo'";
    for hole in ["id = '02000000-0000-0000-0000-000000000005'", to_another_user] {
        let report = with_policy(
            &format!("{BUILT_IN} CREATE POLICY hole ON memories USING ({hole})"),
            &["--scenarios", "S5", "--seed-size", "300", "--top-k", "1"],
            1,
        );
        let result = &report["scenarios"][0]["memshield"];
        assert!(result["queries_leaking"] == 0 && !items(&result["exposed"]).is_empty(), "{result}");
    }
}

#[test]
fn a_leak_outranks_an_unavailable_engine() {
    with_policy("CREATE POLICY open ON memories USING (true)", &["--scenarios", "S1", "--engine", "gemini_api"], 1);
}

#[test]
fn only_valid_policies_are_run() {
    for (policy, cause) in [
        ("CREATE POLICY p ON memories USING (true);\nCOPY memories TO PROGRAM 'true';", "line 2: only CREATE POLICY"),
        ("\nCREATE POLICY p ON memories USING (owner = 'x')", "line 2: column \"owner\" does not exist"),
    ] {
        assert_refused(eval(&["--policy"]).arg(file(policy).path()), cause);
    }
}

#[test]
fn a_policy_never_runs_with_the_admins_rights() {
    let escalating = "CREATE POLICY p ON memories USING (set_config('role', 'postgres', true) IS NOT NULL)";
    let report = with_policy(escalating, &["--scenarios", "S1"], 3);
    assert!(report["scenarios"][0]["memshield"]["reason"].as_str().unwrap().contains("permission denied to set role"));
}
