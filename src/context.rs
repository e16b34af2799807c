//! What every use case is given: where things are, the environment, and whom to tell.

use crate::environment::Environment;
use crate::event::Events;
use crate::layout::Layout;

#[derive(Clone)]
pub struct Context {
    pub layout: Layout,
    pub env: Environment,
    pub events: Events,
}
