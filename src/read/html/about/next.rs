//! The address of an article's next page.

use url::{Position, Url};

use crate::read::document::is_worth_giving;
use crate::read::html::head::{Head, letters};
use crate::read::html::source::ParsedPage;

const LABELS: [&str; 6] = ["nextpage", "nächsteseite", "pagesuivante", "páginasiguiente", "下一页", "次のページ"];
const MAX_LABEL_SIZE: f32 = 20.0;
/// A larger number in an address is an article's own.
const MAX_PAGES: u32 = 500;

/// Blogs and manuals also call their next article "next", so the address must count this one's pages on.
pub fn page(ParsedPage { tree, base, .. }: ParsedPage, head: &Head) -> Option<String> {
    let address = |link: &dom_query::NodeRef| base.join(&link.attr("href")?).ok().filter(is_worth_giving);
    let has_rel = |link: &dom_query::NodeRef, name| link.attr_or("rel", "").split(' ').any(|rel| rel == name);
    let canonical = head.address();
    let counts_on = |target: &Url| [base].into_iter().chain(&canonical).any(|own| is_page_after(own, target));

    let declared = head.links.iter().filter(|link| has_rel(link, "next")).filter_map(address).find(counts_on);
    let in_body = || {
        tree.span(0).filter(|&at| tree.tag(at) == "a").find_map(|at| {
            let link = &tree.nodes[at];
            let is_labelled = link.total <= MAX_LABEL_SIZE && LABELS.contains(&&*letters(&link.dom.text()));
            let is_declared = has_rel(&link.dom, "next");
            let target = (is_labelled || is_declared).then(|| address(&link.dom))??;
            ((is_labelled && is_declared) || counts_on(&target)).then_some(target)
        })
    };
    let is_other = |target: &Url| target[..Position::AfterQuery] != base[..Position::AfterQuery];
    declared.or_else(in_body).filter(is_other).map(String::from)
}

fn is_page_after(own: &Url, target: &Url) -> bool {
    let [own, target] = [own, target].map(|url| &url[Position::BeforePath..Position::AfterQuery]);
    let shared = own.bytes().zip(target.bytes()).take_while(|(one, other)| one == other).count();
    let start = own[..shared].trim_end_matches(|letter: char| letter.is_ascii_digit());
    let (own_rest, target_rest) = (&own[start.len()..], &target[start.len()..]);
    let is_article_id = ["?p=", "id="].iter().any(|key| start.ends_with(key));
    match (split_number(own_rest), split_number(target_rest)) {
        (Some(("", page, end)), Some(("", next, next_end))) => !is_article_id && next == page + 1 && end == next_end,
        // The first page has no number.
        (_, Some((before, 2, _))) => {
            let says_page = ["page", "p=", "seite"].iter().any(|word| before.to_lowercase().contains(word));
            says_page || (before.len() <= "/part-".len() && (own_rest.len() <= 1 || own_rest.starts_with('.')))
        }
        _ => false,
    }
}

/// What stands before the first number, the number, and what stands after it.
fn split_number(text: &str) -> Option<(&str, u32, &str)> {
    let (before, rest) = text.split_at(text.find(|letter: char| letter.is_ascii_digit())?);
    let (digits, after) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(rest.len()));
    Some((before, digits.parse().ok().filter(|page| *page <= MAX_PAGES)?, after))
}
