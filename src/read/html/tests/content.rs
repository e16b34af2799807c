//! No part of the content is lost, and nothing else passes for it.

use super::*;

#[test]
fn a_section_stays_whatever_its_subject() {
    for id in ["login", "sharing-files", "cookies", "pagination", "comments"] {
        let expected = "## Topic\n\nHow it works.";
        assert_rows(&[
            (&format!("<div class=section id={id}><h2>Topic</h2><p>How it works.</div>"), expected),
            (&format!("<section id={id}><h2>Topic</h2><p>How it works.</section>"), expected),
            (&format!("<h2 id={id}>Topic</h2><p>How it works."), expected),
        ]);
    }
    assert_rows(&[("<h2><a class=toc-backref href=#id1>Topic</a><a href=#topic>¶</a></h2>", "## Topic")]);
}

#[test]
fn captions_notes_and_sidebars_of_prose_stay() {
    let sidebar = "Tea came to Europe by sea, and was at first sold by chemists as a remedy for nearly everything.";
    assert_rows(&[
        ("<figure><img src=a.png><figcaption>A pot, in 1850.</figcaption></figure>", "A pot, in 1850."),
        ("<aside class=footnote role=doc-footnote><p>[1] Or less.</aside>", "[1] Or less."),
        (&format!("<div class=sidebar><h3>History</h3><p>{sidebar}</div>"), &format!("> ### History\n>\n> {sidebar}")),
        ("<aside><a href=/a>Other teas</a> <a href=/b>Shop</a></aside>", ""),
    ]);
    let page = format!(
        "<main>{}<p>Boil it.<a href=#n1>1</a></main><aside><ol><li id=n1>Or nearly.</ol><p>Buy our book.</aside>",
        prose(8)
    );
    assert!(read(&page).markdown().ends_with("1. Or nearly."));
}

#[test]
fn small_print_stays_unless_it_belongs_to_furniture() {
    assert_rows(&[
        ("<p class=price-disclaimer>The offer ends in May.", "The offer ends in May."),
        ("<details class=disclosure><summary>Weight</summary>2 kg</details>", "Weight\n: 2 kg"),
        ("<div class=ad-disclaimer>Advertisement</div>", ""),
        ("<form><p class=disclaimer>You agree to our terms.</form>", ""),
    ]);
}

#[test]
fn small_print_is_the_content_only_of_a_page_with_no_other() {
    let offer = "<h2>Green tea</h2><p>From $5 a tin, picked in spring and sent within the week.";
    let links = "<p><a href=/shops>Find a shop near you</a>".repeat(60);
    let terms = "<li class=disclaimer>Prices may change at any time, and no offer can be joined with another.";
    let text =
        |other: &str| text_of(&read(&format!("<div>{other}</div><div>{links}</div><ul>{}</ul>", terms.repeat(40))));
    assert!(text(&offer.repeat(8)).contains("From $5 a tin"));
    assert!(text("<p>We are open from Monday to Friday, from nine to five.").contains("Prices may change"));
}

#[test]
fn teasers_are_not_the_end_of_the_article() {
    let teaser = |number| {
        format!(
            "<div><h3><a href=/story/{number}>Story {number}</a></h3><p>Its first words go on for a line or so, and then…</div>"
        )
    };
    let page = format!("<main><h1>Tea</h1>{}<h2>More</h2>{}</main>", prose(20), [1, 2, 3].map(teaser).concat());
    assert!(
        read(&page).markdown().ends_with("Paragraph 19 goes on for a while, as prose does, and says little of note.")
    );
}

#[test]
fn the_first_page_of_a_book_keeps_its_contents() {
    let entry = |number| {
        format!("<dt><a href={number}.html>Chapter {number}</a><dd><dl><dt><a href={number}a.html>Start</a></dl>")
    };
    let entries: String = (1..=30).map(entry).collect();
    let document =
        read(&format!("<h1>Manual</h1><div>{}</div><div class=toc><dl class=toc>{entries}</dl></div>", prose(3)));
    assert_eq!(document.markdown().matches("](https://example.org/docs/").count(), 60);
    assert!(text_of(&document).ends_with("- Chapter 30\n  - Start"));
}

#[test]
fn a_set_of_frames_leads_to_them() {
    let document = read("<frameset><frame name=menu src=menu.html><frame src=/main.html></frameset>");
    assert_eq!(
        document.markdown(),
        "- menu: https://example.org/docs/menu.html\n- Frame: https://example.org/main.html"
    );
    assert!(document.notices[0].contains("frames"));
}

#[test]
fn the_links_of_llms_txt_can_be_followed() {
    let file = download("https://example.org/llms.txt", "text/plain", b"- [Guide](docs/guide.md): Start here");
    assert_eq!(document::of(&file).unwrap().markdown(), "- [Guide](https://example.org/docs/guide.md): Start here");
}

#[test]
fn much_prose_left_out_is_said_with_its_share() {
    let document = read(&format!("<article>{}</article><div id=comments>{}</div>", prose(30), prose(10)));
    assert_eq!(document.notices, ["About 25% of the page's prose was left out as readers' comments."]);
}

#[test]
fn a_manual_keeps_what_is_named_like_furniture_or_made_of_links() {
    assert_rows(&[
        ("<p class=func_signature>brew(leaves)<p>Brews.", "brew(leaves)\n\nBrews."),
        ("<h3>Kinds</h3><div><a href=a.html>Sencha</a> <a href=b.html>Matcha</a></div>", "### Kinds\n\nSencha Matcha"),
        ("<dl><dt id=tea.skip>skip()<dd>Skips.</dl>", "skip()\n: Skips."),
        ("<div class='admonition-do-not-share admonition'><p>Pots keep a taste.</div>", "Pots keep a taste."),
        (
            "<section><h4>fn <a href=#brew>brew</a>() -> <a href=cup.html>Cup</a></h4><a href=src.html>Source</a></section>",
            "#### fn brew() -> Cup\n\nSource",
        ),
        (
            "<p>These teas are all brewed in the same way as this one:<ul><li><a href=a.html>Sencha</a></ul>",
            "These teas are all brewed in the same way as this one:\n\n- Sencha",
        ),
    ]);
}

#[test]
fn a_long_page_keeps_its_short_last_section() {
    let page = format!("<div><div>{}</div><div><h2>Limits</h2>{}<p>The end.</div></div>", prose(400), prose(10));
    assert!(read(&page).markdown().ends_with("The end."));
}
