//! CSV, notebooks, JSON Feed and the encodings of text.

use serde_json::{Value, json};

use super::{keep_as_fuzzing_seed, markdown, notices};
use crate::read::{read, typed};
use crate::support::{Mock, Sandbox};

const TEAS: &str = "Tea,Price\nGrüner Tee,\"1,50\"\nThé noir,007\n";
const TEAS_TABLE: &str = "| Tea | Price |\n|---|---|\n| Grüner Tee | 1,50 |\n| Thé noir | 007 |";

#[track_caller]
fn read_file(name: &str, label: &'static str, body: impl Into<Vec<u8>>, flags: &[&str]) -> Value {
    let body = body.into();
    keep_as_fuzzing_seed("text", &[label.as_bytes(), b"\n", &body].concat());
    let site = Mock::new(move |_| typed(label, body.clone()));
    read(&Sandbox::new(), &format!("{}/{name}", site.url), flags).ok()
}

#[track_caller]
fn csv(body: impl Into<Vec<u8>>) -> String {
    markdown(&read_file("export", "text/csv", body, &[])).to_owned()
}

#[test]
fn csv_is_a_table_however_it_is_labelled() {
    for (name, label) in [
        ("export", "application/csv"),
        ("export", "application/octet-stream"),
        ("export", "application/vnd.ms-excel"),
        ("teas.CSV", "text/plain"),
        ("export.php?format=csv", "text/html"),
    ] {
        let page = read_file(name, label, TEAS, &[]);
        assert_eq!((markdown(&page), &page["contentType"]), (TEAS_TABLE, &"text/csv".into()), "{name} as {label}");
    }
    assert_eq!(markdown(&read_file("teas.txt", "text/plain", TEAS, &[])), TEAS.trim());
    assert_eq!(markdown(&read_file("teas.csv", "text/csv", TEAS, &["--raw"])), TEAS.trim());
    assert_eq!(markdown(&read_file("teas.csv", "text/html", "<p>Sign in, please", &[])), "Sign in, please");
    assert!(markdown(&read_file("teas.csv#L3", "text/csv", TEAS, &[])).ends_with("| Thé noir | 007 |"));
}

#[test]
fn csv_is_the_same_however_it_was_saved() {
    let semicolons = "Tea;Price\nGrüner Tee;1,50\nThé noir;007";
    let utf16 = format!("\u{feff}{}", semicolons.replace(';', "\t"));
    for body in [
        format!("\u{feff}{}", TEAS.replace('\n', "\r\n")).into_bytes(),
        TEAS.replace('\n', "\r").into_bytes(),
        TEAS.replace('\n', ",,\n,,,\n\n").into_bytes(),
        semicolons.into(),
        format!("sep=;\n{}", semicolons.replace(';', " ; ")).into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        encoding_rs::WINDOWS_1252.encode(TEAS).0.into_owned(),
    ] {
        assert_eq!(csv(body), TEAS_TABLE);
    }
    assert_eq!(csv(format!("Our teas\n\n{TEAS}")), format!("Our teas\n\n{TEAS_TABLE}"));
    let prefaced = "Source | The shop\n\n| Tea | From | Heat |\n|---|---|---|\n| Green | Japan | 70 |";
    assert_eq!(csv("Source,The shop\nTea,From,Heat\nGreen,Japan,70"), prefaced);
    assert_eq!(csv("Green,70\nBlack,95"), "|  |  |\n|---|---|\n| Green | 70 |\n| Black | 95 |");
    assert_eq!(csv("Tea,Note\nGreen,\"a \"\"b\"\"\nc\""), "| Tea | Note |\n|---|---|\n| Green | a \"b\" c |");
}

