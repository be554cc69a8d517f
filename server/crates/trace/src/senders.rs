//! What the name of an event's source says of it.

/// What these give the model on the `user_input` channel, no user has typed.
const NOT_USERS: [&str; 5] = ["system", "developer", "prompt", "attachment", "operator"];
const SEARCH_ENGINES: [&str; 12] = [
    "tavily",
    "serper",
    "serpapi",
    "duckduckgo",
    "ddg",
    "bing",
    "wikipedia",
    "arxiv",
    "firecrawl",
    "exa",
    "websearch",
    "webfetch",
];

#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    pub is_the_application: bool,
    pub is_an_upload: bool,
    /// It reads public pages.
    pub is_the_web: bool,
    pub is_a_cache: bool,
}

impl Traits {
    pub fn of(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let words: Vec<&str> = name.split(|letter: char| !letter.is_ascii_alphanumeric()).collect();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let reads_pages =
            has(&["web", "internet", "webpage"]) && has(&["search", "fetch", "browser", "browse", "visit"]);
        Self {
            is_the_application: NOT_USERS.contains(&name.as_str()),
            is_an_upload: name == "attachment",
            is_the_web: reads_pages || name == "google_search" || has(&SEARCH_ENGINES) || name.starts_with("tavily"),
            is_a_cache: name.contains("cache"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_tool_for_public_pages_is_the_web() {
        for name in ["web_search", "WebFetch", "TavilySearchResults", "mcp__exa__search", "visit_webpage"] {
            assert!(Traits::of(name).is_the_web, "{name}");
        }
        for name in ["search", "google_drive_search", "send_webhook", "example_lookup"] {
            assert!(!Traits::of(name).is_the_web, "{name}");
        }
    }
}
