//! Finds who wrote something and when, in the lines above or below it.

use serde_json::Value;

use super::names::lists;
use super::schema;
use super::tree::{FlatTree, is_block};
use crate::read::document::date;
use crate::sys::text::single_spaced;

const MAX_AUTHORS: usize = 5;
const MAX_NAME_SIZE: f32 = 40.0;
const MAX_NAME_CHARS: usize = 100;
const MAX_NAME_WORDS: usize = 7;
/// A name or a date in a longer paragraph is only mentioned there.
const MAX_BYLINE_SIZE: f32 = 130.0;
const COLONS: [char; 2] = [':', '：'];
const AUTHOR_WORDS: &str = "author authors autor byline";
const USER_WORDS: &str = "username hnuser nickname fn user poster creator authi";
const NO_NAME_WORDS: &str = "avatar title rank badge mention status role date time bio label count description job";
const PROFILE_FOLDERS: &str = "u user users member members profile people author authors memberlist space";
/// No name has one of these.
const NO_NAMES: &str = "by von author authors autor admin administrator webmaster posted written about unknown null \
    undefined none profile user op staff team editor editors redaktion redacción editorial follow online ago gmbh inc ltd llc";
/// What a name follows in a byline.
const SIGNS: [&str; 16] = [
    "by",
    "by:",
    "author:",
    "authors:",
    "von",
    "von:",
    "autor:",
    "autorin:",
    "text:",
    "par",
    "por",
    "door",
    "作者：",
    "作者:",
    "文/",
    "文｜",
];
/// These may stand before a sign, or before the date of publication.
const PUBLISHED_WORDS: [&str; 15] = [
    "publi",
    "posted",
    "written",
    "created",
    "submitted",
    "asked",
    "story",
    "veröffentlicht",
    "geschrieben",
    "erstellt",
    "verfasst",
    "écrit",
    "escrito",
    "发布",
    "发表",
];
const UPDATED_WORDS: [&str; 12] = [
    "update",
    "edited",
    "modifi",
    "revis",
    "aktualis",
    "geändert",
    "stand:",
    "mis à jour",
    "actualiz",
    "更新",
    "修改",
    "编辑于",
];
/// Words that say nothing of what a date is the date of.
const PLAIN_WORDS: &str = "on at date am vom den datum le el 时间 日期";
const JOINING_WORDS: &str = "and und et y & de da di du del van von der den la le bin al";

/// Something that was found, and the element that says it.
#[derive(Clone)]
pub struct Statement {
    pub node: usize,
    pub text: String,
}

/// How surely an element names an author.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum AuthorSign {
    Declared,
    /// By a word such as "by".
    Signed,
    Named,
    /// It names a user, who is the author only if it heads a post.
    User,
}

/// What the words before a date say that it is.
#[derive(Clone, Copy, PartialEq)]
pub enum DateKind {
    Published,
    Updated,
    Bare,
    /// Of an event, a birth, a deadline or the like.
    Other,
}

/// The surest name among the nodes of a post; of equals, the first.
pub fn author(tree: &FlatTree, nodes: impl Iterator<Item = usize>) -> Option<Statement> {
    let names = nodes.filter_map(|node| author_at(tree, node));
    names.min_by_key(|(evidence, _)| *evidence != AuthorSign::Declared).map(|(_, found)| found)
}

