//! A page's author and dates, from what it declares and from its byline.

use jiff::civil::Date;
use serde_json::Value;

use crate::read::document::date;
use crate::read::html::byline::{self, AuthorSign, DateKind};
use crate::read::html::content::Reason;
use crate::read::html::head::{Head, SEPARATORS, is_same, letters};
use crate::read::html::posts::Post;
use crate::read::html::schema::{item_type, one_or_many};
use crate::read::html::source::ParsedPage;

const WORK_TYPES: [&str; 8] = ["Article", "Posting", "Question", "Report", "Recipe", "Review", "HowTo", "Episode"];
const PAGE_TYPES: [&str; 1] = ["Page"];
const PUBLISHED_TAGS: [&str; 11] = [
    "article:published_time",
    "og:article:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dcterms.issued",
    "dc.date.issued",
    "pubdate",
    "publishdate",
    "publish_date",
    "parsely-pub-date",
];
/// These do not say what they are the date of.
const DATE_TAGS: [&str; 3] = ["dc.date", "dcterms.date", "date"];
const UPDATED_TAGS: [&str; 4] = ["article:modified_time", "og:updated_time", "datemodified", "dcterms.modified"];
const AUTHOR_TAGS: [&str; 3] = ["citation_author", "article:author", "parsely-author"];
/// Templates often fill these with the site's owner or builder.
const OWNER_TAGS: [&str; 2] = ["author", "dc.creator"];
/// A byline is sought in so much text before the title, after it, and around the end of the content.
const SIZE_BEFORE_TITLE: f32 = 80.0;
const SIZE_AFTER_TITLE: f32 = 600.0;
const SIZE_AT_END: f32 = 200.0;

pub struct CreditSearch<'a> {
    source: ParsedPage<'a>,
    head: &'a Head<'a>,
    /// Of a thread.
    first_post: Option<&'a Post>,
    /// The nodes that may be part of a byline above the text, the likeliest first.
    above: Vec<usize>,
    /// And of one below it.
    below: Vec<usize>,
}

impl<'a> CreditSearch<'a> {
    pub fn new(source: ParsedPage<'a>, head: &'a Head<'a>, first_post: Option<&'a Post>) -> Self {
        let ParsedPage { tree, content, posts, .. } = source;
        let root = &content.root;
        let is_text = |at: &usize| content.keeps(*at) && tree.nodes[*at].size > 0.0;
        let title = root.title.or_else(|| root.nodes.clone().find(is_text)).unwrap_or(0);
        let last = root.nodes.clone().rfind(is_text).unwrap_or(0);
        // What stands in a menu, a caption, a table or another's post is about something else.
        let is_foreign = tree.inside(|at| {
            let is_other_item = || {
                item_type(tree, at)
                    .is_some_and(|it| it.ends_with("Event") || matches!(&*it, "Book" | "Review" | "ImageObject"))
            };
            let is_apart = matches!(tree.tag(at), "nav" | "figure" | "blockquote" | "dialog" | "select" | "table")
                || matches!(content.left_out[at], Some(Reason::Teasers))
                || tree.is_called(
                    at,
                    "comment comments caption credit credits photo infobox related menu dropdown sidebar",
                )
                || posts.binary_search_by_key(&at, |post| post.node).is_ok()
                || (tree.tag(at) == "article"
                    && at > title
                    && tree.nodes[at].total < tree.nodes[root.element].total / 4.0
                    && tree.span(at).any(|it| tree.is_heading(it)))
                || is_other_item();
            is_apart && !tree.holds(at, title)
        });
        let near_title = tree.around_node(title, SIZE_BEFORE_TITLE, tree.nodes[title].total + SIZE_AFTER_TITLE);
        let start = if root.title.is_some() { tree.nodes[title].end } else { title };
        let is_headline = |at: usize| {
            tree.is_heading(at)
                && tree.nodes[at].total > 25.0
                && tree.span(at).all(|it| tree.nodes[it].size == 0.0 || tree.nodes[it].in_link)
        };
        let after = (start..near_title.end).take_while(|&at| !is_headline(at));
        let before = (near_title.start..title).rev();
        let above = after.chain(before).filter(|&at| !is_foreign[at]).collect();
        let below = tree.around_node(last, SIZE_AT_END, SIZE_AT_END).filter(|&at| !is_foreign[at]).collect();
        Self { source, head, first_post, above, below }
    }

    pub fn published_at(&self) -> Option<String> {
        let shown = self.dates(&self.above, DateKind::Published).chain(self.dates(&self.above, DateKind::Bare)).next();
        match self.in_items(&WORK_TYPES, "datePublished").or_else(|| self.in_tags(&PUBLISHED_TAGS)) {
            Some(declared) => self.confirmed(declared, shown),
            None => (self.first_post.and_then(|post| Some(post.date.clone()?.text)))
                .or(shown)
                .or_else(|| self.in_items(&PAGE_TYPES, "datePublished"))
                .or_else(|| self.in_items(&WORK_TYPES, "dateCreated"))
                .or_else(|| self.dates(&self.below, DateKind::Published).next())
                .or_else(|| self.in_tags(&DATE_TAGS).filter(|_| self.updated_at().is_none())),
        }
    }

