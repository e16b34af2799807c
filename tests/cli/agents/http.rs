//! `mcp --listen`: the protocol, the token and the official clients.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::remote::{Remote, call, message, post};
use crate::provider::instance::{assert_mentions, healthy, using};
use crate::support::{Mock, Reply, Run, Sandbox, engine_and_settings};

const STATELESS: &str = "2026-07-28";
const REVISION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

fn site() -> Mock {
    Mock::new(|_| Reply::new(200, "Tea is a drink.").header("Content-Type", "text/plain"))
}

#[test]
#[ignore = "needs Node and the MCP SDKs"]
fn each_official_client_searches_and_reads_through_real_searxng() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = Sandbox::prepared(&settings);
    let site = site();
    sandbox.run(&["config", "set", "allowHosts", "127.0.0.1"]).ok();
    let remote = Remote::start(&sandbox);
    let node = Run::of(Command::new("node").args(["-p", "process.execPath"])).stdout;
    let calls = json!([{"query": "rust"}, {"url": site.url}]).to_string();
    for flavour in ["1", "2", "2-stateless"] {
        let mut client = sandbox.program(node.trim());
        client.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mcp/client.js"));
        let seen = Run::of(client.args([flavour, &calls, &remote.url, &remote.token])).ok();
        assert_eq!(seen["errors"], json!([]));
        assert_eq!(seen["results"][0]["structuredContent"]["sources"][0]["title"], "Result 1 for rust", "{seen:#}");
        assert_mentions(seen["results"][1]["structuredContent"]["markdown"].as_str().unwrap(), &["Tea is a drink."]);
    }
}

#[test]
fn no_token_a_wrong_one_and_a_foreign_origin_are_refused() {
    let instance = Mock::new(healthy);
    let sandbox = using(&instance.url, "");
    let remote = Remote::start(&sandbox);
    let token = &remote.token;
    let bearer = format!("Authorization: Bearer {token}\r\n");
    let port = remote.address().split(':').nth(1).unwrap();
    let search = call("web_search", json!({"query": "refused"})).to_string();
    for (headers, status) in [
        (String::new(), 401),
        ("Authorization: Bearer \r\n".into(), 401),
        (format!("Authorization: Bearer {token}0\r\n"), 401),
        (format!("Authorization: Bearer {}\r\n", &token[1..]), 401),
        (format!("Authorization: Basic {token}\r\n"), 401),
        (format!("{bearer}Origin: https://page.test\r\n"), 403),
        (format!("{bearer}Origin: http://server\r\n"), 403),
        (format!("{bearer}Origin: http://localhost.page.test:{port}\r\n"), 403),
        (format!("{bearer}Origin: http://localhost:1\r\n"), 403),
        (format!("{bearer}Origin: null\r\n"), 403),
    ] {
        let answer = remote.ask(&post(&headers, &search));
        assert_eq!(answer.status, status, "{headers}");
        assert_eq!(answer.head.contains("www-authenticate: bearer"), status == 401);
        remote.assert_serves();
    }
    assert!(instance.requests().iter().all(|request| !request.target.contains("refused")));
    let own = format!("authorization: bearer {token}\r\nOrigin: http://localhost:{port}\r\n");
    assert_eq!(remote.ask(&post(&own, &search)).status, 200);

    assert_eq!(remote.ask(&format!("GET /mcp?token={token} HTTP/1.1\r\nHost: server\r\n\r\n")).status, 401);
    let log = fs::read_to_string(sandbox.path("log")).unwrap();
    assert!(log.contains("with 401") && !log.contains(&token[1..]), "{log}");
}

