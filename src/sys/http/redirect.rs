//! The loop that follows redirects. Each caller decides, hop by hop, where it is willing to go.

use percent_encoding::{CONTROLS, percent_encode};
use ureq::http::{Response, header};
use url::Url;

pub enum Hop<T> {
    Arrived(T),
    Redirect(Url),
}

/// Gives nothing when there are more than `max_redirects`.
pub fn follow<T, E>(
    mut url: Url,
    max_redirects: usize,
    mut ask: impl FnMut(&Url) -> Result<Hop<T>, E>,
) -> Result<Option<T>, E> {
    for _ in 0..=max_redirects {
        match ask(&url)? {
            Hop::Arrived(answer) => return Ok(Some(answer)),
            Hop::Redirect(next) => url = next,
        }
    }
    Ok(None)
}

/// Where the answer to a request for `url` leads, if it is a redirect to a valid address.
pub fn target<B>(url: &Url, response: &Response<B>) -> Option<Url> {
    let location = response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection())?;
    // An address may hold bytes of any charset, and the site wants those very bytes back.
    url.join(&percent_encode(location.as_bytes(), CONTROLS).to_string()).ok()
}
