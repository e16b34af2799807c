//! The agents that run `searxng-bootstrap mcp`, through one entry in their own settings file.
//! docs/mcp.md says what is written where.

mod apply;
mod edit;
mod entry;
mod file;
mod findings;
mod jsonc;
mod notes;
mod observe;
mod record;
mod step;
mod syntax;
mod table;
#[cfg(test)]
mod tests;
mod toml;
mod view;

pub use self::apply::apply;
pub use self::findings::findings;
pub use self::notes::left_to_do;
pub use self::observe::{ClientChoice, ClientFacts, ClientGoal, Survey, observe, plan, survey};
pub use self::step::ClientStep;
pub use self::table::{CLIENTS, McpClient};
