//! The guard, where names have addresses of every kind. All of them lie on the namespace's own loopback.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use socket2::{Domain, Socket, Type};

use crate::provider::client::Client;
use crate::provider::instance::assert_mentions;
use crate::read::html;
use crate::support::{Mock, Reply, Sandbox, namespace, sandbox, tls};

const HOSTS: &str = "127.0.0.1 localhost
10.9.8.7 private.test mixed.test
198.20.0.7 public.test mixed.test
198.18.0.7 stand-in.test plain-stand-in.test
0.0.0.0 blocked.test
127.0.0.1 looped.test plain-looped.test two.test
::1 two.test
";
/// `unknown.test` has no address.
const UNJUDGED: [&str; 5] = ["stand-in.test", "blocked.test", "looped.test", "mixed.test", "unknown.test"];

fn with_own_hosts() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox::write(&sandbox.path("hosts"), HOSTS);
    Command::new("mount").arg("--bind").arg(sandbox.path("hosts")).arg("/etc/hosts").status().unwrap();
    assert_eq!(std::fs::read_to_string("/etc/hosts").unwrap(), HOSTS);
    sandbox
}

/// Its certificate is for the unjudged names and `private.test`, and the sandbox trusts it.
fn secure_site(sandbox: &mut Sandbox) -> u16 {
    let names: Vec<_> = UNJUDGED.iter().chain(&["private.test"]).map(ToString::to_string).collect();
    let site = rcgen::generate_simple_self_signed(names).unwrap();
    sandbox::write(&sandbox.path("site.pem"), &site.cert.pem());
    sandbox.set_env("SSL_CERT_FILE", sandbox.path("site.pem"));
    tls::serve_with(&site.cert, &site.signing_key, |request| match request.path() {
        "/back" => Reply::new(301, "").header("Location", "http://unknown.test/back"),
        _ => html("Secure"),
    })
}

fn relay(mut near: TcpStream, port: u16) {
    let mut far = TcpStream::connect(("127.0.0.1", port)).unwrap();
    let (mut from, mut to) = (near.try_clone().unwrap(), far.try_clone().unwrap());
    std::thread::spawn(move || drop(std::io::copy(&mut from, &mut to).and(to.shutdown(std::net::Shutdown::Both))));
    drop(std::io::copy(&mut far, &mut near));
}

/// Every tunnel leads to the port. It answers plain requests itself.
fn http_proxy(port: u16) -> Mock {
    Mock::raw(move |request, stream| {
        if request.method == "CONNECT" {
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            return relay(stream.try_clone().unwrap(), port);
        }
        let inward = Reply::new(302, "").header("Location", "http://private.test/");
        stream.write_all(&if request.target.ends_with("/inward") { inward } else { html("Plain") }.bytes()).unwrap();
    })
}

/// Every connection leads to the port. It records the names that it is given.
fn socks_proxy(listen_at: u16, port: u16) -> Arc<Mutex<Vec<String>>> {
    let listener = TcpListener::bind(("127.0.0.1", listen_at)).unwrap();
    let names = Arc::<Mutex<Vec<_>>>::default();
    let record = names.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut bytes = [0; 300];
            assert!(stream.read(&mut bytes).unwrap() >= 3);
            stream.write_all(&[5, 0]).unwrap();
            let length = stream.read(&mut bytes).unwrap();
            record.lock().unwrap().push(String::from_utf8_lossy(&bytes[5..length - 2]).into_owned());
            stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
            std::thread::spawn(move || relay(stream, port));
        }
    });
    names
}

