//! The MCP clients that `connect` knows, and where each keeps its servers.

use std::fmt;
use std::path::PathBuf;

use super::entry::Shape;
use super::syntax::Syntax;
use crate::error::{Code, Error, Result};
use crate::home::running::{self, Running};
use crate::sys::disk;
use crate::sys::environment::Environment;

pub struct McpClient {
    /// What the user types.
    pub name: &'static str,
    pub title: &'static str,
    /// The program on the PATH that shows it is installed. Its folder shows that too.
    program: Option<&'static str>,
    /// The files that it reads, the preferred one first.
    files: fn(&Folders) -> Vec<PathBuf>,
    pub syntax: Syntax,
    /// The top-level key that holds its servers.
    pub key: &'static str,
    /// A table inside that one whose servers it also reads, and prefers.
    pub inner_key: Option<&'static str>,
    pub shape: Shape,
    /// What it would take for the start of a variable in a path. No client has an escape for these.
    pub placeholders: &'static [&'static str],
    /// It writes its file while it runs, holding the folder `FILE.lock`.
    pub locks_file: bool,
    /// Each of its files belongs to an edition that is installed by itself.
    pub has_editions: bool,
    /// Parts of its program's path, if it writes its whole file back from memory.
    must_be_closed: &'static [&'static str],
}

const USUAL: McpClient = McpClient {
    name: "",
    title: "",
    program: None,
    files: |_| Vec::new(),
    syntax: Syntax::Json,
    key: "mcpServers",
    inner_key: None,
    shape: Shape::Plain,
    placeholders: &[],
    locks_file: false,
    has_editions: false,
    must_be_closed: &[],
};

pub static CLIENTS: &[McpClient] = &[
    McpClient {
        name: "claude",
        title: "Claude Code",
        program: Some("claude"),
        files: |at| vec![at.named_or("CLAUDE_CONFIG_DIR", "").join(".claude.json")],
        shape: Shape::Typed,
        placeholders: &["${"],
        locks_file: true,
        ..USUAL
    },
    McpClient {
        name: "codex",
        title: "Codex",
        program: Some("codex"),
        files: |at| vec![at.named_or("CODEX_HOME", ".codex").join("config.toml")],
        syntax: Syntax::Toml,
        key: "mcp_servers",
        shape: Shape::WithVariables,
        ..USUAL
    },
    McpClient {
        name: "gemini",
        title: "Gemini CLI",
        program: Some("gemini"),
        files: |at| vec![at.named_or("GEMINI_CLI_HOME", "").join(".gemini").join("settings.json")],
        placeholders: &["$"],
        ..USUAL
    },
    McpClient {
        name: "qwen",
        title: "Qwen Code",
        program: Some("qwen"),
        files: |at| vec![at.named_or("QWEN_HOME", ".qwen").join("settings.json")],
        placeholders: &["$"],
        ..USUAL
    },
    McpClient {
        name: "opencode",
        title: "OpenCode",
        program: Some("opencode"),
        files: |at| {
            let folder = at.named_or("XDG_CONFIG_HOME", ".config").join("opencode");
            ["opencode.jsonc", "opencode.json", "config.json"].map(|name| folder.join(name)).into()
        },
        key: "mcp",
        inner_key: Some("servers"),
        shape: Shape::CommandList,
        placeholders: &["{env:", "{file:"],
        ..USUAL
    },
    McpClient {
        name: "cursor",
        title: "Cursor",
        program: Some("cursor-agent"),
        files: |at| vec![at.home.join(".cursor").join("mcp.json")],
        placeholders: &["${"],
        ..USUAL
    },
    // Not found by `code`: under WSL or SSH, that program belongs to an editor on another system.
    McpClient {
        name: "vscode",
        title: "VS Code",
        files: |at| {
            let editions = ["Code", "Code - Insiders", "Code - OSS", "VSCodium"];
            editions.map(|edition| at.applications.join(edition).join("User").join("mcp.json")).into()
        },
        has_editions: true,
        key: "servers",
        shape: Shape::Typed,
        placeholders: &["${"],
        ..USUAL
    },
    McpClient {
        name: "claude-desktop",
        title: "Claude Desktop",
        files: claude_desktop_files,
        must_be_closed: &[
            "/Claude.app/Contents/MacOS/",
            r"\AnthropicClaude\",
            r"\WindowsApps\Claude_",
            "/claude-desktop",
        ],
        ..USUAL
    },
];

/// Installed as an MSIX package on Windows, it reads its package's copy of the roaming folder first.
fn claude_desktop_files(at: &Folders) -> Vec<PathBuf> {
    let packages = at.env.path("LOCALAPPDATA").and_then(|local| disk::list(&local.join("Packages")).ok());
    let is_claude = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("Claude_"));
    let packaged = packages.into_iter().flatten().filter(is_claude).map(|path| path.join("LocalCache").join("Roaming"));
    let folders = packaged.chain([at.applications.clone()]);
    folders.map(|folder| folder.join("Claude").join("claude_desktop_config.json")).collect()
}

struct Folders<'a> {
    env: &'a Environment,
    home: PathBuf,
    /// `~/.config`, `~/Library/Application Support` or `%APPDATA%`.
    applications: PathBuf,
}

impl Folders<'_> {
    fn named_or(&self, variable: &str, in_home: &str) -> PathBuf {
        let named = self.env.path(variable).and_then(|path| std::path::absolute(path).ok());
        named.unwrap_or_else(|| self.home.join(in_home))
    }
}

impl McpClient {
    /// Empty when the user has no home folder.
    pub fn files(&self, env: &Environment) -> Vec<PathBuf> {
        let (Some(home), Some(base)) = (std::env::home_dir(), directories::BaseDirs::new()) else { return Vec::new() };
        (self.files)(&Folders { env, home, applications: base.config_dir().to_owned() })
    }

    pub fn is_installed(&self, env: &Environment) -> bool {
        let home = std::env::home_dir();
        let has_own_folder =
            |file: &PathBuf| file.parent().is_some_and(|folder| Some(folder) != home.as_deref() && folder.is_dir());
        self.files(env).iter().any(|file| file.exists() || has_own_folder(file))
            || self.program.is_some_and(|program| which::which_in(program, env.raw("PATH"), ".").is_ok())
    }

    /// Call this before its file is written.
    pub fn check_closed(&self, env: &Environment) -> Result<()> {
        let is_client = |process: &Running| {
            let program = process.program.to_string_lossy();
            let has_other_home = process.home.as_ref().is_some_and(|home| env.path("HOME").as_ref() != Some(home));
            !has_other_home && self.must_be_closed.iter().any(|part| program.contains(part))
        };
        if self.must_be_closed.is_empty() || !running::all().iter().any(is_client) {
            return Ok(());
        }
        let message = format!("{self} is running, and would write its file back without the change");
        let hint = "quit it from its menu or tray icon, since closing the window leaves it running; then run the command again";
        Err(Error::new(Code::AgentFailed, message, hint))
    }
}

impl PartialEq for McpClient {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Display for McpClient {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.title)
    }
}

impl serde::Serialize for McpClient {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}
