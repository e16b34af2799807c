//! Makes the requests that the browser hands over, from every frame and worker, and gives it the answers.

use std::collections::VecDeque;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Response, StatusCode, header};
use url::Url;

use super::Drawn;
use super::devtools::{DevTools, DevToolsEvent};
use crate::error::{Code, Error, Result};
use crate::read::address;
use crate::read::download::{self, Download};
use crate::read::fetch::{self, PageClient};
use crate::read::load::CUT;
use crate::sys::http::USER_AGENT;
use crate::sys::http::redirect;

const MAX_AT_ONCE: usize = 16;
const MAX_REQUESTS: usize = 1000;
const MAX_TOTAL_BYTES: usize = 100_000_000;
/// The kinds of request that can bring text. Images, fonts, media and reports to trackers cannot.
const SOURCES_OF_TEXT: [&str; 5] = ["Document", "Script", "XHR", "Fetch", "EventSource"];
/// Those that a page may wait for. Workers' scripts are `Other`, as the tab's icon is.
const PREREQUISITES: [&str; 3] = ["Stylesheet", "Preflight", "Other"];
/// They describe one connection, and the browser's is not ours.
const HOP_HEADERS: [HeaderName; 5] =
    [header::CONNECTION, header::CONTENT_ENCODING, header::CONTENT_LENGTH, header::HOST, header::TRANSFER_ENCODING];
/// Leaves out dialogs, which would stop the page, and pop-ups and downloads.
const SANDBOX: &str = "sandbox allow-scripts allow-same-origin allow-forms";

pub struct Requests {
    client: Arc<PageClient>,
    waiting: VecDeque<Request>,
    running: usize,
    count: usize,
    bytes: usize,
    /// Of those that might have brought text.
    failures: usize,
    first_failure: Option<String>,
}

struct Request {
    /// The parameters of `Fetch.requestPaused`.
    paused: Value,
    /// It is for the tab's own page, and not for a part of it.
    is_page: bool,
}

pub struct Answered {
    request: Request,
    answer: Result<BrowserReply>,
}

enum BrowserReply {
    Response {
        /// Of `Fetch.fulfillRequest`.
        params: Value,
        bytes: usize,
        /// Why the page does not get all that it asked for.
        fault: Option<String>,
    },
    /// The page has led to something other than HTML, which is read as it is.
    File(Drawn),
}

impl Requests {
    pub fn new(client: Arc<PageClient>) -> Self {
        Self { client, waiting: VecDeque::new(), running: 0, count: 0, bytes: 0, failures: 0, first_failure: None }
    }

    pub fn is_idle(&self) -> bool {
        self.running == 0
    }

    pub fn notice(&self) -> Option<String> {
        let first = self.first_failure.as_ref()?;
        Some(format!(
            "Text may be missing, because {} of the page's requests failed. The first: {first}.",
            self.failures
        ))
    }

    pub fn add(&mut self, devtools: &mut DevTools, paused: Value, main_frame: &str) {
        let is_page = paused["resourceType"] == "Document" && paused["frameId"] == main_frame;
        let request = Request { paused, is_page };
        if !request.is_wanted() {
            return request.refuse(devtools);
        }
        self.count += 1;
        if self.count > MAX_REQUESTS {
            return self.give_up(devtools, &request, too_much(&format!("{MAX_REQUESTS} requests")));
        }
        self.waiting.push_back(request);
        self.start_waiting(devtools);
    }

    /// Returns the file that the page has led to, if it has. If the page itself fails, that is the error.
    pub fn finish(&mut self, devtools: &mut DevTools, Answered { request, answer }: Answered) -> Result<Option<Drawn>> {
        self.running -= 1;
        match answer {
            Ok(BrowserReply::File(file)) => return Ok(Some(file)),
            Ok(BrowserReply::Response { params, bytes, fault }) => {
                self.bytes += bytes;
                devtools.send(None, "Fetch.fulfillRequest", params);
                if let Some(fault) = fault {
                    self.note(&request, fault);
                }
            }
            Err(error) if request.is_page => return Err(error),
            Err(error) => self.give_up(devtools, &request, error),
        }
        self.start_waiting(devtools);
        Ok(None)
    }

    fn start_waiting(&mut self, devtools: &mut DevTools) {
        while self.running < MAX_AT_ONCE
            && let Some(request) = self.waiting.pop_front()
        {
            if self.bytes > MAX_TOTAL_BYTES {
                self.give_up(devtools, &request, too_much(&format!("{} MB", MAX_TOTAL_BYTES / 1_000_000)));
                continue;
            }
            self.running += 1;
            let client = self.client.clone();
            let reports = devtools.reports.clone();
            std::thread::spawn(move || {
                let answer = request.make(&client);
                drop(reports.send(DevToolsEvent::Answered(Answered { request, answer })));
            });
        }
    }