#[test]
#[ignore = "needs unshare and ip"]
fn behind_a_proxy_a_private_name_is_refused_and_an_unjudged_one_needs_a_certificate() {
    if !namespace::is_isolated() {
        return;
    }
    let mut sandbox = with_own_hosts();
    let proxy = http_proxy(secure_site(&mut sandbox));
    sandbox.set_env("HTTP_PROXY", &proxy.url);
    let read = |sandbox: &Sandbox, url: &str| sandbox.run(&["read", url]);
    let asked = || proxy.requests().iter().map(|request| request.target.clone()).collect::<Vec<_>>();

    assert_eq!(read(&sandbox, "http://public.test/").ok()["markdown"], "Plain");
    for name in UNJUDGED {
        let page = read(&sandbox, &format!("http://{name}/")).ok();
        assert_eq!([&page["markdown"], &page["url"]], ["Secure", &format!("https://{name}/")]);
    }
    sandbox.set_env("HTTPS_PROXY", &proxy.url);
    for url in ["http://private.test/", "https://private.test/", "http://public.test/inward"] {
        assert_mentions(&read(&sandbox, url).fails("address_refused"), &["private.test leads to a private"]);
    }
    for url in ["http://plain-stand-in.test/", "http://plain-looped.test:81/", "http://unknown.test/back"] {
        assert_mentions(&read(&sandbox, url).fails("address_refused"), &["no certificate", "allowHosts"]);
    }
    let in_the_clear: Vec<_> = asked().into_iter().filter(|target| target.starts_with("http:")).collect();
    assert_eq!(in_the_clear, ["http://public.test/", "http://public.test/inward"]);
    assert!(!asked().concat().contains("private"));

    let mut client = Client::rpc(&sandbox);
    let mut is_private = |name| client.call("address", json!({"url": format!("https://{name}")}))["private"].take();
    assert_eq!(["private.test", "public.test", "stand-in.test"].map(&mut is_private), [true, false, false]);

    sandbox.run(&["config", "set", "allowHosts", "private.test,plain-stand-in.test"]).ok();
    for url in ["http://private.test/", "http://plain-stand-in.test/"] {
        assert_eq!(read(&sandbox, url).ok()["markdown"], "Plain");
    }
}

#[test]
#[ignore = "needs unshare and ip"]
fn a_socks_proxy_gets_the_names_that_cannot_be_judged_and_tor_gets_all() {
    if !namespace::is_isolated() {
        return;
    }
    let mut sandbox = with_own_hosts();
    let port = secure_site(&mut sandbox);
    let (of_socks, of_tor) = (socks_proxy(1080, port), socks_proxy(9050, port));
    sandbox.set_env("ALL_PROXY", "socks5://127.0.0.1:1080");
    assert_eq!(sandbox.run(&["read", "http://blocked.test/"]).ok()["markdown"], "Secure");
    sandbox.run(&["read", "https://private.test/"]).fails("address_refused");
    assert_eq!(*of_socks.lock().unwrap(), ["blocked.test"]);

    // A look-up would have refused it.
    sandbox.set_env("ALL_PROXY", "socks5://127.0.0.1:9050");
    assert_eq!(sandbox.run(&["read", "https://private.test/"]).ok()["markdown"], "Secure");
    assert_eq!(*of_tor.lock().unwrap(), ["private.test"]);
}

#[test]
#[ignore = "needs unshare and ip"]
fn a_stand_in_address_needs_a_certificate_also_with_no_proxy_set() {
    if !namespace::is_isolated() {
        return;
    }
    let mut sandbox = with_own_hosts();
    assert!(Command::new("ip").args(["address", "add", "198.18.0.7/32", "dev", "lo"]).status().unwrap().success());
    let (port, tunnel) = (secure_site(&mut sandbox), TcpListener::bind("198.18.0.7:443").unwrap());
    std::thread::spawn(move || tunnel.incoming().flatten().for_each(|stream| relay(stream, port)));
    assert_eq!(sandbox.run(&["read", "http://stand-in.test/"]).ok()["markdown"], "Secure");
    sandbox.run(&["read", "http://plain-stand-in.test/"]).fails("address_refused");
}

#[test]
#[ignore = "needs unshare and ip"]
fn an_address_that_drops_connections_is_raced_by_the_next() {
    if !namespace::is_isolated() {
        return;
    }
    let sandbox = with_own_hosts();
    let site = Mock::new(|_| html("Reached"));
    // A port whose queue is full drops what else comes.
    let silent: SocketAddr = format!("[::1]:{}", site.port).parse().unwrap();
    let socket = Socket::new(Domain::IPV6, Type::STREAM, None).unwrap();
    socket.bind(&silent.into()).and_then(|()| socket.listen(0)).unwrap();
    let queued: Vec<_> =
        (0..9).map_while(|_| TcpStream::connect_timeout(&silent, Duration::from_secs(1)).ok()).collect();
    assert!(queued.len() < 9);

    // Tried in turn, the first address would take two thirds of this, or the system's two minutes.
    sandbox.write_profile("config.yml", "allowHosts: two.test\ntimeoutMs: 600000\n");
    let began = std::time::Instant::now();
    assert_eq!(sandbox.run(&["read", &format!("http://two.test:{}/", site.port)]).ok()["markdown"], "Reached");
    assert!(began.elapsed() < Duration::from_secs(60));
}