pub fn author_at(tree: &FlatTree, at: usize) -> Option<(AuthorSign, Statement)> {
    let node = &tree.nodes[at];
    let found = |evidence, text: &str| Some((evidence, Statement { node: at, text: name(text)? }));
    if node.in_code {
        return None;
    }
    if node.lists("itemprop", "author") {
        let inner = schema::properties(tree, at, "name").next().unwrap_or(at);
        return found(AuthorSign::Declared, &schema::property_value(tree, inner));
    }
    if node.total < 2.0 || !is_in_byline(tree, at) {
        return None;
    }
    if node.tag().is_empty() {
        return found(AuthorSign::Signed, &signed_name(tree, at)?);
    }
    if node.total > MAX_NAME_SIZE || (node.is_named(NO_NAME_WORDS) && !node.is_named("name")) {
        return None;
    }
    let is_link = node.tag() == "a";
    let is_named = |list| {
        let holds_more = || {
            tree.span(at)
                .skip(1)
                .any(|inner| tree.tag(inner) == "a" || (is_block(tree.tag(inner)) && tree.nodes[inner].total > 0.0))
        };
        (node.is_named(list) || ((is_link || node.is_named("name")) && tree.nodes[node.parent].is_named(list)))
            && !holds_more()
    };
    let evidence = match () {
        _ if node.lists("rel", "author") => AuthorSign::Signed,
        _ if is_named(AUTHOR_WORDS) => AuthorSign::Named,
        _ if is_named(USER_WORDS) || (is_link && is_profile(&node.attribute("href"))) => AuthorSign::User,
        _ => return None,
    };
    let label = label_of(tree, at);
    let is_others = label.ends_with(" by") && !is_sign(&label);
    found(evidence, &text_without_date(tree, at)).filter(|_| !is_others)
}

/// The name after "By" or its like, in this text or in the next.
fn signed_name(tree: &FlatTree, at: usize) -> Option<String> {
    let text = single_spaced(&tree.nodes[at].dom.text());
    let rest = text.split(['|', '·', '•']).find_map(|part| {
        let ends = part.char_indices().filter(|(_, it)| " :：/｜".contains(*it)).map(|(at, it)| at + it.len_utf8());
        let end = ends.chain([part.len()]).rfind(|&end| is_sign(&part[..end].to_lowercase()))?;
        Some(part[end..].trim())
    })?;
    let label = label_of(tree, at);
    if !label.is_empty()
        && !is_sign(&format!("{label} by"))
        && text.starts_with(char::is_lowercase)
        && tree.nodes[at].block < tree.previous_text(at)?
        && !tree.nodes[tree.previous_text(at)?].in_link
    {
        return None;
    }
    let following = || tree.next_text(at).map(|next| tree.text(next));
    let names = if rest.is_empty() { following()? } else { rest.to_owned() };
    let is_next_field = |word: &str| word.contains(char::is_numeric) || word.contains(COLONS);
    let words = names.split(' ').take_while(|word| !is_next_field(word) && is_part_of_name(word));
    let words: Vec<_> = words.collect();
    let name = words.join(" ");
    let name = name.split(", ").next()?;
    let is_marked = rest.is_empty() || !name.is_ascii() && !name.contains(' ');
    (is_marked || is_persons(name)).then(|| name.to_owned())
}

/// Such as "by", "written by" or "posted on 3 May 2024 by", and not "photo by".
fn is_sign(label: &str) -> bool {
    let label = label.trim();
    let Some(before) = SIGNS.iter().filter_map(|sign| label.strip_suffix(sign)).min_by_key(|it| it.len()) else {
        return false;
    };
    let is_apart = !before.ends_with(char::is_alphabetic);
    let last_word = before.split(|letter: char| !letter.is_alphanumeric()).rfind(|word| !word.is_empty());
    let is_of_writing =
        |word: &str| word.contains(char::is_numeric) || PUBLISHED_WORDS.iter().any(|it| word.starts_with(it));
    is_apart && last_word.is_none_or(is_of_writing)
}

fn is_part_of_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_alphabetic() && !first.is_lowercase()) || lists(JOINING_WORDS, word)
}

/// Whether it is written as a person's name is, or several persons'.
pub fn is_persons(name: &str) -> bool {
    name.contains(' ') && name.split(' ').all(is_part_of_name)
}