    fn give_up(&mut self, devtools: &mut DevTools, request: &Request, error: Error) {
        request.refuse(devtools);
        self.note(request, error.message);
    }

    fn note(&mut self, request: &Request, failure: String) {
        log::debug!("a request of the page failed: {failure}");
        if request.is_one_of(&SOURCES_OF_TEXT) {
            self.failures += 1;
            self.first_failure.get_or_insert(failure);
        }
    }
}

impl Drop for Requests {
    fn drop(&mut self) {
        self.client.close();
    }
}

impl Request {
    fn is_wanted(&self) -> bool {
        let is_icon =
            self.paused["request"]["headers"]["Accept"].as_str().is_some_and(|types| types.starts_with("image/"));
        self.is_one_of(&SOURCES_OF_TEXT) || (self.is_one_of(&PREREQUISITES) && !is_icon)
    }

    fn is_one_of(&self, kinds: &[&str]) -> bool {
        kinds.iter().any(|kind| self.paused["resourceType"] == *kind)
    }

    fn refuse(&self, devtools: &mut DevTools) {
        let params = json!({"requestId": self.paused["requestId"], "errorReason": "BlockedByClient"});
        devtools.send(None, "Fetch.failRequest", params);
    }

    fn make(&self, client: &PageClient) -> Result<BrowserReply> {
        let asked = &self.paused["request"];
        let url = address::exactly(asked["url"].as_str().unwrap_or_default())?;
        let method = asked["method"].as_str().and_then(|method| method.parse().ok()).unwrap_or(Method::GET);
        let mut response = client.send(method, &url, headers_of(asked), &body_of(asked))?;
        let status = response.status();
        if self.is_page && is_refusal(status) {
            return Err(fetch::of_response(&url, response));
        }
        let headers = self.headers_for_browser(&url, &response)?;
        let body = client.receive(&url, &mut response)?;
        let content_type = fetch::header_text(response.headers(), header::CONTENT_TYPE).unwrap_or_default();
        let download = Download { url, content_type, body: body.bytes };
        let is_file = self.is_page && status == StatusCode::OK && !download::is_html(&download::media_type(&download));
        if is_file {
            let notices = Vec::from_iter(body.is_cut.then(|| CUT.to_owned()));
            return Ok(BrowserReply::File(Drawn { download, notices }));
        }
        let refusal = is_refusal(status).then(|| format!("it was answered with HTTP {status}"));
        let fault = refusal.or_else(|| body.is_cut.then(|| "its download broke off".to_owned()));
        let params = json!({
            "requestId": self.paused["requestId"],
            "responseCode": status.as_u16(),
            "responsePhrase": status.canonical_reason().unwrap_or("Unknown"),
            "responseHeaders": headers,
            "body": STANDARD.encode(&download.body),
        });
        Ok(BrowserReply::Response { params, bytes: download.body.len(), fault })
    }

    fn headers_for_browser(&self, url: &Url, response: &Response<ureq::Body>) -> Result<Vec<Value>> {
        let entry = |name: &HeaderName, value: &str| json!({"name": name.as_str(), "value": value});
        let kept =
            response.headers().iter().filter(|(name, _)| !HOP_HEADERS.contains(name) && *name != header::LOCATION);
        let mut headers: Vec<_> = kept.map(|(name, value)| entry(name, &fetch::text_of(value))).collect();
        if let Some(target) = redirect::target(url, response) {
            // Only http and https come back to us to be judged.
            address::for_request(target.clone())?;
            headers.push(entry(&header::LOCATION, target.as_str()));
        }
        if self.is_one_of(&["Document"]) {
            headers.push(entry(&header::CONTENT_SECURITY_POLICY, SANDBOX));
        }
        Ok(headers)
    }
}

fn headers_of(asked: &Value) -> HeaderMap {
    let header = |(name, value): (&String, &Value)| {
        let name: HeaderName = name.parse().ok().filter(|name| !HOP_HEADERS.contains(name))?;
        let value = value.as_str()?;
        let value = if name == header::USER_AGENT { format!("{value} {USER_AGENT}") } else { value.to_owned() };
        Some((name, HeaderValue::try_from(value).ok()?))
    };
    asked["headers"].as_object().into_iter().flatten().filter_map(header).collect()
}

fn body_of(asked: &Value) -> Vec<u8> {
    let parts = asked["postDataEntries"].as_array().into_iter().flatten();
    parts.filter_map(|part| STANDARD.decode(part["bytes"].as_str()?).ok()).flatten().collect()
}

fn is_refusal(status: StatusCode) -> bool {
    status.is_client_error() || status.is_server_error()
}

fn too_much(limit: &str) -> Error {
    Error::new(Code::TooLarge, format!("the page asks for more than {limit}"), "use another source")
}
