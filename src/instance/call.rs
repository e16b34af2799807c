//! One request to the instance, with its deadline.

use std::time::{Duration, Instant};

use super::{Connection, Instance};
use crate::config::Config;
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::provider::Reply;
use crate::sys::sync::Cancel;

pub struct Call<'a> {
    pub context: &'a Context,
    pub config: &'a Config,
    pub cancel: &'a Cancel,
    pub deadline: Instant,
}

pub type Ask<'a> = &'a dyn Fn(&Call, &Connection) -> Result<Reply>;

impl Call<'_> {
    pub fn instance(&self) -> Instance<'_> {
        Instance::new(self.context, self.config)
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn out_of_time(&self, what: &str) -> Error {
        let hint = "try again, or allow longer with `searxng-bootstrap config set timeoutMs N`";
        Error::new(Code::Timeout, format!("{what} within {} ms", self.config.timeout_ms), hint)
    }
}
