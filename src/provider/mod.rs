//! One SearXNG instance's JSON API: a request out, and a clean reply or a coded error back.

mod answer;
mod catalogue;
mod client;
mod details;
mod failure;
mod query;
mod refusal;
mod reply;
mod scan;
mod text;
mod topic;

pub use self::catalogue::{Catalogue, Engine, EngineState, Filters};
pub use self::client::{Access, SearxngClient};
pub use self::failure::{Cause, FailedEngine, NO_RESULTS, OFF_TOPIC, SUSPENSION};
pub use self::query::{Query, TIME_RANGES};
pub use self::reply::{Reply, Source, page_key};
pub use self::scan::neighbour_of;
pub use self::topic::{Fit, MIN_ROWS_TO_JUDGE, Topic, is_large_share};
