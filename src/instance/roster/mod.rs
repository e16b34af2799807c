//! Which of the managed server's engines a search may ask, and how each is doing. docs/engines.md has the rules.

mod allowance;
mod asking;
mod contenders;
mod keys;
mod ledger;
mod limits;
mod plain_choice;
mod questions;
mod record;
mod report;
mod selection;
mod standing;
mod tester;
mod testing;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};

pub use self::asking::{CAP_REACHED, ServerLine};
pub use self::contenders::{Contender, Role};
pub use self::keys::{EngineKeys, MonthlyUse};
pub use self::ledger::{Booking, Ledger, Readiness};
pub use self::limits::Limits;
pub use self::questions::TestQuestion;
use self::record::{LoadedEngines, Member};
pub use self::report::{EngineHealth, EngineStatus, Health, KeyStatus};
use self::selection::EngineSelection;
pub use self::selection::options_choose;
pub use self::standing::ListOutcome;
#[cfg(test)]
pub use self::tester::Hit;
pub use self::tester::{Sample, Tester, Trial, Verdict, probe_questions};
pub use self::testing::{is_cut_off, test_all, test_due, test_now, web_engines};
use super::{Connection, Instance, InstanceKind};
use crate::config::Config;
use crate::error::{LogError, Result};
use crate::home::{Context, Layout};
use crate::provider::Query;
use crate::runtime::receipt::{Install, Receipt, Revision};
use crate::runtime::store::Inventory;
use crate::server::choice::PlainChoice;
use crate::server::launcher;
use crate::settings::{self, Locale, Switches, proxy};
use crate::sys::digest;
use crate::sys::sync::locked;

/// It owns what it needs, so that a request which outlasts its search can still teach it.
pub struct Roster {
    context: Context,
    config: Config,
    members: Vec<Member>,
    selection: EngineSelection,
    keys: EngineKeys,
    locale: Locale,
    revision: Option<Revision>,
    runtime: String,
    built_at: Option<SystemTime>,
    /// A digest of the runtime and the proxy.
    network: String,
    settings_file: PathBuf,
    /// Null when the file cannot be read.
    settings: Value,
    switches: Switches,
    /// As last read. It alone is changed when the file cannot be.
    ledger: Mutex<Ledger>,
}

impl Roster {
    /// Of the server behind `connection`. An existing instance has none.
    pub fn of(instance: Instance, connection: &Connection, timeout: Duration) -> Result<Option<Self>> {
        let Some(serving) = &connection.serving else { return Ok(None) };
        let layout = &instance.context.layout;
        let (mut roster, loaded) = Self::load(instance, Some(&serving.launch.install), serving.launch.settings.clone());
        // After an edit by hand, the server takes the new file when it next wakes, so no list of engines can be kept.
        let is_edited = digest::of_file(&roster.settings_file).ok().as_ref() != Some(&serving.settings_digest);
        let is_same_server = loaded.server == server_id(&roster.runtime, &serving.settings_digest)
            && (loaded.built_at, loaded.additions) == (roster.built_at, roster.additions_id());
        if is_edited || !is_same_server {
            roster.renew_members(connection, timeout)?;
        } else if !PlainChoice::read(layout).ok().flatten().is_some_and(|choice| choice.basis.holds()) {
            roster.publish(&roster.ledger()).log_error();
        }
        Ok(Some(roster))
    }

    /// As far as the record still holds. It asks no server, so it works while that sleeps.
    pub fn recorded(instance: Instance) -> Self {
        let layout = &instance.context.layout;
        let receipt = Receipt::read(layout).ok().and_then(|receipt| receipt.intact());
        let install = receipt.filter(|_| instance.kind == InstanceKind::Managed).map(|receipt| receipt.current);
        let (mut roster, loaded) = Self::load(instance, install.as_ref(), instance.config.settings_file(layout));
        if loaded.server != server_id(&roster.runtime, &digest::of_file(&roster.settings_file).unwrap_or_default()) {
            roster.set_members(Vec::new());
        }
        roster
    }

    pub fn has_been_used(layout: &Layout) -> bool {
        LoadedEngines::exists(layout)
    }

    pub fn is_automatic(&self) -> bool {
        self.selection.is_automatic
    }

    pub fn contenders(&self, query: &Query) -> Vec<Contender> {
        self.selection.contenders(&self.members, query, |name| self.limits(name))
    }

    pub fn limits(&self, name: &str) -> Limits {
        Limits::of(name, &self.config, self.keys.has(name))
    }

    pub fn is_web(&self, name: &str) -> bool {
        self.members.iter().any(|member| member.is_web && member.name == name)
    }

    /// As this process last saw it.
    pub fn ledger(&self) -> Ledger {
        locked(&self.ledger).clone()
    }

    /// Changes the ledger as it is now, since other processes write it too.
    pub fn update<T>(&self, mut change: impl FnMut(&mut Ledger) -> T) -> T {
        let layout = &self.context.layout;
        let mut own = locked(&self.ledger);
        let mut apply = |stored: Ledger| {
            let mut ledger = self.still_holding(stored);
            let before = plain_choice::basis_in(&ledger);
            let outcome = change(&mut ledger);
            for (name, standing) in &mut ledger.engines {
                standing.settings.get_or_insert_with(|| self.settings_id(name));
            }
            let is_news = plain_choice::basis_in(&ledger) != before;
            (ledger, outcome, is_news)
        };
        let mut applied = None;
        // The profile may have been cleaned in the meantime.
        if LoadedEngines::exists(layout) {
            record::change_ledger(layout, |stored| applied.insert(apply(stored)).0.clone()).log_error();
        }
        let is_shared = applied.is_some();
        let (ledger, outcome, is_news) = applied.unwrap_or_else(|| apply(own.clone()));
        if is_shared && is_news {
            self.publish(&ledger).log_error();
        }
        *own = ledger;
        outcome
    }

