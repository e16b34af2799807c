//! The server that runs now, measured against the one that is wanted.

use super::runtime::Runtime;
use crate::config::Config;
use crate::error::Result;
use crate::home::{Context, lock};
use crate::server::supervisor::{self, Launch, Report};
use crate::setup::request::ServerGoal;

#[derive(Clone, Default)]
pub enum RunningServer {
    #[default]
    Down,
    Up {
        /// A reload would change nothing.
        is_current: bool,
        is_pinned: bool,
        /// What a reload would give it. None if no runtime is wanted.
        successor: Option<Box<Launch>>,
    },
    /// The supervisor must be replaced: it does not answer, is of another release, or has another address.
    Unfit,
}

impl RunningServer {
    pub fn observe(context: &Context, goal: ServerGoal, config: &Config, runtime: Option<&Runtime>) -> Result<Self> {
        let layout = &context.layout;
        let report = match runtime {
            Some(_) => supervisor::checked_report(context)?,
            None => supervisor::report(context)?,
        };
        let Some(report) = report else {
            return Ok(if lock::is_held(&layout.run_lock()) { Self::Unfit } else { Self::Down });
        };
        let Some(runtime) = runtime else { return Ok(Self::up(&report, false, None)) };
        let wanted = Launch::new(layout, config, runtime.install().clone());
        Ok(match goal {
            ServerGoal::Mended => {
                let is_on_it = report.launch.install.runtime == wanted.install.runtime;
                let with_own_options = Launch { install: wanted.install, ..report.launch.clone() };
                Self::up(&report, is_on_it && report.is_sound(), Some(with_own_options))
            }
            ServerGoal::Running if !report.can_become(&wanted) => Self::Unfit,
            _ => Self::up(&report, report.serves(&wanted), Some(wanted)),
        })
    }

    fn up(report: &Report, is_current: bool, successor: Option<Launch>) -> Self {
        Self::Up { is_current, is_pinned: report.pinned, successor: successor.map(Box::new) }
    }

    pub fn is_down(&self) -> bool {
        matches!(self, Self::Down)
    }
}
