use std::fs;

use crate::support::{Run, Sandbox, engine_and_settings, text};

const EXISTING: [&str; 2] = ["--url", "http://127.0.0.1:1"];

#[test]
fn an_install_ends_with_what_is_connected_and_commands_that_run() {
    let (_engine, settings) = engine_and_settings();
    let mut sandbox = Sandbox::prepared(&settings);
    sandbox.set_env("HTTPS_PROXY", "http://127.0.0.1:1");
    fs::create_dir(sandbox.path("user/.cursor")).unwrap();
    let first = Run::of(&mut sandbox.command(&[]));
    assert!(first.stderr.contains("Cursor") && first.stderr.contains("through the proxy"), "{first:#?}");
    assert!(!sandbox.path("user/.cursor/mcp.json").exists() && !first.stderr.contains('\u{1b}'));

    let suggested = |word| first.stderr.lines().find(|line| line.starts_with("  ") && line.contains(word)).unwrap();
    let run = |line: &str| Run::of(sandbox.program("/bin/sh").args(["-c", line]));
    assert!(run(suggested(" search \"")).stdout.contains("Result 1 for rust borrow checker"));
    assert_eq!(Run::of(&mut sandbox.command(&[])).stderr, "");
    let connect = format!("{} cursor", suggested(" connect"));
    assert!(run(&connect).stdout.starts_with("Cursor is connected"));
}

#[test]
fn the_command_is_linked_into_a_bin_folder_on_the_path() {
    let mut sandbox = Sandbox::new();
    let bin = sandbox.path("user/.local/bin");
    let cache = sandbox.path("cache/node_modules/.bin");
    fs::create_dir_all(&cache).unwrap();
    fs::write(cache.join("searxng-bootstrap"), "").unwrap();
    // Users tag a folder to keep it out of backups, and their own bin folder lasts all the same.
    fs::write(sandbox.path("user/CACHEDIR.TAG"), "").unwrap();
    sandbox.set_env("SEARXNG_BOOTSTRAP_HOME", sandbox.home.clone());
    sandbox.set_env("PATH", &cache);
    let full_path = format!("{}/bin/searxng-bootstrap search", text(&sandbox.home));
    assert!(Run::of(&mut sandbox.command(&EXISTING)).stderr.contains(&full_path) && !bin.exists());

    sandbox.set_env("PATH", format!("{}:{}", text(&cache), text(&bin)));
    assert!(Run::of(&mut sandbox.command(&[])).stderr.contains("\n  searxng-bootstrap search"));
    assert_eq!(bin.join("searxng-bootstrap").read_link().unwrap(), sandbox.home.join("bin/searxng-bootstrap"));
    assert_eq!(sandbox.plan(&[]), [""; 0]);
    let other = Run::of(&mut sandbox.command(&["--profile", "work", "start"]));
    assert!(other.stderr.contains("`searxng-bootstrap --profile work`"), "{other:#?}");
    sandbox.run(&["--clean"]).ok();
    assert_eq!(fs::read_dir(&bin).unwrap().count(), 0);
}

#[test]
fn no_color_is_honoured() {
    let sandbox = Sandbox::new();
    let has_colour = |variable: &str| {
        let line = format!("{variable} {} --home home start", text(&sandbox.binary));
        let in_terminal = "import pty, sys; pty.spawn(['/bin/sh', '-c', sys.argv[1]])";
        let mut python = sandbox.program(crate::support::fixtures::python());
        let run = Run::of(python.env("TERM", "xterm").args(["-c", in_terminal, &line]));
        assert!(run.stdout.contains("not installed yet"), "{run:#?}");
        run.stdout.contains("\u{1b}[31m")
    };
    assert!(has_colour("") && !has_colour("NO_COLOR=1"));
}