#[test]
fn an_allowed_origin_gets_its_preflight_and_still_needs_the_token() {
    let instance = Mock::new(healthy);
    let sandbox = using(&instance.url, "");
    let remote = Remote::start(&sandbox);
    let origin = "Origin: tauri://localhost\r\n";
    let search = call("web_search", json!({"query": "tea"}));
    let refused = remote.ask(&remote.request(origin, &search));
    assert!(refused.status == 403 && refused.body.contains("allowOrigins") && !refused.head.contains("access-control"));

    sandbox.run(&["config", "set", "allowOrigins", "tauri://localhost"]).ok();
    let asked = "Access-Control-Request-Method: POST\r\nAccess-Control-Request-Headers: authorization, mcp-method";
    let preflight = remote.ask(&format!("OPTIONS /mcp HTTP/1.1\r\nHost: server\r\n{origin}{asked}\r\n\r\n"));
    assert_mentions(&preflight.head, &["allow-headers: authorization, mcp-method", "allow-methods: get, post"]);
    let answers =
        [preflight, remote.ask(&post(origin, &search.to_string())), remote.ask(&remote.request(origin, &search))];
    assert_eq!(answers.each_ref().map(|answer| answer.status), [204, 401, 200]);
    assert!(answers.iter().all(|answer| answer.head.contains("access-control-allow-origin: tauri://localhost\n")));
    assert_eq!(remote.ask(&remote.request("Origin: tauri://localhost.test\r\n", &search)).status, 403);
}

#[test]
fn a_remote_caller_cannot_read_a_private_address() {
    let site = site();
    let instance = crate::provider::instance::answering(&[json!({"results": [{"url": site.url}]})]);
    let sandbox = using(&instance.url, "");
    let remote = Remote::start(&sandbox);
    for url in [site.url.clone(), format!("http://localhost:{}/", site.port), format!("http://127.1:{}/", site.port)] {
        let result = remote.call("web_read", json!({"url": url, "allowHosts": "127.0.0.1"}));
        assert_mentions(&result.to_string(), &["\"isError\":true", "address_refused"]);
    }
    let result = remote.call("web_search", json!({"query": "tea", "read": 1}));
    assert_eq!(result["structuredContent"]["sources"][0]["readError"]["code"], "address_refused");
    assert!(site.requests().is_empty());
}

