//! Joins glyphs into spans: the stretches of a line between its wide gaps.
//!
//! A PDF often has no spaces or line ends, only positions. Distances here are shares of the font's size.

use std::rc::Rc;

use hayro_font::kurbo::Rect;

use super::content::Glyph;
use super::font::Character;
use super::place::Place;
use super::{bidi, unicode, words};

const WORD_GAP: f64 = 0.15;
/// Chinese and Japanese are justified by spreading their characters.
const UNSPACED_WORD_GAP: f64 = 0.45;
/// A space that the next letter is drawn over is none.
const MIN_SPACE: f64 = 0.03;
/// Letters further apart stand alone, as in a formula or a grid. Half of it, if the line has no spaces to go by.
const MAX_LETTER_SPACING: f64 = 0.4;
const MIN_GAPS_OF_SPACED_WORD: usize = 3;
const CELL_GAP: f64 = 0.9;
/// Kerning and accents move the pen back by less than this.
const BACKWARD_JUMP: f64 = 1.0;
/// Text is made bold, or given a shadow, by drawing it again this near.
const OVERPRINT_DISTANCE: f64 = 0.1;
const MAX_OVERPRINT_GLYPHS: usize = 200;
const MAX_SCRIPT_SIZE: f64 = 0.85;
const MIN_SUPERSCRIPT_RISE: f64 = 0.2;
const MIN_SUBSCRIPT_DROP: f64 = 0.05;
/// Of a superscript over a subscript, or of a small fraction.
const MAX_STACK_WIDTH: f64 = 6.0;
const HANGING_RISE: std::ops::Range<f64> = 0.55..1.8;
const HANGING_SIGNS: [char; 13] = ['√', '∑', '∏', '∫', '∮', '⋃', '⋂', '(', ')', '[', ']', '{', '}'];
const MAX_SPACES_IN_CODE: usize = 100;
/// Shorter lines were ended by their writer, as in a list or an address.
const MIN_WRAPPED_WIDTH: f64 = 14.0;

#[derive(Clone)]
pub struct Span {
    pub text: String,
    pub place: Place,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    /// A whole line in a monospace font, whose spaces are kept.
    Code {
        letter_width: f64,
    },
    Heading {
        level: usize,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Normal,
    Raised,
    Lowered,
}

impl Span {
    /// Whether it is wide enough to be a line of prose.
    pub fn is_long(&self) -> bool {
        self.place.width() > MIN_WRAPPED_WIDTH * self.place.size
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.kind, Kind::Heading { .. })
    }
}

/// The glyphs all have one direction, and the rules are measured in it.
pub fn spans(glyphs: &[Glyph], rules: &[Rect], is_right_to_left: bool) -> Vec<Span> {
    let mut upright: Vec<_> = rules.iter().copied().filter(|rule| rule.height() > rule.width()).collect();
    upright.sort_by(|one, other| one.x0.total_cmp(&other.x0));
    lines(glyphs).into_iter().flat_map(|line| spans_of_line(&left_to_right(line), &upright, is_right_to_left)).collect()
}

fn lines<'a>(glyphs: &[Glyph<'a>]) -> Vec<Vec<Glyph<'a>>> {
    let mut lines: Vec<Vec<Glyph>> = Vec::new();
    // The last glyph of the line that is no superscript or subscript.
    let mut level: Option<Place> = None;
    for glyph in glyphs.iter().filter(|glyph| !glyph.character.text.is_empty()) {
        let glyph = &on_baseline(glyph, level);
        let on_line = level.filter(|level| level.shares_line_with(&glyph.place));
        match lines.last_mut() {
            Some(line) if on_line.is_some() => add_to_line(line, glyph),
            _ => lines.push(vec![glyph.clone()]),
        }
        if on_line.is_none_or(|level| script(&glyph.place, &level) == Script::Normal) {
            level = Some(glyph.place);
        }
    }
    lines
}

/// TeX hangs its roots, sums and large brackets from a point above the line.
fn on_baseline<'a>(glyph: &Glyph<'a>, level: Option<Place>) -> Glyph<'a> {
    let is_hung_beside = |level: &Place| {
        let rise = (level.baseline - glyph.place.baseline) / level.size;
        let gap = (glyph.place.left - level.right) / level.size;
        HANGING_RISE.contains(&rise) && gap.abs() < MAX_STACK_WIDTH && glyph.character.text.starts_with(HANGING_SIGNS)
    };
    let baseline = level.filter(is_hung_beside).unwrap_or(glyph.place).baseline;
    Glyph { place: Place { baseline, ..glyph.place }, ..glyph.clone() }
}