    /// Asks the server which engines it has loaded.
    pub fn renew_members(&mut self, connection: &Connection, timeout: Duration) -> Result<()> {
        let line = self.line(connection);
        let catalogue = line.client.catalogue(&line.access, Instant::now() + timeout)?;
        self.set_members(catalogue.engines.iter().map(Member::of).collect());
        let layout = &self.context.layout;
        let loaded_digest = connection.serving.as_ref().map(|serving| &serving.settings_digest);
        let current_digest = digest::of_file(&self.settings_file).ok().filter(|digest| Some(digest) == loaded_digest);
        let server = current_digest.map(|digest| server_id(&self.runtime, &digest)).unwrap_or_default();
        // This stores what an earlier release had learnt, before the file that holds it is replaced.
        self.update(|_| ());
        let (additions, members) = (self.additions_id(), self.members.clone());
        LoadedEngines { server, additions, built_at: self.built_at, members }.write(layout).log_error();
        self.publish(&self.ledger()).log_error();
        if self.selection.is_automatic {
            self.locale.store(layout).log_error();
        }
        Ok(())
    }

    /// The server as our own requests see it: with the engines that have a key.
    pub fn line(&self, connection: &Connection) -> Arc<ServerLine> {
        Arc::new(ServerLine::with_keys(connection, &self.keys))
    }

    fn instance(&self) -> Instance<'_> {
        Instance::new(&self.context, &self.config)
    }

    fn load(instance: Instance, install: Option<&Install>, settings_file: PathBuf) -> (Self, LoadedEngines) {
        let layout = &instance.context.layout;
        let (settings, switches) = read_settings(&settings_file);
        let runtime = install.map(|install| install.runtime.clone()).unwrap_or_default();
        let mut roster = Self {
            context: instance.context.clone(),
            config: instance.config.clone(),
            members: Vec::new(),
            selection: EngineSelection::default(),
            keys: or_default(EngineKeys::read(layout)),
            locale: Locale::of_profile(layout, &switches),
            revision: install.map(Revision::of),
            built_at: Inventory::built_at(&layout.runtime(&runtime)),
            network: digest::id_of(format!("{runtime}{}", proxy::identity(layout, &settings)).as_bytes()),
            runtime,
            settings_file,
            settings,
            switches,
            ledger: Mutex::default(),
        };
        let mut loaded = or_default(LoadedEngines::read(layout));
        roster.set_members(std::mem::take(&mut loaded.members));
        roster.ledger = roster.still_holding(or_default(record::read_ledger(layout))).into();
        (roster, loaded)
    }

    fn set_members(&mut self, members: Vec<Member>) {
        let Self { config, settings, switches, locale, keys, .. } = &*self;
        self.selection = EngineSelection::of(config, settings, switches, *locale, keys, &members);
        self.members = members;
    }

    /// The ledger as of now, less what was learnt on another runtime, through another proxy, or with other settings.
    fn still_holding(&self, mut ledger: Ledger) -> Ledger {
        let is_mended = ledger.built_at.is_some_and(|time| Some(time) != self.built_at);
        if ledger.network != self.network || is_mended {
            ledger = Ledger::default();
        }
        (ledger.network, ledger.built_at) = (self.network.clone(), self.built_at);
        ledger.engines.retain(|name, one| one.settings.as_ref().is_none_or(|id| *id == self.settings_id(name)));
        ledger.set_time(
            jiff::Timestamp::now().as_duration().as_secs_f64(),
            sysinfo::System::uptime().unwrap_or(0) as f64,
        );
        ledger
    }

    /// A digest of all that the user can change to mend this engine. Switching it on or off mends nothing.
    fn settings_id(&self, name: &str) -> String {
        let entries = settings::entries(&self.settings).filter(|(listed, _)| listed == name);
        let options = entries.filter_map(|(_, entry)| entry.as_object()).flatten();
        let options: Vec<_> = options.filter(|(key, _)| !matches!(key.as_str(), "name" | "disabled")).collect();
        let all =
            json!([options, self.settings["outgoing"], self.config.ca_file.as_deref().map(Path::to_string_lossy)]);
        digest::id_of(format!("{all}{}", self.keys.keys.get(name).map_or("", String::as_str)).as_bytes())
    }

    fn additions_id(&self) -> String {
        digest::id_of(format!("{} {:?}", *launcher::ID, self.keys.keys.keys()).as_bytes())
    }
}

/// A record that cannot be read, such as a newer release's, costs only what it holds.
fn or_default<T: Default>(read: Result<T>) -> T {
    read.inspect_err(|error| log::debug!("the roster goes without a record: {error}")).unwrap_or_default()
}

fn plain_query(config: &Config) -> Query {
    let engines = config.engines.iter().map(|name| name.to_lowercase()).collect();
    Query { engines, categories: config.categories.clone(), ..Query::default() }
}

fn read_settings(file: &Path) -> (Value, Switches) {
    settings::read(file).map(|document| (document.value().clone(), Switches::in_file(&document))).unwrap_or_default()
}

fn server_id(runtime: &str, settings_digest: &str) -> String {
    format!("{runtime}-{settings_digest:.16}")
}
