//! Getting the page that a browser would get, without one.

mod cache;
mod connections;
mod race;

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use flate2::Compression;
use flate2::write::{DeflateEncoder, ZlibEncoder};
use serde_json::{Value, json};

use super::{gzip, html, markdown_of, prose, read, read_reply, typed};
use crate::provider::client::Client;
use crate::provider::instance::assert_mentions;
use crate::support::{Mock, Reply, Run, Sandbox, wait_until};

const SHELL: &str = "<div id=root></div><script src=/app.js></script>";

/// Reads `/posts/tea`, which has this reply. Every other address answers "At" and itself.
fn read_among_others(reply: Reply) -> Run {
    let bytes = reply.bytes();
    let site = Mock::raw(move |request, stream| {
        let other = typed("text/plain", format!("At {}", request.target)).bytes();
        drop(stream.write_all(if request.path() == "/posts/tea" { &bytes } else { &other }));
    });
    read(&Sandbox::new(), &format!("{}/posts/tea", site.url), &[])
}

/// Reads a public address, with this mock as the proxy and so as every site. No certificate vouches for their names.
fn read_through(proxy: &Mock, url: &str) -> Run {
    let mut sandbox = Sandbox::new();
    sandbox.set_env("http_proxy", &proxy.url);
    sandbox.write_profile("config.yml", "allowHosts: [github.com, raw.githubusercontent.com, forge.test]\n");
    sandbox.run(&["read", url])
}

fn text(page: &Value) -> &str {
    page["markdown"].as_str().unwrap()
}

fn article(subject: &str) -> String {
    format!("All about {subject}. {}", "It goes on for a while, as articles do. ".repeat(8))
}

#[test]
fn a_page_that_only_points_elsewhere_is_followed() {
    let meta = |content: &str| format!("<meta http-equiv=refresh content=\"{content}\">");
    let noscript = format!("<noscript>{}</noscript>", meta("0;URL='/ok?id=7'"));
    let pages = [
        html(format!(
            "<meta name=referrer content=always><script>window.location.replace(\"/ok?id=7\")</script>{noscript}"
        )),
        html(format!("<script>count(); go('/ok?id=7')</script>{noscript}<p>Redirecting")),
        html("<script>location.href = '/ok?id=7';</script>"),
        html(noscript.clone()),
        html(meta("0; /ok?id=7")),
        html(format!("<base href=/>{}This page has moved.", meta("5, url=ok?id=7"))),
        html(meta("0; url=/ok?id=7") + &prose(40)),
        html("Moved").header("Refresh", "0; url=/ok?id=7"),
    ];
    for page in pages {
        let source = String::from_utf8_lossy(&page.body).into_owned();
        assert_eq!(read_among_others(page).ok()["markdown"], "At /ok?id=7", "{source}");
    }
}

#[test]
fn other_refreshes_are_not() {
    let pages = [
        "<meta http-equiv=refresh content='1800; url=/logout'>Your account.".to_owned(),
        "<meta http-equiv=refresh content=5>Your account.".to_owned(),
        "<meta http-equiv=refresh content='0; url=bank://open'>Your account.".to_owned(),
        "<script>if (isOld) location = '/old'</script>Your account.".to_owned(),
        format!("<meta http-equiv=refresh content='20; url=/next'><p>Your account.{}", prose(40)),
    ];
    for page in pages {
        assert_mentions(text(&read_among_others(html(page)).ok()), &["Your account."]);
    }
    let apology = "<noscript><meta http-equiv=refresh content='0; url=/sorry'></noscript>";
    read_among_others(html(format!("{apology}{SHELL}"))).fails("no_content");
}

#[test]
fn a_redirect_keeps_its_bytes() {
    let site = Mock::raw(|request, stream| {
        let redirect = b"HTTP/1.1 302 Found\r\nLocation: /\xb2\xe8\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
        let page = html(format!("At {}", request.target)).bytes();
        drop(stream.write_all(if request.path() == "/" { redirect } else { &page }));
    });
    assert_eq!(read(&Sandbox::new(), &site.url, &[]).ok()["markdown"], "At /%B2%E8");
}

