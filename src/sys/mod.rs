//! What any program needs from the system.

pub mod digest;
pub mod disk;
pub mod environment;
pub mod http;
pub mod killpoint;
pub mod logging;
pub mod logins;
pub mod os;
pub mod parallel;
pub mod process;
pub mod sync;
pub mod system_proxy;
pub mod text;
