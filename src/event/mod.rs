//! What the library says while it works. Each face draws these its own way.

pub mod finding;

use std::sync::Arc;

use clap::ValueEnum;
use serde::Serialize;

use crate::error::{Code, Error, Fields, Remedy};

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "camelCase")]
pub enum Event {
    /// A piece of work begins. `step` is its stable name.
    Step {
        step: String,
        message: String,
    },
    /// Bytes of all downloads together. `total` can be an estimate.
    Progress {
        done: u64,
        total: u64,
    },
    /// One more engine has been probed.
    Probed {
        engine: String,
        done: usize,
        total: usize,
    },
    Notice {
        message: String,
    },
    Warning(Warning),
}

#[derive(Clone, Debug, Serialize)]
pub struct Warning {
    pub code: WarningCode,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    #[serde(flatten)]
    pub fields: Box<Fields>,
}

/// Programs match on these names, so none is ever renamed. docs/errors.md lists them.
#[derive(Clone, Copy, Debug, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum WarningCode {
    AgentLeftAlone,
    BuiltInRevision,
    DefaultSkipped,
    EndpointUnused,
    EnginesLost,
    EnginesNotCompared,
    EnginesOverruled,
    NoEngineAnswered,
    OpenToNetwork,
    OptionOverruled,
    OtherProxyRoute,
    PasswordInFile,
    ProxyHostsIgnored,
    ProxyUnreachable,
    RestartNeeded,
    SharedFilesKept,
    SomeEnginesFailed,
    UnpinnedRevision,
    WithoutService,
    /// A failure that did not stop the work keeps its own code.
    #[serde(untagged)]
    #[value(skip)]
    Error(Code),
}

impl Warning {
    pub fn new(code: WarningCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), remedy: None, fields: Box::default() }
    }

    pub fn of(error: &Error) -> Self {
        Self {
            code: WarningCode::Error(error.code),
            message: format!("{error}; {}", error.hint),
            remedy: error.remedy,
            fields: error.fields.clone(),
        }
    }
}

#[derive(Clone)]
pub struct Events(Arc<dyn Fn(Event) + Send + Sync>);

impl Events {
    pub fn new(sink: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(sink))
    }

    pub fn emit(&self, event: Event) {
        (self.0)(event);
    }

    pub fn step(&self, step: &str, message: impl Into<String>) {
        log::debug!("step {step}");
        self.emit(Event::Step { step: step.into(), message: message.into() });
    }

    pub fn notice(&self, message: impl Into<String>) {
        self.emit(Event::Notice { message: message.into() });
    }

    pub fn warn(&self, code: WarningCode, message: impl Into<String>) {
        self.emit(Event::Warning(Warning::new(code, message)));
    }

    /// For a failure that does not stop the work.
    pub fn warn_of(&self, error: &Error) {
        self.emit(Event::Warning(Warning::of(error)));
    }

    /// The same, where the warning means more than the failure's own code says.
    pub fn warn_as(&self, code: WarningCode, error: &Error) {
        self.emit(Event::Warning(Warning { code, ..Warning::of(error) }));
    }
}
