//! Does what a browser or a page's standard scripts would, and rewrites what pages say in many ways into one.

use std::collections::HashMap;

use dom_query::{Document as Dom, NodeRef};

use super::{math, table};

pub fn normalise(dom: &Dom) {
    let templates = dom.select("template");
    place_streamed_parts(dom, templates.nodes());
    attach_shadow_roots(templates.nodes().to_vec());
    for node in dom.root().descendants().iter().filter(|node| node.is_element()) {
        reveal_address(node);
        if matches!(node.attr("role").as_deref(), Some("table" | "grid")) && !node.has_name("table") {
            table::aria::rename_parts(node);
        }
    }
    math::write_as_tex(dom);
}

/// React sends the slow parts of a page last and hidden, as `S:1`, and a script moves each to its place, `B:1` or `P:1`.
fn place_streamed_parts(dom: &Dom, templates: &[NodeRef]) {
    let number = |node: &NodeRef| Some(node.id_attr()?.split_once(':')?.1.to_owned());
    let places: HashMap<_, _> = templates.iter().filter_map(|place| Some((number(place)?, place))).collect();
    if places.is_empty() {
        return;
    }
    for part in dom.select("div[hidden][id^='S:']").nodes() {
        let place = number(part).and_then(|number| places.get(&number));
        if let Some(place) = place.filter(|place| place.ancestors_it(None).all(|above| above.id != part.id)) {
            part.children().iter().for_each(|child| place.insert_before(child));
        }
    }
}

/// A component shows its template's content, with its own children in the slots. One with no slot stays at the end.
fn attach_shadow_roots(mut templates: Vec<NodeRef>) {
    while let Some(template) = templates.pop() {
        let is_root = template.has_attr("shadowrootmode") || template.has_attr("shadowroot");
        let content = template.query_or(None, |node| node.as_element()?.template_contents).filter(|_| is_root);
        let (Some(content), Some(host)) = (content, template.parent()) else { continue };
        let content = NodeRef::new(content, template.tree);
        let inside = content.descendants();
        let slots: HashMap<_, _> =
            inside.iter().filter(|it| it.has_name("slot")).map(|it| (it.attr_or("name", "").to_string(), it)).collect();
        for child in host.children().iter().filter(|child| child.id != template.id) {
            if let Some(slot) = slots.get(&*child.attr_or("slot", "")) {
                slot.insert_before(child);
                if !child.text().trim().is_empty() {
                    slot.remove_children();
                }
            }
        }
        content.children().iter().for_each(|child| template.insert_before(child));
        templates.extend(inside.into_iter().filter(|node| node.has_name("template")));
    }
}

/// Cloudflare hides whatever looks like a mail address, such as `kettle@4.2.0`. The first byte is the key to the rest.
fn reveal_address(node: &NodeRef) {
    let bytes = node.attr("data-cfemail").and_then(|code| hex::decode(&*code).ok()).unwrap_or_default();
    if let Some((key, hidden)) = bytes.split_first() {
        node.set_text(&*String::from_utf8_lossy(&hidden.iter().map(|byte| byte ^ key).collect::<Vec<_>>()));
        node.remove_attr("href");
    }
}
