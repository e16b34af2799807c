//! The last lines of the bare command: what runs, what is connected, and what to try next.

use std::net::{IpAddr, SocketAddr};

use serde_json::json;

use super::Console;
use crate::agents::clients::{self, McpClient, Survey};
use crate::config::Config;
use crate::error::Result;
use crate::home::{Context, command};
use crate::instance::roster::{Health, Roster};
use crate::instance::{Instance, InstanceKind};
use crate::server::service::Unit;
use crate::server::supervisor;

/// The outcome of the bare command for the managed server.
pub fn announce(url: &str, config: &Config, console: &Console) {
    let shared = shared_urls(config.bind_address(), url);
    let mut ready = json!({"event": "ready", "url": url});
    if !shared.is_empty() {
        ready["sharedUrls"] = json!(shared);
    }
    console.outcome(&ready, || format!("SearXNG is ready at {url}"));
}

pub fn show(instance: Instance, console: &Console) -> Result<()> {
    let context = instance.context;
    let mut rows = if instance.kind == InstanceKind::Managed { server_rows(instance)? } else { Vec::new() };
    let agents = Agents::survey(context);
    let command = |arguments| command::invocation(context, arguments);
    let connected = agents.connected_titles();
    rows.push(("Connected", if connected.is_empty() { "no agent yet".into() } else { listed(&connected) }));
    console.table(&rows);

    let found: Vec<_> = agents.clients.available.iter().map(|client| client.title).collect();
    if !found.is_empty() {
        console.suggest(&format!("Connect {}:", listed(&found)), &command("connect"));
    } else if connected.is_empty() {
        console.suggest("Connect an agent once you have one:", &command("connect"));
    }
    console.suggest("Try a search:", &command("search \"rust borrow checker\""));
    Ok(())
}

fn server_rows(instance: Instance) -> Result<Vec<(&'static str, String)>> {
    let Instance { context, config, .. } = instance;
    let runs = match Unit::installed(context)? {
        Some(unit) => format!("from each login, as {unit}"),
        None => "in the background; after a reboot, a search starts it".into(),
    };
    let url = supervisor::report(context)?.map(|report| report.url()).unwrap_or_default();
    let engines = Roster::recorded(instance).in_use();
    let names = |health| {
        let chosen = engines.iter().filter(|engine| engine.state.health == health);
        chosen.map(|engine| engine.name.as_str()).collect::<Vec<_>>().join(", ")
    };
    let rows = [
        ("Runs", runs),
        ("Others use", shared_urls(config.bind_address(), &url).join(" or ")),
        ("Answering", names(Health::Good)),
        ("Failing", names(Health::Failing)),
        ("Resting", names(Health::Resting)),
    ];
    Ok(rows.into_iter().filter(|(_, value)| !value.is_empty()).collect())
}

pub struct Agents {
    has_dsh: bool,
    clients: Survey,
}

impl Agents {
    pub fn survey(context: &Context) -> Self {
        Self { has_dsh: context.layout.dsh_record().exists(), clients: clients::survey(context) }
    }

    pub fn connected_names(&self) -> Vec<&'static str> {
        self.connected(|client| client.name, "dsh")
    }

    pub fn connected_titles(&self) -> Vec<&'static str> {
        self.connected(|client| client.title, "DSH")
    }

    fn connected(&self, label: fn(&McpClient) -> &'static str, dsh: &'static str) -> Vec<&'static str> {
        self.clients.connected.iter().map(|client| label(client)).chain(self.has_dsh.then_some(dsh)).collect()
    }
}

/// "a, b and c"
pub fn listed(names: &[&str]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}

/// The addresses at which other machines and containers reach a server that is bound to `bind`.
pub fn shared_urls(bind: IpAddr, url: &str) -> Vec<String> {
    let Some(port) = url::Url::parse(url).ok().and_then(|url| url.port_or_known_default()) else { return Vec::new() };
    let mut addresses = vec![bind];
    if bind.is_unspecified() {
        let Ok(interfaces) = sysinfo::Networks::new_with_refreshed_list() else { return Vec::new() };
        let own = interfaces.values().flat_map(|interface| interface.ip_networks()).map(|network| network.addr);
        addresses = own.filter(|address| address.is_ipv4() == bind.is_ipv4()).collect();
    }
    addresses.retain(|address| match address {
        IpAddr::V4(address) => !address.is_loopback() && !address.is_link_local(),
        IpAddr::V6(address) => !address.is_loopback() && !address.is_unicast_link_local(),
    });
    addresses.sort();
    addresses.into_iter().map(|address| format!("http://{}", SocketAddr::new(address, port))).collect()
}
