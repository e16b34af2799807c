//! How connections are made, kept and limited, and which answers are understood.

use std::io::Write;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use rustls::HandshakeKind;
use serde_json::json;

use crate::provider::client::Client;
use crate::provider::instance::assert_mentions;
use crate::read::{html, read, typed};
use crate::support::mock::Request;
use crate::support::{Mock, Sandbox, sandbox, wait_until};

#[test]
fn a_connection_is_kept_and_after_it_its_tls_session() {
    let site = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    #[allow(deprecated)]
    let settings = rustls::ServerConfig::builder().with_no_client_auth();
    let key = site.signing_key.serialize_der().try_into().unwrap();
    let settings = Arc::new(settings.with_single_cert(vec![site.cert.der().clone()], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    std::thread::spawn(move || {
        for (number, stream) in listener.incoming().flatten().enumerate() {
            let mut tls = rustls::StreamOwned::new(rustls::ServerConnection::new(settings.clone()).unwrap(), stream);
            // The fourth request meets a connection that the server has just given up.
            for _ in 0..3 {
                let Some(_) = Request::read(&mut tls) else { break };
                log.lock().unwrap().push((number, tls.conn.handshake_kind().unwrap()));
                tls.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nTea").unwrap();
            }
            Request::read(&mut tls);
        }
    });
    let mut sandbox = Sandbox::new();
    sandbox::write(&sandbox.path("site.pem"), &site.cert.pem());
    sandbox.set_env("SSL_CERT_FILE", sandbox.path("site.pem"));
    sandbox.write_profile("config.yml", "allowHosts: localhost\n");
    let mut client = Client::rpc(&sandbox);
    for page in 0..4 {
        assert_eq!(client.call("read", json!({"url": format!("https://localhost:{port}/{page}")}))["markdown"], "Tea");
    }
    let (first, second) = ((0, HandshakeKind::Full), (1, HandshakeKind::Resumed));
    assert_eq!(*seen.lock().unwrap(), [first, first, first, second]);
}

#[test]
fn a_head_that_curl_reads_is_read() {
    let many = |name: &str| (0..140).map(|number| name.replace('#', &number.to_string()) + "\r\n").collect::<String>();
    let faults = [
        many("X-Header-#: value"),
        many("Set-Cookie: name#=value"),
        "X-Note: a\x01b\x7f\r\n".into(),
        "X-Note: one\r\n two\r\n".into(),
        "X Note : spaces\r\nno header at all\r\n: nameless\r\n".into(),
    ];
    let early = "HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n";
    for (before, fault) in faults.into_iter().map(|fault| ("", fault)).chain([(early, "X: \x01\n".into())]) {
        let end = "Content-Type: text/plain\r\nTransfer-Encoding: chunked\r\n\r\n6\r\n<p>Tea\r\n0\r\n\r\n";
        let bytes = format!("{before}HTTP/1.1 200 OK\r\n{fault}{end}").into_bytes();
        let site = Mock::raw(move |_, stream| {
            stream.set_nodelay(true).unwrap();
            bytes.chunks(30).for_each(|piece| stream.write_all(piece).unwrap());
        });
        assert_eq!(read(&Sandbox::new(), &site.url, &[]).ok()["markdown"], "<p>Tea", "{fault}");
    }
}

#[test]
fn a_site_that_hangs_holds_up_only_its_own_reads() {
    let hanging = Mock::raw(|_, stream| drop(std::io::copy(stream, &mut std::io::sink())));
    let healthy = Mock::new(|_| html("Healthy"));
    let sandbox = Sandbox::new();
    sandbox.write_profile("config.yml", "allowHosts: 127.0.0.1\ntimeoutMs: 600000\n");
    let mut client = Client::rpc(&sandbox);
    (0..20).for_each(|page| _ = client.send("read", json!({"url": format!("{}/{page}", hanging.url)})));
    wait_until("the site's places are taken", || hanging.requests().len() == 10);
    assert_eq!(client.call("read", json!({"url": healthy.url}))["markdown"], "Healthy");

    sandbox.write_profile("config.yml", "allowHosts: 127.0.0.1\ntimeoutMs: 3000\n");
    let said = client.fails("read", json!({"url": hanging.url}), "timeout");
    assert_mentions(&said, &["has not answered 10 other requests"]);
    assert_eq!(hanging.requests().len(), 10);
}

#[test]
fn large_pages_wait_for_room_and_all_arrive_whole() {
    let site = Mock::new(|request| {
        let text = format!("{}The end of {}.", format!("{}\n", "tea ".repeat(500)).repeat(600), request.path());
        match request.path() {
            "/plain" => typed("text/plain", text),
            _ => typed("text/plain", crate::read::gzip(text.as_bytes())).header("Content-Encoding", "gzip"),
        }
    });
    let sandbox = Sandbox::new();
    sandbox.write_profile("config.yml", "allowHosts: 127.0.0.1\n");
    let mut client = Client::rpc(&sandbox);
    let paths = ["/plain", "/packed", "/also-packed"];
    let ids = paths.map(|path| client.send("read", json!({"url": format!("{}{path}", site.url), "offset": 1_200_000})));
    for (id, path) in ids.into_iter().zip(paths) {
        assert_mentions(client.result(id)["markdown"].as_str().unwrap(), &[&format!("The end of {path}.")]);
    }
}
