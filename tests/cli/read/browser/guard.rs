//! Where a page in the browser can and cannot send a request.

use std::collections::BTreeSet;
use std::fs;
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::{app, count, file, text, with_browser, write_script};
use crate::provider::instance::assert_mentions;
use crate::read::{html, typed};
use crate::support::mock::Request;
use crate::support::namespace::is_isolated;
use crate::support::{Mock, Reply, Run, sandbox, wait_until};

/// The kinds in requests.html that reach a host that is allowed.
const MADE: &str = "fetch post preflight redirect xhr events socket module script style frame form sandboxed-frame \
    sandboxed-frame-socket foreign-frame foreign-frame-socket worker worker-socket nested-worker nested-worker-socket \
    shared-worker shared-worker-socket service-worker service-worker-socket";

/// Serves requests.html, which ends once `is_done` holds.
fn site_of_requests(is_done: impl Fn() -> bool + Send + Sync + 'static) -> Mock {
    Mock::new(move |request| match request.path() {
        "/" => html(file("requests.html")),
        "/redirect" => Reply::new(302, "").header("Location", &request.param("to").unwrap()),
        "/echo.js" => typed("text/javascript", request.param("code").unwrap()),
        "/echo.html" => app(&request.param("code").unwrap()),
        "/done" => {
            wait_until("the page has tried everything", &is_done);
            html("")
        }
        _ => Reply::new(404, ""),
    })
}

/// The kernel counts for each namespace. A protocol has one line of names and one of values.
fn network_counter(protocol: &str, name: &str) -> u64 {
    let counters = fs::read_to_string("/proc/net/snmp").unwrap();
    let lines: Vec<_> = counters.lines().filter(|line| line.starts_with(protocol)).collect();
    let mut pairs = lines[0].split(' ').zip(lines[1].split(' '));
    pairs.find(|(known, _)| *known == name).unwrap().1.parse().unwrap()
}

#[test]
#[ignore = "needs Chromium, unshare and ip"]
fn where_a_script_leads_is_judged_as_a_redirect_is() {
    if !is_isolated() {
        return;
    }
    let private = Mock::new(|_| html("Private"));
    let site = Mock::new(|request| match request.path() {
        "/go" => app("location = new URLSearchParams(location.search).get('to')"),
        "/broken" => html("<h1>Shop</h1><div id=root></div><script src=/missing></script>"),
        "/notes.txt" => typed("text/plain", "A file"),
        "/check" => html("<title>Just a moment...</title><script></script>"),
        _ => Reply::new(404, "Gone"),
    });
    let sandbox = with_browser(&[site.port]);
    let go = |target: &str| sandbox.run(&["read", &format!("{}/go?to={target}", site.url)]);
    assert_eq!(go("/notes.txt").ok()["markdown"], "A file");
    assert_mentions(&go("/missing").fails("page_failed"), &["404"]);
    assert_mentions(&go("/check").fails("page_failed"), &["bot check"]);
    assert_mentions(&go("/broken").fails("no_content"), &["even in the browser", "404"]);
    go(&private.url).fails("address_refused");
    assert!(private.requests().is_empty());
}

