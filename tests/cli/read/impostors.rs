//! Something else, or a part, does not pass for the page.

use super::*;
use crate::provider::instance::assert_mentions;

#[test]
fn a_bot_check_is_told_by_its_markup_title_or_header() {
    let anubis = format!("<title>Oh noes!</title><script id=anubis_challenge>{{}}</script>{}", prose(25));
    for reply in [
        html(anubis.clone()),
        Reply::new(401, anubis),
        html(format!("<title>Making sure you&#39;re not a bot!</title>{}", prose(15))),
        html("<title>Client Challenge</title><noscript>JavaScript is disabled in your browser.</noscript>"),
        Reply::new(202, "").header("x-amzn-waf-action", "challenge"),
    ] {
        assert_mentions(&read_reply(reply).fails("page_failed"), &["bot check"]);
    }
    assert_mentions(&markdown_of(html(format!("<title>Client Challenge</title>{}", prose(80)))), &["Paragraph 79"]);
}

#[test]
fn a_search_that_scripts_carry_out_is_said() {
    let page = "<script src=searchtools.js></script><div role=main><h1>Search</h1>\
        <p>Searching for several words only shows matches that contain all of them.\
        <form><input name=q></form><div id=search-results></div></div>";
    assert_mentions(&read_reply(html(page)).ok()["notices"].to_string(), &["JavaScript"]);
}

#[test]
fn the_notice_of_what_was_left_out_leads_to_it() {
    let page = format!("<article>{}</article><div id=comments>{}<p>Thanks.</div>", prose(30), prose(10));
    let site = Mock::raw(move |_, stream| drop(std::io::Write::write_all(stream, &html(page.clone()).bytes())));
    let sandbox = Sandbox::new();
    let main = read(&sandbox, &format!("{}/tea", site.url), &[]).ok();
    assert_mentions(&main["notices"].to_string(), &["left out", "add #whole-page to the address"]);
    assert!(!main["markdown"].to_string().contains("Thanks."));

    let whole = read(&sandbox, &format!("{}/tea#whole-page", site.url), &[]).ok();
    assert_mentions(&whole["markdown"].to_string(), &["Paragraph 29", "Thanks."]);
    assert_eq!(whole["notices"].as_array().unwrap().len(), 1, "{whole}");
}
