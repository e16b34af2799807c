//! The code in a listing, without what highlighters add to it.

use std::ops::Range;

use super::inline::is_struck;
use super::source::ParsedPage;
use super::tree::{FlatTree, is_block};
use crate::read::document::{subscript, superscript};

const LANGUAGE_PREFIXES: [&str; 5] = ["language-", "lang-", "highlight-source-", "highlight-", "src-"];
const NO_LANGUAGE: [&str; 6] = ["default", "none", "text", "plaintext", "plain", "nohighlight"];
const LINE_NUMBER_WORDS: &str = "gutter lineno linenos linenumber linenodiv ln lnt";
const MAX_LINE_NUMBER_SIZE: f32 = 6.0;

pub struct CodeListing {
    pub language: String,
    pub text: String,
}

/// One `pre` can hold a program in several variants, of which a style sheet shows one at a time.
pub fn listings(source: ParsedPage, at: usize) -> Vec<CodeListing> {
    let tree = source.tree;
    let parts: Vec<_> =
        tree.children(at).filter(|&it| source.content.keeps(it) && tree.nodes[it].total > 0.0).collect();
    let is_program = |part: &usize| named_language(tree, *part).is_some() || has_lines(tree, *part);
    let are_variants = parts.len() > 1 && parts.iter().all(|part| tree.tag(*part) == "code" && is_program(part));
    let nodes = if are_variants { parts } else { vec![at] };
    let listing = |node| CodeListing { language: language(tree, node).unwrap_or_default(), text: text(source, node) };
    nodes.into_iter().map(listing).collect()
}

fn has_lines(tree: &FlatTree, at: usize) -> bool {
    tree.nodes[at].dom.text().trim().contains('\n')
}

fn text(source: ParsedPage, at: usize) -> String {
    let mut code = Code { source, text: String::new(), numbers: Vec::new() };
    code.add_children(at);
    code.without_line_numbers()
}

struct Code<'a> {
    source: ParsedPage<'a>,
    text: String,
    /// The elements that begin a line and hold only a number.
    numbers: Vec<(Range<usize>, usize)>,
}

impl Code<'_> {
    /// Highlighters end a line with a newline, a `br`, or an element for each line.
    fn add_children(&mut self, at: usize) {
        let tree = self.source.tree;
        let mut ends_line = false;
        for child in tree.children(at).filter(|&child| self.source.content.keeps(child)) {
            let tag = tree.tag(child);
            let is_line = is_line(tree, child);
            let has_own_line_end = matches!(tag, "" | "br");
            if (ends_line || is_line) && !has_own_line_end && !self.is_at_line_start() {
                self.text.push('\n');
            }
            if is_line {
                self.text.push_str(diff_sign(tree, child));
            }
            self.add(child);
            ends_line = is_line;
        }
    }

    fn add(&mut self, at: usize) {
        let tree = self.source.tree;
        let node = &tree.nodes[at];
        match node.tag() {
            "" => self.text.push_str(&node.dom.text().replace('\u{a0}', " ")),
            "br" => self.text.push('\n'),
            "sup" => self.text.push_str(&superscript(&tree.text(at))),
            "sub" => self.text.push_str(&subscript(&tree.text(at))),
            _ if node.total > 0.0 && is_struck(tree, at) => self.text.extend(["~~", &node.dom.text(), "~~"]),
            _ => match number_in(tree, at).filter(|_| self.is_at_line_start()) {
                Some(_) if cannot_be_selected(tree, at) || node.is_named(LINE_NUMBER_WORDS) => {}
                Some(number) => {
                    let start = self.text.len();
                    self.text.push_str(&node.dom.text());
                    self.numbers.push((start..self.text.len(), number));
                }
                None => self.add_children(at),
            },
        }
    }

    fn is_at_line_start(&self) -> bool {
        self.text.is_empty() || self.text.ends_with('\n')
    }

    /// Data can count its lines too, so numbers go only if they run into a word, or each has a line of code after it.
    fn without_line_numbers(self) -> String {
        let Self { text, numbers, .. } = self;
        let counts_up = numbers.len() > 1 && numbers.windows(2).all(|pair| pair[0].1 + 1 == pair[1].1);
        let lines = text.trim().lines().count();
        let runs_into_word = |(range, _): &(Range<usize>, _)| text[range.end..].starts_with(char::is_alphabetic);
        let stands_alone = |(range, _): &(Range<usize>, _)| text[range.end..].starts_with('\n');
        let begin_lines = numbers.len() == lines && numbers.iter().any(runs_into_word);
        let alternate =
            2 * lines >= 3 * numbers.len() && lines <= 2 * numbers.len() && numbers.iter().all(stands_alone);
        if !counts_up || !(begin_lines || alternate) {
            return text;
        }
        let mut code = String::new();
        let mut copied = 0;
        for (range, _) in numbers {
            code.push_str(&text[copied..range.start]);
            copied = range.end + usize::from(alternate);
        }
        code + &text[copied..]
    }
}

