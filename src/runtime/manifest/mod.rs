//! Which bytes make a runtime, and which of them one machine needs.

mod pins;
mod recipe;
mod target;
mod wheel;

pub use self::pins::{Manifest, Package, Python, Searxng};
pub use self::recipe::{Artifact, ArtifactKind, Recipe};
pub use self::target::{Abi, MINORS, Target};
pub use self::wheel::{Pin, WheelName};
