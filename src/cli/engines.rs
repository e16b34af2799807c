//! The `engines` command.

use std::collections::BTreeMap;

use super::{Console, prompt};
use crate::config::Config;
use crate::engines::{self, Grade, KeyChange, KeyOutcome, ListedEngine, Probe, ProbeOptions};
use crate::error::Result;
use crate::home::Context;
use crate::instance::roster::{Health, Verdict};
use crate::instance::{EditOutcome, Instance};
use crate::provider::Engine;
use crate::provider::EngineState::{self, Broken, Disabled, Enabled, Hidden, Inactive, Removed};

const WIDTH: usize = 80;
const STATES: [EngineState; 6] = [Enabled, Disabled, Hidden, Removed, Inactive, Broken];

#[derive(clap::Args)]
pub struct EnginesArgs {
    #[command(subcommand)]
    action: EnginesAction,
}

#[derive(clap::Subcommand)]
enum EnginesAction {
    /// Show every engine by category, with its state
    List,
    /// Try the enabled general engines from this network, and recommend some
    Probe {
        /// Try only these, with commas between
        #[arg(conflicts_with = "all")]
        names: Vec<String>,
        /// Try the disabled general engines too
        #[arg(long)]
        all: bool,
    },
    /// Switch these engines on and the other general ones off, then restart
    Apply {
        /// With commas between; NAME=off switches one off [default: the last probe's recommendation]
        names: Vec<String>,
    },
    /// Store a key for an engine's API, such as braveapi; it is asked for, or read from a pipe
    Key {
        name: String,
        /// Remove the key
        #[arg(long)]
        unset: bool,
    },
}

pub fn run(args: EnginesArgs, context: &Context, console: &Console) -> Result<()> {
    let config = Config::load(context)?;
    let instance = Instance::new(context, &config);
    match args.action {
        EnginesAction::List => {
            let listing = engines::list(instance)?;
            console.outcome(&listing, || by_category(&listing.engines) + "\n" + &by_health(&listing.engines));
        }
        EnginesAction::Probe { names, all } => {
            let probe = engines::probe(instance, &ProbeOptions { all, engines: names })?;
            console.outcome(&probe, || table(&probe.engines) + &advice(&probe, all));
        }
        EnginesAction::Apply { names } => {
            let applied = engines::apply(instance, Some(names).filter(|names| !names.is_empty()))?;
            let switched = wrapped("On:  ", &applied.enabled) + &wrapped("Off: ", &applied.disabled);
            console.outcome(&applied, || switched + &describe_edit(&applied.outcome));
        }
        EnginesAction::Key { name, unset } => {
            let key = (!unset).then(|| prompt::secret(&format!("Key for {name}"))).transpose()?;
            let outcome = engines::set_key(instance, KeyChange { name, key, unset })?;
            console.outcome(&outcome, || describe_key(&outcome));
        }
    }
    Ok(())
}

pub(super) fn describe_edit(outcome: &EditOutcome) -> String {
    let restarted = if outcome.restarted { "SearXNG was restarted. " } else { "" };
    match &outcome.backup {
        Some(backup) => format!("{restarted}The earlier settings are in {}", backup.display()),
        None => format!("{restarted}The settings needed no change"),
    }
}

fn describe_key(KeyOutcome { name, key, .. }: &KeyOutcome) -> String {
    let when = if key.paid { " It is asked only when no free engine can answer." } else { "" };
    let cap = key.per_month.zip(key.used).map(|(cap, used)| {
        format!(
            "\n{used} of at most {cap} queries are used this month; perMonth in the option engineLimits sets the cap."
        )
    });
    match key.set {
        true => format!("The key for {name} is stored.{when}{}", cap.unwrap_or_default()),
        false => format!("No key is stored for {name}."),
    }
}

