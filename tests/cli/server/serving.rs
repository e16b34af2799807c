use std::sync::{Arc, RwLock};

use crate::support::mock::engine_reply;
use crate::support::*;

#[test]
fn inherited_variables_do_no_harm() {
    let ((_engine, settings), proxy) = (engine_and_settings(), Mock::new(|_| Reply::new(502, "")));
    let mut sandbox = Sandbox::configured(&settings);
    sandbox::write(&sandbox.path("shadow/json.py"), "raise SystemExit('the wrong library')");
    for name in ["PYTHONHOME", "PYTHONPATH", "SEARXNG_SETTINGS_PATH", "TMPDIR", "VIRTUAL_ENV"] {
        sandbox.set_env(name, sandbox.path("shadow"));
    }
    for name in ["HTTP_PROXY", "https_proxy", "ALL_PROXY"] {
        sandbox.set_env(name, &proxy.url);
    }
    for (name, value) in
        [("SEARXNG_DEBUG", "yes"), ("SEARXNG_LIMITER", "true"), ("SEARXNG_SECRET", "ultrasecretkey"), ("LC_ALL", "C")]
    {
        sandbox.set_env(name, value);
    }
    let installed = sandbox.run(&[]);
    assert!(
        installed.url().starts_with("http")
            && installed.stdout.contains(&format!("go through the proxy {}", proxy.url))
    );
    assert_eq!(sandbox.run(&["search", "中文"]).ok()["sources"][0]["title"], "Result 1 for 中文");
    assert!(proxy.requests().is_empty());
    assert_eq!(snapshot(&sandbox.path("shadow")).len(), 1);
}

#[test]
fn an_engine_behind_a_private_ca_is_refused_until_that_is_named() {
    let (port, authority) = tls::serve(mock::engine_reply);
    let mut sandbox = Sandbox::prepared(&mock_settings(&[("mock", &format!("https://localhost:{port}"))]));
    let said = sandbox.run(&["search", "q"]).fails("engines_failed");
    assert!(said.contains("mock (HTTP connection error)") && said.contains("outgoing.verify"), "{said}");
    sandbox.run(&["stop"]).ok();
    sandbox::write(&sandbox.path("ca.pem"), &authority);
    sandbox.set_env("SSL_CERT_FILE", sandbox.path("ca.pem"));
    assert_searches(&sandbox.run(&["start"]).url());
}

#[test]
fn healthz_answers_while_32_searches_wait_for_their_engine() {
    let gate = Arc::new(RwLock::new(()));
    let closed = gate.write().unwrap();
    let waiting = gate.clone();
    let engine = Mock::new(move |request| waiting.read().map(|_| engine_reply(request)).unwrap());
    let (_sandbox, url) = Sandbox::serving(&mock_settings(&[("slow", &engine.url)]));
    std::thread::scope(|scope| {
        let searches: Vec<_> = (0..32).map(|_| scope.spawn(|| assert_searches(&url))).collect();
        wait_until("all 32 have reached the engine", || engine.requests().len() == 32);
        assert_eq!(get(&format!("{url}/healthz"), &[]).0, 200);
        assert!(!searches.iter().any(|search| search.is_finished()));
        drop(closed);
    });
}

#[test]
fn a_restart_under_load_fails_no_search() {
    let (_engine, settings) = engine_and_settings();
    let (sandbox, url) = Sandbox::serving(&settings);
    std::thread::scope(|scope| {
        let restart = scope.spawn(|| sandbox.run(&["restart"]).url());
        while !restart.is_finished() {
            assert_searches(&url);
        }
        assert_eq!(restart.join().unwrap(), url);
    });
}

#[test]
fn pages_work_in_german_and_chinese_and_serving_leaves_the_runtime_as_it_was() {
    let (_engine, settings) = engine_and_settings();
    let (sandbox, url) = Sandbox::installed(&settings);
    for (language, word) in [("de", "Einstellungen"), ("zh-CN", "首选项")] {
        for page in ["/", "/preferences", "/search?q=x", "/about"] {
            let (status, body) = get(&format!("{url}{page}"), &[("Accept-Language", language)]);
            assert!(status == 200 && body.contains(word), "{language} {page}: {status}");
        }
    }
    assert!(sandbox.plan(&["--repair"]).is_empty());
    let log = sandbox.run(&["logs"]).stdout;
    assert!(
        !log.contains("ERROR") && !log.contains(&std::fs::read_to_string(sandbox.profile("secret")).unwrap()),
        "{log}"
    );
}