fn text_without_date(tree: &FlatTree, at: usize) -> String {
    let text = tree.text(at);
    let date = tree.span(at).find(|&inner| tree.tag(inner) == "time").map(|time| tree.text(time));
    match date.and_then(|date| text.split_once(&date)) {
        Some(("", _)) | None => text,
        Some((before, _)) => before.trim_end().trim_end_matches(" on").to_owned(),
    }
}

fn is_profile(href: &str) -> bool {
    let path = href.split_once("//").map_or(href, |(_, rest)| rest.split_once('/').map_or("", |(_, path)| path));
    let mut folders = path.split('/').map(|folder| folder.split(['.', '?']).next().unwrap_or_default());
    let is_of_people = |folder: &str| {
        lists(PROFILE_FOLDERS, folder) || folder.starts_with(['~', '@']) || folder.starts_with("space-uid")
    };
    folders.any(is_of_people) || path.contains("=profile")
}

/// A name without "By" before it. Nothing for a placeholder, an address or a date.
pub fn name(text: &str) -> Option<String> {
    let text = single_spaced(&schema::without_entities(text));
    let mut starts = text.char_indices().filter(|(_, it)| " :：".contains(*it)).map(|(at, it)| at + it.len_utf8());
    let start = starts.rfind(|&start| is_sign(&text[..start].to_lowercase())).unwrap_or(0);
    let name = text[start..].split(['|', '·', '•']).next()?.trim_matches([' ', ',', ':', '–', '-', '/']);
    let is_short = name.chars().count() <= MAX_NAME_CHARS && name.split(' ').count() <= MAX_NAME_WORDS;
    let is_other = name.contains("://") || name.contains("{{") || name.starts_with('#') || name.contains(COLONS);
    let lower = name.to_lowercase();
    let is_placeholder = lower
        .split([' ', '-', '_'])
        .any(|word| lists(NO_NAMES, word) && (word == lower || !lists(JOINING_WORDS, word)));
    let is_name = is_short && !is_other && !is_placeholder && name.contains(char::is_alphabetic);
    (is_name && date(name).is_none()).then(|| name.to_owned())
}

/// The names in a field of JSON that holds a name, a person or a list of them.
pub fn authors_in(value: &Value) -> Option<String> {
    joined(schema::one_or_many(value).iter().filter_map(|it| it.as_str().or(it["name"].as_str())).filter_map(name))
}

/// Each name once.
pub fn joined(names: impl Iterator<Item = String>) -> Option<String> {
    let mut all: Vec<String> = Vec::new();
    for name in names {
        if all.len() <= MAX_AUTHORS && !all.iter().any(|known| known.contains(&name)) {
            all.push(name);
        }
    }
    let more = if all.len() > MAX_AUTHORS { " and others" } else { "" };
    all.truncate(MAX_AUTHORS);
    (!all.is_empty()).then(|| all.join(", ") + more)
}

/// The date of a post: the first among the nodes that is not that of a change, or of its author's joining.
pub fn written_at(tree: &FlatTree, nodes: impl Iterator<Item = usize>) -> Option<Statement> {
    let is_of_joining =
        |at| ["join", "regist", "since", "注册"].iter().any(|word| words_before_date(tree, at).contains(word));
    let mut dates = nodes.filter_map(|node| date_at(tree, node));
    dates.find(|found| date_kind(tree, found.node) != DateKind::Updated && !is_of_joining(found.node))
}

pub fn date_at(tree: &FlatTree, at: usize) -> Option<Statement> {
    let node = &tree.nodes[at];
    let text = match node.tag() {
        _ if node.in_code || node.total > MAX_BYLINE_SIZE => None,
        "" if node.size < 6.0 || !is_in_byline(tree, at) => None,
        "" => date(&node.dom.text()),
        _ if node.attribute("itemprop").starts_with("date") => date(&schema::property_value(tree, at)),
        tag if tag == "time" || (node.total > 0.0 && node.total < MAX_NAME_SIZE && tag != "a") => {
            ["datetime", "title"].iter().find_map(|name| date(&node.dom.attr(name)?)).filter(|_| is_in_byline(tree, at))
        }
        _ => None,
    };
    Some(Statement { node: at, text: text? })
}