#[test]
fn a_cookie_lives_for_one_read_and_stays_with_its_site() {
    let proxy = Mock::new(|request| match (request.target.as_str(), request.header("cookie")) {
        ("http://news.test/", Some("seen=1")) => html("Welcome"),
        ("http://news.test/", _) => Reply::new(302, "")
            .header("Location", "http://login.test/")
            .header("Set-Cookie", "seen=1")
            .header("Set-Cookie", "elsewhere=1; Path=/other")
            .header("Set-Cookie", "foreign=1; Domain=login.test"),
        _ => Reply::new(302, "").header("Location", "http://news.test/"),
    });
    let mut sandbox = Sandbox::new();
    sandbox.set_env("http_proxy", &proxy.url);
    sandbox.write_profile("config.yml", "cacheMs: 0\nallowHosts: [news.test, login.test]\n");
    let mut client = Client::rpc(&sandbox);
    for _ in 0..2 {
        assert_eq!(client.call("read", json!({"url": "http://news.test/"}))["markdown"], "Welcome");
    }
    let requests = proxy.requests();
    let cookies: Vec<_> = requests.iter().map(|request| request.header("cookie")).collect();
    assert_eq!(cookies, [None, None, Some("seen=1")].repeat(2));
}

#[test]
fn whatever_a_browser_decodes_is_decoded() {
    let plain = b"Green tea";
    let mut raw = DeflateEncoder::new(Vec::new(), Compression::fast());
    raw.write_all(plain).unwrap();
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::fast());
    zlib.write_all(plain).unwrap();
    // Each of these two is one block of nine bytes, stored as they are.
    let brotli = [b"\x0b\x04\x80", &plain[..], b"\x03"].concat();
    let zstd = [b"\x28\xb5\x2f\xfd\x20\x09\x49\x00\x00", &plain[..]].concat();
    let table = [
        ("deflate", raw.finish().unwrap()),
        ("deflate", zlib.finish().unwrap()),
        ("gzip", [gzip(plain), b"\r\n".to_vec()].concat()),
        ("gzip", [gzip(b"Green "), gzip(b"tea")].concat()),
        ("gzip", plain.to_vec()),
        ("br, GZIP", gzip(&brotli)),
        ("br", brotli),
        ("zstd", zstd),
        ("utf-8", plain.to_vec()),
    ];
    for (coding, body) in table {
        let page = read_reply(html(body).header("Content-Encoding", coding)).ok();
        assert_eq!(text(&page), "Green tea", "{coding}");
        assert!(!page["notices"].to_string().contains("broke off"), "{coding}");
    }
}

#[test]
fn a_page_that_is_cut_says_so() {
    let page = prose(200);
    let packed = gzip(page.as_bytes());
    let without_last_chunk = |coding: &'static str, body: Vec<u8>| {
        let head = format!("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Encoding: {coding}\r\n\r\n");
        let bytes = [format!("{head}{:x}\r\n", body.len()).as_bytes(), &body, b"\r\n"].concat();
        let site = Mock::raw(move |_, stream| drop(stream.write_all(&bytes)));
        read(&Sandbox::new(), &site.url, &[])
    };
    let table = [
        (without_last_chunk("identity", page.into_bytes()), true),
        (without_last_chunk("gzip", packed.clone()), false),
        (read_reply(html(&packed[..packed.len() / 2]).header("Content-Encoding", "gzip")), true),
    ];
    for (run, is_cut) in table {
        let page = run.ok();
        assert_mentions(text(&page), &["Paragraph 1 goes on"]);
        assert_eq!(page["notices"].to_string().contains("broke off"), is_cut, "{page}");
    }
}

#[test]
fn a_shell_is_read_from_its_alternate_and_else_from_its_data() {
    let site = Mock::new(|request| match request.path() {
        "/good.md" => typed("text/plain", "Steep it [briefly](time)."),
        "/gone.md" => Reply::new(404, ""),
        path => {
            let data = json!({"@type": "Article", "articleBody": "From the data."});
            let link = format!("<link rel=alternate type=text/markdown href={path}.md>");
            let body = if path == "/full" { prose(9) } else { SHELL.to_owned() };
            html(format!("<title>Tea</title>{link}<script type=application/ld+json>{data}</script>{body}"))
        }
    });
    let read = |path: &str| read(&Sandbox::new(), &format!("{}{path}", site.url), &[]).ok();
    let page = read("/good");
    assert_eq!(text(&page), format!("Steep it [briefly]({}/time).", site.url));
    assert_eq!([&page["via"], &page["title"], &page["url"]], ["alternate", "Tea", &format!("{}/good", site.url)]);
    for path in ["/gone", "/answered-by-the-shell"] {
        let page = read(path);
        assert_eq!([&page["via"], &page["markdown"]], ["data", "From the data."]);
    }
    assert_eq!(read("/full").get("via"), None);
    assert!(site.requests().iter().all(|request| request.path() != "/full.md"));
}

