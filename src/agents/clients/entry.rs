//! The server entry in a client's file: what is written, and whose a present one is.

use std::path::Path;

use serde_json::{Map, Value};

use crate::home::command::NAME as PROGRAM;
use crate::home::{DEFAULT_PROFILE, Layout};

pub const NAME: &str = "searxng";
const SUBCOMMAND: &str = "mcp";

/// Codex hands a server only the variables that are listed under this key.
pub const VARIABLES_KEY: &str = "env_vars";
/// Without these, no page can be read from behind a proxy.
pub const NETWORK_VARIABLES: [&str; 11] = [
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// `command` and `args`.
    Plain,
    /// The same, with `"type": "stdio"`.
    Typed,
    /// The same, with the variables to pass on.
    WithVariables,
    /// `"type": "local"`, and the arguments inside `command`.
    CommandList,
}

/// What a file has under our name. Keys and arguments that the user added do not count.
#[derive(Clone, Debug, PartialEq)]
pub enum AgentEntry {
    Absent,
    Current,
    /// It names this home and profile, and does not run the stable copy as a server.
    Faulty(Fault),
    /// The user wrote it to run this program, which it names so.
    HandWritten(String),
    /// The same, but that copy of the program is gone.
    Stale(StaleEntry),
    /// Describes the other server. Its arguments and address are left out, because they can hold secrets.
    Foreign(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct StaleEntry {
    pub program: String,
    /// The words of its command line that lead it to this profile, each by its index and the last first.
    pub corrections: [(usize, Vec<String>); 2],
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// One word of its command line, counted from the program, should be another.
    Word { index: usize, right: String },
    /// Only a new entry helps.
    Whole,
}

impl Shape {
    /// Nothing in it depends on the PATH or on a variable.
    pub fn fields(self, layout: &Layout) -> Map<String, Value> {
        let place = layout.arguments().map(|argument| argument.to_string_lossy().into_owned());
        let program = stable_copy(layout);
        let args = [vec![SUBCOMMAND.to_owned()], place.into()].concat();
        let fields: Vec<(&str, Value)> = match self {
            Self::Plain => vec![("command", program.into()), ("args", args.into())],
            Self::Typed => vec![("type", "stdio".into()), ("command", program.into()), ("args", args.into())],
            Self::WithVariables => {
                vec![("command", program.into()), ("args", args.into()), (VARIABLES_KEY, NETWORK_VARIABLES.into())]
            }
            Self::CommandList => vec![("type", "local".into()), ("command", [vec![program], args].concat().into())],
        };
        fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

fn stable_copy(layout: &Layout) -> String {
    layout.binary().to_string_lossy().into_owned()
}

impl AgentEntry {
    pub fn of(found: Option<&Value>, layout: &Layout) -> Self {
        let Some(found) = found else { return Self::Absent };
        let Some(line) = CommandLine::of(found) else { return Self::Foreign("runs no local program".into()) };
        let program = line.words[line.program];
        let is_copy = Path::new(program) == layout.binary();
        let is_this_program =
            Path::new(program).file_name().is_some_and(|name| name.to_string_lossy().contains(PROGRAM));
        let profile = line.profile.unwrap_or(DEFAULT_PROFILE);
        let is_this_place = profile == layout.profile_name() && line.home.is_none_or(|home| layout.home() == home);
        let names_both = line.home.is_some() && line.profile.is_some();

        if is_this_place && (names_both || is_copy) {
            return line.judged(layout);
        }
        if is_this_program && is_this_place {
            return if is_gone(program) { line.stale(layout) } else { Self::HandWritten(program.to_owned()) };
        }
        if is_this_program {
            let place = line.home.map(|home| format!(" in {home}")).unwrap_or_default();
            return Self::Foreign(format!("belongs to the profile {profile}{place}"));
        }
        let command = line.words[0].split(" -").next().unwrap_or_default();
        // As in `sh -c "…"`.
        let Some(script) = line.words.iter().find(|word| word.contains(PROGRAM) && word.contains(" mcp")) else {
            return Self::Foreign(format!("runs {command}"));
        };
        match script.split(' ').find(|word| word.ends_with(PROGRAM) && is_gone(word)) {
            Some(program) => Self::Foreign(format!("runs {program}, and that is gone")),
            None => Self::HandWritten(command.to_owned()),
        }
    }

    pub fn is_ours(&self) -> bool {
        matches!(self, Self::Current | Self::Faulty(_))
    }
}

/// A bare name is looked up on the client's PATH, which is not known here.
fn is_gone(program: &str) -> bool {
    Path::new(program).is_absolute()
        && !Path::new(program).exists()
        && !Path::new(program).with_extension("exe").exists()
}

/// Each client has one of these two switches.
pub fn is_switched_off(entry: &Value) -> bool {
    entry["enabled"] == false || entry["disabled"] == true
}

/// An entry's `command` and `args` together. A wrapper such as `env X=1` or `cmd /c` may come first.
struct CommandLine<'a> {
    words: Vec<&'a str>,
    /// The index of the word that is given `mcp`, or 0.
    program: usize,
    has_subcommand: bool,
    home: Option<&'a str>,
    profile: Option<&'a str>,
}

impl<'a> CommandLine<'a> {
    fn of(entry: &'a Value) -> Option<Self> {
        let parts = [entry.get("command")?].into_iter().chain(entry.get("args"));
        let items = parts.flat_map(|part| part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice));
        let words: Vec<_> = items.map(|item| item.as_str().unwrap_or_default()).collect();
        words.first().filter(|first| !first.is_empty())?;

        let value_of = |flag: &str| {
            let joined = words.iter().find_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
            joined.or_else(|| words.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1]))
        };
        let is_flag =
            |index: usize| words[index].starts_with('-') || ["--home", "--profile"].contains(&words[index - 1]);
        let plain: Vec<_> = (0..words.len()).filter(|index| *index == 0 || !is_flag(*index)).collect();
        let program = plain.windows(2).find(|pair| words[pair[1]] == SUBCOMMAND).map(|pair| pair[0]);
        Some(Self {
            program: program.unwrap_or(0),
            has_subcommand: program.is_some(),
            home: value_of("--home"),
            profile: value_of("--profile"),
            words,
        })
    }

