//! Reads a wheel's file name, and chooses among a package's wheels.

use serde::{Deserialize, Serialize};

use super::target::{Abi, System, Target};

/// One file by its name, digest and size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub name: String,
    pub sha256: String,
    pub size: u64,
}

pub struct WheelName<'a> {
    pub project: &'a str,
    pub version: &'a str,
    pythons: &'a str,
    abi: &'a str,
    platforms: &'a str,
}

impl<'a> WheelName<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        match name.strip_suffix(".whl")?.split('-').collect::<Vec<_>>()[..] {
            [project, version, .., pythons, abi, platforms] => Some(Self { project, version, pythons, abi, platforms }),
            _ => None,
        }
    }

    pub fn platforms(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.platforms.split('.')
    }

    fn runs_on(&self, minor: u8) -> bool {
        self.pythons.split('.').any(|python| {
            let built_for = python.strip_prefix("cp3").and_then(|number| number.parse::<u8>().ok());
            match self.abi {
                "none" => python.starts_with("py3") || built_for == Some(minor),
                "abi3" => built_for.is_some_and(|oldest| oldest <= minor),
                abi => built_for == Some(minor) && abi == python,
            }
        })
    }
}

/// Compiled beats pure, and then the wheel that asks least of the system wins, so that one
/// choice serves every machine of a target.
pub fn choose(wheels: &[Pin], abi: Abi) -> Option<&Pin> {
    let demand = |pin: &Pin| {
        let name = WheelName::parse(&pin.name).filter(|name| name.runs_on(abi.minor))?;
        name.platforms().filter_map(|platform| demand_of(platform, abi.target)).min()
    };
    wheels.iter().filter(|pin| demand(pin).is_some()).min_by_key(|pin| (demand(pin), pin.size))
}

/// The oldest system version that a platform tag allows, or nothing when it is another target's.
fn demand_of(platform: &str, target: Target) -> Option<(u32, u32)> {
    let versioned = |family: &str, arches: &[&str]| {
        let mut parts = platform.strip_prefix(family)?.splitn(3, '_');
        let version = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        arches.contains(&parts.next()?).then_some(version)
    };
    let arch = target.arch();
    match target.system {
        _ if platform == "any" => Some((u32::MAX, 0)),
        System::Glibc if platform.strip_prefix("manylinux2014_") == Some(arch) => Some((2, 17)),
        System::Glibc => versioned("manylinux_", &[arch]),
        System::Musl => versioned("musllinux_", &[arch]),
        System::Macos => versioned("macosx_", &["universal2", if target.arm { "arm64" } else { arch }]),
        System::Windows => (platform == if target.arm { "win_arm64" } else { "win_amd64" }).then_some((0, 0)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_gets_its_most_portable_wheel() {
        let tags = [
            "py3-none-any",
            "cp313-cp313-manylinux_2_28_x86_64",
            "cp313-cp313-manylinux2014_x86_64.manylinux_2_17_x86_64",
            "cp313-cp313t-musllinux_1_1_x86_64",
            "cp313-cp313-musllinux_1_2_x86_64",
            "cp310-abi3-macosx_10_13_universal2",
            "cp313-cp313-win_amd64",
        ];
        let wheels = tags.map(|tag| Pin { name: format!("x-1-{tag}.whl"), sha256: String::new(), size: 1 });
        for (triple, minor, index) in [
            ("x86_64-unknown-linux-gnu", 13, 2),
            ("x86_64-unknown-linux-gnu", 12, 0),
            ("x86_64-unknown-linux-musl", 13, 4),
            ("aarch64-apple-darwin", 14, 5),
            ("x86_64-pc-windows-msvc", 13, 6),
            ("aarch64-pc-windows-msvc", 13, 0),
        ] {
            assert_eq!(
                choose(&wheels, Abi { target: triple.parse().unwrap(), minor }),
                Some(&wheels[index]),
                "{triple}"
            );
        }
    }
}
