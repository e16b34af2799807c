//! TLS. A process loads each set of authorities once, and resumes its sessions with every site.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use ureq::unversioned::transport::{Buffers, ConnectionDetails, LazyBuffers, NextTimeout, Transport, TransportAdapter};

use super::authorities;
use crate::error::{Code, Error, Result};
use crate::sys::disk;
use crate::sys::environment::Environment;
use crate::sys::sync::locked;

const MAX_LOADED: usize = 4;

static LOADED: Mutex<Vec<(Trust, Arc<ClientConfig>)>> = Mutex::new(Vec::new());

/// Which authorities are trusted.
#[derive(Clone, Debug, PartialEq)]
pub struct Trust {
    /// In place of the system's, with the variable that names it.
    named: Option<(&'static str, PathBuf)>,
    more: Option<PathBuf>,
    /// Of both files, so that an edit needs no restart.
    modified: [Option<SystemTime>; 2],
}

#[derive(Debug)]
struct Secured {
    buffers: LazyBuffers,
    stream: Stream,
}

struct Stream(StreamOwned<ClientConnection, TransportAdapter>);

/// `ca_file` holds authorities that are trusted as well.
pub fn client_config(env: &Environment, ca_file: Option<&Path>) -> Result<Arc<ClientConfig>> {
    Trust::new(env, ca_file).client_config()
}

/// After a certificate was refused, the user may add its authority to the system's store.
fn load_again_next_time(config: &Arc<ClientConfig>) {
    locked(&LOADED).retain(|(_, loaded)| !Arc::ptr_eq(loaded, config));
}

impl Trust {
    pub fn new(env: &Environment, ca_file: Option<&Path>) -> Self {
        let named = authorities::named_file(env);
        let modified = [named.as_ref().map(|(_, path)| path.as_path()), ca_file].map(|path| disk::modified(path?));
        Self { named, more: ca_file.map(Path::to_owned), modified }
    }

    pub fn client_config(&self) -> Result<Arc<ClientConfig>> {
        let mut loaded = locked(&LOADED);
        if let Some((_, config)) = loaded.iter().find(|(trust, _)| trust == self) {
            return Ok(config.clone());
        }
        let config = Arc::new(self.load()?);
        loaded.insert(0, (self.clone(), config.clone()));
        loaded.truncate(MAX_LOADED);
        Ok(config)
    }

    fn load(&self) -> Result<ClientConfig> {
        log::debug!("loading the trusted certificate authorities");
        let unusable = |cause: rustls::Error| {
            let hint = "install the system's CA certificates, or name a PEM file of them in SSL_CERT_FILE";
            Error::new(Code::InvalidConfig, format!("cannot load the system's certificates: {cause}"), hint)
        };
        // The alternative, aws-lc, needs a C toolchain that static and cross builds lack.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
        let builder = builder.map_err(unusable)?;
        let more = self.more.as_ref().and_then(|file| disk::read(file).ok()?).unwrap_or_default();
        let more: Vec<_> = authorities::certificates_in(&more).collect();
        let usual = match &self.named {
            None if more.is_empty() => {
                let verifier = rustls_platform_verifier::Verifier::new(provider).map_err(unusable)?;
                return Ok(builder
                    .dangerous()
                    .with_custom_certificate_verifier(Arc::new(verifier))
                    .with_no_client_auth());
            }
            None => rustls_native_certs::load_native_certs().certs,
            // The platform verifier reads SSL_CERT_FILE only on Linux.
            Some((variable, path)) => {
                let found: Vec<_> = authorities::certificates_in(&disk::read(path)?.unwrap_or_default()).collect();
                if found.is_empty() {
                    let message = format!("{variable} names {}, where there is no certificate", path.display());
                    return Err(Error::new(Code::InvalidConfig, message, "point it at a PEM file, or unset it"));
                }
                found
            }
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(usual.into_iter().chain(more));
        Ok(builder.with_root_certificates(roots).with_no_client_auth())
    }
}

/// Shakes hands with the host of `details.uri`.
pub(super) fn secure(
    connection: Box<dyn Transport>,
    config: &Arc<ClientConfig>,
    details: &ConnectionDetails,
) -> Result<Box<dyn Transport>, ureq::Error> {
    let host = details.uri.host().unwrap_or_default().trim_matches(['[', ']']);
    let name = ServerName::try_from(host.to_owned()).map_err(|_| ureq::Error::BadUri("its name is invalid".into()))?;
    let mut session = ClientConnection::new(config.clone(), name)?;
    let mut socket = TransportAdapter::new(connection, details.current_time.clone());
    socket.set_timeout(details.timeout);
    if let Err(cause) = session.complete_io(&mut socket) {
        if cause.to_string().contains("certificate") {
            load_again_next_time(config);
        }
        return Err(cause.into());
    }
    let buffers = LazyBuffers::new(details.config.input_buffer_size(), details.config.output_buffer_size());
    Ok(Box::new(Secured { buffers, stream: Stream(StreamOwned::new(session, socket)) }))
}

impl Transport for Secured {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.stream.0.sock.set_timeout(timeout);
        Ok(self.stream.0.write_all(&self.buffers.output()[..amount])?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.0.sock.set_timeout(timeout);
        let amount = self.stream.0.read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(amount);
        Ok(amount > 0)
    }

    fn is_open(&mut self) -> bool {
        self.stream.0.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}

impl std::fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.sock.inner().fmt(formatter)
    }
}
