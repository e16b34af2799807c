//! What a page declares about itself with schema.org, as JSON-LD or as microdata.

use dom_query::NodeRef;
use serde_json::Value;

use super::tree::FlatTree;

/// The page's own items in JSON-LD. Those nested in them, such as related articles, are about other things.
pub struct LinkedData(Vec<Value>);

impl LinkedData {
    pub fn of<'a>(scripts: impl Iterator<Item = NodeRef<'a>>) -> Self {
        let mut items = Self(Vec::new());
        scripts.filter_map(|script| script_json(&script.text())).for_each(|value| items.add(value));
        items
    }

    fn add(&mut self, mut value: Value) {
        if let Value::Array(values) = value {
            return values.into_iter().for_each(|value| self.add(value));
        }
        let inner = ["@graph", "mainEntity"].map(|key| value.get_mut(key).map(Value::take));
        self.0.push(value);
        inner.into_iter().flatten().for_each(|value| self.add(value));
    }

    /// Those with a type that ends in one of these, so that `Article` also finds `NewsArticle`.
    pub fn typed<'a>(&'a self, endings: &'a [&str]) -> impl Iterator<Item = &'a Value> {
        let is_wanted = |name: &Value| name.as_str().is_some_and(|name| endings.iter().any(|end| name.ends_with(end)));
        self.0.iter().filter(move |item| one_or_many(&item["@type"]).iter().any(is_wanted))
    }

    /// The item that a value refers to by its `@id`, or else the value.
    pub fn resolved<'a>(&'a self, value: &'a Value) -> &'a Value {
        let is_reference = value["@id"].is_string() && value["name"].is_null();
        self.0.iter().find(|item| is_reference && item["@id"] == value["@id"]).unwrap_or(value)
    }

    /// Of a person or the like, which may be given in place, by reference or as a bare name.
    pub fn name_of<'a>(&'a self, value: &'a Value) -> Option<&'a str> {
        value.as_str().or_else(|| self.resolved(value)["name"].as_str())
    }
}

/// Templates escape JSON's strings as if they were HTML.
pub fn without_entities(text: &str) -> String {
    if text.contains(['&', '<']) { dom_query::Document::fragment(text).root().text().into() } else { text.to_owned() }
}

/// The JSON with which a script begins. Templates put raw line ends in its strings, and a `;` after it.
pub fn script_json(text: &str) -> Option<Value> {
    let text = text.trim_start().trim_start_matches("//").trim_start_matches("<![CDATA[");
    let leading = |text: &str| serde_json::Deserializer::from_str(text).into_iter().next()?.ok();
    leading(text).or_else(|| leading(&text.replace(['\n', '\r', '\t'], " ")))
}

pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The last part of a microdata item's type, such as `Answer`.
pub fn item_type(tree: &FlatTree, at: usize) -> Option<String> {
    Some(tree.nodes[at].dom.attr("itemtype")?.trim().rsplit('/').next()?.to_owned())
}

/// The elements that give a property of a microdata item, and not of one nested in it.
pub fn properties(tree: &FlatTree, item: usize, name: &str) -> impl Iterator<Item = usize> {
    let is_item = |node: usize| tree.nodes[node].dom.has_attr("itemtype");
    tree.descendants_until(item, is_item).filter(move |&node| tree.nodes[node].lists("itemprop", name))
}

pub fn property_value(tree: &FlatTree, at: usize) -> String {
    let in_attribute = ["content", "datetime"].iter().find_map(|name| tree.nodes[at].dom.attr(name));
    in_attribute.map_or_else(|| tree.text(at), String::from)
}
