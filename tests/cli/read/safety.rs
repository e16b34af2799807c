//! What a misled model cannot reach, and what a site never learns. `read/address.rs` has the rules' own tests.

mod behind_proxy;

use serde_json::json;

use super::{html, read};
use crate::provider::client::Client;
use crate::provider::instance::{assert_mentions, dead};
use crate::support::{Mock, Reply, Sandbox};

#[test]
fn a_private_address_is_read_only_once_the_user_allows_it() {
    let site = Mock::new(|_| html("Private"));
    let sandbox = Sandbox::new();
    for host in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"] {
        sandbox.run(&["read", &format!("http://{host}:{}/", site.port)]).fails("address_refused");
    }
    let mut client = Client::of(&sandbox, &["mcp"]);
    let call = json!({"name": "web_read", "arguments": {"url": site.url, "allowHosts": ["127.0.0.1"]}});
    assert_mentions(&client.call("tools/call", call.clone()).to_string(), &["address_refused", "Only the user"]);
    Client::rpc(&sandbox).fails("read", json!({"url": site.url, "allowHosts": ["127.0.0.1"]}), "usage");
    assert!(site.requests().is_empty());

    sandbox.run(&["config", "set", "allowHosts", "127.0.0.1"]).ok();
    assert_eq!(client.call("tools/call", call.clone())["structuredContent"]["markdown"], "Private");
    sandbox.run(&["config", "unset", "allowHosts"]).ok();
    assert_eq!(client.call("tools/call", call)["isError"], true);
}

#[test]
fn each_redirect_is_checked() {
    let inner = Mock::new(|_| html("Private"));
    let target = inner.url.clone();
    let outer = Mock::new(move |request| match request.path() {
        "/header" => Reply::new(302, "").header("Location", &target),
        "/meta" => html(format!("<meta http-equiv=Refresh content='0; URL={target}'>Moved")),
        _ => Reply::new(301, "").header("Location", "ftp://127.0.0.1/"),
    });
    let sandbox = Sandbox::new();
    let only_outer = format!("127.0.0.1:{}", outer.port);
    for path in ["header", "meta", "scheme"] {
        sandbox.run(&["read", &format!("{}/{path}", outer.url), "--allow-host", &only_outer]).fails("address_refused");
    }
    assert!(inner.requests().is_empty());
    for path in ["header", "meta"] {
        assert_eq!(read(&sandbox, &format!("{}/{path}", outer.url), &[]).ok()["url"], format!("{}/", inner.url));
    }
}

#[test]
fn no_credential_is_sent() {
    let site = Mock::new(|request| match request.path() {
        "/" => Reply::new(302, "").header("Location", "/next"),
        _ => html("Hello"),
    });
    let mut sandbox = Sandbox::new();
    sandbox.set_env("SEARXNG_BASE_URL", &site.url);
    sandbox.set_env("SEARXNG_API_KEY", "secret");
    let page = read(&sandbox, &site.url.replace("//", "//me:secret@"), &[]).ok();
    assert_eq!(page["url"], format!("{}/next", site.url));
    for request in site.requests() {
        let mut names: Vec<_> = request.headers.keys().collect();
        names.sort();
        assert_eq!(names, ["accept", "accept-encoding", "host", "user-agent"]);
    }
}

#[test]
fn searxngs_proxy_comes_before_the_environments_and_is_never_bypassed() {
    let [site, of_shell, of_searxng] = ["Direct", "Shell", "SearXNG"].map(|text| Mock::new(move |_| html(text)));
    let mut sandbox = Sandbox::new();
    sandbox.set_env("http_proxy", &of_shell.url);
    let public = ["read", "http://pages.test/a", "--allow-host", "pages.test"];
    assert_eq!(sandbox.run(&public).ok()["markdown"], "Shell");

    sandbox.set_env("no_proxy", "*");
    let use_proxy =
        |url: &str| sandbox.write_profile("settings.yml", &format!("outgoing:\n  proxies:\n    all://: [{url}]\n"));
    use_proxy(&of_searxng.url);
    assert_eq!(sandbox.run(&public).ok()["markdown"], "SearXNG");
    sandbox.run(&["read", &site.url]).fails("address_refused");
    assert_eq!(of_searxng.requests().iter().map(|request| &request.target).collect::<Vec<_>>(), [public[1]]);

    let (_socket, url) = dead();
    use_proxy(&url.replace("//", "//me:secret@"));
    let said = sandbox.run(&public).fails("unreachable");
    assert!(said.contains("through the proxy") && !said.contains("secret"), "{said}");
    sandbox.write_profile("settings.yml", "outgoing: [");
    read(&sandbox, &site.url, &[]).fails("invalid_settings");
    assert!(site.requests().is_empty());
}

#[test]
fn the_option_read_takes_reading_from_mcp_and_rpc() {
    let site = Mock::new(|_| html("Hello"));
    let sandbox = Sandbox::new();
    sandbox.write_profile("config.yml", "read: false\nallowHosts: 127.0.0.1\n");
    let mut client = Client::of(&sandbox, &["mcp"]);
    let told = json!([client.call("initialize", json!({})), client.call("tools/list", json!({}))]).to_string();
    assert!(!told.contains("web_read") && !told.contains("\"read\"") && !told.contains("read=3"), "{told}");
    assert_eq!(client.call("tools/call", json!({"name": "web_read", "arguments": {"url": site.url}}))["isError"], true);
    let mut client = Client::rpc(&sandbox);
    client.fails("read", json!({"url": site.url}), "usage");
    client.fails("search", json!({"query": "tea", "read": 1}), "usage");
    assert!(site.requests().is_empty());
    sandbox.run(&["read", &site.url]).ok();
}