    /// A declared time is often in UTC, where it may be a day before or after the byline's. A page that shows the day
    /// of its last change as its date has been published anew, and so has two.
    fn confirmed(&self, declared: String, shown: Option<String>) -> Option<String> {
        let is_days_off = |other: &String, days: i32| days_between(&declared, other) == Some(days);
        let is_update = |day: &String| self.updated_at().is_some_and(|it| days_between(&it, day) == Some(0));
        let is_shown = shown.as_ref().is_some_and(|day| !day.contains('T') && is_days_off(day, 0));
        let mut near = [DateKind::Published, DateKind::Bare].into_iter().flat_map(|it| self.dates(&self.above, it));
        let local = near.find(|other| !is_shown && declared.ends_with("+00:00") && is_days_off(other, 1));
        let is_anew = shown.is_some_and(|day| !is_days_off(&day, 0) && is_update(&day));
        local.or((!is_anew).then_some(declared))
    }

    fn dates(&self, nodes: &[usize], kind: DateKind) -> impl Iterator<Item = String> {
        let tree = self.source.tree;
        let dates = nodes.iter().filter_map(move |&at| byline::date_at(tree, at));
        dates.filter(move |found| byline::date_kind(tree, found.node) == kind).map(|found| found.text)
    }

    pub fn updated_at(&self) -> Option<String> {
        let in_byline =
            || [&self.above, &self.below].into_iter().flat_map(|it| self.dates(it, DateKind::Updated)).next();
        self.in_items(&WORK_TYPES, "dateModified")
            .or_else(|| self.in_tags(&UPDATED_TAGS))
            .or_else(in_byline)
            .or_else(|| self.in_items(&PAGE_TYPES, "dateModified"))
    }

    fn in_items(&self, types: &[&str], key: &str) -> Option<String> {
        self.head.linked_data.typed(types).find_map(|item| date(item[key].as_str()?))
    }

    fn in_tags(&self, names: &[&str]) -> Option<String> {
        names.iter().flat_map(|name| self.head.tagged(name)).find_map(date)
    }

    pub fn author(&self) -> Option<String> {
        let data = &self.head.linked_data;
        let of_item = |item: &Value| {
            let people = one_or_many(&item["author"]).iter().map(|it| data.resolved(it));
            self.joined(
                people
                    .filter(|it| !it["@type"].as_str().is_some_and(|kind| kind.ends_with("Organization")))
                    .filter_map(|it| data.name_of(it)),
            )
        };
        let in_tags = |names: &[&str]| names.iter().find_map(|name| self.joined(self.head.tagged(name)));
        let tree = self.source.tree;
        let is_signed =
            self.above.iter().any(|&at| byline::author_at(tree, at).is_some_and(|(it, _)| it <= AuthorSign::Named));
        let is_writer = |name: &String| byline::is_persons(name) && !is_signed && !self.head.title.contains(name);
        data.typed(&WORK_TYPES)
            .find_map(of_item)
            .or_else(|| Some(self.first_post?.author.clone()?.text))
            .or_else(|| in_tags(&AUTHOR_TAGS))
            .or_else(|| self.in_byline(&self.above, AuthorSign::Named))
            .or_else(|| self.in_byline(&self.below, AuthorSign::Signed))
            .or_else(|| in_tags(&OWNER_TAGS).filter(is_writer))
    }

    /// The surest names; those of one line if there are several.
    fn in_byline(&self, nodes: &[usize], least: AuthorSign) -> Option<String> {
        let tree = self.source.tree;
        let found: Vec<_> =
            nodes.iter().filter_map(|&at| byline::author_at(tree, at)).filter(|(it, _)| *it <= least).collect();
        let (evidence, first) = found.iter().min_by_key(|(evidence, _)| *evidence)?;
        let line = |at: usize| tree.nodes[at].block;
        let beside = found.iter().filter(|(other, it)| other == evidence && line(it.node) == line(first.node));
        self.joined(beside.map(|(_, it)| &*it.text))
    }

    fn joined<'n>(&self, names: impl Iterator<Item = &'n str>) -> Option<String> {
        // Initials and handles name no one.
        let is_full = |name: &str| !name.starts_with('@') && name.trim_end_matches('.').len() > 2;
        byline::joined(names.filter_map(byline::name).filter(|name| is_full(name) && !self.is_publisher(name)))
    }

    fn is_publisher(&self, name: &str) -> bool {
        let data = &self.head.linked_data;
        let mut publishers = data
            .typed(&WORK_TYPES)
            .map(|it| data.resolved(&it["publisher"]))
            .filter(|it| it["@type"].as_str().is_some_and(|kind| kind.ends_with("Organization")))
            .filter_map(|it| data.name_of(it));
        let mut ends_of_title = SEPARATORS.iter().filter_map(|it| Some(self.head.title.rsplit_once(it)?.1));
        let site = self.head.tagged("og:site_name").map(letters).find(|site| site.len() > 2);
        let own = self.head.address().unwrap_or_else(|| self.source.base.clone());
        let is_domain =
            !name.contains(' ') && own.domain().is_some_and(|it| it.split('.').any(|label| is_same(label, name)));
        let has_site = is_domain || site.is_some_and(|site| letters(name).contains(&site));
        has_site
            || self.head.is_site_name(name)
            || publishers.any(|it| is_same(it, name))
            || ends_of_title.any(|it| is_same(it, name))
    }
}

fn days_between(one: &str, other: &str) -> Option<i32> {
    let day = |time: &str| time.get(.."2024-03-14".len())?.parse::<Date>().ok();
    Some((day(one)? - day(other)?).get_days().abs())
}
