//! The `rpc` face. docs/rpc.md is its contract.

mod methods;
pub mod wire;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use self::methods::Session;
use self::wire::{Message, Outcome, Wire};
use crate::config;
use crate::context::Context;
use crate::event::Events;
use crate::search::{Cancel, Searcher};

/// Serves until stdin closes. `defaults` lie under the saved options.
pub fn serve(context: &Context, defaults: &Value) {
    let session =
        Arc::new(Session { searcher: Searcher::leasing(), defaults: config::client_defaults(defaults, &events(None)) });
    wire::serve(|wire, Message { id, method, params }| {
        if method == "cancel" {
            return wire::answer(id.as_ref(), cancel(wire, params));
        }
        let (session, context) = (session.clone(), Context { events: events(id.clone()), ..context.clone() });
        wire.spawn(id, move |cancel| session.call(&context, &method, params, cancel));
    });
    session.searcher.close();
}

fn cancel(wire: &Wire, params: Value) -> Outcome {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        id: Value,
    }
    let Params { id } = wire::parameters(params)?;
    let cancelled = wire.cancel(&id);
    wire::answer(cancelled.then_some(&id), Err(Cancel::error().into()));
    Ok(json!({"cancelled": cancelled}))
}

fn events(id: Option<Value>) -> Events {
    Events::new(move |event| {
        let mut fields = json!(event);
        if let Some(id) = &id {
            fields["id"] = id.clone();
        }
        wire::notify("event", &fields);
    })
}
