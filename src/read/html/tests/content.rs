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
        ("<figure><figcaption>A pot, in 1850.</figcaption></figure>", "A pot, in 1850."),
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
fn a_name_demotes_and_never_deletes() {
    for class in ["recommendations", "cookie-recipe", "modal-verbs", "share-price", "comments", "footer-notes"] {
        for (before, named) in [(prose(2), prose(8)), (prose(30), "<p>Never take it with warfarin.".to_owned())] {
            let page = format!("<main><article><h1>Tea</h1><div>{before}</div><div class={class}>{named}<p>The end.");
            assert!(read(&page).markdown().ends_with("The end."), "{class}");
        }
    }
    let document = read(&format!("<article>{0}<div class=newsletter>Join us.</div>{0}", prose(4)));
    let demoted: Vec<_> = document.blocks.iter().filter(|block| block.is_demoted).collect();
    assert!(matches!(demoted[..], [only] if only.text.as_str() == "Join us."));
}

#[test]
fn an_address_changes_nothing() {
    let years: String = (1..=3).map(|it| format!("<h2>202{it}</h2><ul><li>${it}0</ul>{}", prose(2))).collect();
    let [topic, issue] = ["topics", "issues"].map(|it| read_at(&format!("https://example.org/{it}/wage"), &years));
    assert_eq!(topic.markdown(), issue.markdown());
    assert!(issue.markdown().contains("## 2023\n\n- $30"));
}

#[test]
fn the_root_includes_the_title_and_its_lead() {
    for start in [
        "<article><header><h1>Tea</h1><p>In short.</header>",
        "<div class=hero><h1>Tea</h1><div class=summary>In short.</div></div><div class=share><a href=/x>Share</a></div>",
        "<header><h1>Tea</h1><p>In short.</header><main>",
    ] {
        let text = text_of(&read(&format!("<title>Tea</title><nav><a href=/>Home</a></nav>{start}<div>{}", prose(40))));
        assert!(text.starts_with("# Tea\n\nIn short.\n\nParagraph 0"), "{text:.80}");
    }
}

#[test]
fn a_short_post_is_not_its_sidebar() {
    let post = "<h1>Closed</h1><p>Back on Monday.";
    for page in [
        format!("<article>{post}</article><aside>{}</aside>", prose(20)),
        format!("<div>{post}</div><div class=sidebar>{}</div>", prose(20)),
        format!("<main>{post}</main><div>{}</div>", prose(20)),
    ] {
        let document = read(&format!("<title>Closed</title>{page}"));
        assert_eq!(document.markdown(), "# Closed\n\nBack on Monday.");
        assert!(document.notices[0].contains("left out"));
    }
}

#[test]
fn a_warning_above_the_root_and_notes_below_it_come_with_it() {
    let page = format!(
        "<div role=alert>This is for an insecure version.</div><nav><a href=/>Home</a></nav>\
         <main><h1>Tea</h1>{}<p>Boil it.<sup>1</sup></main><aside><ol><li>Or nearly.</ol></aside>",
        prose(8)
    );
    let text = read(&page).markdown();
    assert!(text.starts_with("This is for an insecure version.\n\n# Tea") && text.ends_with("1. Or nearly."), "{text}");
}

#[test]
fn an_anchor_of_what_is_left_out_is_not_the_texts() {
    let document = read(&format!("<div id=searchmenu><form><input></form></div><h1 id=tea>Tea</h1>{}", prose(4)));
    assert_eq!(document.blocks[0].anchors, ["tea"]);
}

#[test]
fn tags_that_are_never_closed_are_flattened() {
    for tag in ["<font size=2>", "<div>", "<div><font>", "<table><tr><td>"] {
        let page: String = (0..1200).map(|number| format!("{tag}Line {number} says a little. ")).collect();
        // The worker has a large stack too.
        let reader = std::thread::Builder::new().stack_size(32 << 20).spawn(move || read(&page).markdown());
        assert_eq!(reader.unwrap().join().unwrap().matches("says a little").count(), 1200, "{tag}");
    }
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
    let loose: String =
        (0..25).map(|it| teaser(it).replace("div>", "span>").replace("<span>", "").replace("</span>", "")).collect();
    let after = |paragraphs| read(&format!("<h1>Tea</h1>{}{loose}", prose(paragraphs)));
    assert!(!after(25).markdown().contains("Story") && after(25).notices[0].contains("teasers"));
    assert!(after(4).notices[0].contains("teasers"));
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
    assert_eq!(convert::of(&file).unwrap().markdown(), "- [Guide](https://example.org/docs/guide.md): Start here");
}

#[test]
fn what_is_left_out_is_counted_and_can_be_had() {
    let page = format!("<article>{}</article><div id=comments>{}<p>Thanks.</div>", prose(30), prose(10));
    let notice = "About 25% of the page's text was left out (readers' comments). \
        For all of it, add #whole-page to the address.";
    assert_eq!(read(&page).notices, [notice]);
    let whole = read_at(&format!("{PAGE}#whole-page"), &page);
    assert!(whole.markdown().ends_with("Thanks.") && whole.notices.is_empty());
    assert_eq!(whole.find_anchor("whole-page"), Some(0));

    let plain = format!("<nav><a href=/>Home</a></nav><main>{}</main><footer>{}</footer>", prose(9), prose(3));
    assert_eq!(read(&plain).notices, [""; 0]);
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
fn a_box_of_links_goes_unless_it_says_more() {
    assert_rows(&[
        ("<div><a href=/a>Share it</a> <a href=/b>Print it</a></div>", ""),
        ("<div><span>$7</span> <a href=/a>Shop now</a></div>", "$7 Shop now"),
        ("<div>2 cups of <a href=/a>powdered green tea</a></div>", "2 cups of powdered green tea"),
    ]);
}

#[test]
fn a_long_page_keeps_its_short_last_section() {
    let page = format!("<div><div>{}</div><div><h2>Limits</h2>{}<p>The end.</div></div>", prose(400), prose(10));
    assert!(read(&page).markdown().ends_with("The end."));
}
