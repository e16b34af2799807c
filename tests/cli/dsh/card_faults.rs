//! The card in Chromium, when something is wrong: it says what, where it can be mended, in the user's language.

use std::fs;
use std::net::TcpListener;
use std::path::Path;

use serde_json::json;

use super::browser::Browser;
use super::host::Machine;
use super::web::Web;
use crate::support::sandbox::write;
use crate::support::{Mock, Reply, free_port, text, wait_until};

#[test]
#[ignore = "needs DSH and Chromium"]
fn each_fault_is_worded_at_its_field_and_its_advice_cures() {
    let machine = Machine::prepared();
    let own = machine.sandbox.path("own.yml");
    fs::copy(machine.sandbox.profile("settings.yml"), &own).unwrap();
    machine.sandbox.run(&["config", "set", "settings", text(&own)]).ok();
    machine.connect_local("web");
    let web = machine.web();
    let page = &mut Browser::new(&machine);
    page.run(&["open", &web.login_url, "en-US"]);
    page.run(&["open", &web.login_url, "zh-CN"]);
    page.press("测试搜索");
    page.see("Result 1 for SearXNG");

    only_the_wrong_field_is_blamed(page);
    a_long_query_is_to_be_shortened(page);
    a_dead_proxy_is_named_at_its_field(page);
    a_paid_search_names_the_dead_proxy(&web);
    page.run(&["tab", "en-US"]);
    an_edit_in_one_tab_keeps_the_others_draft(page, &machine);
    the_reader_says_where_pages_go_and_gives_its_route_back(page, &machine, &web);
    an_instance_is_checked_and_gets_no_edit_of_the_local_file(page, &machine, &own);
    a_route_that_cannot_be_restored_names_its_file(page, &machine);
    assert_eq!(page.run(&["faults"]), json!([]));
}

fn only_the_wrong_field_is_blamed(page: &mut Browser) {
    let busy = TcpListener::bind("127.0.0.1:0").unwrap();
    let busy_port = busy.local_addr().unwrap().port().to_string();
    page.unfold("搜索选项");
    for (label, name, value, said) in [
        ("本地端口", "port", "-1", "请填写 0 到 65535 之间的整数"),
        ("本地端口", "port", &busy_port, "此端口已被其他程序占用"),
        ("限定引擎", "engines", "mokc", "你要填的是“mock”吗"),
        ("结果语言", "language", "xx", "这不是语言代码"),
        ("实例地址", "baseURL", "https://me:secret@search.test", "实例认证"),
    ] {
        page.fill("结果语言", "de");
        page.fill(label, value);
        page.press("保存");
        page.see(said);
        page.run(&["focused", &format!("[name={name}][aria-invalid]")]);
        assert_eq!(page.run(&["count", ".sxb [aria-invalid]"]), 1, "{label}");
        page.shoot(&format!("field-{name}"));
        page.press("放弃修改");
    }
    page.unfold("搜索选项");
}

fn a_long_query_is_to_be_shortened(page: &mut Browser) {
    page.fill("测试关键词", &"长".repeat(5000));
    page.press("测试搜索");
    page.see("关键词最多 2000 个字符");
    page.see("请缩短为几个关键词");
}

fn a_dead_proxy_is_named_at_its_field(page: &mut Browser) {
    page.unfold("SearXNG 出站代理");
    page.fill("出站代理", &format!("http://127.0.0.1:{}", free_port()));
    page.press("保存");
    page.see("或点击“移除代理”");
    assert!(!page.text().contains("searxng-bootstrap"));
    assert_eq!(page.run(&["axe"]), json!([]));
}

fn a_paid_search_names_the_dead_proxy(web: &Web) {
    web.act("allowSearchFallback", json!({"allowed": true}));
    let told = web.search("paid")["content"].to_string();
    assert!(told.contains("may charge a fee") && told.contains("outgoing proxy"), "{told}");
}

