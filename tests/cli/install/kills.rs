//! SIGKILL at every step boundary and at random moments. KILLS=300 makes the random run longer.

use std::fs;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::entries;
use super::repository::{follow, serves_the_good_revision};
use crate::support::*;

#[derive(Clone, Copy, Debug)]
enum Work {
    Prepare,
    /// `--latest` on an empty home.
    Latest,
    Repair,
    Update,
    Clean,
}

/// Each switches between two values, so one server can take all its kills.
#[derive(Clone, Copy, Debug)]
enum Edit {
    ConfigSet,
    ProxySet,
    EnginesApply,
}

impl Work {
    fn args(self) -> &'static [&'static str] {
        match self {
            Self::Prepare => &["--bind", "127.0.0.1"],
            Self::Latest => &["--latest"],
            Self::Repair => &["--repair"],
            Self::Update => &["update"],
            Self::Clean => &["--clean"],
        }
    }

    fn machine(self, settings: &str) -> Sandbox {
        let is_first = matches!(self, Self::Prepare | Self::Latest);
        let mut sandbox = if is_first { Sandbox::configured(settings) } else { Sandbox::installed(settings).0 };
        match self {
            Self::Repair => damage(&sandbox),
            Self::Latest | Self::Update => follow(&mut sandbox),
            Self::Prepare | Self::Clean => {}
        }
        sandbox
    }

    /// Runs it again, and sees that the work is then done and the user's files are whole.
    fn finish(self, sandbox: &Sandbox, settings: &str, options: &str) {
        let run = sandbox.run(self.args());
        run.ok();
        match self {
            Self::Prepare | Self::Repair => assert_searches(&run.url()),
            Self::Latest | Self::Update => assert!(serves_the_good_revision(&run.url())),
            Self::Clean => assert_eq!(entries(&sandbox.home), [sandbox.home.join("profiles")]),
        }
        assert_eq!(sandbox.plan(&[if matches!(self, Self::Clean) { "--clean" } else { "--repair" }]), [""; 0]);
        assert_eq!(fs::read_to_string(sandbox.profile("settings.yml")).unwrap(), settings);
        assert!(options_of(sandbox).starts_with(options));
    }

    fn survives_a_kill_at_every_step(self) {
        let (_engine, settings) = engine_and_settings();
        for point in 1.. {
            let sandbox = self.machine(&settings);
            let options = options_of(&sandbox);
            let run = Run::of(sandbox.command(self.args()).env("SEARXNG_BOOTSTRAP_KILL_AT", point.to_string()));
            if let Some(status) = run.status {
                return assert!(status == 0 && point > 4, "{run:#?}");
            }
            println!("killed at point {point}, after:\n{}", run.stderr);
            self.finish(&sandbox, &settings, &options);
        }
    }

    fn survives_random_kills(self, kills: usize) {
        let (_engine, settings) = engine_and_settings();
        let mut sandbox = self.machine(&settings);
        let mut killer = Killer::timing(|| drop(sandbox.run(self.args()).ok()));
        while killer.count < kills {
            match self {
                Self::Repair => damage(&sandbox),
                _ => sandbox = self.machine(&settings),
            }
            let options = options_of(&sandbox);
            if killer.run(&sandbox, self.args()) {
                self.finish(&sandbox, &settings, &options);
            }
        }
    }
}

impl Edit {
    fn survives_random_kills(self, kills: usize) {
        // Value 0 sends searches to the first mock, and value 1 to the second, as an engine or as a proxy.
        let mocks = [Mock::engine(), Mock::engine()];
        let engines = [("first", mocks[0].url.as_str()), ("second", &mocks[1].url)];
        let sandbox = Sandbox::prepared(&mock_settings(&engines[..1]));
        let files = engines.map(|(name, _)| sandbox.path(&format!("{name}.yml")));
        files.iter().zip(engines).for_each(|(file, engine)| sandbox::write(file, &mock_settings(&[engine])));
        if matches!(self, Self::EnginesApply) {
            // `engines apply` turns keep_only into switches, which would load every built-in engine.
            let defaults = fs::read(sandbox.runtime().join("searxng/searx/settings.yml")).unwrap();
            let defaults: serde_json::Value = serde_yaml::from_slice(&defaults).unwrap();
            let names: Vec<_> = defaults["engines"].as_array().unwrap().iter().map(|entry| &entry["name"]).collect();
            let removal = format!("remove: {}", serde_json::json!(names));
            sandbox.write_profile("settings.yml", &mock_settings(&engines).replace("keep_only: []", &removal));
        }
        let args = |value: usize| match self {
            Self::ConfigSet => vec!["config", "set", "settings", text(&files[value])],
            Self::ProxySet => vec!["proxy", "set", &mocks[value].url],
            Self::EnginesApply => vec!["engines", "apply", engines[value].0],
        };
        let saved = || (options_of(&sandbox), fs::read_to_string(sandbox.profile("settings.yml")).unwrap());
        sandbox.run(&args(0)).ok();
        sandbox.run(&args(1)).ok();
        let url = sandbox.run(&["start"]).url();
        let second = saved();
        let mut killer = Killer::timing(|| drop(sandbox.run(&args(0)).ok()));
        let whole = [saved(), second];
        for value in [1, 0].into_iter().cycle() {
            if killer.count >= kills {
                return;
            }
            if killer.run(&sandbox, &args(value)) {
                assert!(whole.contains(&saved()), "{:#?}", saved());
                assert_searches(&url);
                sandbox.run(&args(value)).ok();
            }
            assert_eq!(saved(), whole[value]);
            let asked = || [value, 1 - value].map(|index| mocks[index].requests().len());
            let [wanted, other] = asked();
            assert_searches(&url);
            assert_eq!(asked(), [wanted + 1, other]);
        }
    }
}

