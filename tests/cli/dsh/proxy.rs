//! The process proxy, and web_fetch behind it. DSH fetches no loopback page by itself, so the mock
//! proxy is also the only way to a real fetch here.

use std::io::Write;
use std::net::{Shutdown, TcpStream};

use serde_json::json;

use super::host::Machine;
use super::web::Web;
use crate::provider::instance::assert_mentions;
use crate::support::sandbox::write;
use crate::support::{Mock, Reply, tls, wait_until};

const ARTICLE: &str = "The borrow checker makes sure that no reference outlives the value that it points to. ";

/// Leads to these mocks only, whatever host it is asked for.
pub fn proxy_to(ports: Vec<u16>) -> Mock {
    Mock::raw(move |request, client| {
        let address = url::Url::parse(&format!("http://{}", request.target.trim_start_matches("http://"))).unwrap();
        let Some(port) = address.port().filter(|port| ports.contains(port)) else {
            return drop(client.write_all(&Reply::new(502, "").bytes()));
        };
        let mut server = TcpStream::connect(("127.0.0.1", port)).unwrap();
        if request.method == "CONNECT" {
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        } else {
            let method = &request.method;
            let path = address.path();
            let length = request.body.len();
            let head = format!("{method} {path} HTTP/1.1\r\nContent-Length: {length}\r\n\r\n");
            server.write_all(&[head.as_bytes(), &request.body].concat()).unwrap();
        }
        let mut from = client.try_clone().unwrap();
        let mut to = server.try_clone().unwrap();
        std::thread::spawn(move || std::io::copy(&mut from, &mut to).and_then(|_| to.shutdown(Shutdown::Write)));
        drop(std::io::copy(&mut server, client));
        drop(client.shutdown(Shutdown::Both));
    })
}

#[test]
#[ignore = "needs DSH"]
fn the_process_proxy_is_tried_covers_chat_and_web_fetch_and_is_remembered_released_and_forgotten() {
    let mut machine = Machine::new();
    // The path starts with the status.
    let (port, authority) = tls::serve(|request| {
        if request.path() == "/loop" {
            return Reply::new(302, "").header("Location", "/loop");
        }
        let head = "<title>Borrowing</title><meta property='article:published_time' content='2024-03-14'>";
        let page =
            format!("{head}<nav><a href='/a'>Site menu</a></nav><article><p>{}</p></article>", ARTICLE.repeat(8));
        Reply::new(request.path()[1..4].parse().unwrap_or(404), page).header("Content-Type", "text/html")
    });
    let authorities = machine.sandbox.path("authority.pem");
    write(&authorities, &authority);
    for variable in ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"] {
        machine.sandbox.set_env(variable, &authorities);
    }
    let page = |path: &str| format!("https://mirror.test:{port}/{path}");
    let proxy = proxy_to(vec![machine.model.0.port, port]);
    let dead_end = proxy_to(Vec::new());
    machine.connect("web", &[]).ok();
    let is_proxied = |web: &Web| {
        let answer = web.fetch(&page("200"));
        assert!(answer["statusCode"] == 200 || answer["code"] == "WEB_BLOCKED_URL", "{answer}");
        answer["statusCode"] == 200
    };
    let enable = |web: &Web, url: &str| web.ask("enableProcessProxy", json!({"url": url, "acknowledged": true}));

    let web = machine.web();
    assert_eq!(web.ask("enableProcessProxy", json!({"url": proxy.url}))["error"]["code"], "usage");
    for url in [proxy.url.replace("http", "socks5"), proxy.url.replace("//", "//me:secret@")] {
        assert_eq!(enable(&web, &url)["error"]["code"], "usage");
    }
    assert_eq!(enable(&web, &dead_end.url)["error"]["code"], "proxy_failed");
    assert!(!is_proxied(&web));
    enable(&web, &proxy.url);
    let before = proxy.requests().len();
    let fetched = web.fetch_turn(&page("200"));
    assert!(fetched.contains(ARTICLE.trim()), "{fetched}");
    assert!(proxy.requests()[before..].iter().any(|request| request.target.contains("model.test")));
    web.act("disableProcessProxy", json!({}));
    assert!(!is_proxied(&web));
    assert_eq!(web.act("state", json!({}))["processProxy"]["url"], proxy.url);
    enable(&web, &proxy.url);
    web.end("TERM");

    let web = machine.web();
    wait_until("the proxy is back", || is_proxied(&web));
    a_paid_fetch_needs_its_own_permission_and_an_eligible_failure(&machine, &web, &page);
    the_reader_serves_web_fetch(&machine, &web, &page);

    machine.set_patch("web", "- {id: searxng-bootstrap, disabled: true}\n");
    wait_until("the plugin is gone", || web.ask("state", json!({})).is_null());
    assert!(!is_proxied(&web));
    machine.set_patch("web", "[]\n");
    wait_until("the plugin is back", || web.ask("state", json!({}))["result"]["processProxy"]["active"] == true);
    web.act("forgetProcessProxy", json!({}));
    assert!(!is_proxied(&web));
    assert_eq!(web.act("state", json!({}))["processProxy"], json!({"active": false}));
    // The paid requests went to 127.0.0.1, which stays direct.
    assert!(proxy.requests().iter().all(|request| !request.target.contains("127.0.0.1")));
}

