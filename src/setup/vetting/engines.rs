//! Compares two revisions on the user's own engines, with the test query and the user's own settings.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::instance::roster::{self, Trial};
use crate::instance::{Connection, Instance};
use crate::server::launcher::TrialServer;

/// As many as are tested at once.
const MAX_OTHER_ENGINES: usize = 24;

/// Engines by name, each with the reason.
pub type Losses = BTreeMap<String, String>;

pub enum Comparison {
    /// The new revision can search, or the old one cannot either. `lost` lists the engines that only the old one has.
    NoWorse { lost: Losses },
    /// The old revision can search, and the new one cannot.
    Worse { lost: Losses },
    /// The network or the proxy is down.
    Undecided,
}

/// An error is the new server's own.
pub fn compare(instance: Instance, old: &Connection, new: &Connection) -> Result<Comparison> {
    let old = RevisionUnderTest::new(instance, old);
    let new = RevisionUnderTest { server: new, ..old };

    let before = old.test(|_| true).unwrap_or_default();
    let working: Vec<_> = before.iter().filter(|trial| trial.passed()).map(|trial| trial.name.as_str()).collect();
    if working.is_empty() {
        let is_cut_off = roster::is_cut_off(instance, &before);
        return Ok(if is_cut_off { Comparison::Undecided } else { Comparison::NoWorse { lost: Losses::new() } });
    }
    let was_working = |name: &str| working.contains(&name);

    let mut after = new.test(was_working)?;
    if !can_search(&after) {
        // The failure may have been a passing one, or other engines may work on this revision.
        after = new.test(|_| true)?;
    }
    let lost = working.iter().filter_map(|name| Some(((*name).to_owned(), loss(name, &after)?))).collect();
    if can_search(&after) {
        return Ok(Comparison::NoWorse { lost });
    }
    // The network may have gone down in between.
    let old_still_searches = old.test(was_working).is_ok_and(|trials| can_search(&trials));
    Ok(if old_still_searches { Comparison::Worse { lost } } else { Comparison::Undecided })
}

/// Tests the user's engines where there is no other revision to compare with.
pub fn test_alone(instance: Instance, server: &Connection) -> Result<Vec<Trial>> {
    RevisionUnderTest::new(instance, server).test(|_| true)
}

/// The engines in use that the old revision runs and the new one does not. No engine is asked.
pub fn no_longer_loaded(instance: Instance, old: &TrialServer, new: &TrialServer) -> Result<Losses> {
    let connection = Connection::managed(&old.url, None)?;
    let loaded = Connection::managed(&new.url, None)?.catalogue()?.engines;
    let mut asked = roster::web_engines(instance, &connection)?;
    asked.extend(instance.config.engines.iter().map(|name| name.to_lowercase()));
    let (failed_before, mut failed_now) = (old.failed_engines(), new.failed_engines());
    let in_use = connection.catalogue()?.engines.into_iter().filter(|it| it.enabled || asked.contains(&it.name));
    let lost = in_use.filter(|engine| !failed_before.contains_key(&engine.name)).filter_map(|engine| {
        let is_gone = !loaded.iter().any(|other| other.name == engine.name);
        let logged = failed_now.remove(&engine.name).map(|failure| failure.reason);
        Some((
            engine.name,
            logged.or_else(|| is_gone.then(|| "this revision has removed it or made it inactive".into()))?,
        ))
    });
    Ok(lost.collect())
}

/// Such as `bing (timeout)`.
pub fn listed(lost: &Losses) -> Vec<String> {
    lost.iter().map(|(name, reason)| format!("{name} ({reason})")).collect()
}

#[derive(Clone, Copy)]
struct RevisionUnderTest<'a> {
    instance: Instance<'a>,
    server: &'a Connection,
    /// False for a user who has no web engine at all.
    is_web: bool,
}

impl<'a> RevisionUnderTest<'a> {
    fn new(instance: Instance<'a>, server: &'a Connection) -> Self {
        Self { instance, server, is_web: roster::web_engines(instance, server).is_ok_and(|names| !names.is_empty()) }
    }

    fn test(self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Trial>> {
        let mut names = self.engines()?;
        names.retain(|name| is_wanted(name));
        let trials = roster::test_now(self.instance, self.server, &names)?;
        Ok(trials.into_iter().map(|trial| Trial { is_web: self.is_web, ..trial }).collect())
    }

    fn engines(self) -> Result<Vec<String>> {
        if self.is_web {
            return roster::web_engines(self.instance, self.server);
        }
        let config = self.instance.config;
        let is_named = |name: &str| config.engines.iter().any(|named| named.eq_ignore_ascii_case(name));
        let is_searched = |category: &String| config.categories.is_empty() || config.categories.contains(category);
        let mut engines = self.server.catalogue()?.engines;
        engines.retain(|engine| match config.engines.is_empty() {
            true => engine.enabled && !engine.is_special() && engine.categories.iter().any(is_searched),
            false => is_named(&engine.name),
        });
        Ok(engines.into_iter().map(|engine| engine.name).take(MAX_OTHER_ENGINES).collect())
    }
}

fn can_search(trials: &[Trial]) -> bool {
    trials.iter().any(Trial::passed)
}

/// Nothing if the engine passed.
fn loss(name: &str, trials: &[Trial]) -> Option<String> {
    trials.iter().find(|trial| trial.name == name).map_or_else(|| Some("not loaded".into()), Trial::reason)
}
