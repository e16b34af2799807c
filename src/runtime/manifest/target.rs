//! The platforms that have pins.

use std::fmt;
use std::io::Read;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, LogError, Result};

/// The CPython 3 versions that have wheels.
pub const MINORS: RangeInclusive<u8> = 10..=14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Glibc,
    Musl,
    Macos,
    Windows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Target {
    pub system: System,
    pub arm: bool,
}

/// What decides which wheels a Python can load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Abi {
    pub target: Target,
    pub minor: u8,
}

impl Target {
    pub fn all() -> impl Iterator<Item = Self> {
        let systems = [System::Glibc, System::Musl, System::Macos, System::Windows].into_iter();
        systems.flat_map(|system| [false, true].map(|arm| Self { system, arm }))
    }

    pub fn host() -> Result<Self> {
        use std::env::consts::{ARCH, OS};
        let system = match OS {
            "linux" => Some(libc_of(&shell_header())),
            "macos" => Some(System::Macos),
            "windows" => Some(System::Windows),
            _ => None,
        };
        system.and_then(|system| Self::on(system, ARCH)).ok_or_else(|| {
            let hint = "run SearXNG on another machine and connect to it with --url";
            Error::new(Code::UnsupportedPlatform, format!("there is no runtime for {OS} on {ARCH}"), hint)
        })
    }

    /// `machine` as Rust, uname or Windows spells it.
    pub fn on(system: System, machine: &str) -> Option<Self> {
        match machine {
            "x86_64" | "amd64" => Some(Self { system, arm: false }),
            "aarch64" | "arm64" => Some(Self { system, arm: true }),
            _ => None,
        }
    }

    pub fn arch(self) -> &'static str {
        if self.arm { "aarch64" } else { "x86_64" }
    }
}

impl Abi {
    pub fn version(self) -> String {
        format!("3.{}", self.minor)
    }

    /// As a package's `only` list names it.
    pub fn host_name(self) -> String {
        let family = match self.target.system {
            System::Glibc | System::Musl => "linux",
            System::Macos => "macos",
            System::Windows => "windows",
        };
        format!("{family}-3.{}", self.minor)
    }
}

// This binary is static and says nothing about the host. The shell names the host's loader.
fn shell_header() -> Vec<u8> {
    let mut header = Vec::new();
    std::fs::File::open("/bin/sh").and_then(|shell| shell.take(4096).read_to_end(&mut header)).log_error();
    header
}

fn libc_of(program_header: &[u8]) -> System {
    if String::from_utf8_lossy(program_header).contains("/ld-musl-") { System::Musl } else { System::Glibc }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let system = match self.system {
            System::Glibc => "unknown-linux-gnu",
            System::Musl => "unknown-linux-musl",
            System::Macos => "apple-darwin",
            System::Windows => "pc-windows-msvc",
        };
        write!(formatter, "{}-{system}", self.arch())
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(triple: &str) -> Result<Self, String> {
        let known = Self::all().find(|target| target.to_string() == triple);
        known.ok_or_else(|| format!("the targets are {}", Self::all().map(String::from).collect::<Vec<_>>().join(", ")))
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(triple: String) -> Result<Self, String> {
        triple.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shells_loader_names_the_libc() {
        assert_eq!(libc_of(b"\x7fELF\x02\xff\0/lib/ld-musl-x86_64.so.1\0"), System::Musl);
        assert_eq!(libc_of(b"\x7fELF\x02\xff\0/lib64/ld-linux-x86-64.so.2\0"), System::Glibc);
    }
}
