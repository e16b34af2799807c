//! A failure is never an empty page.

use std::io::Write;

use serde_json::json;

use super::pdf::Pdf;
use super::{gzip, html, markdown_of, prose, read, read_reply, typed};
use crate::provider::client::Client;
use crate::provider::instance::{assert_mentions, dead};
use crate::support::{Mock, Reply, Sandbox, sandbox, tls};

#[test]
fn each_failure_has_its_code_and_its_cause() {
    let app = "<noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div><script></script>";
    let check = "<title>Just a moment...</title><p>This takes a few seconds.";
    let table = [
        (Reply::new(404, prose(9)), "page_failed", "HTTP 404"),
        (Reply::new(503, ""), "page_failed", "try again"),
        (Reply::new(403, check), "page_failed", "bot check"),
        (html(check), "page_failed", "bot check"),
        (html("<title>安全验证</title>请完成验证"), "page_failed", "bot check"),
        (Reply::new(302, "").header("Location", "page"), "page_failed", "more than 10 times"),
        (html(app), "no_content", "config set browser auto"),
        (html("<div id=app>Loading…</div><script src=a.js></script>"), "no_content", "JavaScript"),
        (html(""), "no_content", "no text"),
        (typed("text/plain", " \n"), "no_content", "no text"),
        (typed("application/pdf", Pdf::of(&["0 0 9 9 re f"]).bytes()), "no_content", "scan"),
        (typed("application/pdf", "%PDF-1.5\n1 0 obj <<"), "unsupported_content", "damaged"),
        (typed("image/png", "x"), "unsupported_content", "image/png"),
        (typed("application/zip", "PK"), "unsupported_content", "incomplete zip"),
        (typed("application/x-tar", "x"), "unsupported_content", "application/x-tar"),
        (Reply::new(200, *b"\0\x01\xff"), "unsupported_content", "octet-stream"),
    ];
    for (reply, code, cause) in table {
        assert_mentions(&read_reply(reply).fails(code), &[cause]);
    }
    let (_socket, url) = dead();
    read(&Sandbox::new(), &url, &[]).fails("unreachable");
}

#[test]
fn a_page_about_such_things_is_no_failure() {
    let page = format!("<title>Are you a robot?</title><script></script><p>Enable JavaScript, they say.{}", prose(12));
    assert_mentions(&markdown_of(html(page)), &["they say"]);
    assert_eq!(markdown_of(html("<script></script><p>Closed today.")), "Closed today.");
}