#[test]
fn csv_that_makes_no_table_keeps_its_lines_and_says_why() {
    let unclosed = "Tea,Note\nGreen,\"mild\nBlack,strong";
    let page = read_file("teas.csv", "text/csv", unclosed, &[]);
    assert_eq!(markdown(&page), unclosed);
    assert!(notices(&page)[0].contains("never closed"), "{page}");
    let page = read_file("teas.csv#L200002", "text/csv", "1\n".repeat(200_001) + "last", &[]);
    assert!(
        markdown(&page).ends_with("last") && page["notices"].to_string().contains("too large for a table"),
        "{page}"
    );
}

#[test]
fn a_notebook_gives_its_text_code_and_outputs_without_their_bytes() {
    let picture = "iVBOR".repeat(100);
    let outputs = json!([
        {"output_type": "stream", "text": ["10%\r"]},
        {"output_type": "stream", "text": ["100%\n"]},
        {"output_type": "display_data", "data": {"image/png": picture, "text/plain": "<Figure>"}},
        {"output_type": "execute_result", "data": {"text/plain": "cut…", "text/html": "<table><tr><th>Tea<th>Heat<tr><td>Green<td>70"}},
        {"output_type": "error", "ename": "KeyError", "evalue": "tea", "traceback": ["\u{1b}[0;31mKeyError\u{1b}[0m: tea"]},
    ]);
    let cells = json!([
        {"cell_type": "markdown", "source": ["# Brewing\n", format!("See ![a pot](data:image/png;base64,{picture}).")]},
        {"cell_type": "code", "source": "brew()", "outputs": outputs},
    ]);
    let notebook =
        json!({"cells": cells, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4}).to_string();
    let expected = "# Brewing\n\nSee a pot.\n\n```python\nbrew()\n```\n\nOutput\n: ```\n  100%\n  ```\n\n  [image]\n\n  \
        | Tea | Heat |\n  |---|---|\n  | Green | 70 |\n\n  ```\n  KeyError: tea\n  ```";
    for label in ["application/x-ipynb+json", "text/plain", "application/octet-stream", "text/html"] {
        let page = read_file("file", label, &*notebook, &[]);
        assert_eq!((markdown(&page), &page["title"]), (expected, &"Brewing".into()), "{label}");
        assert_eq!(notices(&page), ["Pictures, of which only a label is read: 2."]);
    }
    assert_eq!(markdown(&read_file("file", "application/json", r#"{"nbformat": 4}"#, &[])), r#"{"nbformat": 4}"#);
}

#[test]
fn a_json_feed_is_a_list_of_dated_entries() {
    let items = json!([
        {"title": "Green & black", "url": "https://tea.test/1", "date_published": "2024-03-05T10:00:00Z", "content_html": "<h1>Part</h1>Good"},
        {"content_text": "Vec<T>\nis text", "authors": [{"name": "Bo"}], "attachments": [{"url": "https://tea.test/a.mp3"}]},
    ]);
    let version = "https://jsonfeed.org/version/1.1";
    let feed = json!({"version": version, "title": "News", "author": {"name": "Ann"}, "next_url": "https://tea.test/old", "items": items});
    let expected = "# News\n\n## [Green & black](https://tea.test/1)\n\n2024-03-05, Ann\n\n### Part\n\nGood\n\n\
        ## Untitled\n\nBo\n\nVec<T>\nis text\n\n[Attachment](https://tea.test/a.mp3)";
    for label in ["application/feed+json", "application/json", "application/octet-stream"] {
        let page = read_file("feed", label, feed.to_string(), &[]);
        assert_eq!((markdown(&page), &page["next"]), (expected, &"https://tea.test/old".into()));
    }
}

#[test]
fn an_undeclared_encoding_is_detected_and_a_wrong_one_is_told() {
    let text = "绿茶是中国的主要茶类之一，采用茶树的新叶或芽制成。";
    let gbk = encoding_rs::GBK.encode(text).0;
    for label in ["text/plain", "text/html", "application/octet-stream"] {
        assert_eq!(markdown(&read_file("file", label, &*gbk, &[])), text);
    }
    let page = read_file("file", "text/plain; charset=utf-8", &*gbk, &[]);
    assert!(notices(&page)[0].contains("wrong encoding"), "{page}");
}
