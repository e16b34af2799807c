//! What a command asks of the plan.

use crate::agents::clients::{ClientChoice, ClientGoal};
use crate::agents::dsh::DshGoal;
use crate::config::OptionChange;
use crate::runtime::manifest::Manifest;
use crate::runtime::python::Borrowed;

#[derive(Clone)]
pub struct SetupRequest {
    pub goal: Goal,
    pub wanted: Wanted,
    pub flags: Vec<OptionChange>,
    pub offline: bool,
    /// Takes the place of the manifest that the options name, and is not saved.
    pub manifest: Option<Manifest>,
    pub has_tried_newest: bool,
    /// This run has picked up another proxy, through which other engines may work.
    pub has_new_proxy: bool,
    /// The private Python has just proved to be out of reach.
    pub lacks_private_python: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Prepared,
    /// The same, after checking every file.
    Repaired,
    Absent {
        purge: bool,
    },
}

/// The parts of the machine that a goal is about. The default leaves every part alone.
#[derive(Clone, Default)]
pub struct Wanted {
    pub runtime: Option<RuntimeGoal>,
    pub saved: SavedOptions,
    pub server: ServerGoal,
    pub service: bool,
    /// The copy of this program in the home, and its link on the PATH.
    pub binary: bool,
    pub dsh: Option<DshGoal>,
    pub clients: Option<ClientGoal>,
    /// Then move to upstream's newest revision.
    pub update: bool,
    /// Then make a test search, if this is a first install.
    pub check: bool,
}

#[derive(Clone)]
pub enum RuntimeGoal {
    /// What the options name, on the Python that was chosen before.
    AsConfigured,
    /// A new revision, which must be seen to search. It borrows `python`, or has the private one.
    Update { python: Option<Borrowed>, is_automatic: bool },
    /// What the manifest names, with no trial. It borrows `python`, or has the private one.
    Exact { python: Option<Borrowed> },
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum SavedOptions {
    #[default]
    None,
    Flags,
    /// Also what this shell's variables and an earlier script's install say, which a service would not see.
    FlagsAndSurroundings,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ServerGoal {
    #[default]
    LeftAlone,
    /// One that runs is moved to the wanted runtime, or reloaded after its repair. It keeps its own options.
    Mended,
    /// One that runs is moved to the wanted runtime and options.
    Current,
    /// None may run, and the port must be free: the caller is about to supervise.
    Foreground,
    Running,
}

impl SetupRequest {
    pub fn new(goal: Goal, wanted: Wanted) -> Self {
        Self {
            goal,
            wanted,
            flags: Vec::new(),
            offline: false,
            manifest: None,
            has_tried_newest: false,
            has_new_proxy: false,
            lacks_private_python: false,
        }
    }

    pub(super) fn has_flag(&self, key: &str) -> bool {
        self.flags.iter().any(|(name, _)| *name == key)
    }
}

impl Goal {
    pub fn is_absent(self) -> bool {
        matches!(self, Self::Absent { .. })
    }
}

impl Wanted {
    /// The bare command.
    pub fn everything(goal: Goal) -> Self {
        let (dsh, clients) = match goal {
            Goal::Prepared => (DshGoal::Connected, None),
            Goal::Repaired => (DshGoal::Connected, Some(ClientGoal::Repaired)),
            Goal::Absent { .. } => (DshGoal::Absent, Some(ClientGoal::Absent(ClientChoice::All))),
        };
        Self {
            runtime: Some(RuntimeGoal::AsConfigured),
            saved: SavedOptions::FlagsAndSurroundings,
            server: ServerGoal::Running,
            service: true,
            binary: true,
            dsh: Some(dsh),
            clients,
            update: false,
            check: true,
        }
    }

    /// `--foreground`
    pub fn foreground(goal: Goal) -> Self {
        Self { server: ServerGoal::Foreground, service: false, binary: false, check: false, ..Self::everything(goal) }
    }

    /// `--prepare-only`
    pub fn runtime_only() -> Self {
        Self { runtime: Some(RuntimeGoal::AsConfigured), server: ServerGoal::Mended, ..Self::default() }
    }

    /// `update` and `rollback`
    pub fn switch(runtime: RuntimeGoal) -> Self {
        Self { runtime: Some(runtime), saved: SavedOptions::Flags, server: ServerGoal::Current, ..Self::default() }
    }

    /// What is left when searches go to an existing instance.
    pub(super) fn without_server(self) -> Self {
        Self { runtime: None, server: ServerGoal::LeftAlone, service: false, check: false, ..self }
    }
}
