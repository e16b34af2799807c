//! web_fetch with the reader, as the model gets it: after all that DSH does to a tool's result.

use serde_json::json;

use super::host::Machine;
use super::next::{PASSAGE, instance_with_pages};
use super::web::Web;
use crate::read::pdf::Pdf;
use crate::support::{Mock, Reply, Sandbox};

const LINES: usize = 2000;
const WAY_ON: &str = "To read on exactly where this part stops, fetch ";

/// Each has a mark that no other has.
fn line(number: usize) -> String {
    format!("Mark{number:04}x says that the tide came in over the sand again.")
}

fn pdf() -> Vec<u8> {
    let mut pdf = Pdf::new();
    for page in (0..LINES).collect::<Vec<_>>().chunks(LINES / 80) {
        let drawn = |(row, number): (usize, &usize)| {
            format!("BT /F 10 Tf 72 {} Td ({}) Tj ET\n", 680 - 14 * row, line(*number).replace("sand", &word(*number)))
        };
        pdf.page(&page.iter().enumerate().map(drawn).collect::<String>());
    }
    pdf.bytes()
}

/// Lines that differ only in their numbers would be taken for a running header.
fn word(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect()
}

/// Two parts with chapters 1 to 12 each.
fn book() -> String {
    let chapter = |(at, numbers): (usize, &[usize])| {
        let part = if at % 12 == 0 { format!("<h1>Part {}</h1>", at / 12 + 1) } else { String::new() };
        let text: String = numbers.iter().map(|number| format!("<p>{}</p>", line(*number))).collect();
        format!("{part}<h2>Chapter {}</h2>{text}", at % 12 + 1)
    };
    let numbers: Vec<_> = (0..LINES).collect();
    format!("<article>{}</article>", numbers.chunks(LINES.div_ceil(24)).enumerate().map(chapter).collect::<String>())
}

#[test]
#[ignore = "needs DSH"]
fn the_readers_advice_leads_through_every_line_once() {
    let each = |with: fn(usize) -> String| (0..LINES).map(with).collect::<Vec<_>>();
    let site = Mock::new(move |request| {
        let (kind, body) = match request.path() {
            "/paper.pdf" => ("application/pdf", pdf()),
            "/book" => ("text/html", book().into()),
            "/data.json" => ("application/json", json!(each(line)).to_string().into()),
            // DSH counts each of these faces twice.
            _ => ("text/plain; charset=utf-8", each(|n| format!("Mark{n:04}x {}\n", "🙂".repeat(16))).concat().into()),
        };
        Reply::new(200, body).header("Content-Type", kind)
    });
    let machine = Machine::with(Sandbox::new(), instance_with_pages());
    machine.connect("web", &[]).ok();
    let web = machine.web();
    web.allow_on_our_route("allowReader");
    let refused = web.fetch_turn(&format!("{}/book?refused", site.url));
    assert!(refused.contains("Allowed private hosts under Page reader") && site.requests().is_empty(), "{refused}");
    web.act("save", json!({"options": {"allowHosts": "127.0.0.1"}}));

    for path in ["paper.pdf", "book", "server.log", "data.json"] {
        let parts = follow(&web, format!("{}/{path}", site.url));
        let whole = parts.concat();
        let marks: Vec<usize> = whole.split("Mark").skip(1).filter_map(|rest| rest.get(..4)?.parse().ok()).collect();
        assert!(parts.len() > 1 && marks.iter().copied().eq(0..LINES), "{path}: {} marks: {whole:.2000}", marks.len());
    }

    // This release has no use for summaries, so no page is fetched for them.
    let told = web.turn("lifetime elision");
    assert!(told.contains("The snippet") && !told.contains(PASSAGE), "{told}");
    assert!(machine.engine.requests().iter().all(|request| !request.path().starts_with("/page")));
}

fn follow(web: &Web, url: String) -> Vec<String> {
    let mut parts = Vec::new();
    let mut next = Some(url);
    while let Some(url) = next {
        let part = web.fetch_turn(&url);
        next = part.lines().find_map(|line| Some(line.split_once(WAY_ON)?.1.to_owned()));
        assert!(next.as_ref() != Some(&url) && parts.len() < 20, "{part:.2000}");
        parts.push(part);
    }
    parts
}
