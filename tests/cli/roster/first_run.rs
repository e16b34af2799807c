//! First-run settings name real engines, so these run in a namespace where mocks answer for those hosts.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{engine_in, givers, health, pass_time, plain_givers, warnings};
use crate::install::forge::Forge;
use crate::support::namespace::{self, EngineHosts, FOLDER};
use crate::support::{Mock, Reply, Run, Sandbox, fixtures, sandbox, wait_until};

const RELEASED_SWITCHES: &str = "use_default_settings: true\noutgoing: {request_timeout: 6}\n\
    # If you switch engines here, only the option reserveEngines brings in others.\nengines:\n\
    - {name: bing, disabled: false}\n- {name: yahoo, disabled: false}\n- {name: mojeek, disabled: false}\n\
    - {name: duckduckgo, disabled: true}\n- {name: startpage, disabled: true}\n";

/// An empty profile beside the engines' hosts.
struct Web {
    sandbox: Sandbox,
    hosts: EngineHosts,
}

impl Web {
    /// Nothing outside the namespace, after the test has passed inside.
    fn new(moods: Value) -> Option<Self> {
        let mut sandbox = fresh();
        let hosts = namespace::is_isolated().then(|| EngineHosts::start(&mut sandbox, &moods))?;
        Some(Self { sandbox, hosts })
    }

    fn set(&self, moods: Value) {
        self.hosts.set(&moods);
    }

    /// The engines that got this query, or any query, with commas between.
    fn asked(&self, query: Option<&str>) -> String {
        let log = fs::read_to_string(self.sandbox.path("asked.jsonl")).unwrap();
        let requests = log.lines().map(|line| serde_json::from_str::<[String; 2]>(line).unwrap());
        let wanted = requests.filter(|[_, asked]| query.is_none_or(|query| query == asked));
        Vec::from_iter(wanted.map(|[engine, _]| engine).collect::<BTreeSet<_>>()).join(",")
    }
}

/// Called outside the namespace too, since the fixtures may need the package index.
pub fn fresh() -> Sandbox {
    let sandbox = Sandbox::configured("");
    fs::remove_file(sandbox.profile("settings.yml")).unwrap();
    fixtures::link_store(&sandbox.home);
    sandbox
}

fn has_checked(run: &Run) -> bool {
    run.ok();
    run.lines().iter().any(|line| line["step"] == "check")
}

fn last_warning(run: &Run) -> Value {
    run.lines().into_iter().rfind(|line| line["event"] == "warning").unwrap_or_else(|| panic!("{run:#?}"))
}

pub fn only_bing_works() -> Value {
    json!({"bing": "only at cn.bing.com", "yahoo": "junk", "mojeek": "empty", "brave": "blocked", "qwant": "blocked", "*": "hangs"})
}

#[test]
#[ignore = "needs unshare, ip and openssl"]
fn the_one_candidate_that_works_serves_every_client_and_the_stale_revision_is_named() {
    let Some(web) = Web::new(only_bing_works()) else { return };
    let sandbox = &web.sandbox;
    let run = sandbox.run(&[]);
    assert!(has_checked(&run) && run.stdout.contains("Search works, through bing."), "{run:#?}");
    let warning = last_warning(&run);
    assert!(warning["remedy"] == "update" && warning.to_string().contains("only one web engine works"), "{warning}");
    assert!(!fs::read_to_string(sandbox.profile("settings.yml")).unwrap().contains("disabled"));

    let status = sandbox.status();
    let healths = ["bing", "yahoo", "mojeek", "brave", "duckduckgo", "wikipedia"].map(|name| health(&status, name));
    let resting =
        ["off topic", "no results", "too many requests", "timeout", "timeout"].map(|why| format!("resting: {why}"));
    assert_eq!((&*healths[0], &healths[1..]), ("good", &resting[..]));
    assert_eq!(status["engineProblem"]["remedy"], "update");
    assert_eq!(status["revision"]["date"], "2026-08-14", "with no terminal and no --latest, the pins stay");

    let reply = sandbox.run(&["search", "green tea"]).ok();
    assert_eq!((givers(&reply), &reply["failedEngines"]), ("bing".into(), &json!([])));
    assert_eq!(plain_givers(&run.url(), "black tea"), "bing");
    assert_eq!([web.asked(Some("green tea")), web.asked(Some("black tea"))], ["bing", "bing"]);
    assert!(!web.asked(None).contains("startpage"));
    assert!(!has_checked(&sandbox.run(&[])));
}

