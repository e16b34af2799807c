use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc::{self, Receiver};

use serde_json::json;

use super::settings_of;
use crate::provider::instance::dead;
use crate::support::mock::{Request, engine_reply};
use crate::support::{Mock, Reply, Run, Sandbox, assert_searches, engine_and_settings, tls};

#[test]
fn engine_traffic_goes_through_the_proxy_until_it_is_unset() {
    let ((engine, settings), proxy) = (engine_and_settings(), Mock::engine());
    let settings = format!("\u{feff}# mine\n{settings}# the end").replace('\n', "\r\n");
    let (sandbox, url) = Sandbox::serving(&settings);
    fs::write(sandbox.path("address"), format!("me:hunter2@127.0.0.1:{}\n", proxy.port)).unwrap();
    let run =
        Run::of(sandbox.command(&["--json", "proxy", "set", "-"]).stdin(File::open(sandbox.path("address")).unwrap()));
    assert_eq!(run.ok()["url"], format!("http://me:***@127.0.0.1:{}", proxy.port));
    assert_searches(&url);
    let seen = proxy.requests().pop().unwrap();
    assert!(seen.target.starts_with(&engine.url) && engine.requests().is_empty());
    assert_eq!(seen.header("proxy-authorization"), Some("Basic bWU6aHVudGVyMg=="));
    for file in [sandbox.profile("settings.yml"), run.ok()["backup"].as_str().unwrap().into()] {
        assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
    }
    for run in [run, sandbox.run(&["proxy", "show"]), sandbox.run(&["doctor"]), sandbox.run(&["logs"])] {
        assert!(run.status == Some(0) && !format!("{run:?}").contains("hunter2"), "{run:#?}");
    }

    assert_eq!(sandbox.run(&["proxy", "unset"]).ok().get("url"), None);
    assert_eq!(settings_of(&sandbox), settings);
    assert_searches(&url);
    let searches_by_proxy = proxy.requests().iter().filter(|request| request.target.starts_with(&engine.url)).count();
    assert_eq!((engine.requests().len(), searches_by_proxy), (1, 1));
    assert_eq!(sandbox.run(&["proxy", "unset"]).ok()["changed"], false);
}

#[test]
fn a_socks_port_is_recognised_without_its_scheme() {
    let ((engine, settings), (socks, ports)) = (engine_and_settings(), socks_proxy());
    let (sandbox, url) = Sandbox::serving(&settings);
    let run = sandbox.run(&["proxy", "set", &format!("me:right@{socks}")]);
    assert_eq!(run.ok()["url"], format!("socks5h://me:***@{socks}"));
    assert!(run.stdout.contains("speaks SOCKS"), "{run:#?}");
    assert_searches(&url);
    assert_eq!(ports.try_iter().collect::<Vec<_>>(), [engine.port]);
    assert!(engine.requests().is_empty());
}

/// A SOCKS 5 proxy with the password `right`, which answers in every engine's place. It gives the ports asked for.
fn socks_proxy() -> (String, Receiver<u16>) {
    let (listener, (asked, ports)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let address = listener.local_addr().unwrap().to_string();
    let serve = move |mut stream: TcpStream| {
        let mut buffer = [0; 300];
        stream.read(&mut buffer).ok().filter(|_| buffer[0] == 5)?;
        stream.write_all(&[5, 2]).ok()?;
        let count = stream.read(&mut buffer).ok()?;
        stream.write_all(&[1, u8::from(!buffer[..count].ends_with(b"right"))]).ok()?;
        stream.read_exact(&mut buffer[..10]).ok()?;
        asked.send(u16::from_be_bytes([buffer[8], buffer[9]])).ok()?;
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).ok()?;
        let request = Request::read(&mut stream)?;
        stream.write_all(&engine_reply(&request).bytes()).ok()
    };
    std::thread::spawn(move || listener.incoming().flatten().filter_map(serve).count());
    (address, ports)
}

