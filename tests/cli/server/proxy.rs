//! The proxy that the server picks up from a client's environment.

use std::fs;
use std::io::{self, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::provider::client::Client;
use crate::provider::instance::{assert_mentions, dead};
use crate::support::namespace::{self, EngineHosts};
use crate::support::sandbox::write;
use crate::support::*;

/// A server with one engine that can be reached both directly and through a proxy.
struct Machine {
    sandbox: Sandbox,
    engine: Mock,
}

impl Machine {
    fn prepared() -> Self {
        let engine = Mock::engine();
        // To SearXNG `127.1` is a name like any other, and the system resolves it without asking anyone.
        let settings = mock_settings(&[("mock", &format!("http://127.1:{}", engine.port))]);
        Self { sandbox: Sandbox::prepared(&settings), engine }
    }

    fn run(&self, variables: &[(&str, &str)], args: &[&str]) -> Run {
        Run::of(self.sandbox.command(&[&["--json"], args].concat()).envs(variables.iter().copied()))
    }

    /// Searches, and sees that only `through` was asked.
    #[track_caller]
    fn assert_search(&self, variables: &[(&str, &str)], query: &str, through: &Mock) {
        self.run(variables, &["search", query]).ok();
        assert!(was_asked(through, query), "{query}");
        assert_eq!(was_asked(&self.engine, query), through.port == self.engine.port, "{query}");
    }
}

fn was_asked(mock: &Mock, query: &str) -> bool {
    mock.requests().iter().any(|request| request.param("q").as_deref() == Some(query))
}

fn end(mock: Mock) {
    let port = mock.port;
    drop(mock);
    wait_until("the proxy is down", || TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[test]
fn a_running_server_takes_the_first_clients_proxy_and_keeps_it_for_all() {
    let (machine, first, second) = (Machine::prepared(), Mock::engine(), Mock::engine());
    let sandbox = &machine.sandbox;
    let settings = fs::read(sandbox.profile("settings.yml")).unwrap();
    let url = sandbox.run(&["start"]).url();
    let mut agent = Client::rpc(sandbox);
    agent.search("before");
    assert_eq!(sandbox.status()["proxy"], json!({"source": "none"}));

    let with_login = first.url.replace("//", "//me:hunter2@");
    machine.assert_search(&[("HTTPS_PROXY", &with_login)], "one", &first);
    assert_eq!(first.requests().pop().unwrap().header("proxy-authorization"), Some("Basic bWU6aHVudGVyMg=="));
    let server = sandbox.pid("serverPid");
    machine.assert_search(&[], "two", &first);
    machine.assert_search(&[("ALL_PROXY", &second.url)], "three", &first);
    machine.assert_search(&[("https_proxy", &with_login), ("NO_PROXY", "127.1")], "four", &first);
    agent.search("five");
    assert_searches(&url);
    assert!(was_asked(&first, "five") && was_asked(&first, "probe"));
    assert_eq!(sandbox.pid("serverPid"), server);

    let shown = first.url.replace("//", "//me:***@");
    let in_force = json!({"source": "environment", "url": shown, "variable": "HTTPS_PROXY", "remembered": true});
    assert_eq!(sandbox.status()["proxy"], in_force);
    assert_mentions(&Run::of(&mut sandbox.command(&["status"])).stdout, &[&shown, "HTTPS_PROXY"]);
    assert_eq!(fs::read(sandbox.profile("settings.yml")).unwrap(), settings);
    assert_eq!(sandbox.profile("state/proxy.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(["logs", "doctor", "status"].iter().all(|look| !sandbox.run(&[look]).stdout.contains("hunter2")));

    // A start by hand is the user's word, also on what is exempt.
    machine.run(&[("ALL_PROXY", &second.url)], &["start"]).ok();
    machine.assert_search(&[], "six", &second);
    machine.run(&[("ALL_PROXY", &second.url), ("NO_PROXY", "other.test, 127.1")], &[]).ok();
    machine.assert_search(&[], "seven", &machine.engine);
}

#[test]
fn a_proxy_that_was_picked_up_is_let_go_only_when_it_is_dead_and_unset() {
    let (machine, proxy, next) = (Machine::prepared(), Mock::engine(), Mock::engine());
    let address = proxy.url.clone();
    let set = [("HTTP_PROXY", address.as_str())];
    machine.assert_search(&set, "one", &proxy);
    end(proxy);
    let named = [address.as_str(), "HTTP_PROXY", "takes no connection"];
    assert_mentions(&machine.run(&set, &["search", "two"]).fails("engines_failed"), &named);

    machine.assert_search(&[], "three", &machine.engine);
    let server = machine.sandbox.pid("serverPid");
    assert_mentions(&machine.run(&set, &["search", "four"]).fails("engines_failed"), &named);
    assert!(!was_asked(&machine.engine, "two") && !was_asked(&machine.engine, "four"));
    assert_eq!(machine.sandbox.pid("serverPid"), server);
    machine.assert_search(&[("HTTP_PROXY", &next.url)], "five", &next);
}

#[test]
fn a_service_keeps_the_proxy_and_lets_it_go_for_clients_of_the_plain_address() {
    let (mut machine, proxy) = (Machine::prepared(), Mock::engine());
    crate::platforms::stand_in_for_managers(&mut machine.sandbox);
    machine.run(&[("HTTPS_PROXY", &proxy.url)], &["--service", "systemd", "--no-check"]).ok();
    machine.sandbox.run(&["stop"]).ok();
    let url = machine.sandbox.run(&["start"]).url();
    assert_searches(&url);
    assert!(was_asked(&proxy, "probe") && machine.engine.requests().is_empty());

    end(proxy);
    let finds = || get(&format!("{url}/search?q=tea&format=json"), &[]).1.contains("Result 1 for tea");
    wait_until("the supervisor lets the proxy go", finds);
}

#[test]
fn the_users_word_comes_before_the_environment_for_searches_and_pages() {
    let (machine, ambient, chosen) = (Machine::prepared(), Mock::engine(), Mock::engine());
    let set = [("ALL_PROXY", ambient.url.as_str())];
    let source = || machine.run(&set, &["proxy", "show"]).ok()["inForce"]["source"].take();
    // The mocks are no TLS servers, so the read fails once the proxy has been asked for the site.
    let asks_for = |proxy: &Mock, variables: &[(&str, &str)], site: &str| {
        machine.run(variables, &["read", &format!("https://{site}/")]);
        proxy.requests().iter().any(|request| request.target == format!("{site}:443"))
    };
    machine.assert_search(&set, "one", &ambient);
    assert!(asks_for(&ambient, &[], "one.invalid"));

    assert_eq!(machine.run(&set, &["proxy", "set", "direct"]).ok()["restarted"], true);
    machine.assert_search(&set, "two", &machine.engine);
    assert_eq!(source(), "direct");

    machine.run(&set, &["proxy", "set", &chosen.url]).ok();
    machine.assert_search(&[set[0], ("NO_PROXY", "*")], "three", &chosen);
    assert!(asks_for(&chosen, &set, "three.invalid"));
    assert_eq!(source(), "settings");
    end(chosen);
    machine.run(&set, &["search", "four"]).fails("engines_failed");
    assert!(!was_asked(&machine.engine, "four") && !was_asked(&ambient, "four"));

    machine.run(&set, &["proxy", "unset"]).ok();
    machine.assert_search(&[], "five", &ambient);
    assert_eq!(source(), "environment");
}

#[test]
fn a_proxy_that_is_written_by_hand_counts_from_the_next_search() {
    let (machine, proxy, next) = (Machine::prepared(), Mock::engine(), Mock::engine());
    let settings = fs::read_to_string(machine.sandbox.profile("settings.yml")).unwrap();
    let add = |lines: String| machine.sandbox.write_profile("settings.yml", &settings.replace("outgoing:\n", &lines));
    machine.assert_search(&[], "one", &machine.engine);
    add(format!("outgoing:\n  proxies: {}\n", proxy.url));
    machine.assert_search(&[], "two", &proxy);
    add(format!("outgoing:\n  proxies: {}\n  retries: two\n", next.url));
    machine.run(&[], &["search", "three"]).fails("invalid_settings");
    assert!(!was_asked(&proxy, "three"));
}

#[test]
fn a_loopback_engine_is_not_sent_to_a_proxy_elsewhere() {
    let ((engine, settings), proxy) = (engine_and_settings(), Mock::engine());
    let elsewhere = format!("outgoing:\n  proxies: http://127.1:{}\n", proxy.port);
    let (_sandbox, url) = Sandbox::serving(&settings.replace("outgoing:\n", &elsewhere));
    assert_searches(&url);
    assert_eq!((engine.requests().len(), proxy.requests().len()), (1, 0));
}

#[test]
fn a_variable_that_searxng_cannot_use_is_named_and_not_bypassed() {
    let machine = Machine::prepared();
    let set = [("HTTPS_PROXY", "ftp://me:hunter2@127.0.0.1:1")];
    let said = machine.run(&set, &["search", "tea"]).fails("invalid_config");
    assert!(said.contains("HTTPS_PROXY") && said.contains("proxy set direct") && !said.contains("hunter2"), "{said}");
    machine.run(&set, &["proxy", "set", "direct"]).ok();
    machine.assert_search(&set, "tea", &machine.engine);
}

#[test]
fn the_settings_proxy_can_be_set_before_the_install_and_carries_its_downloads() {
    let (sandbox, proxy) = (Sandbox::new(), Mock::new(|_| Reply::new(404, "")));
    sandbox.run(&["proxy", "set", &proxy.url]).ok();
    sandbox.run(&["--prepare-only", "--from", "http://mirror.invalid"]).fails("download_failed");
    assert!(proxy.requests().iter().any(|request| request.target.starts_with("http://mirror.invalid/")));
    assert!(fs::read_to_string(sandbox.profile("settings.yml")).unwrap().contains("use_default_settings: true"));
}

#[test]
#[ignore = "needs unshare and ip"]
fn where_only_the_shells_proxy_reaches_most_engines_they_work_and_outlast_a_restart() {
    behind_a_firewall(false);
}

#[test]
#[ignore = "needs unshare and ip"]
fn engines_that_failed_without_the_proxy_come_back_with_it() {
    behind_a_firewall(true);
}

fn behind_a_firewall(was_installed_without: bool) {
    let mut sandbox = crate::roster::first_run::fresh();
    if !namespace::is_isolated() {
        return;
    }
    let _hosts = EngineHosts::start(&mut sandbox, &json!({"bing": "junk", "yahoo": "works", "*": "blocked"}));
    write(&sandbox.path("hosts"), "127.0.0.1 localhost www.bing.com cn.bing.com\n");
    let hidden = Run::of(sandbox.program("mount").arg("--bind").arg(sandbox.path("hosts")).arg("/etc/hosts"));
    assert_eq!(hidden.status, Some(0), "{hidden:?}");
    let proxy = Mock::raw(|_, near| {
        let mut far = TcpStream::connect("127.0.0.1:443").unwrap();
        near.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let (mut from, mut to) = (near.try_clone().unwrap(), far.try_clone().unwrap());
        std::thread::spawn(move || io::copy(&mut from, &mut to));
        drop(io::copy(&mut far, near));
    });
    crate::platforms::stand_in_for_managers(&mut sandbox);
    let engines = |reply: Value| reply["sources"][0]["engines"].clone();

    if was_installed_without {
        sandbox.run(&["--service", "systemd"]).ok();
    }
    let install = Run::of(sandbox.command(&["--json", "--service", "systemd"]).env("HTTPS_PROXY", &proxy.url));
    assert_mentions(&install.stdout, &[&proxy.url, "yahoo"]);
    assert_eq!(engines(sandbox.run(&["search", "green tea"]).ok()), json!(["yahoo"]));

    sandbox.run(&["stop"]).ok();
    Run::of(sandbox.program("systemctl").args(["--user", "restart", "searxng.service"]));
    wait_until("the service is ready", || sandbox.status()["state"] == "ready");
    let url = sandbox.status()["url"].take();
    let (_, body) = get(&format!("{}/search?q=black+tea&format=json", url.as_str().unwrap()), &[]);
    assert_mentions(&body, &["yahoo.example"]);
    assert_eq!(engines(sandbox.run(&["search", "white tea"]).ok()), json!(["yahoo"]));
}

#[test]
#[ignore = "needs unshare and ip"]
fn a_launchd_agent_that_misses_a_proxy_on_the_lan_is_told_of_local_network_privacy() {
    let mut machine = Machine::prepared();
    if !namespace::is_isolated() {
        return;
    }
    crate::platforms::stand_in_for_managers(&mut machine.sandbox);
    let added =
        Run::of(machine.sandbox.program("/bin/sh").args(["-c", "PATH=$PATH:/sbin; ip address add 192.168.7.7 dev lo"]));
    assert_eq!(added.status, Some(0), "{added:?}");
    // It takes this process's connection, and SearXNG gets nothing from it.
    let listener = std::net::TcpListener::bind("192.168.7.7:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let set = [("HTTPS_PROXY", address.as_str())];
    let (_held, nowhere) = dead();
    machine.sandbox.write_profile(
        "settings.yml",
        &mock_settings(&[("mock", &nowhere.replace("http://127.0.0.1", "https://127.1"))]),
    );
    machine.run(&set, &["--no-check"]).ok();
    assert!(!machine.run(&set, &["search", "tea"]).fails("engines_failed").contains("Local Network"));
    machine.run(&set, &["--service", "launchd", "--no-check"]).ok();
    let said = machine.run(&set, &["search", "tea"]).fails("engines_failed");
    assert_mentions(&said, &[&address, "Privacy & Security > Local Network", "--service none"]);
}
