//! Starts the browser with no way out to the network, and ends it.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::json;

use super::locate;
use super::profile::Profile;
use crate::error::{Code, Error, IoContext, LogError, Result};
use crate::sys::environment::Environment;
use crate::sys::text::single_spaced;
use crate::sys::{disk, os, process};

const FLAGS: [&str; 19] = [
    "--headless",
    // The browser ends by itself when this pipe closes, as it does when we die.
    "--remote-debugging-pipe",
    // From an elevated terminal on Windows, it would start itself again without our pipes.
    "--do-not-de-elevate",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-gpu",
    "--mute-audio",
    "--deny-permission-prompts",
    // Else it asks the system's keyring, which may ask the user.
    "--password-store=basic",
    "--use-mock-keychain",
    "--js-flags=--max-old-space-size=512",
    // Casting looks for devices on the local network, and WebRTC announces its own name there.
    "--disable-features=MediaRouter,DialMediaRouteProvider,WebRtcHideLocalIpsWithMdns,Translate,OptimizationHints",
];
/// What a program needs to start. No key, proxy or desktop session of the user's is passed on.
const INHERITED: &str = "PATH LANG LANGUAGE LC_ALL TZ LD_LIBRARY_PATH FONTCONFIG_FILE FONTCONFIG_PATH \
    CHROME_DEVEL_SANDBOX SystemRoot SystemDrive windir USERPROFILE LOCALAPPDATA APPDATA ProgramData ProgramFiles";
const MAX_COMPLAINT_CHARS: usize = 300;

pub struct Browser {
    child: Child,
    program: PathBuf,
    log: PathBuf,
}

pub struct Pipes {
    pub orders: PipeWriter,
    pub answers: PipeReader,
}

impl Browser {
    pub fn start(program: &Path, profile: &Profile, gate_port: u16, env: &Environment) -> Result<(Self, Pipes)> {
        let folder = &profile.folder;
        write_preferences(folder)?;
        let log = folder.join("errors.log");
        let mut command = Command::new(program);
        command.args(FLAGS).args(network_flags(gate_port)).arg(format!("--user-data-dir={}", folder.display()));
        // Chromium refuses to start its sandbox as root.
        if os::is_root() {
            command.arg("--no-sandbox");
        }
        command.env_clear().envs(INHERITED.split(' ').filter_map(|name| Some((name, env.raw(name)?))));
        command.envs(["HOME", "TEMP", "TMP"].map(|name| (name, folder)));
        // The browser puts a socket there, and a socket's path must be short.
        command.current_dir(folder).env("TMPDIR", ".");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log).or_cannot("create", &log)?);
        process::log_start(&command);
        let (child, pipes) =
            spawn(&mut command).map_err(|cause| unusable(program, &format!("cannot be run: {cause}")))?;
        Ok((Self { child, program: program.to_owned(), log }, pipes))
    }

    /// For a browser that has closed its pipe unasked.
    pub fn why_it_ended(&self) -> Error {
        let log = disk::read(&self.log).ok().flatten().unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        log::debug!("the browser ended: {log}");
        let fatal = log.lines().find(|line| line.contains("FATAL") || line.contains("No usable sandbox"));
        let line = fatal.or_else(|| log.lines().rfind(|line| !line.trim().is_empty())).unwrap_or("it gave no reason");
        let complaint = single_spaced(line.split_once("] ").map_or(line, |(_, words)| words));
        unusable(&self.program, &format!("ended before the page was drawn: {complaint:.MAX_COMPLAINT_CHARS$}"))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        os::terminate_browser(&mut self.child).log_error();
        self.child.wait().log_error();
    }
}

/// Only the gate's name has an address. That holds for IP addresses too, and also when a company's policy overrides
/// the proxy. A WebSocket takes the `socks` proxy, and anything else that was not handed to us takes one that is not there.
fn network_flags(gate_port: u16) -> [String; 3] {
    [
        format!("--host-resolver-rules=MAP gate.invalid 127.0.0.1:{gate_port}, MAP * ~NOTFOUND"),
        format!("--proxy-server=http=none.invalid;https=none.invalid;socks=socks5://gate.invalid:{gate_port}"),
        // Else loopback and link-local addresses would go direct.
        "--proxy-bypass-list=<-loopback>".to_owned(),
    ]
}

/// For what no flag sets in all three browsers.
fn write_preferences(folder: &Path) -> Result<()> {
    let preferences = json!({
        // WebRTC would send UDP past any proxy.
        "webrtc": {"ip_handling_policy": "disable_non_proxied_udp"},
        // For an address such as mailto:, the browser would start another program without asking.
        "policy": {"url_blocklist": ["*"], "url_allowlist": ["http://*", "https://*", "about:*", "blob:*", "data:*"]},
    });
    let path = folder.join("Default/Preferences");
    disk::create_folder(&folder.join("Default"))?;
    std::fs::write(&path, preferences.to_string()).or_cannot("write", &path)
}

fn spawn(command: &mut Command) -> io::Result<(Child, Pipes)> {
    let (its_orders, orders) = io::pipe()?;
    let (answers, its_answers) = io::pipe()?;
    Ok((os::spawn_browser(command, its_orders, its_answers)?, Pipes { orders, answers }))
}

fn unusable(program: &Path, what: &str) -> Error {
    Error::new(Code::InvalidConfig, format!("the browser {} {what}", program.display()), locate::HINT)
}
