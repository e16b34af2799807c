//! Finds an installed Chrome, Edge or Chromium.

use std::path::{Path, PathBuf};

use crate::config::BrowserChoice;
use crate::error::{Code, Error, Result};
use crate::sys::environment::Environment;

/// Chromium comes last, because Ubuntu's is a snap, which cannot use a profile of ours.
const COMMANDS: [&str; 7] = [
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "microsoft-edge-stable",
    "chromium",
    "chromium-browser",
];
const MACOS_APPS: [&str; 3] = ["Google Chrome", "Microsoft Edge", "Chromium"];
const WINDOWS_FOLDERS: [&str; 3] = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"];
const WINDOWS_PROGRAMS: [&str; 3] = [
    r"Google\Chrome\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
    r"Chromium\Application\chrome.exe",
];
pub const HINT: &str = "install Chrome, Edge or Chromium, or give its path with `searxng-bootstrap config set browser PATH`; \
    `config set browser off` does without";

/// When the option is off, this is what `auto` would find.
pub fn program(choice: &BrowserChoice, env: &Environment) -> Result<PathBuf> {
    let missing = |message: String| Error::new(Code::InvalidConfig, message, HINT).with_option("browser");
    let BrowserChoice::Path(path) = choice else {
        let found = usual_places(env).into_iter().find(|path| path.is_file()).or_else(|| on_path(env));
        return found
            .ok_or_else(|| missing("the option browser is auto, and no Chrome, Edge or Chromium was found".into()));
    };
    let program =
        if path.extension().is_some_and(|extension| extension == "app") { in_app(path) } else { path.clone() };
    if program.is_file() {
        return Ok(program);
    }
    Err(missing(format!("the option browser names {}, where there is no program", path.display())))
}

fn usual_places(env: &Environment) -> Vec<PathBuf> {
    let each_in = |folders: &[PathBuf], name: &str| folders.iter().map(|folder| folder.join(name)).collect::<Vec<_>>();
    if cfg!(windows) {
        let folders: Vec<_> = WINDOWS_FOLDERS.iter().filter_map(|variable| env.path(variable)).collect();
        WINDOWS_PROGRAMS.iter().flat_map(|program| each_in(&folders, program)).collect()
    } else if cfg!(target_os = "macos") {
        let roots = [Some(PathBuf::from("/")), env.path("HOME")];
        let folders: Vec<_> = roots.iter().flatten().map(|root| root.join("Applications")).collect();
        MACOS_APPS.iter().flat_map(|app| each_in(&folders, &format!("{app}.app"))).map(|app| in_app(&app)).collect()
    } else {
        Vec::new()
    }
}

fn on_path(env: &Environment) -> Option<PathBuf> {
    // A relative folder would find a program in whatever project the agent has open.
    let is_fixed = |program: &PathBuf| program.is_absolute();
    COMMANDS.iter().find_map(|command| which::which_in_global(command, env.raw("PATH")).ok()?.find(is_fixed))
}

/// On macOS, what a user sees as the program is a folder.
fn in_app(app: &Path) -> PathBuf {
    app.join("Contents/MacOS").join(app.file_stem().unwrap_or_default())
}
