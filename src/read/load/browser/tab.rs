//! Opens the page in a private tab, and waits until its text stands still.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use url::Url;

use super::Drawn;
use super::devtools::{DevTools, DevToolsEvent};
use super::memory::MemoryWatch;
use super::requests::Requests;
use super::sight::{Sight, TabSnapshot};
use crate::error::{Code, Error, Result};
use crate::read::bot_check;
use crate::read::download::Download;
use crate::read::fetch::{self, PageClient};
use crate::read::load::shell;

const SNAPSHOT: &str = include_str!("snapshot.js");
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// A page that has not answered by then is busy in a script, which is paused for the snapshot.
const PAUSE_AFTER: Duration = Duration::from_millis(500);
const STILL_LOADING: &str = "The page was still loading when it was read, so text may be missing.";

struct Tab<'a> {
    devtools: &'a mut DevTools,
    requests: Requests,
    /// The tab's id, which is also that of its main frame.
    id: String,
    session: Option<String>,
    last_request: Instant,
    file: Option<Drawn>,
    memory: MemoryWatch,
    is_paused: bool,
}

pub fn draw(devtools: &mut DevTools, client: Arc<PageClient>, url: &Url, cookies: &[(&str, &str)]) -> Result<Drawn> {
    let mut tab = Tab {
        devtools,
        requests: Requests::new(client),
        id: String::new(),
        session: None,
        last_request: Instant::now(),
        file: None,
        memory: MemoryWatch::new(),
        is_paused: false,
    };
    tab.open(url, cookies)?;
    let mut sight = Sight::new();
    let is_finished = match tab.settle(&mut sight) {
        Err(error) if error.code == Code::Timeout && sight.has_text() => false,
        outcome => outcome?,
    };
    if let Some(file) = tab.file.take() {
        return Ok(file);
    }
    let download = as_download(sight.snapshot)?;
    let still_loading = (!is_finished).then(|| STILL_LOADING.to_owned());
    let notices = still_loading.into_iter().chain(tab.requests.notice()).collect();
    Ok(Drawn { download, notices })
}