    fn stale(&self, layout: &Layout) -> AgentEntry {
        let Some(subcommand) = (self.program..self.words.len()).find(|index| self.words[*index] == SUBCOMMAND) else {
            return AgentEntry::Faulty(Fault::Whole);
        };
        let place = layout.arguments().map(|argument| argument.to_string_lossy().into_owned());
        let lacking = place.chunks(2).zip([self.home, self.profile]).filter(|(_, named)| named.is_none());
        let words = [SUBCOMMAND.to_owned()].into_iter().chain(lacking.flat_map(|(flag, _)| flag.to_vec())).collect();
        let corrections = [(subcommand, words), (self.program, vec![stable_copy(layout)])];
        AgentEntry::Stale(StaleEntry { program: self.words[self.program].to_owned(), corrections })
    }

    /// For an entry that leads to this profile.
    fn judged(&self, layout: &Layout) -> AgentEntry {
        let program = Path::new(self.words[self.program]);
        let is_wrapped = self.program > 0;
        // Up to 0.2, a repair put this program in the place of the wrapper.
        let has_lost_wrapper = is_wrapped && Path::new(self.words[0]) == layout.binary();
        if has_lost_wrapper && self.words[1].contains('=') {
            return AgentEntry::Faulty(Fault::Word { index: 0, right: "env".into() });
        }
        if has_lost_wrapper || !self.has_subcommand {
            return AgentEntry::Faulty(Fault::Whole);
        }
        if program == layout.binary() {
            return AgentEntry::Current;
        }
        // uvx and npx take a package's name, and no path in its place.
        if is_wrapped && !program.is_absolute() {
            return AgentEntry::HandWritten(self.words[0].to_owned());
        }
        AgentEntry::Faulty(Fault::Word { index: self.program, right: stable_copy(layout) })
    }
}