struct Killer {
    random: fastrand::Rng,
    duration: Duration,
    count: usize,
}

impl Killer {
    fn timing(whole_run: impl FnOnce()) -> Self {
        let began = Instant::now();
        whole_run();
        Self { random: fastrand::Rng::with_seed(3), duration: began.elapsed(), count: 0 }
    }

    /// Says whether the command was still running at its random moment.
    fn run(&mut self, sandbox: &Sandbox, args: &[&str]) -> bool {
        let moment = self.duration.mul_f64(self.random.f64());
        let began = Instant::now();
        let mut run = sandbox.command(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while began.elapsed() < moment && run.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(2));
        }
        run.kill().unwrap();
        let Some(status) = run.wait().unwrap().code() else {
            self.count += 1;
            println!("{}: kill {}, after {moment:.0?}", args[..args.len().min(2)].join(" "), self.count);
            return true;
        };
        assert_eq!(status, 0, "{args:?}");
        self.duration = began.elapsed();
        false
    }
}

fn damage(sandbox: &Sandbox) {
    fs::remove_file(sandbox.runtime().join("site/idna/core.py")).unwrap();
}

fn options_of(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.profile("config.yml")).unwrap()
}

#[test]
#[ignore = "slow, and the updates need git and micromamba"]
fn prepare_survives_a_kill_at_every_step() {
    Work::Prepare.survives_a_kill_at_every_step();
}

#[test]
#[ignore = "slow, and the updates need git and micromamba"]
fn latest_survives_a_kill_at_every_step() {
    Work::Latest.survives_a_kill_at_every_step();
}

#[test]
#[ignore = "slow, and the updates need git and micromamba"]
fn repair_survives_a_kill_at_every_step() {
    Work::Repair.survives_a_kill_at_every_step();
}

#[test]
#[ignore = "slow, and the updates need git and micromamba"]
fn update_survives_a_kill_at_every_step() {
    Work::Update.survives_a_kill_at_every_step();
}

#[test]
#[ignore = "slow, and the updates need git and micromamba"]
fn clean_survives_a_kill_at_every_step() {
    Work::Clean.survives_a_kill_at_every_step();
}

#[test]
#[ignore = "slow, and the updates need git and micromamba"]
fn all_survive_kills_at_random_moments() {
    let kills: usize = std::env::var("KILLS").map_or(5, |count| count.parse().unwrap());
    // In percent. What builds a runtime costs the most, so it gets the fewest and goes first.
    let shares: [(usize, fn(usize)); 8] = [
        (4, |kills| Work::Latest.survives_random_kills(kills)),
        (6, |kills| Work::Update.survives_random_kills(kills)),
        (10, |kills| Work::Prepare.survives_random_kills(kills)),
        (10, |kills| Work::Repair.survives_random_kills(kills)),
        (20, |kills| Edit::EnginesApply.survives_random_kills(kills)),
        (20, |kills| Edit::ProxySet.survives_random_kills(kills)),
        (20, |kills| Edit::ConfigSet.survives_random_kills(kills)),
        (10, |kills| Work::Clean.survives_random_kills(kills)),
    ];
    let waiting = Mutex::new(shares.into_iter());
    let next = || waiting.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get().min(shares.len()) {
            scope.spawn(|| std::iter::from_fn(next).for_each(|(share, run)| run((kills * share).div_ceil(100))));
        }
    });
}
