//! Every failure: a stable code for programs, a message for people, and the way out.

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

const MAX_GIVEN_CHARS: usize = 80;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    #[serde(flatten)]
    pub fields: Box<Fields>,
}

/// The facts of an error or a warning, for a face that words them itself. docs/errors.md describes each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Fields {
    /// The HTTP status with which a page was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub bot_check: bool,
    /// Seconds until another try can succeed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u64>,
    /// The option or argument that is wrong, or that would help.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub option: Option<String>,
    /// The name or value that was not understood. Never one that can hold a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

/// The way out as a value, which each face words for its own reader. `hint` is the terminal's wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    Prepare,
    Start,
    Restart,
    Repair,
    Update,
    Rollback,
    SetProxy,
    ProbeEngines,
    SetCredential,
    ChangeOption,
    EditSettings,
    ShowLogs,
    Retry,
}

/// Programs match on these names, so none is ever renamed. docs/errors.md lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Usage,
    Io,
    DiskFull,
    PermissionDenied,
    NewerFormat,
    InvalidConfig,
    InvalidManifest,
    InvalidSettings,
    ProfileLocked,
    PortInUse,
    UnsupportedPlatform,
    NoPython,
    NoPip,
    DownloadFailed,
    DigestMismatch,
    UnsafeArchive,
    TooLarge,
    NotPrepared,
    StartFailed,
    Held,
    NoRollback,
    ServiceFailed,
    DshFailed,
    AgentFailed,
    InvalidQuery,
    UnknownEngine,
    EnginesFailed,
    JsonDisabled,
    Unauthorized,
    RateLimited,
    RedirectRefused,
    NotJson,
    InstanceError,
    Unreachable,
    Timeout,
    Cancelled,
    Unhealthy,
    AddressRefused,
    PageFailed,
    NoContent,
    UnsupportedContent,
}

impl Code {
    fn usual_remedy(self) -> Option<Remedy> {
        Some(match self {
            Self::NotPrepared => Remedy::Prepare,
            Self::Held => Remedy::Start,
            Self::StartFailed => Remedy::Repair,
            Self::NoRollback => Remedy::Update,
            Self::EnginesFailed => Remedy::ProbeEngines,
            Self::Unauthorized => Remedy::SetCredential,
            Self::InvalidConfig | Self::PortInUse | Self::RedirectRefused | Self::NotJson => Remedy::ChangeOption,
            Self::InvalidSettings | Self::JsonDisabled => Remedy::EditSettings,
            Self::ProfileLocked | Self::DownloadFailed | Self::DigestMismatch | Self::RateLimited => Remedy::Retry,
            Self::InstanceError | Self::Unreachable | Self::Timeout | Self::Cancelled => Remedy::Retry,
            _ => return None,
        })
    }
}

impl Error {
    /// With the code's usual remedy.
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into(), remedy: code.usual_remedy(), fields: Box::default() }
    }

    pub fn with_remedy(self, remedy: impl Into<Option<Remedy>>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    pub fn with_status(mut self, status: u16) -> Self {
        self.fields.status = Some(status);
        self
    }

    pub fn with_retry_after(mut self, wait: impl Into<Option<Duration>>) -> Self {
        self.fields.retry_after = wait.into().map(|wait| wait.as_secs_f64().ceil() as u64);
        self
    }

    pub fn with_option(mut self, option: &str) -> Self {
        self.fields.option = Some(option.to_owned());
        self
    }

    pub fn with_given(mut self, given: &str, suggestion: Option<&str>) -> Self {
        self.fields.given = Some(given.chars().take(MAX_GIVEN_CHARS).collect());
        self.fields.suggestion = suggestion.map(str::to_owned);
        self
    }

    pub fn with_range(mut self, min: u64, max: u64) -> Self {
        self.fields.min = Some(min);
        self.fields.max = Some(max);
        self
    }

    pub fn with_variable(mut self, variable: &str) -> Self {
        self.fields.variable = Some(variable.to_owned());
        self
    }

    pub fn with_file(mut self, file: &Path, line: Option<usize>) -> Self {
        self.fields.file = Some(file.display().to_string());
        self.fields.line = line;
        self
    }

    /// `action` completes "cannot …".
    pub fn io(action: impl fmt::Display, cause: &io::Error) -> Self {
        let (code, hint) = match cause.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
                (Code::DiskFull, "free some space, or choose another disk with --home; then run the command again")
            }
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => (
                Code::PermissionDenied,
                "check that path's permissions and mount options (read-only, noexec), or choose another folder with --home",
            ),
            _ => (Code::Io, "check that path, then run the command again"),
        };
        Self::new(code, format!("cannot {action}: {cause}"), hint)
    }

    pub fn newer_format(path: &Path, found: u64, known: u64) -> Self {
        Self::new(
            Code::NewerFormat,
            format!("{} has format {found}, and this release reads up to {known}", path.display()),
            "use the newer searxng-bootstrap that wrote it; the file was not touched",
        )
        .with_file(path, None)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Names the operation and the path in an I/O error.
pub trait IoContext<T> {
    fn or_cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn or_cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io(format_args!("{verb} {}", path.display()), &cause).with_file(path, None))
    }
}

/// For a failure that must not stop the work. `--verbose` shows it.
pub trait LogError {
    fn log_error(self);
}

impl<T, E: fmt::Display> LogError for Result<T, E> {
    #[track_caller]
    fn log_error(self) {
        if let Err(cause) = self {
            log::debug!("ignored at {}: {cause}", std::panic::Location::caller());
        }
    }
}