#[test]
fn a_wrong_login_or_protocol_is_said_when_it_is_set() {
    let (mut sandbox, (socks, _ports)) = (bare_editor(), socks_proxy());
    let (secure, authority) = tls::serve(|_| Reply::new(407, ""));
    fs::write(sandbox.path("ca.pem"), authority).unwrap();
    sandbox.set_env("SSL_CERT_FILE", sandbox.path("ca.pem"));
    let http = Mock::raw(|request, stream| {
        let is_right = request.header("proxy-authorization") == Some("Basic bWU6cmlnaHQ=");
        drop(stream.write_all(&Reply::new(if is_right { 502 } else { 407 }, "").bytes()));
    });
    let http = format!("127.0.0.1:{}", http.port);
    sandbox.write_profile("settings.yml", "use_default_settings: true\n");
    for (address, words) in [
        (format!("me:right@{http}"), None),
        (format!("me:hunter2@{http}"), Some("refuses the login")),
        (http.clone(), Some("wants a login")),
        (format!("socks5://{http}"), Some("speaks HTTP")),
        (format!("https://me:hunter2@localhost:{secure}"), Some("refuses the login")),
        (format!("socks5://me:right@{socks}"), None),
        (format!("me:hunter2@{socks}"), Some("refuses the login")),
        (format!("socks5://{socks}"), Some("wants a login")),
        (format!("http://{socks}"), Some("proxy set socks5h://127.0.0.1")),
    ] {
        let run = sandbox.run(&["proxy", "set", &address]);
        let warning = run.lines().into_iter().find(|line| line["code"] == "proxy_unreachable");
        let said = warning.map(|warning| warning["message"].to_string());
        assert!(
            said.is_some() == words.is_some() && said.unwrap_or_default().contains(words.unwrap_or_default()),
            "{run:#?}"
        );
        assert!(!run.stdout.contains("hunter2"));
    }
}

/// With no runtime and no service to restart, this is the edit alone.
pub fn bare_editor() -> Sandbox {
    let sandbox = Sandbox::new();
    let file = json!(sandbox.profile("settings.yml"));
    sandbox.write_profile("config.yml", &format!("format: 1\nbaseURL: http://127.0.0.1:1\nsettings: {file}\n"));
    sandbox
}

#[test]
fn set_and_unset_give_back_every_byte_and_backups_are_bounded() {
    let sandbox = bare_editor();
    for original in [
        "use_default_settings: true",
        "use_default_settings: true\noutgoing:\n",
        "outgoing:   # none yet\n#  proxies:\n#    all://: x\nui: {}\n",
        "outgoing: {}\n",
        "outgoing: ~\n",
        "outgoing:\n    proxies:\n    retries: 1\n",
        "outgoing:\n  proxies:\n    https://: http://127.0.0.1:2\n",
        "{use_default_settings: true, outgoing: {retries: 1}}",
        "outgoing: {\nretries: 1,\nsource_ips: [\n127.0.0.1\n]\n}\n",
        "base: &base {retries: 1}\noutgoing: *base\n",
        "---\r\noutgoing:\r\n  retries: 1\r\nui: {}\r\noutgoing:\r\n  retries: 2\r\n...\r\n",
        "engines:\n- name: bing\n  # 注释\n\n\n",
    ] {
        sandbox.write_profile("settings.yml", original);
        sandbox.run(&["proxy", "set", "http://127.0.0.1:3"]).ok();
        assert_eq!(sandbox.run(&["proxy", "set", "socks5://127.0.0.1:4/"]).ok()["url"], "socks5://127.0.0.1:4");
        sandbox.run(&["proxy", "unset"]).ok();
        assert_eq!(settings_of(&sandbox), original);
    }
    assert_eq!(fs::read_dir(sandbox.profile("backups")).unwrap().count(), 10);
}

#[test]
fn a_proxy_that_was_written_by_hand_keeps_its_form_and_leaves_no_empty_parent() {
    let sandbox = bare_editor();
    for (written, unset) in [
        ("ui: {}\noutgoing:\n  proxies: \"OLD\" # work\n", "ui: {}\n# work\n"),
        ("outgoing:\n  proxies:\n    all://:\n      - \"OLD\"\n  retries: 1\n", "outgoing:\n  retries: 1\n"),
        ("outgoing: {proxies: {'all://': \"OLD\"}}\nui: {}\n", "ui: {}\n"),
    ] {
        sandbox.write_profile("settings.yml", &written.replace("OLD", "http://me:p@ss/w#rd@127.0.0.1:2"));
        assert_eq!(sandbox.run(&["proxy", "show"]).ok()["url"], "http://me:***@127.0.0.1:2");
        sandbox.run(&["proxy", "set", "http://127.0.0.1:3"]).ok();
        assert_eq!(settings_of(&sandbox), written.replace("OLD", "http://127.0.0.1:3"));
        sandbox.run(&["proxy", "unset"]).ok();
        assert_eq!(settings_of(&sandbox), unset);
    }
}

