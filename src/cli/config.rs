//! The `config` command.

use serde_json::{Map, Value, json};

use super::{Console, prompt};
use crate::config::{API_KEY, Endpoint, KEYS, Key, Values, same_key};
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::options::{self, OptionListing};

#[derive(clap::Args)]
pub struct ConfigArgs {
    #[command(subcommand)]
    action: Option<ConfigAction>,
}

#[derive(clap::Subcommand)]
enum ConfigAction {
    /// Show every option, its value and where that came from
    List,
    /// Print one option's value
    Get {
        /// The option's name
        key: String,
    },
    /// Save an option; `set apiKey` reads an instance's credential from standard input
    Set {
        /// The option's name
        key: String,
        /// Its value; a list has commas between its items
        #[arg(allow_negative_numbers = true)]
        value: Option<String>,
        /// With apiKey: the instance that it belongs to [default: baseURL]
        #[arg(long, value_name = "URL")]
        url: Option<String>,
    },
    /// Forget saved options, or with apiKey a credential
    Unset {
        /// The options' names
        #[arg(required = true, value_name = "KEY")]
        keys: Vec<String>,
        /// With apiKey: the instance that it belongs to [default: baseURL]
        #[arg(long, value_name = "URL")]
        url: Option<String>,
    },
}

pub fn run(args: ConfigArgs, context: &Context, console: &Console) -> Result<()> {
    let usage = |message: String, hint: &str| Err(Error::new(Code::Usage, message, hint));
    let changed_credential =
        |listing: OptionListing, done: &str| console.outcome(&listing, || format!("The credential is {done}"));
    match args.action.unwrap_or(ConfigAction::List) {
        ConfigAction::List => {
            options::list(context, &Values::new()).map(|listing| console.outcome(&listing, || table(&listing)))
        }
        ConfigAction::Get { key } => {
            options::get(context, &Values::new(), &key).map(|found| console.outcome(&found, || plain(&found["value"])))
        }
        ConfigAction::Set { key, value, url } if same_key(&key, API_KEY) => match value.as_deref() {
            None | Some("-") => options::change_credential(context, url.as_deref(), Some(read_secret))
                .map(|listing| changed_credential(listing, "stored")),
            Some(_) => usage(
                "a credential is not taken as an argument, which other users and the shell's history can see".into(),
                "run `searxng-bootstrap config set apiKey` and type it, or pipe it in",
            ),
        },
        ConfigAction::Unset { keys, url } if keys.len() == 1 && same_key(&keys[0], API_KEY) => {
            // A key that was written into config.yml by hand is in the way of every command.
            let stray = Map::from_iter([(keys[0].clone(), Value::Null)]);
            if let Ok(listing) = options::change(context, &Values::new(), &stray) {
                changed_credential(listing, "removed from config.yml");
                return Ok(());
            }
            options::change_credential(context, url.as_deref(), None::<fn(&Endpoint) -> _>)
                .map(|listing| changed_credential(listing, "removed"))
        }
        ConfigAction::Set { url: Some(_), .. } | ConfigAction::Unset { url: Some(_), .. } => usage(
            "--url goes only with apiKey".into(),
            "to name an instance, run `searxng-bootstrap config set baseURL URL`",
        ),
        ConfigAction::Set { key, value: None, .. } => usage(
            format!("{} needs a value", Key::named(&key)?.name),
            "give one after the key; `config unset` forgets an option",
        ),
        ConfigAction::Set { key, value, .. } => change(Map::from_iter([(key, json!(value))]), context, console),
        ConfigAction::Unset { keys, .. } => {
            change(keys.into_iter().map(|key| (key, Value::Null)).collect(), context, console)
        }
    }
}

fn change(wanted: Map<String, Value>, context: &Context, console: &Console) -> Result<()> {
    let listing = options::change(context, &Values::new(), &wanted)?;
    console.outcome(&listing, || {
        let rows = wanted.keys().filter_map(|name| Key::named(name).ok()).map(|key| row(&listing, key, 0));
        rows.chain(listing.url.iter().map(|url| format!("SearXNG was reloaded, and is ready at {url}\n"))).collect()
    });
    Ok(())
}

fn read_secret(endpoint: &Endpoint) -> Result<String> {
    prompt::secret(&format!("Credential for {}", endpoint.name()))
}

fn table(listing: &OptionListing) -> String {
    let width = KEYS.iter().map(|key| key.name.len()).max().unwrap_or_default();
    let credentials = listing
        .credentials
        .iter()
        .map(|bound| format!("{API_KEY:width$}  *** in {} for {}\n", bound.header, bound.url));
    let rows: String = KEYS.iter().map(|key| row(listing, key, width)).chain(credentials).collect();
    format!("{rows}\nSaved in {}", listing.path.display())
}

fn row(listing: &OptionListing, key: &Key, width: usize) -> String {
    let value = listing.values.get(key.name).map_or("(not set)".into(), plain);
    let origin = match listing.origins.get(key.name).and_then(Value::as_str) {
        Some("environment") => format!("  (from {})", key.variable.unwrap_or_default()),
        Some("saved") => "  (saved)".into(),
        _ => String::new(),
    };
    format!("{:width$}  {value}{origin}\n", key.name)
}

/// As `config set` would take it.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.iter().all(|item| !plain(item).contains(',') && !plain(item).starts_with('-')) => {
            items.iter().map(plain).collect::<Vec<_>>().join(",")
        }
        other => other.to_string(),
    }
}