fn add_to_line<'a>(line: &mut Vec<Glyph<'a>>, glyph: &Glyph<'a>) {
    let near = (OVERPRINT_DISTANCE * glyph.place.size).min(glyph.place.width() / 2.0);
    let is_overprinted = |other: &Glyph| {
        (other.place.left - glyph.place.left).abs() < near
            && (other.place.baseline - glyph.place.baseline).abs() < near
            && other.character.text == glyph.character.text
    };
    if line.iter().rev().take(MAX_OVERPRINT_GLYPHS).any(is_overprinted) {
        return;
    }
    let accented = line.last().and_then(|last| accented(last, glyph).or_else(|| accented(glyph, last)));
    if accented.is_some() {
        line.pop();
    }
    line.push(accented.unwrap_or_else(|| glyph.clone()));
}

fn accented<'a>(accent: &Glyph, letter: &Glyph<'a>) -> Option<Glyph<'a>> {
    let mark = unicode::combining_accent(&accent.character.text)?;
    let margin = OVERPRINT_DISTANCE * letter.place.size;
    let is_over_letter = (letter.place.left - margin..letter.place.right - margin).contains(&accent.place.middle());
    (is_over_letter && !letter.is_space()).then(|| {
        let text = unicode::with_accent(&letter.character.text, mark);
        Glyph { character: Rc::new(Character { text, ..*letter.character }), ..letter.clone() }
    })
}

/// Stretches that were drawn in one go stay whole, so that overlapping texts are not shuffled together.
fn left_to_right(mut line: Vec<Glyph>) -> Vec<Glyph> {
    if line.iter().any(|glyph| bidi::is_right_to_left(&glyph.character.text)) {
        line.sort_by(|one, other| one.place.middle().total_cmp(&other.place.middle()));
        return line;
    }
    let follows = |last: &Glyph, next: &Glyph| {
        let distance = (next.place.left - last.place.right) / last.place.size.max(next.place.size);
        let is_stacked = (next.place.baseline - last.place.baseline).abs() > MIN_SUPERSCRIPT_RISE * next.place.size;
        distance < CELL_GAP && (distance > -BACKWARD_JUMP || (is_stacked && next.place.size < last.place.size * 1.1))
    };
    let mut stretches: Vec<_> = line.chunk_by(follows).collect();
    stretches.sort_by(|one, other| one[0].place.left.total_cmp(&other[0].place.left));
    stretches.concat()
}

/// A glyph that is not a space, and what lies between it and the one before.
struct Letter<'a, 'b> {
    glyph: &'b Glyph<'a>,
    gap: f64,
    follows_space: bool,
    follows_rule: bool,
}

fn spans_of_line(line: &[Glyph], rules: &[Rect], is_right_to_left: bool) -> Vec<Span> {
    let letters = letters(line, rules);
    // Text under a scan is set in a font of even widths, whatever the scan shows.
    let is_in_monospace = |glyph: &Glyph| !glyph.is_invisible && glyph.font.is_monospace(&glyph.character);
    let is_monospace = letters.iter().all(|letter| is_in_monospace(letter.glyph));
    let stays_in_span = |_: &Letter, next: &Letter| {
        !next.follows_rule && (is_monospace || next.gap.abs() < CELL_GAP || is_stacked(next))
    };
    let span = |letters| if is_monospace { span_of_code(letters) } else { span_of_text(letters, is_right_to_left) };
    let mut spans: Vec<_> = letters.chunk_by(stays_in_span).map(span).collect();
    if is_right_to_left {
        spans.reverse();
    }
    words::with_markers_and_leaders_joined(spans)
}

/// The pen went back a little, as from a superscript to the subscript under it.
fn is_stacked(letter: &Letter) -> bool {
    (-MAX_STACK_WIDTH..0.0).contains(&letter.gap)
}

fn letters<'a, 'b>(line: &'b [Glyph<'a>], rules: &[Rect]) -> Vec<Letter<'a, 'b>> {
    let mut letters: Vec<Letter> = Vec::new();
    let mut follows_space = false;
    let mut right = f64::NEG_INFINITY;
    for glyph in line {
        if glyph.is_space() {
            follows_space = true;
            continue;
        }
        let last = letters.last().map_or(&glyph.place, |last| &last.glyph.place);
        let gap = if letters.is_empty() { 0.0 } else { (glyph.place.left - right) / last.size.max(glyph.place.size) };
        let follows_rule = gap > WORD_GAP && has_rule_between(last, &glyph.place, rules);
        // A mark over a letter ends before the letter does.
        let is_within_last = (last.left..last.right).contains(&glyph.place.right) && !letters.is_empty();
        right = if is_within_last { right.max(glyph.place.right) } else { glyph.place.right };
        letters.push(Letter { glyph, gap, follows_space: std::mem::take(&mut follows_space), follows_rule });
    }
    letters
}

