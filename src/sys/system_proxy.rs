//! The proxy of Windows' Internet Options or of macOS' network settings, where most of their users set one.

use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::sys::sync::locked;
use crate::sys::{os, process};

pub const NAME: &str = if cfg!(target_os = "macos") { "macOS' proxy setting" } else { "Windows' proxy setting" };
/// Asking macOS starts a program, which is too slow for every request.
const MACOS_MAX_AGE: Duration = Duration::from_secs(5);
const SCUTIL_TIMEOUT: Duration = Duration::from_secs(2);

/// The two texts as Windows keeps them.
#[derive(Clone)]
pub struct SystemProxy {
    servers: String,
    exceptions: String,
}

impl SystemProxy {
    pub fn read() -> Option<Self> {
        if cfg!(target_os = "macos") {
            return Self::of_macos();
        }
        os::proxy_setting().map(|(servers, exceptions)| Self { servers, exceptions })
    }

    fn of_macos() -> Option<Self> {
        static LAST: Mutex<Option<(Instant, Option<SystemProxy>)>> = Mutex::new(None);
        let mut last = locked(&LAST);
        last.take_if(|(time, _)| time.elapsed() > MACOS_MAX_AGE);
        let (_, setting) = last.get_or_insert_with(|| {
            let output = process::run(Command::new("/usr/sbin/scutil").arg("--proxy"), "", SCUTIL_TIMEOUT);
            (Instant::now(), output.ok().map(|output| Self::of_scutil(&output.stdout)))
        });
        setting.clone()
    }

    /// Lines of `name : value`. Those that are indented further belong to the exceptions, or to one interface.
    fn of_scutil(text: &str) -> Self {
        let value = |name: &str| text.lines().find_map(|line| line.strip_prefix(&format!("  {name} : ")));
        let server = |kind: &str| {
            value(&format!("{kind}Enable")).filter(|switch| *switch == "1")?;
            let host = value(&format!("{kind}Proxy"))?;
            let port = value(&format!("{kind}Port"))?;
            Some(if host.contains(':') { format!("{kind}=[{host}]:{port}") } else { format!("{kind}={host}:{port}") })
        };
        let servers: Vec<_> = ["HTTP", "HTTPS", "SOCKS"].into_iter().filter_map(server).collect();

        let listed = text.lines().skip_while(|line| !line.starts_with("  ExceptionsList : ")).skip(1);
        let listed = listed.map_while(|line| line.split_once(" : ")).map(|(_, entry)| entry);
        let simple_names = (value("ExcludeSimpleHostnames") == Some("1")).then_some("<local>");
        Self { servers: servers.join(";"), exceptions: listed.chain(simple_names).collect::<Vec<_>>().join(";") }
    }

    /// The setting is one `host:port`, or a list such as `http=host:port;https=host:port;socks=host:port`.
    pub fn address(&self, scheme: &str) -> Option<String> {
        let entries = || list(&self.servers).map(|entry| entry.split_once('=').unwrap_or(("", entry)));
        [(scheme, "http"), ("", "http"), ("socks", "socks5h")].into_iter().find_map(|(wanted, protocol)| {
            let (_, server) =
                entries().find(|(name, server)| name.eq_ignore_ascii_case(wanted) && !server.is_empty())?;
            Some(if server.contains("://") { server.to_owned() } else { format!("{protocol}://{server}") })
        })
    }

    pub fn exceptions(&self) -> impl Iterator<Item = &str> {
        list(&self.exceptions)
    }
}

fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split([';', ',', ' ']).filter(|entry| !entry.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_the_setting_gives_the_proxy_for_a_scheme() {
        for (servers, https) in [
            ("127.0.0.1:7890", Some("http://127.0.0.1:7890")),
            ("http://proxy.test:8080", Some("http://proxy.test:8080")),
            ("http=a.test:1;HTTPS=b.test:2;socks=c.test:3", Some("http://b.test:2")),
            ("http=a.test:1; https=; socks=c.test:3", Some("socks5h://c.test:3")),
            ("http=a.test:1;ftp=a.test:1", None),
            ("", None),
        ] {
            let setting = SystemProxy { servers: servers.into(), exceptions: String::new() };
            assert_eq!(setting.address("https").as_deref(), https, "{servers}");
        }
    }

    #[test]
    fn the_setting_of_macos_is_read_as_scutil_prints_it() {
        let printed = "<dictionary> {\n  ExceptionsList : <array> {\n    0 : *.local\n    1 : 169.254/16\n    \
            2 : 192.168.0.0/16, corp.test\n  }\n  ExcludeSimpleHostnames : 1\n  HTTPEnable : 0\n  HTTPPort : 1\n  \
            HTTPProxy : old.test\n  HTTPSEnable : 1\n  HTTPSPort : 7890\n  HTTPSProxy : 127.0.0.1\n  \
            SOCKSEnable : 1\n  SOCKSPort : 7891\n  SOCKSProxy : ::1\n  __SCOPED__ : <dictionary> {\n    \
            en0 : <dictionary> {\n      HTTPEnable : 1\n    }\n  }\n}\n";
        let setting = SystemProxy::of_scutil(printed);
        assert_eq!(setting.address("https").as_deref(), Some("http://127.0.0.1:7890"));
        assert_eq!(setting.address("http").as_deref(), Some("socks5h://[::1]:7891"));
        let exceptions: Vec<_> = setting.exceptions().collect();
        assert_eq!(exceptions, ["*.local", "169.254/16", "192.168.0.0/16", "corp.test", "<local>"]);
        assert_eq!(SystemProxy::of_scutil("<dictionary> {\n  FTPPassive : 1\n}\n").address("https"), None);
    }
}
