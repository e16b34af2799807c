use serde_json::{Value, json};

use super::{Engines, Mood, givers};
use crate::support::{Mock, Reply, Run, Sandbox};

const PAPER: &str = r#"<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom"><entry>
<id>https://papers.example/abs/1</id><title>On tea</title><summary>Tea is studied.</summary>
<published>2024-05-06T07:08:09Z</published><author><name>A. One</name></author><author><name>B. Two</name></author>
<arxiv:doi>10.1000/tea</arxiv:doi><link title="pdf" href="https://papers.example/pdf/1"/></entry></feed>"#;

#[test]
fn searxngs_own_engines_give_versions_stars_and_dois() {
    let mock = Mock::new(|request| match request.path() {
        "/crates" => Reply::json(&json!({"crates": [{
            "name": "tokio", "description": "A runtime", "keywords": [], "newest_version": "1.48.0", "updated_at": "2025-10-14T00:00:00Z",
            "documentation": "https://docs.example/tokio", "repository": "https://forge.example/tokio",
        }]})),
        "/github" => Reply::json(&json!({"items": [{
            "html_url": "https://forge.example/tokio", "full_name": "tokio-rs/tokio", "stargazers_count": 30123,
            "license": {"name": "MIT License"}, "clone_url": "https://forge.example/tokio.git", "updated_at": "2025-10-14T00:00:00Z",
        }]})),
        _ => Reply::new(200, PAPER),
    });
    let url = &mock.url;
    let (sandbox, _) = Sandbox::serving(&format!(
        "use_default_settings: {{engines: {{keep_only: [crates.io, github, arxiv]}}}}\noutgoing: {{request_timeout: 30}}\nengines:\n\
         - {{name: crates.io, enable_http: true, timeout: 30, search_url: '{url}/crates'}}\n\
         - {{name: github, enable_http: true, search_url: '{url}/github?{{query}}'}}\n\
         - {{name: arxiv, enable_http: true, base_url: '{url}/arxiv'}}\n"
    ));
    let expected: [(&str, Value); 3] = [
        (
            "crates.io",
            json!({"version": "1.48.0", "repositoryUrl": "https://forge.example/tokio", "docsUrl": "https://docs.example/tokio"}),
        ),
        (
            "github",
            json!({"stars": 30123, "license": "MIT License", "repositoryUrl": "https://forge.example/tokio.git"}),
        ),
        (
            "arxiv",
            json!({"authors": ["A. One", "B. Two"], "doi": "10.1000/tea", "pdfUrl": "https://papers.example/pdf/1"}),
        ),
    ];
    for (engine, details) in expected {
        let source = sandbox.run(&["search", "tokio", "--engines", engine]).ok()["sources"][0].take();
        assert_eq!((&source["engines"], &source["details"]), (&json!([engine]), &details));
    }
    assert!(
        Run::of(&mut sandbox.command(&["search", "tokio", "--engines", "crates.io"])).stdout.contains("version 1.48.0")
    );
}

#[test]
fn a_search_for_images_gives_their_addresses() {
    let image = json!({"url": "https://page.example/", "title": "Tea", "img_src": "//cdn.example/tea.jpg"});
    let instance = Mock::new(move |_| Reply::json(&json!({"results": [image]})));
    let reply = Sandbox::new().run(&["search", "tea", "--url", &instance.url]).ok();
    assert_eq!(reply["sources"][0]["details"], json!({"imageUrl": "https://cdn.example/tea.jpg"}));
}

#[test]
fn junk_and_sites_are_judged_alike_for_the_managed_server_and_an_existing_instance() {
    let engines = Engines::new();
    let (managed, url) = Sandbox::serving(&engines.settings(&["a", "b"], &[]));
    let other = Sandbox::new();
    for (sandbox, place) in [(&other, &["--url", &url][..]), (&managed, &[])] {
        let search = |args: &[&str]| sandbox.run(&[&["search"], place, args].concat());
        engines.set_all(&["a", "b"], Mood::Good);
        assert_eq!(givers(&search(&["tea", "--site", "a.example"]).ok()), "a");
        assert_eq!(givers(&search(&["tea site:b.example"]).ok()), "b");
        assert_eq!(givers(&search(&["tea", "--exclude-site", "a.example"]).ok()), "b");

        engines.set_all(&["a", "b"], Mood::Says(&["Cheap flights"; 5]));
        let reply = search(&["西湖龙井"]).ok();
        assert_eq!((givers(&reply), &reply["failedEngines"]), ("a b".into(), &json!([])));
        assert!(reply["notices"][0].as_str().unwrap().contains("may be unrelated"));

        engines.set_all(&["a", "b"], Mood::Says(&["GREEN: definition and meaning"; 5]));
        assert!(search(&["green kettle"]).fails("engines_failed").contains("a (off topic), b (off topic)"));
    }
}
