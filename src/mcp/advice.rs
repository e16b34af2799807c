//! Words a failure for a model, which can try again or tell its user, but has no terminal and no card.

use serde_json::json;

use crate::error::{Code, Error, Remedy};

/// `what` is the subject of "… failed".
pub fn failure(what: &str, error: &Error, can_read: bool) -> String {
    let is_outage = error.code == Code::EnginesFailed;
    let wait = error.fields.retry_after.map(|seconds| format!("Retry in {seconds} s, and not sooner."));
    let is_only_waiting = wait.is_some() && matches!(error.remedy, Some(Remedy::Retry | Remedy::ProbeEngines));
    let hint = [
        is_outage.then(|| "This does not mean that nothing exists.".to_owned()),
        wait,
        (!is_only_waiting).then(|| advice(error)),
        (is_outage && can_read).then(|| "Reading pages with web_read still works.".to_owned()),
    ];
    let hint = hint.into_iter().flatten().collect::<Vec<_>>().join(" ");
    format!("{what} failed ({}): {}\nHint: {hint}", json!(error.code).as_str().unwrap_or_default(), error.message)
}

fn advice(Error { code, hint, remedy, .. }: &Error) -> String {
    let run = |command: &str| {
        format!(
            "Ask the user to run `{}` in a terminal, then try again.",
            format!("searxng-bootstrap {command}").trim()
        )
    };
    match remedy {
        None => hint.clone(),
        Some(Remedy::Prepare) => format!("SearXNG is not installed yet. {}", run("")),
        Some(Remedy::Start) => run("start"),
        Some(Remedy::Restart) => run("restart"),
        Some(Remedy::Repair) => run("--repair"),
        Some(Remedy::Update) => run("update"),
        Some(Remedy::Rollback) => run("rollback"),
        Some(Remedy::ShowLogs) => "Ask the user to look for the cause with `searxng-bootstrap logs`.".into(),
        Some(Remedy::SetProxy) => {
            "Ask the user to check the network and the proxy; `searxng-bootstrap proxy set URL` sets one.".into()
        }
        Some(Remedy::ProbeEngines) => {
            "Try again, or name other engines. If it goes on, ask the user to run `searxng-bootstrap engines probe`.".into()
        }
        Some(Remedy::Retry) if *code == Code::EnginesFailed => "Try again in a moment, or name other engines.".into(),
        Some(Remedy::Retry) => "Try once more. If that fails too, go on without it and tell the user.".into(),
        Some(Remedy::ChangeOption) if *code == Code::AddressRefused => {
            "Use a public address. Only the user can allow this one, with `searxng-bootstrap config set allowHosts HOST`.".into()
        }
        Some(Remedy::ChangeOption | Remedy::EditSettings | Remedy::SetCredential) => {
            format!("Only the user can mend this. Pass on to them: {hint}")
        }
    }
}
