//! `skill`. tests/slow/agents.py has Claude Code follow it.

use serde_json::json;

use crate::provider::instance::{answering, using};
use crate::support::{Mock, Reply, Run};

#[test]
fn the_skill_is_short_and_each_of_its_commands_works_as_printed() {
    let page = "The default timeout is deprecated. Tokio, axum and actix-web have their latest release.";
    let site = Mock::new(move |_| Reply::new(200, page).header("Content-Type", "text/plain"));
    let instance = answering(&[json!({"results": [{"url": site.url, "title": page}]})]);
    let sandbox = using(&instance.url, "allowHosts: 127.0.0.1");
    let skill = Run::of(&mut sandbox.command(&["skill"])).stdout;
    let front_matter: serde_json::Value = serde_yaml::from_str(skill.split("---\n").nth(1).unwrap()).unwrap();
    assert!(skill.starts_with("---\nname: searxng\n") && front_matter["description"].as_str().unwrap().len() <= 1024);
    assert!(skill.split_whitespace().count() < 350);

    let commands: Vec<_> = skill.split("```sh\n").skip(1).filter_map(|block| block.lines().next()).collect();
    assert_eq!(commands.len(), 4);
    for command in commands {
        let run = Run::of(sandbox.program("/bin/sh").args(["-c", &command.replace("https://example.org", &site.url)]));
        assert!(run.stdout.contains(page), "{command}: {}", run.stderr);
    }
}
