//! Starts a worker while its page is still on the network, so that the start costs the caller no time.

use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use super::program::{self, Executable};
use crate::error::{Error, IoContext, LogError, Result};
use crate::sys::os;
use crate::sys::sync::{Cancel, Semaphore, locked};

/// The hidden command that runs a worker.
pub const COMMAND: &str = "convert-page";
/// The request goes out first.
const DELAY: Duration = Duration::from_millis(50);
const MAX_IDLE_TIME: Duration = Duration::from_secs(5);

static IDLE_PLACES: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(8));

pub struct StartedWorker {
    pub child: Child,
    pub executable: Executable,
}

/// Keep it until its worker has ended, since on Linux a worker ends with the thread that started it.
pub struct Standby {
    place: Arc<Mutex<StandbySlot>>,
    ended: Cancel,
}

#[derive(Default)]
struct StandbySlot {
    worker: Option<StartedWorker>,
    was_asked: bool,
}

impl Standby {
    pub fn begin() -> Self {
        let (place, ended) = (Arc::<Mutex<StandbySlot>>::default(), Cancel::default());
        let standby = Self { place: place.clone(), ended: ended.clone() };
        std::thread::spawn(move || stand_by(&place, &ended));
        standby
    }

    /// The worker that is waiting, or else a new one.
    pub(super) fn worker(&self) -> Result<StartedWorker> {
        let waiting =
            std::mem::replace(&mut *locked(&self.place), StandbySlot { worker: None, was_asked: true }).worker;
        waiting.map_or_else(start, Ok)
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        self.ended.cancel();
    }
}

fn stand_by(place: &Mutex<StandbySlot>, ended: &Cancel) -> Result<()> {
    ended.sleep_until(Instant::now() + DELAY)?;
    let Some(idle_place) = IDLE_PLACES.acquire_unless(Instant::now(), ended)? else { return Ok(()) };
    if let mut place = locked(place)
        && !place.was_asked
    {
        place.worker = Some(start()?);
    }
    let _ = ended.sleep_until(Instant::now() + MAX_IDLE_TIME);
    drop(idle_place);
    let unused = locked(place).worker.take();
    if let Some(mut worker) = unused {
        worker.child.kill().and_then(|()| worker.child.wait()).log_error();
    }
    loop {
        ended.sleep_until(Instant::now() + MAX_IDLE_TIME)?;
    }
}

fn start() -> Result<StartedWorker> {
    let executable = program::executable().map_err(|cause| Error::io("open this program's file", &cause))?;
    let mut command = Command::new(executable.path());
    command.arg(COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok(StartedWorker { child: os::spawn_tied(&mut command).or_cannot("run", executable.path())?, executable })
}
