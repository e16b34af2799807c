//! Output that is no list entry: plain answers, translations, weather and infoboxes.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::text::{self, MAX_TITLE, items};

const MAX_TEXT: usize = 2000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl Answer {
    pub(super) fn read(answer: &Value) -> Option<Self> {
        let plain = text::line(answer, MAX_TEXT).or_else(|| text::line(&answer["answer"], MAX_TEXT));
        let translations = || joined(items(&answer["translations"]).filter_map(|item| scalar(&item["text"])), "; ");
        let text = plain.or_else(translations).or_else(|| weather(&answer["current"]))?;
        Some(Self { title: None, text, url: text::web_address(&answer["url"]) })
    }

    pub(super) fn of_infobox(infobox: &Value) -> Option<Self> {
        let title = text::line(&infobox["infobox"], MAX_TITLE).or_else(|| text::line(&infobox["title"], MAX_TITLE));
        let fact = |fact: &Value| Some(format!("{}: {}", scalar(&fact["label"])?, scalar(&fact["value"])?));
        let facts = items(&infobox["attributes"]).filter_map(fact);
        let text = joined(scalar(&infobox["content"]).into_iter().chain(facts), " · ").or_else(|| title.clone())?;
        let links = items(&infobox["urls"]).map(|link| &link["url"]);
        let url = [&infobox["url"], &infobox["id"]].into_iter().chain(links).find_map(text::web_address);
        Some(Self { title, text, url })
    }
}

fn weather(now: &Value) -> Option<String> {
    let degrees = &now["temperature"];
    let temperature =
        scalar(degrees).or_else(|| Some(format!("{} {}", scalar(&degrees["val"])?, scalar(&degrees["unit"])?)));
    let parts = [scalar(&now["location"]["name"]), temperature, scalar(&now["condition"])];
    text::line(&now["summary"], MAX_TEXT).or_else(|| joined(parts.into_iter().flatten(), ", "))
}

fn scalar(value: &Value) -> Option<String> {
    value.as_number().map(ToString::to_string).or_else(|| text::line(value, MAX_TEXT))
}

fn joined(parts: impl Iterator<Item = String>, between: &str) -> Option<String> {
    text::line(&parts.collect::<Vec<_>>().join(between).into(), MAX_TEXT)
}
