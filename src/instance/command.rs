//! The process of `ensure.command`. It belongs to this program and ends with it.

use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};

use crate::config::Config;
use crate::error::{IoContext, LogError, Result};
use crate::sys::os;
use crate::sys::sync::locked;

#[derive(Default)]
pub struct OwnedCommand(Mutex<Option<CommandProcess>>);

struct CommandProcess {
    child: Child,
    /// The child is tied to the thread that spawned it, which lives until this is dropped.
    _thread: Sender<()>,
}

impl OwnedCommand {
    /// Replaces the process that was started before, if any.
    pub fn start(&self, program: &str, config: &Config) -> Result<()> {
        self.end();
        let ensure = &config.ensure;
        let mut command = Command::new(program);
        command.args(&ensure.args).env_remove(&config.api_key_env).envs(&ensure.env);
        // Our stdin and stdout may be carrying a protocol.
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        if let Some(folder) = &ensure.cwd {
            command.current_dir(folder);
        }
        let ((report, spawned), (_thread, released)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            let _ = report.send(os::spawn_tied(&mut command));
            let _ = released.recv();
        });
        let child = spawned.recv().expect("the thread reports first").or_cannot("run", Path::new(program))?;
        *locked(&self.0) = Some(CommandProcess { child, _thread });
        Ok(())
    }

    /// A command such as `docker start` ends well and leaves a server, so only a bad status counts.
    pub fn failure(&self) -> Option<ExitStatus> {
        locked(&self.0).as_mut()?.child.try_wait().ok()?.filter(|status| !status.success())
    }

    pub fn end(&self) {
        if let Some(mut running) = locked(&self.0).take() {
            running.child.kill().log_error();
            running.child.wait().log_error();
        }
    }
}