#[test]
#[ignore = "needs unshare, ip and openssl"]
fn the_choice_follows_a_newer_revision_and_a_released_file_is_no_choice() {
    let made = fixtures::cached("revision-november", |made| {
        let mut pack = Command::new(fixtures::python());
        let run = Run::of(
            pack.args(["-B", &format!("{FOLDER}/november.py")]).arg(fixtures::mirror()).arg(made.join("archive")),
        );
        assert_eq!(run.status, Some(0), "{run:#?}");
    });
    let Some(mut web) = Web::new(json!({"bing": "only at www.bing.com", "yahoo": "junk", "*": "blocked"})) else {
        return;
    };
    let forge = Mock::new(move |_| Reply::new(200, fs::read(made.join("archive")).unwrap()));
    web.sandbox.set_env("SEARXNG_REPO", &forge.url);
    web.sandbox.use_as_index(&fixtures::mirror());
    let sandbox = &web.sandbox;
    sandbox.write_profile("settings.yml", RELEASED_SWITCHES);

    let run = sandbox.run(&["--latest"]);
    assert!(has_checked(&run) && run.stdout.contains("Search works, through bing."), "{run:#?}");
    let status = sandbox.status();
    assert_eq!(status["revision"]["stale"], false, "{run:#?}");
    for name in ["google", "brave", "duckduckgo"] {
        assert!(health(&status, name).starts_with("resting"), "{status}");
    }
    assert!(!status.to_string().contains("mojeek"), "{status}");
    assert_eq!(givers(&sandbox.run(&["search", "green tea"]).ok()), "bing");
    assert_eq!(warnings(sandbox), Vec::<Value>::new());
    assert_eq!(fs::read_to_string(sandbox.profile("settings.yml")).unwrap(), RELEASED_SWITCHES);
}

#[test]
#[ignore = "needs unshare, ip and openssl"]
fn the_same_switches_in_a_new_file_are_the_users_choice() {
    let Some(web) = Web::new(json!({"bing": "good", "yahoo": "good", "mojeek": "good", "*": "blocked"})) else {
        return;
    };
    let sandbox = &web.sandbox;
    sandbox.run(&["--prepare-only"]).ok();
    let new_file = fs::read_to_string(sandbox.profile("settings.yml")).unwrap();
    sandbox
        .write_profile("settings.yml", &format!("{new_file}{}", RELEASED_SWITCHES.split_once("engines:\n").unwrap().1));
    sandbox.run(&["config", "set", "enginesPerSearch", "all"]).ok();
    sandbox.run(&["search", "green tea"]).ok();
    wait_until("all were asked", || web.asked(Some("green tea")) == "bing,brave,google cse,mojeek,yahoo");
    assert!(!web.asked(None).contains("duckduckgo") && !web.asked(None).contains("keenable"));
}