#[test]
fn the_pages_own_article_is_found_in_each_kind_of_data() {
    let tea = article("tea");
    let other = json!({"slug": "coffee", "title": "Coffee", "content": article("coffee").repeat(2)});
    let post = |content: Value| json!({"slug": "tea", "title": "Tea", "content": content});
    let next = |props: Value| {
        format!("<script id=__NEXT_DATA__ type=application/json>{}</script>", json!({"props": {"pageProps": props}}))
    };
    let leaf = json!({"nodeType": "text", "value": tea});
    let tree = json!({"json": {"nodeType": "document", "content": [{"nodeType": "paragraph", "content": [leaf]}]}});
    let state = json!({"posts": [other, post(json!(tea))]});
    let nuxt = json!([{"slug": 1, "body": 2}, "tea", tea, {"slug": 4, "body": 5}, "coffee", other["content"]]);
    let scripts = [
        next(json!({"post": {"body": format!("<p>{tea}</p>")}, "cookieNotice": {"text": article("coffee")}})),
        next(json!({"posts": [other, post(json!({"rendered": format!("<p>{tea}</p>")}))]})),
        next(json!({"post": post(tree), "more": other})),
        format!("<script>window.__INITIAL_STATE__ = {state}; start()</script>"),
        format!("<script>window.__DATA__=JSON.parse({})</script>", json!(state.to_string())),
        format!("<script id=__NUXT_DATA__ type=application/json>{nuxt}</script>"),
    ];
    for script in scripts {
        let page = read_among_others(html(format!("{SHELL}{script}"))).ok();
        assert!(text(&page).contains("All about tea.") && !text(&page).contains("coffee"), "{script}\n{page}");
        assert_eq!(page["via"], "data");
    }
    let only_others = next(json!({"posts": [other, {"slug": "cocoa", "content": article("cocoa")}]}));
    read_among_others(html(format!("{SHELL}{only_others}"))).fails("no_content");
}

#[test]
fn an_article_in_json_ld_keeps_its_paragraphs_author_and_date() {
    let story = json!({
        "@type": "NewsArticle", "headline": "Tea", "articleBody": "Keep it < 80&deg;C.\nThen pour.",
        "datePublished": "2024-03-05T10:00:00Z", "author": [{"name": "The desk"}],
    });
    let data = json!({"@graph": [{"@type": "WebSite", "name": "News"}, story]});
    let page = read_reply(html(format!("<script type=application/ld+json>{data}</script>{SHELL}"))).ok();
    assert_eq!(text(&page), "Keep it < 80°C.\n\nThen pour.");
    assert_eq!([&page["title"], &page["author"]], ["Tea", "The desk"]);
    assert!(page["publishedAt"].as_str().unwrap().starts_with("2024-03-05"));
}

#[test]
fn a_page_with_an_empty_app_beside_its_text_says_what_may_be_missing() {
    let page = read_reply(html(format!("{}{SHELL}", prose(4)))).ok();
    assert_mentions(&page["notices"].to_string(), &["may show more", "browser"]);
}