fn an_edit_in_one_tab_keeps_the_others_draft(page: &mut Browser, machine: &Machine) {
    page.unfold("Search options");
    page.fill("Language", "fr");
    machine.sandbox.run(&["config", "set", "engines", "mock"]).ok();
    wait_until("the other field follows", || page.run(&["count", ".sxb [name=engines][value=mock]"]) == 1);
    page.press("Save");
    page.see("Saved");
    let saved = machine.sandbox.run(&["config", "list"]).ok()["values"].take();
    assert_eq!(json!([saved["language"], saved["engines"]]), json!(["fr", ["mock"]]));
    page.unfold("Search options");
}

fn the_reader_says_where_pages_go_and_gives_its_route_back(page: &mut Browser, machine: &Machine, web: &Web) {
    const READER: &str = "Read pages for web_fetch with this plugin";
    let wait_for_route = |wanted: &str| {
        wait_until(wanted, || web.ask("state", json!({}))["result"]["route"]["live"]["fetch"] == wanted);
    };
    let patch_before = machine.patch("web");
    page.unfold("Page reader");
    page.tick(READER);
    page.press("Change routes");
    wait_for_route("searxng-http");
    page.see("which SearXNG’s settings name");
    page.tick("Use a browser for pages that need scripts");
    wait_until("it is saved", || machine.sandbox.run(&["config", "get", "browser"]).ok()["value"] == "auto");
    let intranet = format!("{}/?q=intranet", machine.engine.url);
    web.wait_for_our_route();
    assert!(web.fetch(&intranet)["message"].to_string().contains("Allowed private hosts under Page reader"));
    page.fill("Allowed private hosts", "127.0.0.1");
    page.press("Save");
    page.see("Saved");
    web.act("setProxy", json!({}));
    assert!(web.fetch(&intranet)["body"].to_string().contains("Result 1 for intranet"));
    page.shoot("reader");
    page.tick(READER);
    wait_for_route("http");
    assert_eq!(machine.patch("web"), patch_before);
    page.unfold("Page reader");
}

fn a_route_that_cannot_be_restored_names_its_file(page: &mut Browser, machine: &Machine) {
    let row = "- id: web\n  config: {searchProvider: deepseek-official, fetchProvider: http}\n";
    write(&machine.sandbox.path("dsh/cordis.patch.yml"), row);
    page.see("The route cannot be changed from here");
    page.see("dsh/cordis.patch.yml");
    page.see("searchProvider: searxng");
    assert!(!page.text().contains("Restore plugin routes"));
}

fn an_instance_is_checked_and_gets_no_edit_of_the_local_file(page: &mut Browser, machine: &Machine, own: &Path) {
    let instance =
        Mock::new(|_| Reply::json(&json!({"engines": [{"name": "bing", "categories": ["general"], "enabled": true}]})));
    let before = fs::read(own).unwrap();
    page.unfold("Search options");
    page.fill("Endpoint", &instance.url);
    page.press("Save");
    page.see("SearXNG has no engine “mock”");
    page.run(&["focused", "[name=engines][aria-invalid]"]);
    page.fill("Only these engines", "");
    page.press("Save");
    page.see("Searches go to this instance");
    page.unfold("Engines");
    page.see("settings file is not known here");
    assert!(!page.text().contains("outgoing proxy\n") && page.run(&["count", ".sxb button:text-is('Apply')"]) == 0);
    for args in [&["proxy", "set", &instance.url][..], &["engines", "apply", "bing"]] {
        assert!(machine.sandbox.run(args).fails("invalid_config").contains("named for"));
    }
    assert_eq!(fs::read(own).unwrap(), before);

    let editable = || machine.sandbox.run(&["config", "list"]).ok()["editable"].take();
    machine.sandbox.run(&["config", "set", "settings", text(own)]).ok();
    assert_eq!(editable(), true);
    machine.sandbox.run(&["config", "set", "baseURL", &machine.engine.url]).ok();
    assert_eq!(editable(), false);
    machine.sandbox.run(&["config", "set", "baseURL", &instance.url]).ok();
    assert_eq!(editable(), true);
}
