//! What each method of `rpc` does: the work of the command of that name.

use clap::ValueEnum;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::agents::dsh;
use crate::config::Config;
use crate::engines::{self, ProbeOptions};
use crate::error::{Code, Remedy, Result};
use crate::event::WarningCode;
use crate::home::Context;
use crate::instance::{self, Instance, InstanceKind};
use crate::jsonrpc::{Response, RpcError, parameters};
use crate::provider::Cause;
use crate::read::{ReadSources, Reader};
use crate::search::{CallCredential, Request};
use crate::server::supervisor;
use crate::session::Session;
use crate::setup::check;
use crate::sys::sync::Cancel;
use crate::{options, proxy};

const METHODS: &str = "use search, read, cancel, status, start, stop, check, logs, config, engines, engines.key, proxy, dsh, address or codes";
const LOG_LINES: usize = 100;

pub struct Methods {
    pub session: Session,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Address {
    url: String,
}

/// What `search` takes beside the search itself.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SourceReading {
    read: Option<usize>,
    max_chars: Option<usize>,
    summaries: Option<usize>,
}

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
    Get {
        key: String,
    },
    Set {
        key: Option<String>,
        value: Option<Value>,
        values: Option<Map<String, Value>>,
        credential: Option<CallCredential>,
    },
    Preview {
        values: Map<String, Value>,
    },
    Unset {
        key: String,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Engines {
    action: EnginesAction,
    names: Option<Vec<String>>,
    #[serde(default)]
    all: bool,
    credential: Option<CallCredential>,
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

impl Methods {
    pub fn call(&self, context: &Context, method: &str, params: Value, cancel: &Cancel) -> Response {
        Ok(match method {
            "search" => self.search(context, params, cancel)?,
            "read" => self.read(context, params, cancel)?,
            "status" => parameters(params).map(|Nothing {}| self.status(context))??,
            "start" => self.start(context, parameters(params)?)?,
            "stop" => {
                supervisor::stop(context, parameters::<Stop>(params)?.hold)?;
                self.status(context)?
            }
            "check" => parameters(params).map(|Nothing {}| self.check(context))??,
            "logs" => {
                json!({"lines": supervisor::log_tail(context, parameters::<Logs>(params)?.lines.unwrap_or(LOG_LINES))?})
            }
            "config" => self.options(context, parameters(params)?)?,
            "engines" => self.engines(context, parameters(params)?)?,
            "engines.key" => {
                let config = self.session.config(context)?;
                json!(engines::set_key(Instance::new(context, &config), parameters(params)?)?)
            }
            "proxy" => self.proxy(context, parameters(params)?)?,
            "dsh" => dsh::route(context, parameters(params)?)?,
            "address" => {
                let Address { url } = parameters(params)?;
                json!({"private": Reader::is_private(context, &self.session.config(context)?, &url)?})
            }
            "codes" => parameters(params).map(|Nothing {}| codes())?,
            _ => return Err(RpcError::method(method, METHODS)),
        })
    }

    fn search(&self, context: &Context, mut params: Value, cancel: &Cancel) -> Response {
        let queries = take_batch(&mut params, "queries", "query")?;
        let taken = ["read", "maxChars", "summaries"].map(|name| (name, take(&mut params, name)));
        let SourceReading { read, max_chars, summaries } = parameters(taken.into_iter().collect())?;
        let wanted = match (ReadSources::new(read, max_chars, None)?, summaries.and_then(ReadSources::summaries)) {
            (Some(_), Some(_)) => return Err(RpcError::parameter("give either read or summaries")),
            (passages, summaries) => passages.or(summaries),
        };
        Ok(json!(self.session.search(context, parameters::<Request>(params)?, queries.as_deref(), wanted, cancel)?))
    }

    fn read(&self, context: &Context, mut params: Value, cancel: &Cancel) -> Response {
        Ok(match (take_batch(&mut params, "urls", "url")?, parameters(params)?) {
            (Some(urls), request) => json!(self.session.read_all(context, &request, &urls, cancel)?),
            (None, request) => json!(self.session.read(context, &request, cancel)?),
        })
    }

    fn status(&self, context: &Context) -> Result<Value> {
        Ok(json!(instance::status(context, &Config::readable(context, self.session.defaults())?)?))
    }

    fn start(&self, context: &Context, Start { explicit }: Start) -> Result<Value> {
        let config = self.session.config(context)?;
        let pool = self.session.pool();
        let instance = Instance::new(context, &config);
        let url = if explicit { pool.managed.start(context, &config, true)? } else { pool.start(instance)? };
        Ok(json!({"event": "ready", "url": url}))
    }

    /// The first check, where the user has not chosen engines. What it finds comes as events.
    fn check(&self, context: &Context) -> Result<Value> {
        let config = self.session.config(context)?;
        let instance = Instance::new(context, &config);
        if instance.kind == InstanceKind::Managed && check::chooses_by_test(instance) {
            self.session.pool().start(instance)?;
            check::check_search(instance);
        }
        self.status(context)
    }

    fn options(&self, context: &Context, action: Options) -> Response {
        let defaults = self.session.defaults();
        let (wanted, credential) = match action {
            Options::List {} => return Ok(json!(options::list(context, defaults)?)),
            Options::Get { key } => return Ok(options::get(context, defaults, &key)?),
            Options::Preview { values } => return Ok(json!(options::preview(context, defaults, &values)?)),
            Options::Unset { key } => (Map::from_iter([(key, Value::Null)]), None),
            Options::Set { key: Some(key), value: Some(value), values: None, credential } => {
                (Map::from_iter([(key, value)]), credential)
            }
            Options::Set { key: None, value: None, values: Some(values), credential } => (values, credential),
            Options::Set { .. } => return Err(RpcError::parameter("set takes either key and value, or values")),
        };
        let listing = options::change_with(context, defaults, &wanted, credential)?;
        if listing.external {
            self.session.pool().managed.release();
        } else if listing.url.is_some() {
            // A new address can mean a new supervisor, which needs a lease of its own.
            self.session.pool().managed.start(context, &self.session.config(context)?, false)?;
        }
        Ok(json!(listing))
    }

    fn engines(&self, context: &Context, Engines { action, names, all, credential }: Engines) -> Result<Value> {
        let config = &CallCredential::apply(credential, self.session.config(context)?)?;
        let instance = Instance::new(context, config);
        if matches!(action, EnginesAction::Probe) {
            self.session.pool().start(instance)?;
        }
        Ok(match action {
            EnginesAction::List => json!(engines::list(instance)?),
            EnginesAction::Probe => {
                json!(engines::probe(instance, &ProbeOptions { all, engines: names.unwrap_or_default() })?)
            }
            EnginesAction::Apply => json!(engines::apply(instance, names)?),
        })
    }

    fn proxy(&self, context: &Context, action: Proxy) -> Result<Value> {
        let config = self.session.config(context)?;
        let instance = Instance::new(context, &config);
        Ok(match action {
            Proxy::Show {} => json!(proxy::show(instance)?),
            Proxy::Set { url } => json!(proxy::set(instance, &url)?),
            Proxy::Unset {} => json!(proxy::unset(instance)?),
        })
    }
}

fn take(params: &mut Value, name: &str) -> Value {
    params.as_object_mut().and_then(|fields| fields.remove(name)).unwrap_or_default()
}

/// Takes the list that is given in place of the parameter `single`, and leaves that one empty.
fn take_batch(params: &mut Value, name: &str, single: &str) -> Result<Option<Vec<String>>, RpcError> {
    let batch: Option<Vec<String>> = serde_json::from_value(take(params, name))
        .map_err(|_| RpcError::parameter(&format!("{name} must be a list of texts")))?;
    if batch.is_some() && !std::mem::replace(&mut params[single], json!("")).is_null() {
        return Err(RpcError::parameter(&format!("give either {single} or {name}")));
    }
    Ok(batch)
}

/// Every name that a client may need words for.
fn codes() -> Value {
    json!({
        "errors": Code::value_variants(),
        "remedies": Remedy::value_variants(),
        "warnings": WarningCode::value_variants(),
        "causes": Cause::value_variants(),
    })
}