#[test]
fn a_forges_file_is_read_raw_or_else_from_its_page() {
    let lines = ["fn main() {", "", "    run();", "}"];
    let proxy = Mock::new(move |request| {
        let sign_in = "<p>You signed in with another tab or window. Reload to refresh your session.";
        let data = json!({"payload": {"blob": {"rawLines": lines}}});
        match request.target.as_str() {
            "http://raw.githubusercontent.com/o/r/main/a.rs" => typed("text/plain", lines.join("\n")),
            "http://github.com/o/r/blob/main/b.rs" => {
                html(format!("{sign_in}{}<script type=application/json>{data}</script>", prose(30)))
            }
            "http://forge.test/o/r/-/raw/main/e.pdf" => {
                typed("text/plain", "version https://git-lfs.github.com/spec/v1\nsize 9")
            }
            "http://forge.test/b.rs" => html(format!("{sign_in}<script type=application/json>{data}</script>")),
            "http://raw.githubusercontent.com/o/r/main/d.rs" => Reply::new(404, ""),
            "http://github.com/o/r/blob/main/d.rs" => html(format!("{sign_in}{}", prose(30))),
            "http://github.com/o/r/blob/main/c.rs" => html(format!("{sign_in}<script></script>")),
            _ => Reply::new(502, ""),
        }
    });
    for (name, via) in [("a.rs", "raw"), ("b.rs", "data")] {
        let url = format!("http://github.com/o/r/blob/main/{name}");
        let page = read_through(&proxy, &url).ok();
        assert_eq!([&page["via"], &page["url"], &page["markdown"]], [via, &url, &lines.join("\n")]);
    }
    assert_eq!(read_through(&proxy, "http://forge.test/b.rs").ok()["markdown"], lines.join("\n"));
    read_through(&proxy, "http://github.com/o/r/blob/main/c.rs").fails("no_content");
    let page = read_through(&proxy, "http://github.com/o/r/blob/main/d.rs").ok();
    assert_mentions(&page["notices"].to_string(), &["raw file could not be read", "404"]);
    let page = read_through(&proxy, "http://forge.test/o/r/-/blob/main/e.pdf").ok();
    assert_mentions(&page["notices"].to_string(), &["only the pointer"]);
}

#[test]
fn a_feed_is_a_list_of_dated_entries() {
    let rss = r#"<?xml version="1.0"?><!-- News --><rss xmlns:dc="urn:dc" xmlns:media="urn:media"><channel>
        <title>Tea&nbsp;news</title>
        <item><media:title>Picture</media:title><title>Green & black</title><link>https://tea.test/1</link>
          <pubDate>Tue, 05 Mar 2024 10:00:00 GMT</pubDate><dc:creator>The desk</dc:creator>
          <description><![CDATA[<p>Both are <b>good]]></description></item>
        <item><title>Vec&lt;T&gt;</title><description>&lt;h1&gt;Part&lt;/h1&gt;Text</description></item>
        </channel></rss>"#;
    let atom = r#"<feed xmlns="http://www.w3.org/2005/Atom"><title>Tea news</title>
        <entry><title type="html">Green &amp;amp; black</title><link rel="edit" href="/edit"/><link href="https://tea.test/1"/>
          <updated>2024-03-05T10:00:00Z</updated><author><name>The desk</name><email>desk@tea.test</email></author>
          <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">Both are <b>good</b></div></content></entry>
        <entry><title>Vec&lt;T&gt;</title><summary type="html">&lt;h1&gt;Part&lt;/h1&gt;Text</summary></entry></feed>"#;
    let expected = "# Tea news\n\n## [Green & black](https://tea.test/1)\n\n2024-03-05, The desk\n\n\
        Both are **good**\n\n## Vec<T>\n\n### Part\n\nText";
    for (content_type, feed) in [("application/rss+xml", rss), ("text/html", rss), ("application/xml", atom)] {
        assert_eq!(markdown_of(typed(content_type, feed)), expected);
    }
    assert_eq!(markdown_of(typed("application/xml", "<feeder>Oats</feeder>")), "<feeder>Oats</feeder>");
}

#[test]
fn cancelled_reads_hang_up_and_make_room() {
    let hung_up = Arc::new(AtomicUsize::new(0));
    let count = hung_up.clone();
    let site = Mock::raw(move |request, stream| {
        if request.path() == "/healthy" {
            return drop(stream.write_all(&html("Healthy").bytes()));
        }
        drop(std::io::copy(stream, &mut std::io::sink()));
        count.fetch_add(1, Ordering::SeqCst);
    });
    let sandbox = Sandbox::new();
    sandbox.write_profile("config.yml", "allowHosts: 127.0.0.1\ntimeoutMs: 600000\n");
    let mut client = Client::of(&sandbox, &["mcp"]);
    let call = |path: &str| json!({"name": "web_read", "arguments": {"url": format!("{}/{path}", site.url)}});
    let slow: Vec<_> = (0..10).map(|number| client.send("tools/call", call(&number.to_string()))).collect();
    wait_until("all are asked", || site.requests().len() == slow.len());
    for id in &slow {
        let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
        client.write(cancel.to_string());
    }
    assert_mentions(&client.call("tools/call", call("healthy")).to_string(), &["Healthy"]);
    wait_until("all have hung up", || hung_up.load(Ordering::SeqCst) == slow.len());
}