#[test]
#[ignore = "needs unshare, ip and openssl"]
fn the_check_waits_for_two_engines_and_the_new_candidates_serve_unless_ruled_out() {
    let moods =
        json!({"keenable": "good", "yandex": "good", "swisscows": "good", "duckduckgo": "captcha", "*": "hangs"});
    let Some(web) = Web::new(moods) else { return };
    let sandbox = &web.sandbox;
    sandbox.run(&["--prepare-only"]).ok();
    let new_file = fs::read_to_string(sandbox.profile("settings.yml")).unwrap();
    sandbox.write_profile("settings.yml", &format!("{new_file}- {{name: swisscows, inactive: true}}\n"));
    fs::remove_file(sandbox.profile("state/roster.json")).ok();
    let run = sandbox.run(&[]);
    assert!(
        run.stdout.contains("Search works, through keenable, yandex") && !run.stdout.contains("timeout"),
        "{run:#?}"
    );
    wait_until("the other tests have ended", || health(&sandbox.status(), "bing") == "resting: timeout");
    let log = fs::read_to_string(sandbox.path("asked.jsonl")).unwrap();
    assert_eq!(log.matches(r#"["bing""#).count(), 1, "a test that goes on in the background is not sent again");

    // SearXNG never suspends duckduckgo.
    assert_eq!(health(&sandbox.status(), "duckduckgo"), "resting: CAPTCHA");
    for number in 0..3 {
        sandbox.run(&["search", &format!("tea {number}")]).ok();
        plain_givers(&run.url(), "black tea");
    }
    let log = fs::read_to_string(sandbox.path("asked.jsonl")).unwrap();
    assert_eq!((log.matches(r#"["duckduckgo""#).count(), log.contains("swisscows")), (1, false));
    assert!(engine_in(&sandbox.status(), "keenable")["allowance"].as_u64() > Some(200));
}

#[test]
#[ignore = "needs unshare, ip and openssl"]
fn where_only_bing_is_reached_a_proxy_is_advised_and_no_update() {
    let Some(web) = Web::new(json!({"bing": "good", "*": "hangs"})) else { return };
    let warning = last_warning(&web.sandbox.run(&[]));
    assert!(warning["remedy"] == "set_proxy" && warning.to_string().contains("does not reach the others"), "{warning}");
}

#[test]
#[ignore = "needs unshare, ip and openssl"]
fn the_open_apis_answer_while_no_web_engine_does() {
    let moods = json!({"bing": "junk", "yahoo": "empty", "mwmbl": "good", "github": "empty", "*": "blocked"});
    let Some(web) = Web::new(moods) else { return };
    let sandbox = &web.sandbox;
    assert!(last_warning(&sandbox.run(&[])).to_string().contains("no web engine works"));
    let reply = sandbox.run(&["search", "green tea"]).ok();
    assert_eq!(givers(&reply), "mwmbl");
    let notices = reply["notices"].to_string();
    assert!(notices.contains("covers only") && notices.contains("searxng-bootstrap update"), "{notices}");

    web.set(json!({"bing": "junk", "yahoo": "empty", "*": "blocked"}));
    let failed = sandbox.run(&["search", "black tea"]);
    assert!(failed.fails("engines_failed").contains("bing (off topic)"));
    assert_eq!(failed.lines().pop().unwrap()["remedy"], "update");

    web.set(json!({"bing": "good", "yahoo": "empty", "*": "blocked"}));
    pass_time(sandbox, 60.0);
    let reply = sandbox.run(&["search", "white tea"]).ok();
    assert_eq!((givers(&reply), reply.get("notices")), ("bing".into(), None));
    assert_eq!(health(&sandbox.status(), "bing"), "good");
}

#[test]
#[ignore = "needs unshare, ip and openssl"]
fn the_locale_is_stored_and_the_users_choice_ends_the_candidates() {
    let Some(mut web) = Web::new(json!({"sogou": "good", "yahoo": "good", "*": "blocked"})) else { return };
    web.sandbox.set_env("LANG", "zh_CN.UTF-8");
    web.sandbox.run(&["--prepare-only"]).ok();
    web.sandbox.set_env("LANG", "C.UTF-8");
    let sandbox = &web.sandbox;
    let url = sandbox.run(&["--no-check"]).url();
    assert_eq!(givers(&sandbox.run(&["search", "绿茶"]).ok()), "sogou");
    wait_until("the candidates have been tested", || {
        let status = sandbox.status();
        status.to_string().contains("yahoo") && ["sogou", "yahoo"].iter().all(|name| health(&status, name) == "good")
    });
    assert_eq!(plain_givers(&url, "红茶"), "sogou yahoo");

    // Neither a switch outside web search nor any other edit is a choice.
    let settings = fs::read_to_string(sandbox.profile("settings.yml")).unwrap();
    sandbox.write_profile("settings.yml", &format!("{settings}  - {{name: crates.io, disabled: false}}\n"));
    sandbox.run(&["restart"]).ok();
    wait_until("the choice is made again", || plain_givers(&url, "白茶") == "sogou yahoo");

    sandbox.write_profile("settings.yml", &format!("{settings}  - {{name: sogou, disabled: true}}\n"));
    sandbox.run(&["restart"]).ok();
    assert_eq!(plain_givers(&url, "乌龙茶"), "");
    sandbox.run(&["search", "乌龙茶"]).fails("engines_failed");
    let asked = web.asked(Some("乌龙茶"));
    assert!(["sogou", "yahoo", "mwmbl"].iter().all(|name| !asked.contains(name)), "{asked}");
}

#[test]
#[ignore = "needs unshare and ip"]
fn with_no_network_the_install_succeeds_and_names_the_likely_cause_once() {
    let mut sandbox = fresh();
    if !namespace::is_isolated() {
        return;
    }
    sandbox.set_env("HTTPS_PROXY", "http://127.0.0.1:7890");
    let run = sandbox.run(&[]);
    assert!(has_checked(&run), "{run:#?}");
    let warning = last_warning(&run).to_string();
    assert!(
        warning.contains("no engine answered")
            && warning.contains("proxy http://127.0.0.1:7890 (from HTTPS_PROXY) may be down"),
        "{warning}"
    );
    assert!(!sandbox.status().to_string().contains("resting"));
    assert!(!has_checked(&sandbox.run(&[])));

    sandbox.set_env("HTTPS_PROXY", "");
    assert_eq!(sandbox.run(&["search", "tea"]).lines().pop().unwrap()["remedy"], "set_proxy");
    let warnings = warnings(&sandbox);
    assert!(warnings.len() == 1 && warnings[0].to_string().contains("cut off from the internet"), "{warnings:#?}");
    for flag in ["--no-check", "--offline", "--prepare-only"] {
        assert!(!has_checked(&fresh().run(&[flag])), "{flag}");
    }
}

#[test]
#[ignore = "needs unshare, ip and openssl"]
fn a_terminal_is_asked_to_update_after_a_poor_check_and_the_engines_are_tested_again() {
    let Some(mut web) = Web::new(json!({"bing": "good", "*": "blocked"})) else { return };
    let forge = Forge::of(&mut web.sandbox);
    forge.publish("renamed");
    let sandbox = &web.sandbox;
    let said_after_answering = |answer: &str| {
        sandbox::write(&sandbox.path("typed"), answer);
        let mut terminal = sandbox.program(fixtures::python());
        terminal.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]).arg(&sandbox.binary).args(["--home", "home"]);
        let run = Run::of(terminal.stdin(fs::File::open(sandbox.path("typed")).unwrap()));
        let (before, after) = run.stdout.split_once("[Y/n]").unwrap_or_else(|| panic!("{run:#?}"));
        assert!(before.contains("only one web engine") && before.contains("no built-in hashes"), "{before}");
        after.to_owned()
    };
    let follows = || sandbox.run(&["config", "get", "autoUpdate"]).ok()["value"].take();

    assert!(said_after_answering("n\n").contains("SearXNG is ready"));
    assert_eq!((forge.server.requests().len(), follows()), (0, json!(false)));

    sandbox.run(&["stop"]).ok();
    fs::remove_file(sandbox.profile("state/roster.json")).unwrap();
    let said = said_after_answering("\n");
    assert!(said.contains("Search works, through bing"), "{said}");
    assert_eq!((&sandbox.status()["rollback"]["date"], follows()), (&json!("2026-08-14"), json!(true)));
}
