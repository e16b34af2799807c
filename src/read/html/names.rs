//! What an element's tag, role and class names say that it is. No rule names a site.

use super::outline::{Node, Outline, is_block};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Unknown,
    /// The page's own word that this is its content.
    Main,
    /// Dialogs and cookie notices, which can hold more text than the page.
    Overlay,
    /// Menus, footers, buttons and the like.
    Furniture,
    /// Text for screen readers, tooltips and line numbers, which are no part even of the sentence that they are in.
    Aid,
    /// Furniture beside the content, but a note when it stands among its paragraphs.
    Aside,
    /// A note or a warning within the content.
    Note,
    /// Furniture under a post, but content in a manual, where it is a function's.
    Signature,
    /// A table of contents.
    Contents,
    /// Often furniture, but the name is also given to what wraps the content.
    Doubtful,
    /// The conditions of a price or a claim, or legal text.
    SmallPrint,
    Hidden,
    Comments,
}

const OVERLAY_WORDS: &str = "cookie cookies consent gdpr onetrust cookiebot modal popup";
const FURNITURE_TAGS: &str = "nav footer menu";
const FURNITURE_ROLES: &str = "navigation contentinfo banner menu menubar search toolbar";
const FURNITURE_WORDS: &str = "nav navbar navigation menu footer breadcrumb breadcrumbs share sharing social related \
    recommend recommended recommendations newsletter subscribe pagination pager byline advertisement \
    login respond feedback postprofile userinfo navheader navfooter editsection";
const AID_WORDS: &str = "skip sr visually";
const DOUBTFUL_TAGS: &str = "form label";
const DOUBTFUL_WORDS: &str = "author meta tags ad ads btn actions buttons controls copyright latest tooltip likes \
    reactions avatar extras popular print";
const COMMENT_WORDS: &str = "comment comments commentlist disqus";
const NOTE_WORDS: &str = "note admonition callout footnote footnotes endnotes sidenote warning caution tip seealso \
    correction corrections erratum";
const NOTE_ROLES: &str = "note doc-footnote doc-endnote doc-endnotes doc-tip doc-notice doc-example";
/// Hidden until it is clicked, but content all the same.
const FOLDED_WORDS: &str = "accordion faq answer tab tabs panel collapse spoiler";
const LINE_NUMBER_WORDS: &str = "gutter lineno linenos linenumber linenodiv ln lnt";
/// The id of one of these names its subject, and not its use.
const SUBJECT_TAGS: &str = "h1 h2 h3 h4 h5 h6 a dl dt dd pre tr";
const SECTION_CLASSES: [&str; 8] =
    ["section", "sect1", "sect2", "sect3", "refsect1", "chapter", "subsection", "level2"];
/// Classes that begin so tell an element's state or its subject, not what it is.
const MODIFIERS: [&str; 6] = ["has-", "no-", "with-", "is-", "tag-", "category-"];
/// A heading is longer than this only when its tag was never closed.
const MAX_HEADING_SIZE: f32 = 300.0;

/// For each node.
pub fn roles(outline: &Outline) -> Vec<Role> {
    (0..outline.nodes.len()).map(|at| role(outline, at)).collect()
}

fn role(outline: &Outline, at: usize) -> Role {
    let node = &outline.nodes[at];
    if at == 0 || node.tag().is_empty() {
        return Role::Unknown;
    }
    let class = node.attribute("class");
    match role_by(node, &words(&[&class, &node.attribute("id")])) {
        Role::Unknown => Role::Unknown,
        role @ (Role::Main | Role::Hidden) => role,
        role if role != Role::Aid && is_text_of_heading(outline, at) => Role::Unknown,
        Role::Aid if is_needed_in_sentence(node) => Role::Unknown,
        Role::Furniture if is_source_of_quotation(outline, at) => Role::Unknown,
        _ if id_names_subject(outline, at) => role_by(node, &words(&[&class])),
        role => role,
    }
}

fn role_by(node: &Node, words: &[String]) -> Role {
    let tag = node.tag();
    let aria_role = node.attribute("role");
    let has = |list| words.iter().any(|word| lists(list, word));
    let may_be_line_number = tag == "td" || (node.in_code && !matches!(tag, "pre" | "code"));
    let is_furniture = || lists(FURNITURE_TAGS, tag) || lists(FURNITURE_ROLES, &aria_role) || has(FURNITURE_WORDS);
    let is_folded = || has(FOLDED_WORDS) || matches!(&*aria_role, "tabpanel" | "region");
    let is_unseen = || tag == "noscript" || &*node.attribute("aria-hidden") == "true" || is_invisible(node);
    match () {
        _ if may_be_line_number && has(LINE_NUMBER_WORDS) => Role::Aid,
        _ if tag == "button" && !node.dom.has_attr("aria-expanded") => Role::Furniture,
        // A highlighter's classes name the parts of the code.
        _ if node.in_code => Role::Unknown,
        _ if tag == "main" || &*aria_role == "main" || node.lists("itemprop", "articleBody") => Role::Main,
        // Its other class is made of its title, which may have any word.
        _ if node.lists("class", "admonition") => Role::Note,
        _ if tag == "dialog" || aria_role.ends_with("dialog") || has(OVERLAY_WORDS) => Role::Overlay,
        _ if has(AID_WORDS) || &*aria_role == "tooltip" => Role::Aid,
        // Documentation puts its notes and warnings in `aside`.
        _ if (has(NOTE_WORDS) || lists(NOTE_ROLES, &aria_role)) && !has(FURNITURE_WORDS) => Role::Note,
        _ if is_furniture() => Role::Furniture,
        _ if has("signature") => Role::Signature,
        _ if has("toc") => Role::Contents,
        _ if is_unseen() && !is_folded() => Role::Hidden,
        _ if tag == "aside" && (has(DOUBTFUL_WORDS) || has(COMMENT_WORDS)) => Role::Furniture,
        _ if has(DOUBTFUL_WORDS) || lists(DOUBTFUL_TAGS, tag) => Role::Doubtful,
        _ if tag == "aside" || &*aria_role == "complementary" || has("sidebar") => Role::Aside,
        _ if has(COMMENT_WORDS) => Role::Comments,
        _ if has("disclaimer disclosure") && tag != "details" => Role::SmallPrint,
        _ => Role::Unknown,
    }
}

