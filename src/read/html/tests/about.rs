//! Titles, authors and dates.

use super::*;

fn read_with(start: &str) -> Document {
    read(&format!("{start}{}", prose(8)))
}

#[test]
fn the_title_is_the_pages_and_not_the_sites() {
    for start in [
        "<title>Brewing green tea | Tea House</title><h1>Brewing green tea</h1>",
        "<title>Tea House</title><h1>Brewing green tea</h1>",
        "<title>Tea House: all about tea since 1990</title><meta property=og:site_name content='Tea House: all about tea since 1990'>\
         <meta property=og:title content='Brewing green tea'>",
        "<title>Tea House - Brewing green tea</title><meta property=og:site_name content='Tea House'>",
        "<title>Brewing green tea</title><header><h1>Tea House</h1></header><main>",
        "<h1>Brewing green tea</h1>",
    ] {
        assert_eq!(read_with(start).title, "Brewing green tea", "{start}");
    }
}

#[test]
fn the_author_and_the_date_are_declared_or_in_the_byline() {
    for start in [
        "<meta name=author content='Ann Lee'><meta property=article:published_time content=2024-03-14>",
        r##"<script type=application/ld+json>{"@graph": [{"@type": "Person", "@id": "#a", "name": "Ann Lee"},
           {"@type": "BlogPosting", "author": {"@id": "#a"}, "datePublished": "2024-03-14"}]}</script>"##,
        "<h1>Tea</h1><div class=byline>By <a rel=author href=/ann>Ann Lee</a> <time datetime=2024-03-14>Thursday</time></div>",
        "<h1>Tea</h1><p class=byline>By Ann Lee, <time datetime=2024-03-14>March 14</time></p>",
        "<meta name=author content='Web Works'><h1>Tea</h1><p>By Ann Lee on March 14, 2024",
        "<h1>Tee</h1><p>Veröffentlicht am 14. März 2024 von <a href=/ann>Ann Lee</a>",
        r#"<meta name=date content=2020-01-01><script type=application/ld+json>
           {"@type": "Article", "author": "Ann&#32;Lee", "datePublished": "2024-03-14"}</script>"#,
        "<h1>Tea</h1><p>Updated 1 May 2025</p><p><span class=author>By Ann Lee</span> | March 14, 2024</p>",
    ] {
        let document = read_with(start);
        assert_eq!(document.author.as_deref(), Some("Ann Lee"), "{start}");
        assert_eq!(document.published_at.as_deref(), Some("2024-03-14"), "{start}");
    }
}

#[test]
fn a_name_ends_where_the_next_field_begins() {
    for (byline, name) in [("2024年3月5日 作者：李明 来源：某网", "李明"), ("By Ann Lee Source: Wire", "Ann Lee")]
    {
        assert_eq!(read_with(&format!("<h1>Tea</h1><p>{byline}</p>")).author.as_deref(), Some(name));
    }
}

#[test]
fn a_name_or_a_date_that_is_only_mentioned_is_not_the_pages() {
    for start in [
        "<p>The ships were boarded on December 16, 1973, and the tea went overboard.</p>",
        "<p>With <a href=/people/bo>Bo Chan</a></p>",
        "<p>Photo by <a class=author href=/bo>Bo Chan</a></p>",
        "<figure><figcaption>By Bo Chan, 3 May 2020</figcaption></figure>",
        "<p>Born: 3 May 1980</p>",
        "<title>Pots - The Green Leaf Co - Shop</title><meta name=author content='Green Leaf'>",
        "<dl><dt>Released<dd>3 May 2020</dl>",
        "<table><tr><th>Opens<td>3 May 2020<tr><th>Place<td>Hall</table>",
        "<ul class=dropdown><li><a href=/2.1>2.1 <span class=date>2020-05-03</span></a></ul>",
        "<div class=comment><span class=author>Bo Chan</span> <time datetime=2020-05-03>May</time></div>",
        "<meta name=author content='Tea House'><meta property=og:site_name content='Tea House'>",
    ] {
        let document = read_with(&format!("<h1>Tea</h1>{start}"));
        assert_eq!((document.author, document.published_at), (None, None), "{start}");
    }
}

#[test]
fn a_change_is_not_the_publication() {
    for start in ["<meta property=article:modified_time content=2024-03-14>", "<h1>Tea</h1><p>Updated: 14 March 2024"] {
        let document = read_with(start);
        assert_eq!((document.published_at, document.updated_at.as_deref()), (None, Some("2024-03-14")), "{start}");
    }
}

#[test]
fn a_declared_date_is_checked_against_the_byline() {
    let declared = "<meta property=article:published_time content=2024-03-13T23:30:00Z>\
        <meta property=article:modified_time content=2024-09-01><h1>Tea</h1>";
    let published = |byline: &str| read_with(&format!("{declared}<p>{byline}</p>")).published_at;
    assert_eq!(published("14 March 2024").unwrap(), "2024-03-14");
    assert_eq!(published("Updated 1 September 2024").unwrap(), "2024-03-13T23:30:00+00:00");
    assert_eq!(published("1 September 2024"), None);
}

#[test]
fn the_next_page_is_this_articles() {
    let next = |url: &str, link: &str| read_at(&format!("https://example.org{url}"), &(prose(3) + link)).next;
    for (url, target) in [("/tea", "/tea?page=2"), ("/tea/2/", "/tea/3/"), ("/tea.html", "/tea_2.html")] {
        let expected = Some(format!("https://example.org{target}"));
        assert_eq!(next(url, &format!("<link rel=next href={target}>")), expected);
        assert_eq!(next(url, &format!("<a href={target}>Next page »</a>")), expected);
    }
    for (url, target) in [("/tea", "/coffee"), ("/?p=12", "/?p=13"), ("/2024/03/tea", "/2024/04/coffee")] {
        assert_eq!(next(url, &format!("<link rel=next href={target}>")), None, "{target}");
    }
}

#[test]
fn a_paid_articles_start_is_not_the_article() {
    let paid = r#"<script type=application/ld+json>{"@type": "NewsArticle", "isAccessibleForFree": false}</script>"#;
    let is_said = |page: String| read(&page).notices.iter().any(|notice| notice.contains("asks to subscribe"));
    assert!(is_said(format!("<article>{}</article><div>Subscribe to continue reading.</div>", prose(2))));
    assert!(is_said(format!("{paid}<article>{}<div><a href=/plans>Become a subscriber</a></div>", prose(2))));
    assert!(!is_said(format!("{paid}<article>{}</article><div><a href=/plans>Subscribe</a></div>", prose(60))));
    assert!(!is_said(format!("{paid}<article>{}", prose(2))));
}
