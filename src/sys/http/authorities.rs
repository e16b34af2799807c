//! Which certificate authorities are trusted: those in the file that a variable names, else the system's.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::sys::disk;
use crate::sys::environment::Environment;

const PEM_LINE: usize = 64;

/// The variable that names a file of certificates, and that file.
pub fn named_file(env: &Environment) -> Option<(&'static str, PathBuf)> {
    ["SSL_CERT_FILE", "CURL_CA_BUNDLE"].into_iter().find_map(|variable| Some((variable, env.path(variable)?)))
}

/// For Python, which has a list of its own: the certificates of `own_list`, then those of `file` and
/// of the system that it lacks. Nothing if it lacks none.
pub fn added_to(own_list: &[u8], file: Option<&Path>) -> Option<Vec<u8>> {
    let in_file = file.and_then(|file| disk::read(file).ok()?).unwrap_or_default();
    let mut known: HashSet<_> = certificates_in(own_list).collect();
    let added: String = certificates_in(&in_file)
        .chain(rustls_native_certs::load_native_certs().certs)
        // One damaged certificate would make OpenSSL refuse the whole list.
        .filter(|found| known.insert(found.clone()) && rustls::RootCertStore::empty().add(found.clone()).is_ok())
        .map(|certificate| pem(&certificate))
        .collect();
    (!added.is_empty()).then(|| [own_list, b"\n", added.as_bytes()].concat())
}

/// The way out, if `cause` is the refusal of a certificate.
pub fn hint(cause: &str) -> Option<&'static str> {
    let has = |words: &str| cause.to_lowercase().contains(words);
    Some(if !has("certificate") {
        return None;
    } else if has("causedasendentity") {
        "that certificate is marked as an authority's: reissue it with `-addext basicConstraints=CA:FALSE`, \
         and name the new one in SSL_CERT_FILE"
    } else if has("expired") || has("not valid yet") {
        "check this machine's clock; if that is right, the server's certificate must be renewed"
    } else if has("not valid for name") {
        "use a name that the certificate is for, or reissue it with this name in subjectAltName"
    } else {
        "the site's certificate chain may be incomplete, which only the site can mend; but if a private authority \
         signed it, or your network inspects TLS, add that authority to the system's store or name it in SSL_CERT_FILE"
    })
}

pub(super) fn certificates_in(pem: &[u8]) -> impl Iterator<Item = CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem)).flatten()
}

fn pem(certificate: &[u8]) -> String {
    let lines: Vec<_> = certificate.chunks(PEM_LINE / 4 * 3).map(|bytes| STANDARD.encode(bytes)).collect();
    format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"))
}
