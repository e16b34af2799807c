//! Which of a search's pages are fetched, and which are waited for.

use std::io::Write;
use std::sync::Barrier;

use serde_json::{Value, json};

use crate::provider::instance::{answering, using};
use crate::read::html;
use crate::support::{Mock, Reply, Sandbox};

/// A path says how its page behaves.
fn site() -> Mock {
    Mock::raw(|request, stream| {
        let reply = match request.path().trim_end_matches(char::is_numeric) {
            "/hangs" => return drop(std::io::copy(stream, &mut std::io::sink())),
            "/refuses" => Reply::new(403, ""),
            "/members" => Reply::new(302, "").header("Location", "/login"),
            _ => html(format!("Oolong, says {}.", request.path())),
        };
        drop(stream.write_all(&reply.bytes()));
    })
}

fn finding(site: &Mock, paths: &str) -> (Mock, Sandbox) {
    let result = |path| json!({"url": format!("{}/{path}", site.url), "title": "Oolong", "content": "On oolong"});
    let instance = answering(&[json!({"results": paths.split(' ').map(result).collect::<Value>()})]);
    let sandbox = using(&instance.url, "allowHosts: 127.0.0.1\nmaxResults: 20");
    (instance, sandbox)
}

/// For each source: `r` if it was read, `e` if it failed, and `-` if it was left unread.
fn outcomes(sandbox: &Sandbox, read: &str) -> String {
    let reply = sandbox.run(&["search", "oolong", "--read", read]).ok();
    let letter = |source: &Value| match (source.get("markdown"), source.get("readError")) {
        (Some(_), _) => 'r',
        (_, Some(_)) => 'e',
        _ => '-',
    };
    reply["sources"].as_array().unwrap().iter().map(letter).collect()
}

#[test]
fn spares_start_with_the_first_pages() {
    // No page is sent until all six have been asked for.
    let together = Barrier::new(6);
    let site = Mock::new(move |_| {
        together.wait();
        html("Oolong")
    });
    let (_instance, sandbox) = finding(&site, "1 2 3 4 5 6 7 8");
    let outcomes = outcomes(&sandbox, "2");
    assert!(outcomes.matches('r').count() >= 2 && outcomes.ends_with("--"), "{outcomes}");
    assert_eq!(site.requests().len(), 6);
}

#[test]
fn a_page_that_hangs_is_left_unread_and_one_that_refuses_is_replaced() {
    let site = site();
    for (paths, read, expected) in [
        ("hangs 1 2 3", "3", "-rrr"),
        ("refuses1 refuses2 refuses3 members refuses4 refuses5 1", "1", "r"),
        ("hangs1 hangs2 hangs3 hangs4 hangs5 1", "1", "-----r"),
        ("refuses members 1", "3", "eer"),
    ] {
        let (_instance, sandbox) = finding(&site, paths);
        let outcomes = outcomes(&sandbox, read);
        assert!(outcomes.ends_with(expected) && outcomes.matches('r').count() <= 3, "{paths}: {outcomes}");
    }
}

#[test]
fn a_search_whose_pages_all_refuse_stops_asking() {
    let site = site();
    let (_instance, sandbox) = finding(&site, &(0..13).map(|at| format!("refuses{at}")).collect::<Vec<_>>().join(" "));
    assert_eq!(outcomes(&sandbox, "1"), "eeeeeeeeeee--");
}

#[test]
fn a_repeated_search_gives_the_same_pages_and_asks_no_site() {
    let site = site();
    let (_instance, sandbox) = finding(&site, "hangs refuses 1 2");
    let first = outcomes(&sandbox, "2");
    let asked = site.requests().len();
    assert!(first.starts_with('-') && first.ends_with("rr"), "{first}");
    assert_eq!((outcomes(&sandbox, "2"), site.requests().len()), (first, asked));
}
