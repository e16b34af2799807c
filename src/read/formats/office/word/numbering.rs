//! The numbers of lists and headings. The file has none of them: Word counts as it shows the text.

use std::collections::HashMap;

use super::styles::Styles;
use crate::read::formats::xml::Element;
use crate::read::html::{alphabetic, roman};

const LEVELS: usize = 9;
const MAX_PATTERN_CHARS: usize = 100;

#[derive(Default)]
pub struct Numbering {
    lists: HashMap<u32, NumberedList>,
    /// Lists of one definition go on counting from each other. Nothing for a level that starts anew.
    counters: HashMap<u32, [Option<u64>; LEVELS]>,
}

struct NumberedList {
    definition: u32,
    levels: [ListLevel; LEVELS],
}

#[derive(Clone, Default)]
struct ListLevel {
    start: u64,
    /// The list starts anew at its first item of this level.
    restarts: bool,
    /// Such as `lowerRoman`.
    format: String,
    /// Such as `%1.%2`.
    pattern: String,
    /// Every level in the pattern is in digits.
    is_legal: bool,
}

impl Numbering {
    pub fn of(root: Option<&Element>, styles: &Styles) -> Self {
        let Some(root) = root else { return Self::default() };
        let definitions = root.children_named("abstractNum").filter_map(|it| Some((it.number("abstractNumId")?, it)));
        let definitions: HashMap<u32, &Element> = definitions.collect();
        let lists = root.children_named("num").filter_map(|list| Some((list.number("numId")?, list)));
        let lists: HashMap<u32, &Element> = lists.collect();
        let definition_of = |list: &Element| list.child("abstractNumId")?.number::<u32>("val");
        let numbered_list = |list: &Element| {
            let own = definition_of(list)?;
            // A definition may only point to a list style, which has the real one.
            let style = definitions.get(&own)?.property("numStyleLink");
            let linked = style.and_then(|style| definition_of(lists.get(&styles.named(&style).list_id?)?));
            let definition = linked.unwrap_or(own);
            Some(NumberedList { definition, levels: levels(definitions.get(&definition)?, list) })
        };
        let lists = lists.iter().filter_map(|(id, list)| Some((*id, numbered_list(list)?))).collect();
        Self { lists, counters: HashMap::new() }
    }

    /// Counts an item, and gives its label, which is empty for a bullet.
    pub fn next_label(&mut self, list_id: u32, depth: usize) -> String {
        let Some(list) = self.lists.get_mut(&list_id).filter(|_| depth < LEVELS) else { return String::new() };
        let counters = self.counters.entry(list.definition).or_default();
        if std::mem::take(&mut list.levels[depth].restarts) {
            counters[depth] = None;
        }
        let level = &list.levels[depth];
        counters[depth] = Some(counters[depth].map_or(level.start, |last| last + 1));
        counters[depth + 1..].fill(None);
        if level.format == "bullet" {
            return String::new();
        }
        let mut label = level.pattern.clone();
        for (index, each) in list.levels.iter().enumerate().take(depth + 1) {
            let number = *counters[index].get_or_insert(each.start);
            let format = if level.is_legal { "decimal" } else { &each.format };
            label = label.replace(&format!("%{}", index + 1), &numeral(format, number));
        }
        label.trim().to_owned()
    }
}

fn levels(definition: &Element, list: &Element) -> [ListLevel; LEVELS] {
    let number = |parent: &Element, name| parent.child(name)?.number::<u32>("val").map(u64::from);
    std::array::from_fn(|depth| {
        let is_at_depth = |element: &&Element| element.number("ilvl") == Some(depth);
        let changes = list.children_named("lvlOverride").find(is_at_depth);
        let level =
            changes.and_then(|it| it.child("lvl")).or_else(|| definition.children_named("lvl").find(is_at_depth));
        let Some(level) = level else { return ListLevel::default() };
        let new_start = changes.and_then(|changes| number(changes, "startOverride"));
        let pattern = level.property("lvlText").map_or(format!("%{}.", depth + 1), Into::into);
        ListLevel {
            start: new_start.or_else(|| number(level, "start")).unwrap_or(1),
            restarts: new_start.is_some(),
            format: level.property("numFmt").unwrap_or_default().into_owned(),
            pattern: pattern.chars().take(MAX_PATTERN_CHARS).collect(),
            is_legal: level.child("isLgl").is_some(),
        }
    })
}

/// In digits, for a format that is not known.
fn numeral(format: &str, number: u64) -> String {
    // After z, Word counts aa, bb and so on.
    let letters = || alphabetic((number + 25) % 26 + 1).repeat(number.div_ceil(26).min(30) as usize);
    let numeral = match format {
        "none" => return String::new(),
        "lowerLetter" => letters(),
        "upperLetter" => letters().to_uppercase(),
        "lowerRoman" => roman(number),
        "upperRoman" => roman(number).to_uppercase(),
        "decimalZero" => format!("{number:02}"),
        _ if format.contains("Counting") && !format.contains("korean") => chinese(number),
        _ => String::new(),
    };
    if numeral.is_empty() { number.to_string() } else { numeral }
}

/// Empty from 100 on.
fn chinese(number: u64) -> String {
    const DIGITS: [&str; 10] = ["", "一", "二", "三", "四", "五", "六", "七", "八", "九"];
    let (tens, ones) = ((number / 10) as usize, DIGITS[(number % 10) as usize]);
    match tens {
        0 => ones.to_owned(),
        1 => format!("十{ones}"),
        2..=9 => format!("{}十{ones}", DIGITS[tens]),
        _ => String::new(),
    }
}