#[test]
fn input_past_a_limit_fails_and_the_server_goes_on() {
    let site = Mock::new(|request| match request.path() {
        "/bomb" => html(gzip(&[b' '; 1 << 20]).repeat(1000)).header("Content-Encoding", "gzip"),
        "/nested" => html((0..2000).map(|number| format!("<x-{number}>")).collect::<String>()),
        "/crowded" => typed("application/pdf", Pdf::of(&[&"q ".repeat(8_000_000)]).bytes()),
        _ => html(format!("{}Still here.", "<blockquote><b>".repeat(200))),
    });
    let sandbox = Sandbox::new();
    let mut client = Client::of(&sandbox, &["rpc", "--defaults", r#"{"allowHosts": "127.0.0.1"}"#]);
    for (path, limit) in [("bomb", "25 MB"), ("nested", "1000 deep"), ("crowded", "takes more than")] {
        assert_mentions(&client.fails("read", json!({"url": format!("{}/{path}", site.url)}), "too_large"), &[limit]);
    }
    assert_mentions(client.call("read", json!({"url": site.url}))["markdown"].as_str().unwrap(), &["Still here."]);
}

#[test]
fn a_body_that_stalls_or_is_cut_short_is_no_page() {
    let site = Mock::raw(|request, stream| {
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nThe start").unwrap();
        if request.path() == "/stall" {
            drop(std::io::copy(stream, &mut std::io::sink()));
        }
    });
    let sandbox = Sandbox::new();
    read(&sandbox, &site.url, &[]).fails("unreachable");
    sandbox.write_profile("config.yml", "timeoutMs: 300\n");
    read(&sandbox, &format!("{}/stall", site.url), &[]).fails("timeout");
}

#[test]
fn a_refusal_gives_its_status() {
    assert_eq!(read_reply(Reply::new(410, "")).lines().pop().unwrap()["status"], 410);
    assert_eq!(read_reply(Reply::new(403, "Just a moment...")).lines().pop().unwrap()["status"], 403);
}

#[test]
fn a_failure_says_whether_the_host_is_private() {
    let proxy = Mock::new(|request| match request.target.as_str() {
        "http://wiki.corp/inward" => Reply::new(302, "").header("Location", "http://printer.lan/"),
        _ => Reply::new(403, ""),
    });
    let mut sandbox = Sandbox::new();
    sandbox.set_env("http_proxy", &proxy.url);
    sandbox.write_profile("config.yml", "allowHosts: [wiki.corp, wiki.pages.test]\n");
    let mut client = Client::rpc(&sandbox);
    for (address, status, is_private) in [
        ("pages.test", None, false),
        ("wiki.corp", Some(403), true),
        ("wiki.pages.test", Some(403), true),
        ("printer.lan", None, true),
        ("wiki.corp/inward", None, true),
    ] {
        let id = client.send("read", json!({"url": format!("http://{address}")}));
        let error = client.reply(id)["error"]["data"].take();
        assert_eq!(error["status"].as_u64(), status, "{address}");
        let verdict = client.call("address", json!({"url": format!("http://{address}")}));
        assert_eq!(verdict["private"], is_private, "{address}");
    }
}

#[test]
fn a_proxy_that_fails_is_named_with_its_fault() {
    let (_socket, dead) = dead();
    let strict = Mock::new(|_| Reply::new(407, ""));
    let with_login = strict.url.replace("//", "//me:secret@");
    let table =
        [(&dead, "takes no connection"), (&strict.url, "asks for a login"), (&with_login, "refuses that login")];
    for (proxy, fault) in table {
        let saved = Sandbox::new();
        saved.write_profile("settings.yml", &format!("outgoing:\n  proxies: {proxy}\n"));
        let mut exported = Sandbox::new();
        exported.set_env("all_proxy", proxy);
        let port = proxy.rsplit(':').next().unwrap();
        for (sandbox, cure) in [(saved, "proxy set URL"), (exported, "all_proxy")] {
            for page in ["http://pages.test/", "https://pages.test/"] {
                let said = sandbox.run(&["read", page]).fails("unreachable");
                assert_mentions(&said, &[port, fault, cure]);
                assert!(!said.contains("secret"), "{said}");
            }
        }
    }
}

#[test]
fn a_plain_port_without_a_scheme_is_told_the_address_that_works() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            drop(stream.write_all(&html("Plain").bytes()));
            drop(std::io::copy(&mut stream, &mut std::io::sink()));
        }
    });
    let sandbox = Sandbox::new();
    let said = read(&sandbox, &format!("{address}/x"), &[]).fails("unreachable");
    let advised = said.rsplit(' ').next().unwrap();
    assert_eq!(read(&sandbox, advised, &[]).ok()["markdown"], "Plain");
}

#[test]
fn a_certificate_is_a_lasting_fault_which_the_option_ca_file_cures() {
    let (port, authority) = tls::serve(|_| html("Inside"));
    let sandbox = Sandbox::new();
    let command = ["read", &format!("https://localhost:{port}/"), "--allow-host", "localhost"];
    let run = sandbox.run(&command);
    assert_mentions(&run.fails("unreachable"), &["will not help", "chain may be incomplete", "config set caFile"]);
    assert_eq!(run.lines().pop().unwrap().get("remedy"), None);

    let file = sandbox.path("authority.pem");
    sandbox::write(&file, &authority);
    sandbox.run(&["config", "set", "caFile", file.to_str().unwrap()]).ok();
    assert_eq!(sandbox.run(&command).ok()["markdown"], "Inside");
}

#[test]
fn headers_that_can_never_be_read_are_a_lasting_fault() {
    for reply in [html("x").header("Set-Cookie", &"x".repeat(200_000)), html("x").header("Content-Length", "many")] {
        let run = read_reply(reply);
        assert_mentions(&run.fails("unreachable"), &["will not help"]);
        assert_eq!(run.lines().pop().unwrap().get("remedy"), None);
    }
}
