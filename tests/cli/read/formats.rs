//! What each kind of page becomes.

use super::{gzip, html, markdown_of, prose, read_reply, typed};
use crate::provider::instance::assert_mentions;
use crate::support::Reply;

#[test]
fn an_article_loses_its_surroundings_and_keeps_its_structure() {
    let page = format!(
        r#"<title>Tea &amp; more</title><base href="https://example.org/docs/">
        <nav><a href="/">Home</a></nav><div class="cookie-notice">We use cookies, as every site does these days.</div>
        <article><h1>Brewing<a href='#top'>¶</a></h1>
        <p>Set <code>max_temp</code> or snake_case to 10<sup>2</sup>, as <a href="guide (new)">the <b>guide</b></a> says.</p>
        <pre class="language-python"><span class="ln">1</span><div>def brew():</div><div>    return "```"</div></pre>
        <table><tr><th>Tea</th><th>Heat</th></tr><tr><td rowspan=2>Green</td><td>70|80</td></tr><tr><td><p>75</p></td></tr></table>
        <ol start=3><li>Boil<ul><li>Slowly</li></ul></li><li>Pour</li></ol><blockquote>Wait.<br>Sip.</blockquote>
        {}<div class="share"><a href="/share">Share this</a></div></article>
        <div id="comments"><p>First! What a fine article this is, and how much I enjoyed it.</p></div><footer>Imprint</footer>"#,
        prose(12)
    );
    let page = read_reply(html(page)).ok();
    assert_eq!((&page["title"], &page["contentType"]), (&"Tea & more".into(), &"text/html".into()));
    let (structure, rest) = page["markdown"].as_str().unwrap().split_once("\n\nParagraph 0").unwrap();
    let expected = "# Brewing\n\n\
        Set `max_temp` or snake_case to 10^2, as [the **guide**](https://example.org/docs/guide%20%28new%29) says.\n\n\
        ````python\ndef brew():\n    return \"```\"\n````\n\n\
        | Tea | Heat |\n|---|---|\n| Green | 70\\|80 |\n| Green | 75 |\n\n\
        3. Boil\n   - Slowly\n4. Pour\n\n> Wait.\n> Sip.";
    assert_eq!(structure, expected);
    assert!(rest.ends_with("Paragraph 11 goes on for a while, as prose does, and says little of note."), "{rest}");
}

#[test]
fn a_thread_keeps_its_answers_and_a_table_for_layout_is_no_table() {
    let post = |text: &str| {
        format!(
            "<tr class='comment postbody'><td>Member</td><td><p>{text}</p><table><tr><td><a href=/reply>Reply</a></table>"
        )
    };
    let answers = ["Use cooler water, at about eighty degrees.", "Steep it for less time.", "Thanks, that helped."];
    let page =
        format!("<h1>Why is my tea bitter?</h1><table>{}{}</table>", post(&prose(4)), answers.map(post).concat());
    let markdown = markdown_of(html(page));
    assert_mentions(&markdown, &answers);
    assert!(markdown.contains("Paragraph 3") && !markdown.contains('|') && !markdown.contains("Reply"), "{markdown}");
}

#[test]
fn what_scripts_and_styles_would_arrange_is_arranged() {
    let page = "<main><p>Before.</p><template id=B:1></template><p>After.</p>\
        <table><tr><th>Tea<th class=comment>Hot<tr><td class=author>Green<td><svg aria-label=Yes></svg></table></main>\
        <div hidden id=S:1><pre><div>1</div><div>boil()</div><div>2</div><div>pour()</div></pre></div>";
    let expected = "Before.\n\n```\nboil()\npour()\n```\n\nAfter.\n\n| Tea | Hot |\n|---|---|\n| Green | Yes |";
    assert_eq!(markdown_of(html(page)), expected);
}

#[test]
fn each_declared_charset_is_decoded() {
    let gbk = |before: &str| [before.as_bytes(), b"<p>\xc2\xcc\xb2\xe8</p>"].concat();
    let utf16: Vec<u8> = "\u{feff}<p>绿茶".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let late = format!("<!--{}--><meta http-equiv=Content-Type content='text/html; charset=gb2312'>", " ".repeat(5000));
    for reply in [
        typed("text/html; charset=\"GBK\"", gbk("<meta charset=utf-8>")),
        html(gbk("<meta charset=gbk>")),
        html(gbk(&late)),
        typed("text/html; charset=latin1", utf16),
        typed("text/plain;charset=big5", *b"\xba\xf1\xaf\xf9"),
        html(gzip("<p>绿茶".as_bytes())).header("Content-Encoding", "gzip"),
        Reply::new(200, "<!DOCTYPE html><p>绿茶"),
    ] {
        assert_eq!(markdown_of(reply).replace('綠', "绿"), "绿茶");
    }
}

#[test]
fn text_and_json_stay_as_they_are_without_control_characters() {
    assert_eq!(markdown_of(typed("application/ld+json", r#"{"a": "<b>"}"#)), r#"{"a": "<b>"}"#);
    assert_eq!(markdown_of(typed("text/plain", "  a\x1b[31m\r\n\tb\u{202e}\u{e0041}\0")), "  a[31m\n\tb");
    let page = read_reply(typed("text/markdown", "# Notes\n\nSee [more](//example.org/more).")).ok();
    assert_eq!(page["title"], "Notes");
    assert_eq!(page["markdown"], "# Notes\n\nSee [more](http://example.org/more).");
    assert_mentions(&page["notices"].to_string(), &["third party"]);
}
