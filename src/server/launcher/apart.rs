//! Runs a new revision apart from the profile's server, for its trial.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::Path;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose};
use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;
use url::Url;

use super::{Launcher, LauncherProcess, Task};
use crate::error::{Code, Error, Result};
use crate::server::failed_engines::{self, EngineFailure};
use crate::settings::{self, proxy};
use crate::sys::{digest, http, os};
use crate::yaml::path;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Routing {
    /// A proxy for one host carries no other host's requests.
    pub honours_hosts: bool,
}

/// A server on a port of its own, which ends when this is dropped.
pub struct TrialServer {
    pub url: String,
    _process: LauncherProcess,
    scratch: TempDir,
}

impl TrialServer {
    pub fn failed_engines(&self) -> BTreeMap<String, EngineFailure> {
        failed_engines::read(self.scratch.path())
    }
}

impl Launcher<'_> {
    /// Asks an engine on loopback over HTTPS. The proxy of `settings` may be on another machine, which
    /// cannot reach that engine, so one of the same kind runs on loopback too.
    pub fn try_search(&self, settings: &Path) -> Result<Routing> {
        let document = settings::read(settings).ok();
        let routes = document.as_ref().map(proxy::routes).unwrap_or_default();
        let route = routes.iter().find(|route| route.is_general()).or(routes.first());
        let picked_up = || proxy::picked_up(&self.context.layout).map(|proxy| proxy.general().1.to_owned());
        let address = route.map(|route| route.address.clone()).or_else(picked_up);
        let proxy = address.as_deref().and_then(http::parse_proxy);
        let proxy_scheme = proxy.as_ref().map(Url::scheme);
        let verify = document.as_ref().and_then(|document| document.get(path!["outgoing", "verify"]));
        let has_verify = verify.is_some_and(Value::is_string);
        let (authority, identity) = certificates().map_err(|cause| {
            Error::new(Code::Io, format!("cannot make a certificate for the trial: {cause}"), "run the command again")
        })?;
        self.ask_apart(&Task::Search { secret: digest::random(), authority, identity, proxy_scheme, has_verify })
    }

    /// Serves `settings` just as the supervisor would. The calling thread must outlive the server.
    pub fn serve_apart(&self, settings: &Path) -> Result<TrialServer> {
        let (launcher, scratch) = self.apart()?;
        let cannot_listen = |cause| Error::io("listen on loopback", &cause);
        let listener = os::listen((Ipv4Addr::LOCALHOST, 0).into()).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let (child, socket) =
            os::spawn_server(&mut launcher.server_command(), &listener).map_err(|cause| self.cannot_run(&cause))?;
        let task = Task::Serve {
            settings,
            secret: digest::random(),
            bind: address.ip(),
            port: address.port(),
            idle_seconds: 0,
            socket: &socket,
        };
        let mut process = LauncherProcess::new(child, &launcher.order(&task));
        process.answer()?;
        Ok(TrialServer { url: format!("http://{address}"), _process: process, scratch })
    }
}

/// Made for one trial, and trusted by nothing else.
fn certificates() -> Result<(String, String), rcgen::Error> {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "searxng-bootstrap trial");
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
    let mut engine = CertificateParams::new(["127.0.0.1".to_owned()])?;
    let key = KeyPair::generate()?;
    // Python 3.13 refuses a certificate without it.
    engine.use_authority_key_identifier_extension = true;
    Ok((authority.pem(), engine.signed_by(&key, &authority)?.pem() + &key.serialize_pem()))
}