pub fn date_kind(tree: &FlatTree, at: usize) -> DateKind {
    let element = if tree.tag(at).is_empty() { tree.nodes[at].parent } else { at };
    let node = &tree.nodes[element];
    let label = words_before_date(tree, at);
    let last_of = |words: &[&str]| words.iter().filter_map(|word| label.rfind(word)).max();
    let (published, updated) = (last_of(&PUBLISHED_WORDS), last_of(&UPDATED_WORDS));
    let is_named = |list| node.is_named(list) || tree.nodes[node.parent].is_named(list);
    let is_plain = |word: &str| {
        lists(PLAIN_WORDS, word)
            || word.len() <= 3
            || word.ends_with("day")
            || word.ends_with("tag")
            || word == "mittwoch"
    };
    let part = label.rsplit(['|', '·', '•', '–', '—', '/', ',']).next().unwrap_or_default();
    let mut words = part.split(|letter: char| !letter.is_alphabetic());
    let is_sentence = tree.nodes[node.block].line > MAX_NAME_SIZE && tree.text(node.block).ends_with(['.', '。']);
    match () {
        _ if node.lists("itemprop", "datePublished") => DateKind::Published,
        _ if updated > published || node.lists("itemprop", "dateModified") => DateKind::Updated,
        _ if is_sentence
            && !is_named("meta byline date posted published")
            && !label.starts_with("posted")
            && !label.starts_with("publi") =>
        {
            DateKind::Other
        }
        _ if published.is_some() || is_named("published pubdate posted") => DateKind::Published,
        _ if node.is_named("updated modified") && !node.lists("class", "entry-date") => DateKind::Updated,
        _ if is_named("event start end deadline") => DateKind::Other,
        _ if label.split(' ').any(|word| SIGNS.contains(&word)) || words.all(is_plain) => DateKind::Bare,
        _ if is_named("date byline dateline") && !part.contains(':') => DateKind::Bare,
        _ => DateKind::Other,
    }
}

/// In lower case, without the name of its month.
fn words_before_date(tree: &FlatTree, at: usize) -> String {
    let text = tree.text(at);
    let words: Vec<_> = text.split_inclusive([' ', ':', '：']).collect();
    let start = (0..words.len())
        .rev()
        .find(|&start| date(&words[start..].concat()) == date(&text))
        .filter(|_| date(&text).is_some())
        .unwrap_or(0);
    let own = words[..start].concat()
        + words.get(start).map_or("", |word| {
            word.split(char::is_numeric).next().filter(|it| it.len() < word.len()).unwrap_or_default()
        });
    if own.contains(char::is_alphabetic) { own.to_lowercase() } else { label_of(tree, at) }
}

/// The text just before a node, in lower case, if that is in its line or is a label for it.
fn label_of(tree: &FlatTree, at: usize) -> String {
    let Some(before) = tree.previous_text(at).filter(|&it| tree.nodes[it].size <= MAX_BYLINE_SIZE) else {
        return String::new();
    };
    let text = tree.text(before).to_lowercase();
    let node = &tree.nodes[before];
    let is_label = text.ends_with([':', '：'])
        || tree.tag(node.block) == "dt"
        || (node.size < MAX_NAME_SIZE / 2.0
            && !text.contains(char::is_numeric)
            && PUBLISHED_WORDS.iter().chain(&UPDATED_WORDS).chain(&["join"]).any(|it| text.contains(it)));
    let is_in_line = node.block == tree.nodes[at].block && !node.in_link && tree.holds(node.parent, at);
    if is_label || is_in_line { text } else { String::new() }
}

fn is_in_byline(tree: &FlatTree, at: usize) -> bool {
    let block = tree.nodes[at].block;
    tree.nodes[block].line <= MAX_BYLINE_SIZE && tree.tag(block) != "blockquote"
}
