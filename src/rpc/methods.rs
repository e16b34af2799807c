//! What each method of `rpc` does: the work of the command of that name.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::wire::{Fault, Outcome, parameters};
use crate::config::{Config, Layers, Values};
use crate::context::Context;
use crate::engines::{self, ProbeOptions, proxy};
use crate::error::Result;
use crate::search::{Cancel, Handed, Searcher, options};
use crate::service::Unit;
use crate::{dsh, supervise};

const METHODS: &str = "use search, cancel, status, start, stop, logs, config, engines, proxy or dsh";
const LOG_LINES: usize = 100;

pub struct Session {
    pub searcher: Searcher,
    pub defaults: Values,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Start {
    #[serde(default)]
    explicit: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stop {
    #[serde(default)]
    hold: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Logs {
    lines: Option<usize>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "camelCase", deny_unknown_fields)]
enum Options {
    List {},
    Get { key: String },
    Set { key: Option<String>, value: Option<Value>, values: Option<Map<String, Value>> },
    Unset { key: String },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Engines {
    action: EnginesAction,
    names: Option<Vec<String>>,
    #[serde(default)]
    all: bool,
    credential: Option<Handed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum EnginesAction {
    List,
    Probe,
    Apply,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "camelCase", deny_unknown_fields)]
enum Proxy {
    Show {},
    Set { url: String },
    Unset {},
}

impl Session {
    pub fn call(&self, context: &Context, method: &str, params: Value, cancel: &Cancel) -> Outcome {
        Ok(match method {
            "search" => {
                let request = parameters(params)?;
                json!(self.searcher.search(context, &Layers::load(context, &self.defaults)?, request, cancel)?)
            }
            "status" => parameters(params).map(|Nothing {}| self.status(context))??,
            "start" => self.start(context, parameters(params)?)?,
            "stop" => {
                supervise::stop(context, parameters::<Stop>(params)?.hold)?;
                self.status(context)?
            }
            "logs" => {
                json!({"lines": supervise::log_tail(context, parameters::<Logs>(params)?.lines.unwrap_or(LOG_LINES))?})
            }
            "config" => self.options(context, parameters(params)?)?,
            "engines" => self.engines(context, parameters(params)?)?,
            "proxy" => self.proxy(context, parameters(params)?)?,
            "dsh" => dsh::route(context, parameters(params)?)?,
            _ => return Err(Fault::method(method, METHODS)),
        })
    }

    fn config(&self, context: &Context) -> Result<Config> {
        Layers::load(context, &self.defaults)?.config(&[])
    }

    fn status(&self, context: &Context) -> Result<Value> {
        let mut status = json!(supervise::status(context, &self.config(context)?)?);
        if let Some(unit) = Unit::installed(context)? {
            status["service"] = unit.describe(context);
        }
        Ok(status)
    }

    fn start(&self, context: &Context, Start { explicit }: Start) -> Result<Value> {
        let config = self.config(context)?;
        let url = match config.is_external() && !explicit {
            true => config.endpoints()?[0].name(),
            false => self.searcher.managed.start(context, &config, explicit)?,
        };
        Ok(json!({"event": "ready", "url": url}))
    }

    fn options(&self, context: &Context, action: Options) -> Outcome {
        let wanted = match action {
            Options::List {} => return Ok(json!(options::list(context, &self.defaults)?)),
            Options::Get { key } => return Ok(options::get(context, &self.defaults, &key)?),
            Options::Unset { key } => Map::from_iter([(key, Value::Null)]),
            Options::Set { key: Some(key), value: Some(value), values: None } => Map::from_iter([(key, value)]),
            Options::Set { key: None, value: None, values: Some(values) } => values,
            Options::Set { .. } => return Err(Fault::parameter("set takes either key and value, or values")),
        };
        let was_local = self.config(context).is_ok_and(|config| !config.is_external());
        let listing = options::change(context, &self.defaults, &wanted)?;
        if was_local && listing.external {
            self.searcher.managed.release();
        } else if listing.url.is_some() {
            // A new address can mean a new supervisor, which needs a lease of its own.
            self.searcher.managed.start(context, &self.config(context)?, false)?;
        }
        Ok(json!(listing))
    }

    fn engines(&self, context: &Context, Engines { action, names, all, credential }: Engines) -> Result<Value> {
        let config = &Handed::apply(credential, self.config(context)?)?;
        if matches!(action, EnginesAction::Probe) && !config.is_external() {
            self.searcher.managed.start(context, config, false)?;
        }
        Ok(match action {
            EnginesAction::List => json!(engines::list(context, config)?),
            EnginesAction::Probe => {
                json!(engines::probe(context, config, &ProbeOptions { all, engines: names.unwrap_or_default() })?)
            }
            EnginesAction::Apply => json!(engines::apply(context, config, names)?),
        })
    }

    fn proxy(&self, context: &Context, action: Proxy) -> Result<Value> {
        let config = &self.config(context)?;
        Ok(match action {
            Proxy::Show {} => json!(proxy::show(context, config)?),
            Proxy::Set { url } => json!(proxy::set(context, config, &url)?),
            Proxy::Unset {} => json!(proxy::unset(context, config)?),
        })
    }
}
