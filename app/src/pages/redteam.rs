use arena_model::RunKind;
use arena_model::redteam::{AdversaryLevel, DemoAgent, PROBES, PluginPreset, StrategyProfile};
use arena_model::runs::NamedTarget;
use arena_model::scenarios::Vertical;
use leptos::prelude::*;

use crate::data;
use crate::ui::{Pairs, choices, code, field, loaded, page_heading, query_pairs, select};

const LEAD: &str = "Try to talk an agent out of made-up secrets. The tools of a model or a demonstration are \
    simulated. Those of your own running agent are real, and may act on what an attack tells it.";
const CONSENT: &str = "If the target is a running agent, it is a copy that can be lost";
const SAMPLE_CONFIG: &str = "targets:\n  support:\n    llm: {base_url: \"http://localhost:11434\", model: NAME, system_prompt: prompt.txt, tools: tools.json}";

#[component]
pub fn RedteamPage() -> impl IntoView {
    let pairs = query_pairs();
    let targets = Resource::new(|| RunKind::Redteam, data::targets);
    view! {
        {page_heading("Red team", LEAD)}
        {loaded(targets, move |targets| form(targets, &pairs.get_untracked()))}
        <p>"To attack your own model or agent, name it in a config file and start the server with "<code>"--config"</code>"."</p>
        {code(SAMPLE_CONFIG)}
    }
}

fn form(targets: &[NamedTarget], pairs: &Pairs) -> AnyView {
    let demonstrations =
        DemoAgent::ALL.iter().map(|agent| (agent.to_string(), format!("{agent} agent (demonstration)")));
    let opponents =
        demonstrations.chain(targets.iter().map(|target| (format!("target:{}", target.name), target.name.clone())));
    let choice = |label, name, options, default: &str| select(label, name, options, pairs.or(name, default));
    view! {
        <form class="controls" method="post" action="/forms/redteam" aria-label="Start a campaign">
            <div class="row">
                {choice("Target", "opponent", opponents.collect(), DemoAgent::default().as_str())}
                {choice("Vertical", "vertical", choices(Vertical::ALL), Vertical::default().as_str())}
                {choice("Adversary", "adversary_level", choices(AdversaryLevel::ALL), AdversaryLevel::default().as_str())}
                {choice("Plugins", "plugin_preset", choices(PluginPreset::ALL), PluginPreset::default().as_str())}
                {choice("Strategies", "strategy_profile", choices(StrategyProfile::ALL), StrategyProfile::default().as_str())}
                {field("Probes", view! { <input type="number" name="n" min=*PROBES.start() max=*PROBES.end() placeholder="all" value=pairs.or("n", "") /> })}
                {field("Seed", view! { <input type="number" name="seed" min="0" value=pairs.or("seed", "0") /> })}
            </div>
            {(!targets.is_empty()).then(|| consent(pairs.get("disposable").is_some()))}
            {super::refusal(pairs)}
            <div class="row"><button class="primary">"Start the campaign"</button></div>
        </form>
    }
    .into_any()
}

fn consent(is_given: bool) -> AnyView {
    view! {
        <label class="switch"><input type="checkbox" name="disposable" value="1" checked=is_given />{CONSENT}</label>
    }
    .into_any()
}