#[test]
fn each_kind_of_request_gets_the_status_that_the_protocol_names() {
    let sandbox = Sandbox::new();
    let remote = Remote::start(&sandbox);
    let bearer = format!("Authorization: Bearer {}\r\n", remote.token);
    let bare = |line: &str, headers: &str| format!("{line} HTTP/1.1\r\nHost: server\r\n{headers}\r\n");
    let naming =
        |revision| json!({"_meta": {REVISION_KEY: revision, "io.modelcontextprotocol/clientCapabilities": {}}});
    let stateless = |method| message(method, naming(STATELESS));
    let listing = |params| {
        remote.request(
            &format!("MCP-Protocol-Version: {STATELESS}\r\nMcp-Method: tools/list\r\n"),
            &message("tools/list", params),
        )
    };
    let repeating = |method| format!("MCP-Protocol-Version: {STATELESS}\r\nMcp-Method: {method}\r\n");
    for (request, status, code) in [
        (bare("GET /healthz", ""), 200, None),
        (bare("GET /sse", ""), 404, Some(-32602)),
        (bare("GET /mcp", &bearer), 405, Some(-32602)),
        (bare("DELETE /mcp/", &bearer), 405, Some(-32602)),
        (post(&bearer, "{"), 400, Some(-32700)),
        (post(&bearer, ""), 400, Some(-32602)),
        (post(&bearer, "[]"), 400, Some(-32600)),
        (post(&bearer, r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#), 202, None),
        (remote.request("", &message("ping", json!({}))), 200, None),
        (remote.request("", &message("ping", json!([1]))), 200, None),
        (remote.request("", &message("resources/list", json!({}))), 200, Some(-32601)),
        (remote.request("MCP-Protocol-Version: 1999-01-01\r\n", &message("ping", json!({}))), 400, Some(-32022)),
        (remote.request(&repeating("tools/list"), &stateless("tools/list")), 200, None),
        (remote.request(&repeating("resources/list"), &stateless("resources/list")), 404, Some(-32601)),
        (remote.request(&repeating("ping"), &stateless("tools/list")), 400, Some(-32020)),
        (remote.request("", &stateless("tools/list")), 400, Some(-32020)),
        (remote.request(&repeating("ping"), &stateless("ping")), 404, Some(-32601)),
        (remote.request(&repeating("initialize"), &stateless("initialize")), 404, Some(-32601)),
        (listing(naming("2099-01-01")), 400, Some(-32020)),
        (listing(json!({})), 400, Some(-32602)),
        (listing(json!({"_meta": {REVISION_KEY: STATELESS}})), 400, Some(-32602)),
    ] {
        let answer = remote.ask(&request);
        let found = serde_json::from_str::<Value>(&answer.body).ok().and_then(|reply| reply["error"]["code"].as_i64());
        assert_eq!((answer.status, found), (status, code), "{request}\n{answer:?}");
    }
}

#[test]
fn a_second_process_goes_on_where_the_first_began() {
    let instance = Mock::new(healthy);
    let sandbox = using(&instance.url, "");
    let [first, second] = [(); 2].map(|()| Remote::start(&sandbox));
    for (client, has_json) in [("qwen-cli-mcp-client-searxng", false), ("claude-code", true)] {
        let greeted = first.ask(&first.request("", &message("initialize", json!({"clientInfo": {"name": client}}))));
        let session = greeted.head.lines().find(|line| line.starts_with("mcp-session-id"));
        let session = session.map(|line| format!("{line}\r\n")).unwrap_or_default();
        let found = second.ask(&first.request(&session, &call("web_search", json!({"query": "tea"})))).json();
        assert_mentions(found["result"]["content"][0]["text"].as_str().unwrap(), &["Result 1 for tea"]);
        assert_eq!(found["result"].get("structuredContent").is_some(), has_json);
    }
}

#[test]
fn the_token_is_made_once_and_kept_from_others() {
    let mut sandbox = Sandbox::new();
    let print = |sandbox: &Sandbox| sandbox.command(&["mcp", "--print-token"]).stdout(Stdio::piped()).spawn().unwrap();
    let together = [(); 4].map(|()| print(&sandbox)).map(|child| child.wait_with_output().unwrap().stdout);
    assert!(together.iter().all(|token| token.len() == 65 && *token == together[0]));
    assert_eq!(sandbox.profile("token.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    for (text, code) in [("{", "invalid_config"), (r#"{"format": 2, "token": "a"}"#, "newer_format")] {
        sandbox.write_profile("token.json", text);
        sandbox.run(&["mcp", "--listen", "0"]).fails(code);
        assert_eq!(fs::read_to_string(sandbox.profile("token.json")).unwrap(), text);
    }
    sandbox.set_env("SEARXNG_BOOTSTRAP_TOKEN", "\"from-the-variable\"\r\n");
    assert_eq!(sandbox.run(&["mcp", "--print-token"]).ok()["token"], "from-the-variable");
    sandbox.set_env("SEARXNG_BOOTSTRAP_TOKEN", "two SECRET words");
    assert!(!sandbox.run(&["mcp", "--listen", "0"]).fails("invalid_config").contains("SECRET"));
}

#[test]
fn it_prints_lines_to_paste_without_the_token_and_names_a_bad_address() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["mcp", "--listen", "localhost:0"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().take(4).map(Result::unwrap).collect::<Vec<_>>();
    let url = lines[0].rsplit(' ').next().unwrap().to_owned();
    let remote = Remote { child, url, token: String::new() };
    assert_mentions(&lines[2], &["claude mcp add", &remote.url, "${SEARXNG_BOOTSTRAP_TOKEN}"]);
    assert_mentions(&lines[3], &["codex mcp add", &remote.url]);
    assert!(!lines.concat().contains(sandbox.run(&["mcp", "--print-token"]).ok()["token"].as_str().unwrap()));

    sandbox.run(&["mcp", "--listen", &remote.url]).fails("port_in_use");
    for address in ["127.0.0.1", "70000", "127.0.0.1:port"] {
        assert_mentions(&sandbox.run(&["mcp", "--listen", address]).fails("usage"), &["0.0.0.0:8900"]);
    }
}
