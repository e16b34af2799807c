//! The posts that a page does not declare, and their bodies, known by the names that repeat.

use std::collections::{BTreeMap, HashSet};

use super::{AUTHOR_ATTRIBUTES, Post, is_quotation};
use crate::read::html::byline;
use crate::read::html::tree::{FlatTree, is_block};

/// Of the elements with one name, at least this share must have a byline. A deleted post has none.
const MIN_SIGNED_SHARE: f32 = 0.75;
/// They must hold this share of the page's prose.
const MIN_PROSE_SHARE: f32 = 0.15;
/// Lists of replies repeat and have bylines too, but there are fewer of them than of posts.
const MIN_SHARE_OF_MOST: f32 = 0.7;
/// The name of a body is found once in this share of the posts,
const MIN_SHARE_WITH_BODY: f32 = 0.75;
/// and those bodies hold this share of their prose.
const MIN_PROSE_IN_BODY: f32 = 0.7;
/// Of bodies that hold nearly as much prose as the best, the smallest is taken.
const NEARLY_AS_MUCH: f32 = 0.97;

/// The elements with one name, in page order.
type Groups = BTreeMap<String, Vec<usize>>;

struct PostGroup {
    nodes: Vec<usize>,
    size: f32,
}

pub fn posts(tree: &FlatTree, may_be_post: &[bool]) -> Vec<usize> {
    let prose = tree.totals(|node| if may_be_post[node] { tree.prose_in_line(node) } else { 0.0 });
    let in_quotation = tree.inside(|node| is_quotation(tree, node));
    let is_mark = |node: usize| {
        let names_author = AUTHOR_ATTRIBUTES.iter().any(|name| tree.nodes[node].dom.has_attr(name));
        names_author || byline::author_at(tree, node).is_some() || byline::date_at(tree, node).is_some()
    };
    let marks = tree.totals(|node| f32::from(may_be_post[node] && !in_quotation[node] && is_mark(node)));
    let candidate = |nodes: Vec<usize>| {
        let outermost = outermost(tree, &nodes);
        let sum = |of: &dyn Fn(usize) -> f32| outermost.iter().map(|&node| of(node)).sum::<f32>();
        let signed = count_with_own_marks(tree, &nodes, &marks) as f32;
        let are_signed = signed >= 2.0 && signed >= MIN_SIGNED_SHARE * nodes.len() as f32;
        let hold_prose = sum(&|node| prose[node]) >= MIN_PROSE_SHARE * prose[0];
        (are_signed && hold_prose).then(|| PostGroup { size: sum(&|node| tree.nodes[node].total), nodes })
    };
    let groups = by_name(tree, (1..tree.nodes.len()).filter(|&node| may_be_post[node] && tree.nodes[node].total > 0.0));
    let candidates: Vec<_> = groups.into_values().filter(|nodes| nodes.len() > 1).filter_map(candidate).collect();
    let most = candidates.iter().map(|candidate| candidate.nodes.len()).max().unwrap_or(0);
    let numerous = candidates.into_iter().filter(|it| it.nodes.len() as f32 >= MIN_SHARE_OF_MOST * most as f32);
    let best = numerous.max_by(|one, other| one.size.total_cmp(&other.size));
    best.map(|best| best.nodes).unwrap_or_default()
}

/// Gives a body to those that have an author and no declared body.
pub fn find_bodies(tree: &FlatTree, posts: &mut [Post], starts: &HashSet<usize>) {
    let mut open: Vec<_> = posts.iter_mut().filter(|post| post.body.is_none() && post.author.is_some()).collect();
    if open.is_empty() {
        return;
    }
    let prose = tree.totals(|node| tree.prose_in_line(node));
    let replies = tree.totals(|node| f32::from(starts.contains(&node)));
    let mut all_prose = 0.0;
    // For each name, the posts in which one element has it, with that element.
    let mut bodies: BTreeMap<String, Vec<(usize, usize)>> = BTreeMap::new();
    for (index, post) in open.iter().enumerate() {
        let own = || tree.descendants_until(post.node, |node| starts.contains(&node));
        let holds_author = |node| post.author.as_ref().is_some_and(|author| tree.holds(node, author.node));
        all_prose += own().filter(|node| !starts.contains(node)).map(|node| tree.prose_in_line(node)).sum::<f32>();
        for (name, nodes) in by_name(tree, own().filter(|&node| replies[node] == 0.0 && !holds_author(node))) {
            if let [only] = outermost(tree, &nodes)[..] {
                bodies.entry(name).or_default().push((index, only));
            }
        }
    }
    let prose_in = |found: &[(usize, usize)]| found.iter().map(|(_, node)| prose[*node]).sum::<f32>();
    let size_of = |found: &[(usize, usize)]| found.iter().map(|(_, node)| tree.nodes[*node].total).sum::<f32>();
    bodies.retain(|_, found| found.len() as f32 >= MIN_SHARE_WITH_BODY * open.len() as f32);
    let most = bodies.values().map(|found| prose_in(found)).fold(0.0, f32::max);
    let least = (NEARLY_AS_MUCH * most).max(MIN_PROSE_IN_BODY * all_prose).max(1.0);
    let enough = bodies.values().filter(|found| prose_in(found) >= least);
    // A paragraph's class can be the only one in most posts, and still not be the body.
    let widespread =
        enough.max_by(|one, other| one.len().cmp(&other.len()).then(size_of(other).total_cmp(&size_of(one))));
    for &(index, body) in widespread.into_iter().flatten() {
        open[index].body = Some(body);
    }
}

/// A name is a class, an id without its number, or a tag that is not for layout.
fn by_name(tree: &FlatTree, nodes: impl Iterator<Item = usize>) -> Groups {
    let mut groups = Groups::new();
    for at in nodes {
        let node = &tree.nodes[at];
        let tag = node.tag();
        let is_custom = tag.contains('-');
        if !is_block(tag) && !is_custom {
            continue;
        }
        let classes = node.attribute("class");
        let id = node.attribute("id");
        let stem = id.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let names = classes.split_ascii_whitespace().map(|class| format!("{tag}.{class}"));
        let names = names.chain((stem.len() < id.len()).then(|| format!("{tag}#{stem}")));
        for name in names.chain((is_custom || tag == "article").then(|| tag.to_owned())) {
            let group = groups.entry(name).or_default();
            if group.last() != Some(&at) {
                group.push(at);
            }
        }
    }
    groups
}

fn outermost(tree: &FlatTree, nodes: &[usize]) -> Vec<usize> {
    let mut outermost = nodes.to_vec();
    outermost.dedup_by(|next, kept| tree.holds(*kept, *next));
    outermost
}

/// How many of the nodes have a mark that is not in another of them.
fn count_with_own_marks(tree: &FlatTree, nodes: &[usize], marks: &[f32]) -> usize {
    let mut own: Vec<_> = nodes.iter().map(|&node| marks[node]).collect();
    let mut open: Vec<usize> = Vec::new();
    for (index, &node) in nodes.iter().enumerate() {
        while open.pop_if(|above| !tree.holds(nodes[*above], node)).is_some() {}
        if let Some(&above) = open.last() {
            own[above] -= marks[node];
        }
        open.push(index);
    }
    own.into_iter().filter(|marks| *marks > 0.0).count()
}