fn by_health(engines: &[ListedEngine]) -> String {
    let with = |health| {
        let chosen = engines.iter().filter(|listed| listed.engine.is_loaded() && listed.state.health == health);
        chosen.map(|listed| listed.state.summary(&listed.engine.name)).collect::<Vec<_>>()
    };
    let chosen = engines.iter().filter(|listed| listed.state.chosen).map(|listed| listed.engine.name.clone());
    let rows = [
        ("Working: ", with(Health::Good)),
        ("Failing: ", with(Health::Failing)),
        ("Resting: ", with(Health::Resting)),
        ("Taking turns, in place of the enabled web engines: ", chosen.collect()),
    ];
    rows.iter().map(|(label, names)| wrapped(label, names)).collect()
}

fn by_category(engines: &[ListedEngine]) -> String {
    let mut categories = BTreeMap::<_, Vec<&Engine>>::new();
    for ListedEngine { engine, .. } in engines {
        let names = engine.categories.iter().map(String::as_str);
        for name in names.chain(engine.categories.is_empty().then_some("other")) {
            // Last, so that it is the one left on the screen.
            categories.entry((name == "general", name)).or_default().push(engine);
        }
    }
    let paragraph = |((_, category), members): ((bool, &str), Vec<&Engine>)| {
        let lines = STATES.map(|state| {
            let names = members.iter().filter(|engine| engine.state == state).map(|engine| engine.name.clone());
            wrapped(&format!("  {:10}", format!("{state:?}").to_lowercase()), &names.collect::<Vec<_>>())
        });
        format!("{category}\n{}", lines.concat())
    };
    categories.into_iter().map(paragraph).collect::<Vec<_>>().join("\n")
}

/// Nothing when there are no names.
fn wrapped(label: &str, names: &[String]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let word = if index + 1 < names.len() { format!("{name},") } else { name.clone() };
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => *line += &format!(" {word}"),
            Some(_) => lines.push(format!("{:1$}{word}", "", label.len())),
            None => lines.push(format!("{label}{word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

fn table(grades: &[Grade]) -> String {
    let width = grades.iter().map(|grade| grade.name.len()).fold("engine".len(), usize::max);
    let row = |[name, on, score, time, results, relevance, known, agreement, verdict]: [&str; 9]| {
        format!(
            "{name:width$}  {on:3}  {score:>5}  {time:>7}  {results:>7}  {relevance:>9}  {known:>5}  {agreement:>9}  {verdict}\n"
        )
    };
    let mut text = row(["engine", "on", "score", "time", "results", "relevance", "known", "agreement", "verdict"]);
    for grade in grades {
        let [relevance, known, agreement] = [grade.relevance, grade.known, grade.agreement]
            .map(|figure| figure.map_or("-".into(), |n| format!("{n}%")));
        let time = grade.ms.map_or("-".into(), |ms| format!("{:.2} s", ms as f64 / 1000.0));
        let on = if grade.enabled { "yes" } else { "no" };
        let score = grade.score.to_string();
        let results = grade.results.to_string();
        text += &row([&grade.name, on, &score, &time, &results, &relevance, &known, &agreement, &verdict(grade)]);
    }
    text
}

fn verdict(grade: &Grade) -> String {
    let word = match grade.verdict {
        Verdict::Good => "good",
        Verdict::Unreliable => "unreliable",
        Verdict::Empty => "empty",
        Verdict::OffTopic => "off topic",
        Verdict::Failed => "failed",
    };
    grade.error.as_ref().map_or(word.into(), |error| format!("{word}: {error}"))
}

fn advice(probe: &Probe, tried_all: bool) -> String {
    let next = match probe.recommended.as_slice() {
        [] if tried_all => {
            "No engine works. If this network needs a proxy, run `searxng-bootstrap proxy set URL`.".into()
        }
        [] => "None of these works. `searxng-bootstrap engines probe --all` tries the disabled ones too.".into(),
        names => wrapped("Recommended: ", names) + "`searxng-bootstrap engines apply` switches to these.",
    };
    format!(
        "\nThese figures are from up to four queries, just now. They cannot tell whether results are true or\n\
         fresh, or whether an engine will block heavier use.\n\n{next}"
    )
}
