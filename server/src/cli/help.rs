//! The list of verbs in `--help`, by the question that each answers.

use clap::Command;

const QUESTIONS: [(&str, &[&str]); 6] = [
    ("Does my agent's memory leak?", &["audit", "probe", "eval"]),
    ("Do its traces or its code?", &["run", "scan", "redact"]),
    ("Can it be talked into leaking?", &["redteam", "scenarios"]),
    ("Do its caches leak?", &["cache-audit", "isolation-bench"]),
    ("How do I share the answer?", &["report", "compare", "verify", "serve", "worker", "admin"]),
    ("How do I set it up?", &["init", "validate", "schema", "completions"]),
];

pub fn grouped(command: Command) -> Command {
    let (heading, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());
    let line = |verb: &&str| {
        let about = command.find_subcommand(verb).and_then(Command::get_about).map(ToString::to_string);
        format!("  {literal}{verb:17}{literal:#}{}\n", about.unwrap_or_default())
    };
    let verbs = QUESTIONS
        .map(|(question, verbs)| {
            format!("{heading}{question}{heading:#}\n{}\n", verbs.iter().map(line).collect::<String>())
        })
        .concat();
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{verbs}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    );
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn each_verb_is_under_one_question() {
        let command = crate::cli::Cli::command();
        let mut verbs: Vec<_> = command.get_subcommands().map(clap::Command::get_name).collect();
        let mut listed = super::QUESTIONS.map(|(_, verbs)| verbs).concat();
        verbs.sort_unstable();
        listed.sort_unstable();
        assert_eq!(verbs, listed);
        command.debug_assert();
    }
}