#[test]
fn a_bad_address_is_refused_without_being_repeated() {
    let mut sandbox = Sandbox::configured("use_default_settings: true\n");
    for (address, words) in [
        ("", "not the address"),
        ("ftp://me:hunter2@127.0.0.1:1", "socks5h"),
        ("socks5://me:hunter2@127.0.0.1", "no port"),
        ("http://me:hunter2#@127.0.0.1:1", "%23"),
        ("http://127.0.0.1:1/hunter2.pac", "not the address"),
        ("http://127.0.0.1:1\nhunter2: x", "not the address"),
        ("http://me:***@127.0.0.1:1", "masked"),
    ] {
        let said = sandbox.run(&["proxy", "set", address]).fails("usage");
        assert!(said.contains(words) && !said.contains("hunter2"), "{said}");
    }
    sandbox.set_env("ALL_PROXY", "socks5://token@127.0.0.1:1");
    let shell = json!({"variable": "ALL_PROXY", "url": "socks5://***@127.0.0.1:1"});
    assert_eq!(sandbox.run(&["proxy", "show"]).ok()["shell"], shell);
}

#[test]
#[ignore = "slow"]
fn an_edit_that_is_killed_is_undone_unless_the_user_has_edited_since() {
    let ((_engine, settings), proxy) = (engine_and_settings(), Mock::engine());
    let (sandbox, url) = Sandbox::serving(&settings);
    let kill_at = |point: u32| {
        let mut command = sandbox.command(&["proxy", "set", &proxy.url]);
        assert_eq!(Run::of(command.env("SEARXNG_BOOTSTRAP_KILL_AT", point.to_string())).status, None);
    };
    // Before the write, after it, and after the restart.
    for (point, next) in [(1, &["proxy", "unset"][..]), (2, &["restart"]), (3, &[])] {
        kill_at(point);
        assert_eq!(settings_of(&sandbox) == settings, point == 1);
        sandbox.run(next).ok();
        assert_eq!(settings_of(&sandbox), settings);
        assert_searches(&url);
        assert!(proxy.requests().iter().all(|request| request.method == "CONNECT"));
    }
    kill_at(2);
    let edited = settings_of(&sandbox) + "# mine\n";
    sandbox.write_profile("settings.yml", &edited);
    sandbox.run(&["restart"]).ok();
    assert_eq!(settings_of(&sandbox), edited);

    sandbox.write_profile("state/edit.json", r#"{"format":2}"#);
    sandbox.run(&["proxy", "unset"]).fails("newer_format");
}

#[test]
fn a_proxy_that_takes_no_connection_is_saved_with_a_warning() {
    let (sandbox, (_held, dead), live) = (bare_editor(), dead(), Mock::engine());
    sandbox.write_profile("settings.yml", "use_default_settings: true\n");
    for (address, is_dead) in [(&dead, true), (&live.url, false)] {
        let run = sandbox.run(&["proxy", "set", address]);
        assert_eq!(run.ok()["url"], **address);
        assert_eq!(run.stdout.contains(&format!("{address} takes no connection")), is_dead, "{run:#?}");
    }
}

#[test]
fn a_dead_proxy_under_the_keys_of_both_schemes_is_one_finding_whose_fixes_work() {
    let ((_engine, settings), (_held, dead), live) = (engine_and_settings(), dead(), Mock::engine());
    let with = |routes: &str| settings.replace("outgoing:\n", &format!("outgoing:\n  proxies:\n{routes}"));
    let sandbox = Sandbox::prepared(&settings);
    let complaints = || {
        let report = sandbox.run(&["doctor"]).lines().into_iter().find(|line| line["findings"].is_array()).unwrap();
        let of_proxy = report["findings"].as_array().unwrap().iter().filter(|finding| finding["check"] == "proxy");
        of_proxy.filter_map(|finding| finding["fix"].as_str().map(str::to_owned)).collect::<Vec<_>>()
    };
    let faulty = with(&format!("    http: {dead}\n    https: [{dead}]\n"));
    sandbox.write_profile("settings.yml", &faulty);
    let found = complaints();
    for advice in [&["proxy", "unset"][..], &["proxy", "set", &live.url]] {
        assert!(found.len() == 1 && found[0].contains(&advice[..2].join(" ")), "{found:?}");
        sandbox.write_profile("settings.yml", &faulty);
        sandbox.run(advice).ok();
        assert!(!settings_of(&sandbox).contains(&dead));
    }
    sandbox.run(&["search", "tea"]).ok();
    assert!(live.requests().iter().any(|request| request.method == "GET"));

    sandbox.write_profile("settings.yml", &with(&format!("    all://*.example.org: {dead}\n")));
    assert!(complaints()[0].contains("correct or remove all://*.example.org"));
}
