//! Keys for engines' APIs, with SearXNG's own code for Brave's.

use std::fs;

use serde_json::json;

use super::{Engines, Mood, engine_in, error_of, givers};
use crate::support::{Mock, Reply, Run, Sandbox, get, sandbox};

const KEY: &str = "BSA-s3cret";

fn set_key(sandbox: &Sandbox, name: &str, typed: &str) -> Run {
    sandbox::write(&sandbox.path("typed"), typed);
    let mut command = sandbox.command(&["--json", "engines", "key", name]);
    Run::of(command.stdin(fs::File::open(sandbox.path("typed")).unwrap()))
}

#[test]
fn a_paid_engine_is_asked_only_when_no_free_one_can_answer_and_never_past_its_cap() {
    let api = Mock::new(|request| {
        assert_eq!(request.header("x-subscription-token"), Some(KEY));
        let row = json!({"url": "https://paid.example/", "title": request.param("q")});
        Reply::json(&json!({"web": {"results": [row]}}))
    });
    let engines = Engines::new();
    let entry = format!("  - {{name: braveapi, base_url: '{}', enable_http: true}}\n", api.url);
    let settings = engines.settings(&["free"], &[]) + &entry;
    let sandbox = Sandbox::prepared(&settings.replace("keep_only: []", "keep_only: [braveapi]"));
    let url = sandbox.run(&["start"]).url();
    sandbox.run(&["config", "set", "engineLimits", r#"{"braveapi": {"perMonth": 3}}"#]).ok();
    assert!(set_key(&sandbox, "free", KEY).fails("unknown_engine").contains("takes no key"));
    assert!(!set_key(&sandbox, "braveapi", "two s3cret words").fails("usage").contains("s3cret"));
    let stored = set_key(&sandbox, "BraveAPI", &format!("\u{feff}{KEY}\r\n")).ok();
    assert_eq!(
        stored,
        json!({"name": "braveapi", "set": true, "paid": true, "used": 0, "perMonth": 3, "restarted": true})
    );

    assert_eq!(givers(&sandbox.run(&["search", "green tea"]).ok()), "free");
    get(&format!("{url}/search?format=json&q=plain&engines=braveapi"), &[]);
    assert!(api.requests().is_empty());

    engines.set("free", Mood::Denies);
    let answered = std::thread::scope(|scope| {
        let sandbox = &sandbox;
        let searches =
            [1, 2, 3, 4, 5].map(|n| scope.spawn(move || sandbox.run(&["search", &format!("tea {n}")]).status));
        searches.map(|search| search.join().unwrap()).iter().filter(|status| **status == Some(0)).count()
    });
    assert_eq!((answered, api.requests().len()), (3, 3));
    let key = engine_in(&sandbox.status(), "braveapi")["key"].clone();
    assert_eq!(key, json!({"set": true, "paid": true, "used": 3, "perMonth": 3}));

    // A count that is lost may have been at its cap.
    sandbox.write_profile("engine-use.json", "\0\0");
    for args in [&["search", "more"][..], &["search", "more", "--engines", "braveapi"]] {
        assert!(error_of(&sandbox.run(args)).to_string().contains("braveapi (monthly cap reached)"));
    }
    assert_eq!(api.requests().len(), 3);

    let said = [&["status"][..], &["engines", "list"], &["logs"], &["doctor"]].map(|args| sandbox.run(args).stdout);
    assert!(
        !said.concat().contains(KEY) && !fs::read_to_string(sandbox.profile("settings.yml")).unwrap().contains(KEY)
    );
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(sandbox.profile("engine-keys.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    assert_eq!(sandbox.run(&["engines", "key", "braveapi", "--unset"]).ok()["set"], false);
    assert!(!sandbox.profile("engine-keys.json").exists());
}