fn a_paid_fetch_needs_its_own_permission_and_an_eligible_failure(
    machine: &Machine,
    web: &Web,
    page: &dyn Fn(&str) -> String,
) {
    web.act("allowSearchFallback", json!({"allowed": true}));
    assert_eq!(web.fetch(&page("403"))["statusCode"], 403);

    web.allow_on_our_route("allowFetchFallback");
    assert_eq!(web.fetch(&page("404"))["statusCode"], 404);
    // DSH's own fetch would hand such a name to the proxy.
    for host in ["localhost", "wiki.lan"] {
        assert_mentions(&web.fetch(&page("403").replace("mirror.test", host)).to_string(), &["address_refused"]);
    }
    assert!(machine.model.paid_requests().is_empty());

    // The proxy does not lead to the last one.
    for answer in [web.fetch_turn(&page("403")), web.fetch("https://page.test/").to_string()] {
        assert_mentions(&answer, &["Official page", "may charge a fee", "The free fetch failed"]);
    }
    assert_mentions(&web.fetch(&page("503/unpaid")).to_string(), &["HTTP 503", "no balance"]);
    web.act("allowFetchFallback", json!({"allowed": false}));
    wait_until("DSH has its own fetch back", || {
        web.ask("state", json!({}))["result"]["route"]["live"]["fetch"] == "http"
            && web.fetch(&page("403"))["statusCode"] == 403
    });
    assert_eq!(machine.model.paid_requests().len(), 3);
}

fn the_reader_serves_web_fetch(machine: &Machine, web: &Web, page: &dyn Fn(&str) -> String) {
    let fetch = |url: &str| web.fetch(url).to_string();
    assert!(fetch(&page("200")).contains("Site menu"));
    web.allow_on_our_route("allowReader");
    let read = web.fetch_turn(&page("200/read"));
    assert_mentions(&read, &["# Borrowing", "published 2024-03-14", ARTICLE.trim()]);
    assert!(!read.contains("Site menu"), "{read}");

    web.act("allowFetchFallback", json!({"allowed": true}));
    let paid = machine.model.paid_requests().len();
    assert_mentions(&fetch(&page("404")), &["page_failed", "Fix: use another source"]);
    assert!(!fetch(&page("loop")).contains("Official page"));
    assert!(fetch(&page("403")).contains("Official page"));
    // A host that had to be allowed is the user's own, whatever its name.
    machine.sandbox.run(&["config", "set", "allowHosts", "mirror.test"]).ok();
    assert!(!fetch(&page("403/own")).contains("Official page"));
    assert_eq!(machine.model.paid_requests().len(), paid + 1);
}