impl Tab<'_> {
    fn open(&mut self, url: &Url, cookies: &[(&str, &str)]) -> Result<()> {
        // With no session, this holds for every frame and worker.
        self.demand("Fetch.enable", json!({}))?;
        // A private context, since Edge signs even a new profile in to the user's Windows account.
        let context = self.demand("Target.createBrowserContext", json!({}))?["browserContextId"].take();
        self.demand("Browser.setDownloadBehavior", json!({"behavior": "deny", "browserContextId": context}))?;
        let cookie =
            |(name, value): &(&str, &str)| json!({"name": name, "value": value, "url": url.as_str(), "path": "/"});
        let cookies: Vec<_> = cookies.iter().map(cookie).collect();
        self.call("Storage.setCookies", json!({"cookies": cookies, "browserContextId": context}))?;
        let tab = self.demand("Target.createTarget", json!({"url": "about:blank", "browserContextId": context}))?;
        self.id = tab["targetId"].as_str().unwrap_or_default().to_owned();
        let attached = self.demand("Target.attachToTarget", json!({"targetId": self.id, "flatten": true}))?;
        self.session = attached["sessionId"].as_str().map(str::to_owned);
        // A running script can be paused only if this came first. The page's own `debugger` statements do nothing.
        self.call("Debugger.enable", json!({"maxScriptsCacheSize": 0}))?;
        self.call("Debugger.setBreakpointsActive", json!({"active": false}))?;
        self.demand("Page.navigate", json!({"url": url.as_str()})).map(drop)
    }

    /// Says whether the page has finished, and was not just given up on.
    fn settle(&mut self, sight: &mut Sight) -> Result<bool> {
        while self.file.is_none() {
            if let Some(snapshot) = self.snapshot()? {
                // Some checks pass by themselves after a while, and we do not wait for that.
                if bot_check::is_said(&snapshot.title, &snapshot.text_start) {
                    return Err(bot_check::error("the site answered with"));
                }
                sight.add(snapshot);
            }
            let is_still = sight.is_still() && self.requests.is_idle() && !self.is_paused;
            if (is_still && sight.has_waited_since(self.last_request)) || sight.is_out_of_patience() {
                return Ok(is_still);
            }
            self.resume();
            self.serve_until(Instant::now() + LOOK_EVERY, None)?;
        }
        Ok(true)
    }

    /// Nothing while the tab goes from one page to another. It may leave the page's scripts paused.
    fn snapshot(&mut self) -> Result<Option<TabSnapshot>> {
        // In a world of its own, our script shares only the document with the page's, and not their changed built-ins.
        let world = self.interrupt("Page.createIsolatedWorld", json!({"frameId": self.id, "worldName": "reader"}))?;
        let Some(world) = world["result"]["executionContextId"].as_u64() else { return Ok(None) };
        let expression = format!("{SNAPSHOT}\nsnapshot({})", fetch::MAX_BYTES);
        let params =
            json!({"expression": expression, "contextId": world, "returnByValue": true, "disableBreaks": true});
        let mut reply = self.interrupt("Runtime.evaluate", params)?;
        Ok(serde_json::from_value(reply["result"]["result"]["value"].take()).ok())
    }

    /// As `call`, for an order that would wait for the page's script to end.
    fn interrupt(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.devtools.send(self.session.as_deref(), method, params);
        loop {
            let reply = self.serve_until(Instant::now() + PAUSE_AFTER, Some(id))?;
            if !reply.is_null() || self.file.is_some() {
                return Ok(reply);
            }
            self.devtools.send(self.session.as_deref(), "Debugger.pause", json!({}));
        }
    }

    fn resume(&mut self) {
        if std::mem::take(&mut self.is_paused) {
            self.devtools.send(self.session.as_deref(), "Debugger.resume", json!({}));
        }
    }

    /// For an order without which the page cannot be drawn safely.
    fn demand(&mut self, method: &str, params: Value) -> Result<Value> {
        let mut reply = self.call(method, params)?;
        let Some(complaint) = reply["error"]["message"].as_str() else { return Ok(reply["result"].take()) };
        let hint = "update the browser, or name another with `searxng-bootstrap config set browser PATH`";
        Err(Error::new(Code::InvalidConfig, format!("the browser refuses {method}: {complaint}"), hint))
    }

    /// The whole reply. Once there is a tab, the order is for it.
    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.devtools.send(self.session.as_deref(), method, params);
        self.serve_until(self.devtools.deadline, Some(id))
    }

    /// Answers the page's requests until that time, until the awaited reply, or until the page leads to a file.
    fn serve_until(&mut self, time: Instant, awaited: Option<u64>) -> Result<Value> {
        while self.file.is_none() {
            self.memory.check_if_due(self.devtools)?;
            match self.devtools.next(time.min(self.memory.next_check))? {
                Some(DevToolsEvent::Answered(answered)) => {
                    self.last_request = Instant::now();
                    self.file = self.requests.finish(self.devtools, answered)?;
                }
                Some(DevToolsEvent::Message(mut message)) => match message["method"].as_str() {
                    Some("Fetch.requestPaused") => self.requests.add(self.devtools, message["params"].take(), &self.id),
                    Some("Inspector.targetCrashed") => return Err(crashed()),
                    Some("Debugger.paused") => self.is_paused = true,
                    None if message["id"].as_u64() == awaited => return Ok(message),
                    None => self.memory.note_reply(&message),
                    _ => {}
                },
                _ if Instant::now() >= self.devtools.deadline => return Err(timed_out()),
                _ if Instant::now() >= time => break,
                _ => {}
            }
        }
        Ok(Value::Null)
    }
}

fn as_download(snapshot: TabSnapshot) -> Result<Download> {
    let url = Url::parse(&snapshot.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(shell::still_empty)?;
    let html = snapshot.html.ok_or_else(|| fetch::too_large(fetch::MAX_BYTES))?;
    Ok(Download { url, content_type: "text/html; charset=utf-8".to_owned(), body: html.into_bytes() })
}

fn timed_out() -> Error {
    let hint = "use another source, or allow longer with `searxng-bootstrap config set timeoutMs N`";
    Error::new(Code::Timeout, "the browser did not finish drawing the page in time", hint)
}

fn crashed() -> Error {
    Error::new(Code::TooLarge, "the page crashed in the browser, probably for lack of memory", "use another source")
}
