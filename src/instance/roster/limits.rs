//! How much each engine is taken to bear, before anything has been learnt. docs/engines.md has the table.

use crate::config::Config;

/// The burst to count on, which is under the least that has been reported; the most that has been; and the queries a minute.
const ALLOWANCES: [(&str, [f64; 3]); 15] = [
    ("baidu", [2.0, 3.0, 3.0]),
    ("bing", API_ALLOWANCE),
    ("brave", [2.0, 8.0, 2.0]),
    ("duckduckgo", [4.0, 13.0, 2.0]),
    ("duckduckgo web", [5.0, 20.0, 2.0]),
    ("gmx", [4.0, 20.0, 2.0]),
    ("google", [12.0, 56.0, 2.0]),
    ("google cse", [12.0, 40.0, 2.0]),
    // Together under the 1,000 an hour that it allows an address.
    ("keenable", [300.0, 340.0, 11.0]),
    ("mojeek", [3.0, 5.0, 2.0]),
    ("qwant", [4.0, 20.0, 2.0]),
    ("startpage", [1.0, 2.0, 1.0]),
    ("swisscows", [4.0, 20.0, 2.0]),
    ("yahoo", [4.0, 20.0, 2.0]),
    ("yandex", [5.0, 7.0, 2.0]),
];
const OTHER_ALLOWANCE: [f64; 3] = [10.0, 20.0, 3.0];
const API_ALLOWANCE: [f64; 3] = [60.0, 120.0, 60.0];
/// APIs that bill, with a number of queries a month that their free tier covers.
const PAID: [(&str, u32); 5] = [("braveapi", 900), ("exaapi", 1200), ("jina", 80), ("kagi", 0), ("yandex api", 0)];
const FREE_WITH_KEY: [&str; 2] = ["keenable", "marginalia"];
/// For a stored key whose price is not known.
const OTHER_PER_MONTH: u32 = 100;
const FIRST_TRUST: f64 = 0.7;
/// Bing answers many queries with pages for their first word.
const FIRST_TRUST_IN_BING: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Limits {
    pub burst: f64,
    pub per_minute: f64,
    /// How much more than `burst` it may bear.
    pub headroom: f64,
    /// False where the user has given the figures.
    pub may_grow: bool,
    /// It also refuses more than ten queries in a second.
    pub is_paced: bool,
    pub is_paid: bool,
    pub per_month: Option<u32>,
    /// The share of good lists to expect of it.
    pub first_trust: f64,
}

impl Limits {
    pub fn of(name: &str, config: &Config, has_key: bool) -> Self {
        let own = config.engine_limits.get(name).copied().unwrap_or_default();
        let built_in = Self::built_in(name, has_key);
        Self {
            burst: own.burst.map_or(built_in.burst, f64::from),
            per_minute: own.per_minute.unwrap_or(built_in.per_minute),
            may_grow: own.burst.is_none() && own.per_minute.is_none(),
            per_month: own.per_month.or(built_in.per_month),
            ..built_in
        }
    }

    pub fn built_in(name: &str, has_key: bool) -> Self {
        let free_tier = PAID.iter().find(|(paid, _)| *paid == name).map(|(_, queries)| *queries);
        let per_month = free_tier.or((has_key && !FREE_WITH_KEY.contains(&name)).then_some(OTHER_PER_MONTH));
        let listed = ALLOWANCES.iter().find(|(listed, _)| *listed == name).map(|(_, figures)| *figures);
        let [burst, most, per_minute] =
            listed.unwrap_or(if per_month.is_some() { API_ALLOWANCE } else { OTHER_ALLOWANCE });
        Self {
            burst,
            per_minute,
            headroom: most - burst,
            may_grow: true,
            is_paced: name == "keenable",
            is_paid: per_month.is_some(),
            per_month,
            first_trust: if name == "bing" { FIRST_TRUST_IN_BING } else { FIRST_TRUST },
        }
    }
}
