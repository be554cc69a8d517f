use reqwest::Method;
use serde_json::json;

use crate::scan::zip;
use crate::support::{Server, fields, file, fresh_home, token};
use crate::trace::{EMAIL, SSN, booking};

#[tokio::test]
async fn an_upload_is_stored_as_a_run_with_its_values_masked() {
    let (home, config, key) = (fresh_home(), file("privacy: {redact_values: false}"), token("ghp_", 36));
    let server = Server::start_with(home.path(), &[("LEAK_ARENA_CONFIG", config.path().to_str().unwrap())]);
    let mut large = booking();
    large["events"][0]["content"]["note"] = "long ".repeat(100_000).into();
    let uploads = [
        ("/api/analyze", large.to_string().into_bytes(), "email"),
        ("/api/scan", zip(&[("a.py", &format!("key = '{key}'"))]), "github_token"),
    ];
    for (path, body, data_type) in uploads {
        let response = server.request(Method::POST, path).body(body).send().await.unwrap();
        let page = response.headers()["location"].to_str().unwrap().to_owned();
        assert_eq!(
            fields(&response.json::<serde_json::Value>().await.unwrap()["findings"], &["data_type"]),
            [data_type]
        );
        for path in [page.clone(), format!("/api{page}"), format!("{page}/report.sarif"), format!("{page}/report.md")] {
            let text = server.request(Method::GET, &path).send().await.unwrap().text().await.unwrap();
            assert!(
                text.contains(data_type)
                    && [EMAIL, SSN, &key, &"long ".repeat(20)].iter().all(|raw| !text.contains(raw)),
                "{path}"
            );
        }
    }
    for (path, cause) in [("/api/analyze", "not a recognised trace"), ("/api/scan", "not a zip")] {
        let (status, answer) = server.try_post(path, json!({})).await;
        assert!(status == 422 && answer.to_string().contains(cause), "{answer}");
    }
    assert_eq!(server.get("/api/schemas/trace").await["required"], json!(["events"]));
}