/// Whether the page's own markup keeps it from a visitor's eyes. Style sheets are not read.
pub fn is_invisible(node: &Node) -> bool {
    let is_far_off = |side| node.has_style(side, "-999") || node.has_style(side, "-1000");
    let is_styled_away = || {
        node.has_style("display", "none")
            || node.has_style("visibility", "hidden")
            || ["left", "top", "text-indent"].into_iter().any(is_far_off)
    };
    let is_found_by_search = &*node.attribute("hidden") == "until-found";
    (node.dom.has_attr("hidden") && !is_found_by_search) || (node.dom.has_attr("style") && is_styled_away())
}

/// Such as a link from a heading back to the table of contents.
fn is_text_of_heading(outline: &Outline, at: usize) -> bool {
    let node = &outline.nodes[at];
    let least_share = if node.tag() == "button" { 0.9 } else { 0.5 };
    let is_most = node.total > least_share * outline.nodes[node.block].total;
    !is_block(node.tag()) && outline.is_heading(node.block) && is_most
}

/// Text for screen readers can be the stroke of a fraction, or stand for a drawn number that is hidden from them.
fn is_needed_in_sentence(aid: &Node) -> bool {
    let is_sign = || matches!(aid.dom.text().trim(), "+" | "/" | "−");
    let is_drawn_number = |other: &dom_query::NodeRef| {
        other.attr("aria-hidden").as_deref() == Some("true") && other.text().contains(char::is_numeric)
    };
    let neighbours = [aid.dom.prev_element_sibling(), aid.dom.next_element_sibling()];
    !aid.in_code && (is_sign() || neighbours.iter().flatten().any(is_drawn_number))
}

/// Without it, the words would pass for the page's own.
fn is_source_of_quotation(outline: &Outline, at: usize) -> bool {
    let node = &outline.nodes[at];
    let is_footer = node.tag() == "footer" || is_named(node, "footer");
    is_footer && (outline.tag(node.parent) == "blockquote" || node.tag() == "figcaption")
}

/// A manual's section on cookies has the id "cookies", and is no cookie notice.
fn id_names_subject(outline: &Outline, at: usize) -> bool {
    let node = &outline.nodes[at];
    if lists(SUBJECT_TAGS, node.tag()) || (node.tag() == "section" && !node.dom.has_attr("class")) {
        return true;
    }
    let is_section = node.tag() == "section" || SECTION_CLASSES.iter().any(|name| node.lists("class", name));
    let neighbours = [node.dom.prev_element_sibling(), node.dom.next_element_sibling()];
    let is_alike = |other: &dom_query::NodeRef| other.has_attr("id") && other.class() == node.dom.class();
    let has_like_neighbour = neighbours.iter().flatten().any(is_alike);
    let Some(heading) = outline.leading_heading(at).filter(|&it| outline.nodes[it].total < MAX_HEADING_SIZE) else {
        return false;
    };
    let letters = |text: &str| text.to_lowercase().replace(|letter: char| !letter.is_alphabetic(), "");
    let repeats_heading = letters(&outline.text(heading)) == letters(&node.attribute("id"));
    node.lists("class", "section")
        || (is_section && has_like_neighbour)
        || (repeats_heading && (is_section || has_like_neighbour))
}

/// Whether one of the words of its classes is in the list.
pub fn is_named(node: &Node, list: &str) -> bool {
    node.dom.class().is_some_and(|classes| words(&[&classes]).iter().any(|word| lists(list, word)))
}

pub fn lists(list: &str, word: &str) -> bool {
    // This runs for every class of every element. Searching is much faster than splitting, and few words are found.
    !word.is_empty() && list.contains(word) && list.split(' ').any(|entry| entry == word)
}

/// `siteFooter main-nav` gives `site`, `footer`, `main` and `nav`.
pub fn words(values: &[&str]) -> Vec<String> {
    let is_modifier = |name: &str| MODIFIERS.iter().any(|start| name.starts_with(start)) || name.contains([':', '[']);
    let mut words = Vec::new();
    let mut word = String::new();
    for name in values.iter().flat_map(|value| value.split_ascii_whitespace()).filter(|name| !is_modifier(name)) {
        let mut after_lower_case = false;
        for letter in name.chars().chain([' ']) {
            let is_edge = !letter.is_ascii_alphanumeric() || (after_lower_case && letter.is_ascii_uppercase());
            if is_edge && !word.is_empty() {
                words.push(std::mem::take(&mut word));
            }
            if letter.is_ascii_alphanumeric() {
                word.push(letter.to_ascii_lowercase());
            }
            after_lower_case = letter.is_ascii_lowercase();
        }
    }
    words
}
