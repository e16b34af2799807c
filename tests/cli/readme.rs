//! Runs each command that the README shows, against mocks.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::install::repository::follow;
use crate::support::mock::engine_reply;
use crate::support::{Mock, Reply, Sandbox, fixtures, mock_settings, text};

const ENGLISH: &str = include_str!("../../README.md");
const CHINESE: &str = include_str!("../../README.zh-CN.md");

/// The arguments of those in the examples and in the table of tasks, in order.
fn commands(readme: &str) -> Vec<&str> {
    let in_examples = readme.lines().filter_map(|line| line.strip_prefix("$ "));
    let in_table =
        readme.lines().filter(|line| line.starts_with('|')).flat_map(|row| row.split('`').skip(1).step_by(2));
    let arguments = in_examples.chain(in_table).filter_map(|command| {
        command.strip_prefix("searxng-bootstrap").or(command.strip_prefix("cargo run --release --locked"))
    });
    arguments.map(|arguments| arguments.split('#').next().unwrap().trim()).collect()
}

#[test]
fn both_languages_show_the_same_commands() {
    assert_eq!(commands(ENGLISH), commands(CHINESE));
}

#[test]
#[ignore = "needs git"]
fn every_command_succeeds() {
    let web = Mock::new(|request| match request.path() {
        "/page" => Reply::new(200, "<p>Green tea is steamed.").header("Content-Type", "text/html"),
        _ => engine_reply(request),
    });
    let mut sandbox = Sandbox::configured(&mock_settings(&[("mock", &web.url)]));
    fixtures::link_store(&sandbox.home);
    follow(&mut sandbox);
    fs::create_dir_all(sandbox.path("user/.codex")).unwrap();
    sandbox.run(&["config", "set", "allowHosts", "127.0.0.1"]).ok();
    // The mock's results are on public hosts, so their reads go to this proxy, which is the mock too.
    sandbox.set_env("ALL_PROXY", &web.url);
    let page = format!("{}/page", web.url);
    let folder = sandbox.path("bundle");

    let commands = commands(ENGLISH);
    assert!(commands.len() > 15, "{commands:?}");
    for command in commands {
        let fill = |word| match word {
            "PAGE" => &page,
            "URL" | "PROXY" => &web.url,
            "DIR" => text(&folder),
            _ => word,
        };
        let arguments: Vec<_> = command.split_whitespace().map(fill).collect();
        if command.starts_with("mcp --listen") {
            assert_listens(&sandbox, &arguments);
            continue;
        }
        let run = sandbox.run(&arguments);
        assert_eq!(run.status, Some(0), "{command}: {run:#?}");
    }
}

fn assert_listens(sandbox: &Sandbox, arguments: &[&str]) {
    let any_port: Vec<_> = arguments.iter().map(|word| if *word == "PORT" { "0" } else { word }).collect();
    let mut server = sandbox.command(&any_port).stdout(Stdio::piped()).spawn().unwrap();
    let first_line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(first_line.starts_with("MCP is served at"), "{first_line}");
}
