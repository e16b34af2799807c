use std::path::Path;

use serde_json::{Map, Value, json};

use super::file::ClientFile;
use super::table::CLIENTS;

const JSON: &[&str] = &[
    "",
    "\n",
    "// nothing yet",
    "{}",
    "{\n}\n",
    "{ // mine\n}",
    r#"{"theme":"dark","mcpServers":{"git":{"command":"uvx"}}}"#,
    "{\n  \"mcpServers\": {}\n}\n",
    "{\n\t\"mcpServers\": { /* none */ },\n}\n",
    "// top\n{ // beside\n    // above\n    \"mcpServers\": { // too\n        \"git\": {\"args\": [1e3, 1.0,]}, // é\n    },\n}",
    "{\n  \"mcpServers\": {\"old\": {}},\n  \"mcpServers\": {\n    \"new\": {}\n  }\n}\n",
    "{\n  \"projects\": {\"C:\\\\a\": {\"mcpServers\": {\"searxng\": {}}}},\n  \"id\": 123456789012345678901234567890\n}\n",
];
const TOML: &[&str] = &[
    "",
    "# nothing yet",
    "model = 'o'  # é\n\n[projects.'C:\\a']\ntrust_level = \"trusted\"",
    "[mcp_servers.git]\ncommand = \"uvx\"\n\n[tui]\nat = 1979-05-27\nratio = nan\n",
    "[mcp_servers]\ngit = { command = \"uvx\" }\n",
    "mcp_servers.git.command = \"uvx\"\n",
    "mcp_servers = {}\n",
    "mcp_servers = { git = { command = \"uvx\" } } # inline\n",
];

fn fields() -> Map<String, Value> {
    let fields = json!({"command": "C:\\Users\\张 \"O'Neil\"\\a.exe", "args": ["mcp", "--home", "a\tb"]});
    fields.as_object().unwrap().clone()
}

fn parse(client: &str, bytes: impl Into<Vec<u8>>) -> crate::error::Result<ClientFile> {
    ClientFile::parse(CLIENTS.iter().find(|known| known.name == client).unwrap(), Path::new("file"), bytes.into())
}

/// As saved on Unix, on Windows, with a byte order mark, and in a Windows code page.
fn saved_forms(text: &str) -> [Vec<u8>; 4] {
    let crlf = text.replace('\n', "\r\n");
    let latin = crlf.chars().map(|letter| letter as u8).collect();
    [text.into(), format!("\u{feff}{crlf}").into(), crlf.into(), latin]
}

#[test]
fn every_byte_is_kept_and_comes_back() {
    let samples = JSON.iter().map(|text| ("gemini", text)).chain(TOML.iter().map(|text| ("codex", text)));
    for (client, text) in samples {
        for bytes in saved_forms(text) {
            let file = parse(client, bytes.clone()).unwrap();
            let (edited, inserted) = file.with_entry(&fields()).expect(text);
            assert_eq!(edited.entry(), Some(&json!(fields())), "{text}");
            if bytes.contains(&b'\r') {
                assert!(!inserted.replace("\r\n", "").contains('\n'), "{inserted:?}");
            }
            assert_eq!(edited.without_entry(&inserted).unwrap().bytes, bytes, "{text}");
            assert_eq!(edited.without_entry("").expect(text).entry(), None, "{text}");
            assert_eq!(edited.with_words(0, &["b".into()]).unwrap().entry().unwrap()["command"], "b");
        }
    }
}

#[test]
fn the_entry_follows_the_files_indentation_and_moves_no_comment() {
    let file = parse("gemini", "{\n\t\"mcpServers\": { // mine\n\t\t\"git\": {}\n\t}\n}").unwrap();
    let (edited, _) = file.with_entry(json!({"command": "a"}).as_object().unwrap()).unwrap();
    let expected =
        "{\n\t\"mcpServers\": { // mine\n\t\t\"searxng\": {\n\t\t\t\"command\": \"a\"\n\t\t},\n\t\t\"git\": {}\n\t}\n}";
    assert_eq!(String::from_utf8(edited.bytes).unwrap(), expected);
}

#[test]
fn an_entry_that_the_client_moved_or_extended_is_cut_alone() {
    let rows = [
        (
            "gemini",
            "{\"mcpServers\": {\n  \"a\": {}, // first\n  \"searxng\": {\"trust\": true}\n}}",
            "{\"mcpServers\": {\n  \"a\": {} // first\n}}",
        ),
        (
            "gemini",
            "{\"mcpServers\": { // mine\n  \"searxng\": {}, \"a\": {}}}",
            "{\"mcpServers\": { // mine\n   \"a\": {}}}",
        ),
        (
            "codex",
            "[mcp_servers.searxng]\nargs = [\n  'a',\n]\n# mine\n[tui]\na = 1\n[mcp_servers.searxng.tools.b]\nc = 2\n",
            "# mine\n[tui]\na = 1\n",
        ),
        ("codex", "[mcp_servers]\nsearxng.command = 'a'\nb.command = 'c'\n", "[mcp_servers]\nb.command = 'c'\n"),
        ("codex", "mcp_servers = { a = {}, searxng = {} }", "mcp_servers = { a = {} }"),
    ];
    for (client, before, after) in rows {
        let cut = parse(client, before).unwrap().without_entry("no longer there").unwrap();
        assert_eq!(String::from_utf8(cut.bytes).unwrap(), after);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_its_line() {
    let deep = "[".repeat(100_000);
    let rows = [
        ("gemini", "{\n  \"a\": 1\n  \"b\": 2\n}", "line 2"),
        ("gemini", "{\n  \"a\": \"C:\\Users\"\n}", "line 2"),
        ("gemini", "{\n\n  \"mcpServers\": []\n}", "line 3: mcpServers must be"),
        ("gemini", "[]", "line 1"),
        ("gemini", "{\0}\0", "UTF-16"),
        ("gemini", &deep, "line 1"),
        ("codex", "a = 1\nb = \"C:\\Users\"\n", "line 2"),
        ("codex", "a = 1\n[[mcp_servers]]\n", "line 2: mcp_servers must be"),
        ("codex", &format!("a = {deep}"), "line 1"),
    ];
    for (client, text, expected) in rows {
        let message = parse(client, text).err().expect(text).message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn long_values_and_cut_emoji_change_nothing() {
    let long = format!("[{}0]", r#""\ud83d \\ud83d \ude00 \ud83d\ude00","#.repeat(1000));
    for text in [
        format!(r#"{{"a": {long}, "mcpServers": {{"b": {{"c": "\ud83d"}}}}, "d": {long}}}"#),
        format!("{{\n  \"a\": {long},\n  \"b\": \"\\ud83d\\ud83d\\ude00\"\n}}"),
        format!("// mine\n{{\"a\": {long}, \"mcpServers\": {{}}}}"),
    ] {
        for bytes in saved_forms(&text) {
            let (edited, inserted) = parse("claude", bytes.clone()).unwrap().with_entry(&fields()).unwrap();
            assert_eq!(edited.bytes.len(), bytes.len() + inserted.len());
            assert_eq!(edited.with_words(1, &["b".into()]).unwrap().entry().unwrap()["args"][0], "b");
            assert!(edited.without_entry(&inserted).unwrap().bytes == bytes);
        }
    }
    let broken = format!("{{\"a\": [{}0],\n\"mcpServers\": []}}", "0,\n".repeat(10_000));
    assert!(parse("claude", broken).err().unwrap().message.contains("line 10002"));
}
