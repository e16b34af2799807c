//! What holds of any page.

use super::*;

const TAGS: &str = "p div span a b del sup sub q br pre code h1 h2 ul ol li dl dt dd table thead tr td th caption \
    blockquote details summary aside nav main article section figure math mfrac mi mmultiscripts mjx-container img \
    time button template frameset frame noscript svg input";
const ATTRIBUTES: [&str; 32] = [
    "href=/other",
    "href=#n",
    "id=n",
    "hidden",
    "class=comment",
    "class=author",
    "class=toc",
    "class=sidebar",
    "class=katex",
    "class=line",
    "colspan=3",
    "rowspan=99999999999",
    "start=18446744073709551615",
    "reversed",
    "type=a",
    "type=I",
    "role=table",
    "role=row",
    "role=cell",
    "role=tab",
    "role=tabpanel",
    "class=fa-check",
    "class=fa-times",
    "alt=👎",
    "datetime=2024-03-14",
    "alt=\\x",
    "itemprop=author",
    "itemprop=text",
    "itemtype=/Question",
    "itemtype=/Comment",
    "itemtype=/QAPage",
    "style=text-decoration:line-through",
];
const TEXTS: [&str; 12] = [
    "tea",
    " ",
    "\n",
    "1",
    "句子。",
    "`",
    "**",
    "|",
    "# ",
    "\u{200b}",
    "14 March 2024",
    "A sentence that is long enough to count as prose, on any page. ",
];

#[test]
fn any_markup_gives_a_sound_document() {
    let tags: Vec<_> = TAGS.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(22);
    for _ in 0..600 {
        let mut page = String::new();
        for _ in 0..random.usize(1..60) {
            let tag = random.choice(&tags).unwrap();
            match random.u8(..6) {
                0 => page += &format!("<{tag}>"),
                1 | 2 => page += &format!("<{tag} {}>", random.choice(ATTRIBUTES).unwrap()),
                3 => page += &format!("</{tag}>"),
                _ => page += random.choice(TEXTS).unwrap(),
            }
        }
        let url = random.choice([PAGE, "https://example.org/forum/7"]).unwrap();
        crate::read::html::convert(&crate::read::html::parse(&page).unwrap(), &Url::parse(url).unwrap()).assert_sound();
    }
}

#[test]
fn every_word_of_an_article_comes_once_and_in_order() {
    let frames = [
        "<p>{}</p>",
        "<div>{}</div>",
        "<h2>Part</h2>{}",
        "<blockquote>{}</blockquote>",
        "<ul><li>{}<li>{}</ul>",
        "<dl><dt>{}<dd>{}</dl>",
        "<table><tr><th>Name<th>Use<tr><td>{}<td>{}</table>",
        "<details><summary>Summary</summary>{}</details>",
        "<b>{}</b>",
        "<del>{}</del>",
        "<pre>{}</pre>",
    ];
    let mut random = fastrand::Rng::with_seed(22);
    for _ in 0..200 {
        let mut page = "{}".to_owned();
        for _ in 0..random.usize(1..10) {
            let (place, _) = random.choice(page.match_indices("{}").collect::<Vec<_>>()).unwrap();
            page.replace_range(place..place + 2, random.choice(frames).unwrap());
        }
        let count = page.matches("{}").count();
        let page = (0..count).fold(page, |page, number| page.replacen("{}", &format!(" word{number}. "), 1));
        let text = in_article(&page);
        let numbers = text.split("word").skip(1).map(|rest| rest.split('.').next().unwrap().parse::<usize>().unwrap());
        assert!(numbers.eq(0..count), "{page}\n{text}");
    }
}

#[test]
fn under_any_names_every_word_is_given_or_counted() {
    let names = "nav menu footer sidebar share-price related recommendations cookie-recipe modal-verbs popup comments \
        comment author ad tags sr-only hidden skip toc signature thread topic replies login gutter code-block content";
    let names: Vec<_> = names.split(' ').collect();
    let frames = ["<div {n}>{}</div>", "<section {n}>{}{}</section>", "<div {n}>{}{}{}</div>"];
    let pieces = [
        "<p {n}>Here {w} stands in a sentence that goes on for long enough to be prose.</p>",
        "<h2 {n}>{w}</h2>",
        "<ul {n}><li {n}>{w}<li>{w}</ul>",
        "<div {n}>{w}</div>",
        "<p>See <span {n}>{w}</span> or <a {n} href=/x>{w}</a>, which are both worth some of your time.</p>",
        "<table {n}><tr><th>{w}<th {n}>{w}<tr {n}><td>{w}<td {n}>{w}</table>",
        "<pre {n}>{w}</pre>",
    ];
    let mut random = fastrand::Rng::with_seed(34);
    for _ in 0..500 {
        let (start, end) =
            random.choice([("<main><article>", "</article></main>"), ("<div {n}>", "</div>"), ("", "")]).unwrap();
        let mut page = format!("<title>Tea</title>{start}<h1>Tea</h1>{{}}{{}}{{}}{end}");
        for _ in 0..random.usize(..8) {
            let (place, _) = random.choice(page.match_indices("{}").collect::<Vec<_>>()).unwrap();
            page.replace_range(place..place + 2, random.choice(frames).unwrap());
        }
        let mut fill = |hole: &str, with: &mut dyn FnMut(&mut fastrand::Rng, usize) -> String| {
            let count = page.matches(hole).count();
            (0..count).for_each(|number| page = page.replacen(hole, &with(&mut random, number), 1));
            count
        };
        fill("{}", &mut |random, _| random.choice(pieces).unwrap().to_owned());
        fill("{n}", &mut |random, _| {
            format!("{}={}", random.choice(["class", "id", "title"]).unwrap(), random.choice(&names).unwrap())
        });
        let count = fill("{w}", &mut |_, number| format!("word{number}x"));

        let url = format!("https://example.org/{}/7", random.choice(["docs", "issues", "forum", "comments"]).unwrap());
        let is_whole = |document: &Document| (0..count).all(|it| text_of(document).contains(&format!("word{it}x")));
        let document = read_at(&url, &page);
        if !is_whole(&document) {
            assert!(!start.contains("article"), "{url} {page}\n{}", text_of(&document));
            assert!(document.notices.iter().any(|it| it.contains("left out")), "{url} {page}\n{}", text_of(&document));
            assert!(is_whole(&read_at(&format!("{url}#whole-page"), &page)), "{url} {page}");
        }
    }
}
