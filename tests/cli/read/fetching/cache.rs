//! What the processes of a profile share, so that no site is asked twice for the same thing.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::provider::client::Client;
use crate::provider::instance::assert_mentions;
use crate::read::{html, prose, read};
use crate::support::{Mock, Reply, Sandbox};

fn cached_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(sandbox.profile("cache")).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

#[test]
fn commands_read_a_pages_parts_from_one_private_copy() {
    let site = Mock::new(|_| html(prose(100)));
    let sandbox = Sandbox::new();
    let mut offset = json!(0);
    for _ in 0..4 {
        let part = read(&sandbox, &site.url, &["--max-chars", "500", "--offset", &offset.to_string()]).ok();
        assert!(!part["notices"].to_string().contains("download"), "{part}");
        offset = part["nextOffset"].clone();
    }
    assert_eq!(site.requests().len(), 1);
    for entry in walkdir::WalkDir::new(sandbox.profile("cache")) {
        assert_eq!(entry.unwrap().path().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    sandbox.run(&["read", &site.url]).fails("address_refused");
}

#[test]
fn identical_reads_at_once_make_one_download() {
    let site = Mock::new(|_| {
        std::thread::sleep(Duration::from_millis(300));
        html("Shared")
    });
    for (options, processes) in [("", 3), ("cacheMs: 0", 1)] {
        let (sandbox, before) = (Sandbox::new(), site.requests().len());
        sandbox.write_profile("config.yml", &format!("allowHosts: 127.0.0.1\n{options}"));
        let mut clients: Vec<_> = (0..processes).map(|_| Client::rpc(&sandbox)).collect();
        let send_four = |client: &mut Client| [(); 4].map(|()| client.send("read", json!({"url": site.url})));
        let ids: Vec<_> = clients.iter_mut().map(send_four).collect();
        for (client, ids) in clients.iter_mut().zip(ids) {
            assert_eq!(ids.map(|id| client.result(id)["markdown"].take()), ["Shared"; 4]);
        }
        assert_eq!(site.requests().len(), before + 1, "{options}");
    }
}

#[test]
fn an_expired_page_is_confirmed_by_its_etag_or_date() {
    for (name, condition, value) in
        [("ETag", "if-none-match", "W/\"7\""), ("Last-Modified", "if-modified-since", "Tue, 05 Mar 2024 10:00:00 GMT")]
    {
        let asked = AtomicUsize::new(0);
        let site = Mock::new(move |request| match (request.path(), request.header(condition)) {
            ("/", _) => Reply::new(302, "").header("Location", "/page"),
            (_, Some(_)) if asked.fetch_add(1, Ordering::SeqCst) < 2 => Reply::new(304, ""),
            (_, Some(_)) => html("Changed"),
            (_, None) => html("First").header(name, value),
        });
        let sandbox = Sandbox::new();
        sandbox.write_profile("config.yml", "cacheMs: 1\n");
        let text = || read(&sandbox, &site.url, &[]).ok()["markdown"].take();
        assert_eq!([text(), text()], ["First"; 2]);
        fs::remove_dir_all(sandbox.profile("cache/pages")).unwrap();
        assert_eq!([text(), text()], ["First", "Changed"]);

        let (first_hops, pages): (Vec<_>, Vec<_>) = site.requests().into_iter().partition(|it| it.path() == "/");
        assert!(first_hops.iter().all(|request| request.header(condition).is_none()));
        let conditions: Vec<_> = pages.iter().map(|request| request.header(condition)).collect();
        assert_eq!(conditions, [None, Some(value), Some(value), None, Some(value)]);
    }
}

#[test]
fn a_damaged_cache_is_thrown_away() {
    let site = Mock::new(|_| html("Green tea"));
    let sandbox = Sandbox::new();
    let change_letter = |file: &PathBuf| fs::write(file, fs::read_to_string(file).unwrap().replace("Green", "Greed"));
    let damages: [&dyn Fn(); 4] = [
        &|| {},
        &|| cached_files(&sandbox).iter().for_each(|file| change_letter(file).unwrap()),
        &|| cached_files(&sandbox).iter().for_each(|file| fs::write(file, [0; 99]).unwrap()),
        &|| {
            fs::remove_dir_all(sandbox.profile("cache")).and_then(|()| fs::write(sandbox.profile("cache"), "")).unwrap()
        },
    ];
    for (damage, downloads) in damages.into_iter().zip(1..) {
        damage();
        assert_eq!([(); 2].map(|()| read(&sandbox, &site.url, &[]).ok()["markdown"].take()), ["Green tea"; 2]);
        assert_eq!(site.requests().len(), downloads);
    }
}

#[test]
fn with_the_cache_off_or_unwritable_nothing_is_stored_and_reads_work() {
    let site = Mock::new(|_| html("Green tea"));
    let off = Sandbox::new();
    off.write_profile("config.yml", "cacheMs: 0\n");
    let unwritable = Sandbox::new();
    unwritable.write_profile("config.yml", "");
    // Permissions would not stop root.
    std::os::unix::fs::symlink("nowhere/at/all", unwritable.profile("cache")).unwrap();
    for sandbox in [off, unwritable] {
        assert_eq!([(); 2].map(|()| read(&sandbox, &site.url, &[]).ok()["markdown"].take()), ["Green tea"; 2]);
        assert!(!sandbox.profile("cache").exists());
    }
    assert_eq!(site.requests().len(), 4);
}

#[test]
fn a_site_is_not_asked_again_before_the_time_that_it_names() {
    let site = Mock::new(|request| Reply::new(429, "").header("Retry-After", &request.path()[1..]));
    let sandbox = Sandbox::new();
    let refusal = |path: &str| {
        let run = read(&sandbox, &format!("{}/{path}", site.url), &[]);
        assert_mentions(&run.fails("page_failed"), &["429", "pause"]);
        run.lines().pop().unwrap()["retryAfter"].as_u64().unwrap()
    };
    assert_eq!(refusal("1"), 1);
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(refusal("1200"), 1200);
    assert!((1000..=1200).contains(&refusal("another-page")));
    assert_eq!(site.requests().len(), 2);
    read(&sandbox, &Mock::new(|_| html("Another site")).url, &[]).ok();
}
