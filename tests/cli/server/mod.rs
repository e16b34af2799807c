//! The supervisor and the server that it runs.

mod hangs;
mod limits;
mod network;
mod ports;
mod private_logs;
mod proxy;
mod serving;
mod shortcuts;
mod sleep;
mod supervisor;
