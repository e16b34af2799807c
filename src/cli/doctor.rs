//! The `doctor` command.

use super::Console;
use crate::doctor::{self, Diagnosis};
use crate::error::{Code, Error, Result};
use crate::event::finding::{Finding, Level};
use crate::home::Context;

pub fn run(context: &Context, console: &Console) -> Result<()> {
    let report = doctor::examine(context);
    console.outcome(&report, || describe(&report));
    let mut errors = report.findings.iter().filter(|finding| finding.level == Level::Error);
    let Some(first) = errors.next() else { return Ok(()) };
    let more = match errors.count() {
        0 => String::new(),
        count => format!(" (and {count} more)"),
    };
    let message = format!("{}: {}{more}", first.check, first.message);
    Err(Error::new(Code::Unhealthy, message, first.fix.clone().unwrap_or_default()).with_remedy(first.remedy))
}

fn describe(report: &Diagnosis) -> String {
    let line = |Finding { check, level, message, fix, .. }: &Finding| {
        let level = match level {
            Level::Ok => "ok",
            Level::Warning => "warning",
            Level::Error => "ERROR",
        };
        let fix = fix.as_ref().map(|fix| format!("{:19}fix: {fix}\n", "")).unwrap_or_default();
        format!("{level:8} {check:9} {message}\n{fix}")
    };
    let lines: String = report.findings.iter().map(line).collect();
    let release = report.system_version.as_ref().map(|version| format!(", {version}")).unwrap_or_default();
    format!("searxng-bootstrap {} on {}{release}\n{lines}", report.version, report.system)
}