fn has_rule_between(last: &Place, next: &Place, rules: &[Rect]) -> bool {
    let first = rules.partition_point(|rule| rule.x0 < last.right);
    let mut between = rules[first..].iter().take_while(|rule| rule.x0 <= next.left);
    between.any(|rule| rule.y0 < next.frame().y0 && rule.y1 > next.baseline)
}

fn span_of_text(letters: &[Letter], is_right_to_left: bool) -> Span {
    let mut place = letters[0].glyph.place;
    let word_gap = WORD_GAP + letter_spacing(letters);
    let mut pieces: Vec<(&str, Script)> = Vec::new();
    let mut level = place;
    for letter in letters {
        let Glyph { character, place: own, .. } = letter.glyph;
        let script = script(own, &level);
        if let Some(&(last, last_script)) = pieces.last() {
            let is_unspaced = last.ends_with(unicode::is_unspaced) && character.text.starts_with(unicode::is_unspaced);
            let is_apart = letter.gap > if is_unspaced { UNSPACED_WORD_GAP } else { word_gap };
            // As after the number of a footnote.
            let follows_mark = self::script(&level, own) == Script::Raised;
            let overlaps = letter.gap < -BACKWARD_JUMP && script == last_script;
            if is_apart || follows_mark || overlaps || (letter.follows_space && letter.gap > MIN_SPACE) {
                pieces.push((" ", if script == last_script { script } else { Script::Normal }));
            }
        }
        pieces.push((&character.text, script));
        if script == Script::Normal {
            level = *own;
        }
        place.widen(own);
    }
    let text = match pieces.iter().any(|(text, _)| bidi::is_right_to_left(text)) {
        true => bidi::in_reading_order(&pieces.iter().map(|(text, _)| *text).collect::<Vec<_>>(), is_right_to_left),
        false => with_scripts_marked(&pieces),
    };
    let usual = usual_place(letters);
    Span { text, place: Place { baseline: usual.baseline, size: usual.size, ..place }, kind: Kind::Text }
}

/// The gap between all the letters of a spaced-out heading, or of a line that is justified that way.
fn letter_spacing(letters: &[Letter]) -> f64 {
    let mut gaps: Vec<_> =
        letters[1..].iter().filter(|letter| !letter.follows_space).map(|letter| letter.gap).collect();
    gaps.sort_by(f64::total_cmp);
    let has_spaces = letters[1..].iter().any(|letter| letter.follows_space);
    let limit = if has_spaces { MAX_LETTER_SPACING } else { MAX_LETTER_SPACING / 2.0 };
    let usual = gaps.get(gaps.len() / 4).filter(|_| gaps.len() >= MIN_GAPS_OF_SPACED_WORD);
    usual.copied().filter(|gap| (0.0..limit).contains(gap)).unwrap_or(0.0)
}

/// That of a letter of the size which takes most room, so not of a large initial or a superscript.
fn usual_place(letters: &[Letter]) -> Place {
    let same_size = letters.chunk_by(|one, other| one.glyph.place.size == other.glyph.place.size);
    let room = |stretch: &[Letter]| stretch.len() as f64 * stretch[0].glyph.place.size;
    same_size.max_by(|one, other| room(one).total_cmp(&room(other))).unwrap_or(letters)[0].glyph.place
}

fn script(glyph: &Place, level: &Place) -> Script {
    let rise = (level.baseline - glyph.baseline) / level.size;
    let is_small = (0.4..MAX_SCRIPT_SIZE).contains(&(glyph.size / level.size));
    match is_small {
        true if rise > MIN_SUPERSCRIPT_RISE => Script::Raised,
        true if rise < -MIN_SUBSCRIPT_DROP => Script::Lowered,
        _ => Script::Normal,
    }
}

fn with_scripts_marked(pieces: &[(&str, Script)]) -> String {
    let marked = |stretch: &[(&str, Script)]| {
        let text: String = stretch.iter().map(|(text, _)| *text).collect();
        match stretch[0].1 {
            Script::Normal => text,
            Script::Raised => crate::read::document::superscript(&text),
            Script::Lowered => crate::read::document::subscript(&text),
        }
    };
    pieces.chunk_by(|one, other| one.1 == other.1).map(marked).collect()
}

fn span_of_code(letters: &[Letter]) -> Span {
    let mut place = letters[0].glyph.place;
    let letter_width = place.width().max(place.size / 4.0);
    let mut text = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let spaces = (letter.gap * place.size / letter_width).round() as usize;
        let is_apart = letter.follows_space || letter.gap > 2.0 * WORD_GAP;
        if index > 0 && is_apart {
            text.push_str(&" ".repeat(spaces.clamp(1, MAX_SPACES_IN_CODE)));
        }
        text.push_str(&letter.glyph.character.text);
        place.widen(&letter.glyph.place);
    }
    Span { text, place, kind: Kind::Code { letter_width } }
}
