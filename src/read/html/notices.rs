//! Says what a reader of the text could not tell from it.

use std::collections::HashSet;

use super::content::Reason;
use super::source::ParsedPage;
use super::{byline, math};
use crate::read::document::WHOLE_PAGE;

/// What is left out of the root matters if it has a sentence, or is this share of the text.
const MIN_SHARE_IN_ROOT: f32 = 0.1;
/// The same for what was cut off its ends. Less is a long page's last line, such as the day of its build.
const MIN_SHARE_CUT_OFF: f32 = 0.005;
/// Outside the root, only prose of this size does.
const MIN_PROSE_OUTSIDE: f32 = 200.0;
const TEASERS: &str = "The headings that are links, with the lines under them, are teasers of other pages.";
const REASONS: [(Reason, &str); 6] = [
    (Reason::Beside, "text beside the main content"),
    (Reason::Comments, "readers' comments"),
    (Reason::Teasers, "other pages' teasers"),
    (Reason::Links, "lists of links"),
    (Reason::Hidden, "hidden text"),
    (Reason::Furniture, "menus and forms"),
];

pub fn of(source: ParsedPage, is_thread: bool) -> Vec<String> {
    let speakers = is_thread.then(|| speakers(source)).flatten();
    let teasers = source.content.ends_in_teasers.then(|| TEASERS.to_owned());
    [left_out(source), teasers, hidden(source), formulas(source), speakers].into_iter().flatten().collect()
}

fn speakers(ParsedPage { tree, posts, .. }: ParsedPage) -> Option<String> {
    let authors = tree.span(0).filter_map(|at| byline::author_at(tree, at));
    let names = || authors.map(|(_, found)| found.text).collect::<HashSet<_>>();
    let notice = "Several people may have written this page, and their posts could not be told apart.";
    (posts.is_empty() && names().len() > 1).then(|| notice.to_owned())
}

/// Counts all that is left out of the root, and the prose outside it. The site's own menus, footers and dialogs are
/// not counted, since no one would take them for content.
fn left_out(ParsedPage { tree, content, .. }: ParsedPage) -> Option<String> {
    let root = &content.root;
    let in_comments = tree.inside(|at| tree.is_comments(at));
    let mut sizes = [0.0; REASONS.len()];
    let (mut kept, mut inside, mut cut_off, mut prose_outside, mut lacks_prose) = (0.0, 0.0, 0.0, 0.0, false);
    for (at, node) in tree.nodes.iter().enumerate().filter(|(_, node)| node.size > 0.0) {
        let prose = tree.prose_in_line(node.block) * node.size / tree.nodes[node.block].line;
        let is_within = root.nodes.contains(&at);
        let is_cut_off = !is_within && tree.holds(root.element, at) && !node.in_link && node.size > 1.0;
        let reason = match content.left_out[at] {
            None | Some(Reason::Moved) => {
                kept += node.size;
                continue;
            }
            Some(Reason::Furniture | Reason::Hidden) if !is_within => continue,
            Some(_) if !is_within && !is_cut_off && prose == 0.0 => continue,
            Some(Reason::Beside) if in_comments[at] => Reason::Comments,
            Some(reason) => reason,
        };
        if is_within {
            inside += node.size;
        } else {
            prose_outside += prose;
        }
        cut_off += if is_cut_off { node.size } else { 0.0 };
        lacks_prose |= (is_cut_off || is_within) && prose > 0.0;
        sizes[REASONS.iter().position(|(known, _)| *known == reason)?] += node.size;
    }
    let missing: f32 = sizes.iter().sum();
    let chief = REASONS.iter().zip(sizes).filter(|(_, size)| *size >= missing / REASONS.len() as f32);
    let what = chief.map(|((_, name), _)| *name).collect::<Vec<_>>().join(", ");
    let share = percent(missing, missing + kept);
    let way = format!("For all of it, add #{WHOLE_PAGE} to the address.");
    let matters = lacks_prose
        || cut_off > MIN_SHARE_CUT_OFF * kept
        || inside > MIN_SHARE_IN_ROOT * kept
        || prose_outside >= MIN_PROSE_OUTSIDE;
    matters.then(|| format!("About {share}% of the page's text was left out ({what}). {way}"))
}

fn hidden(ParsedPage { tree, content, .. }: ParsedPage) -> Option<String> {
    let written = || tree.span(0).filter(|&at| content.keeps(at));
    let all: f32 = written().map(|at| tree.nodes[at].size).sum();
    let hidden: f32 = written().filter(|&at| content.is_hidden[at]).map(|at| tree.nodes[at].size).sum();
    let notice =
        || format!("About {}% of this text is hidden on the page, so visitors may not see it.", percent(hidden, all));
    (hidden > 0.0).then(notice)
}

fn formulas(ParsedPage { tree, content, .. }: ParsedPage) -> Option<String> {
    let size = math::UNREADABLE.len() as f32;
    let is_unreadable =
        |&at: &usize| content.keeps(at) && tree.nodes[at].size == size && tree.text(at) == math::UNREADABLE;
    let count = tree.span(0).filter(is_unreadable).count();
    (count > 0).then(|| format!("Formulas that the page only draws, each shown as {}: {count}.", math::UNREADABLE))
}

fn percent(part: f32, whole: f32) -> f32 {
    (100.0 * part / whole).ceil()
}