fn is_line(tree: &FlatTree, at: usize) -> bool {
    let node = &tree.nodes[at];
    let is_classed = || node.attribute("class").split_whitespace().any(|it| it == "line" || it.ends_with("-line"));
    let follows_its_like = || node.dom.prev_sibling().is_some_and(|before| before.has_name("code"));
    match node.tag() {
        "" | "td" => false,
        "code" if tree.tag(node.parent) == "pre" && follows_its_like() => true,
        tag => is_block(tag) || is_classed(),
    }
}

/// A style sheet may draw it. Without it, the old line and the new would read as one program.
fn diff_sign(tree: &FlatTree, line: usize) -> &'static str {
    let node = &tree.nodes[line];
    let sign = match () {
        _ if !node.lists("class", "diff") => return "",
        _ if node.lists("class", "remove") => "- ",
        _ if node.lists("class", "add") => "+ ",
        _ => return "",
    };
    if node.dom.text().starts_with(sign.trim()) { "" } else { sign }
}

/// Of an element that holds one text and nothing else.
fn number_in(tree: &FlatTree, at: usize) -> Option<usize> {
    let node = &tree.nodes[at];
    let is_number_sized = node.total > 0.0 && node.total <= MAX_LINE_NUMBER_SIZE;
    let mut texts = tree.span(at).filter(|&inner| matches!(tree.tag(inner), "" | "br"));
    (is_number_sized && texts.nth(1).is_none()).then(|| node.dom.text().trim().parse().ok())?
}

fn cannot_be_selected(tree: &FlatTree, at: usize) -> bool {
    let node = &tree.nodes[at];
    node.has_style("user-select", "none")
        || node.has_style("-webkit-user-select", "none")
        || node.lists("class", "select-none")
        || &*node.attribute("aria-hidden") == "true"
}

/// A cell of line numbers alone, before the code's.
pub fn is_gutter(tree: &FlatTree, cell: usize) -> bool {
    let is_code = |at: usize| tree.span(at).any(|inner| tree.nodes[inner].in_code);
    let counts_up = || {
        let numbers: Option<Vec<usize>> = tree.text(cell).split(' ').map(|word| word.parse().ok()).collect();
        let is_marked = is_code(cell) || tree.nodes[cell].is_named(LINE_NUMBER_WORDS);
        is_marked
            && numbers.is_some_and(|numbers| numbers.windows(2).all(|pair| pair[1].checked_sub(1) == Some(pair[0])))
    };
    let is_first = || tree.previous_with_text(cell).is_none();
    let is_before_code =
        || tree.next_with_text(cell).is_some_and(|next| is_code(next) && tree.next_with_text(next).is_none());
    let is_listing = || tree.nodes[cell].is_named(LINE_NUMBER_WORDS) || tree.span(cell).any(|it| tree.tag(it) == "pre");
    tree.tag(cell) == "td" && is_first() && is_listing() && is_before_code() && counts_up()
}

fn language(tree: &FlatTree, at: usize) -> Option<String> {
    let mut near = tree.span(at).take(2).chain(tree.ancestors(at).take(2));
    near.find_map(|node| named_language(tree, node))
}

fn named_language(tree: &FlatTree, at: usize) -> Option<String> {
    let node = &tree.nodes[at];
    let classes = node.attribute("class");
    let without_prefix = |class| LANGUAGE_PREFIXES.iter().find_map(|prefix| str::strip_prefix(class, prefix));
    let in_class = classes.split_whitespace().find_map(without_prefix).map(str::to_owned);
    let name = in_class.or_else(|| Some(node.dom.attr("data-lang").or_else(|| node.dom.attr("data-language"))?.into()));
    name.filter(|name| !NO_LANGUAGE.contains(&name.as_str()))
}