#[test]
#[ignore = "needs Chromium, unshare and ip"]
fn no_kind_of_request_reaches_a_host_that_is_not_allowed() {
    if !is_isolated() {
        return;
    }
    // With this route, what is sent to another machine comes back here and is counted.
    let route = "PATH=$PATH:/usr/sbin:/sbin; ip address add 192.0.2.1/32 dev lo && ip route add default dev lo";
    assert!(Command::new("sh").args(["-c", route]).status().unwrap().success());
    // The page tries a host that is allowed too, which shows that the attempts are real and when they are over.
    let open = Arc::new(Mock::new(|_| html("")));
    let seen = open.clone();
    let site = site_of_requests(move || {
        let paths: BTreeSet<_> = seen.requests().iter().map(|request| request.path()[1..].to_owned()).collect();
        MADE.split(' ').all(|kind| paths.contains(kind))
    });
    let closed = TcpListener::bind("127.0.0.1:0").unwrap();
    let closed_udp = UdpSocket::bind(closed.local_addr().unwrap()).unwrap();
    let url = format!("{}/?host={}&host=127.0.0.1:{}", site.url, closed.local_addr().unwrap(), open.port);
    assert_mentions(text(&with_browser(&[site.port, open.port]).run(&["read", &url]).ok()), &["All were tried."]);

    closed.set_nonblocking(true).unwrap();
    closed_udp.set_nonblocking(true).unwrap();
    assert!(closed.accept().is_err(), "a connection was made");
    assert!(closed_udp.recv(&mut [0; 1]).is_err(), "a datagram was sent");
    assert_eq!(network_counter("Udp:", "OutDatagrams"), 0);
    let unanswered = || network_counter("Tcp:", "ActiveOpens") - network_counter("Tcp:", "PassiveOpens");
    assert_eq!(unanswered(), 0, "something was sent to another machine");
    assert!(TcpStream::connect_timeout(&"192.0.2.9:80".parse().unwrap(), Duration::from_millis(50)).is_err());
    assert_eq!(unanswered(), 1, "the counters see such an attempt");
}

#[test]
#[ignore = "needs Chromium, unshare and ip"]
fn a_public_page_takes_the_proxy_and_reaches_no_private_host() {
    if !is_isolated() {
        return;
    }
    let wiki = Mock::new(|_| html("Private"));
    let code = format!(
        "const socket = new Promise(done => new WebSocket('ws://live.test/').onclose = done);
        const posts = ['{}', '/api'].map(url => fetch(url, {{method: 'POST', body: 'GET / HTTP/1.1\\r\\n'}}));
        Promise.allSettled([socket, ...posts]).then(() => root.textContent = 'Drawn')",
        wiki.url
    );
    let proxy = Mock::new(move |request| if request.method == "GET" { app(&code) } else { Reply::new(403, "") });
    let sandbox = with_browser(&[wiki.port]);
    sandbox::write(&sandbox.path("hosts"), "127.0.0.1 localhost\n198.20.0.7 app.test live.test\n");
    let bound = Run::of(sandbox.program("mount").arg("--bind").arg(sandbox.path("hosts")).arg("/etc/hosts"));
    assert_eq!(bound.status, Some(0), "{bound:?}");
    let address = proxy.url.replace("//", "//me:secret@");
    sandbox.write_profile("settings.yml", &format!("outgoing:\n  proxies: {address}\n"));
    assert_eq!(sandbox.run(&["read", "http://app.test/"]).ok()["markdown"], "Drawn");

    let line = |request: &Request| format!("{} {} {}", request.method, request.target, request.body.escape_ascii());
    let asked: BTreeSet<_> = proxy.requests().iter().map(line).filter(|line| !line.contains("favicon")).collect();
    let expected = ["CONNECT live.test:80 ", "GET http://app.test/ ", r"POST http://app.test/api GET / HTTP/1.1\r\n"];
    assert_eq!(Vec::from_iter(asked), expected);
    assert!(proxy.requests().iter().all(|request| request.header("proxy-authorization").is_some()));
    assert!(wiki.requests().is_empty());
}

#[test]
#[ignore = "needs Chromium, unshare and ip"]
fn a_page_starts_no_other_program() {
    if !is_isolated() {
        return;
    }
    let site = Mock::new(|_| app("location = 'mailto:a@pages.test'"));
    let mut sandbox = with_browser(&[site.port]);
    let trace = sandbox.path("started");
    for name in ["xdg-email", "xdg-open"] {
        write_script(&sandbox.path(&format!("programs/{name}")), &format!(": >'{}'", trace.display()));
    }
    sandbox.set_env("PATH", format!("{}:/usr/bin:/bin", sandbox.path("programs").display()));
    sandbox.run(&["read", &site.url]).fails("no_content");
    assert_eq!(count(&site, "/"), 2);
    assert!(!trace.exists());
}
