//! A Jupyter notebook: its text, its code, and what the code printed.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::remarks::{Remark, Remarks};
use super::transplant;
use crate::read::document::{Builder, Document, Kind};
use crate::read::html;

const MEDIA_TYPE: &str = "application/x-ipynb+json";
const PICTURE: &str = "[image]";

#[derive(Deserialize)]
struct Notebook {
    #[serde(rename = "nbformat")]
    _version: u32,
    #[serde(default)]
    metadata: Value,
    #[serde(default)]
    cells: Vec<Value>,
    /// Version 3 has its cells in these.
    #[serde(default)]
    worksheets: Vec<Value>,
}

struct NotebookWriter<'a> {
    builder: Builder,
    remarks: Remarks,
    language: &'a str,
    url: &'a Url,
}

/// Nothing if the text is no notebook.
pub fn convert(text: &str, url: &Url) -> Option<Document> {
    if !text.trim_start().starts_with('{') || !text.contains("\"nbformat\"") {
        return None;
    }
    let Notebook { metadata, cells, worksheets, .. } = serde_json::from_str(text).ok()?;
    let language = metadata["language_info"]["name"].as_str().or(metadata["kernelspec"]["language"].as_str());
    let language = language.unwrap_or_default();
    let mut writer = NotebookWriter { builder: Builder::default(), remarks: Remarks::default(), language, url };
    let old_cells = worksheets.iter().flat_map(|sheet| list(&sheet["cells"]));
    cells.iter().chain(old_cells).for_each(|cell| writer.cell(cell));
    let document = Document {
        title: metadata["title"].as_str().unwrap_or_default().to_owned(),
        content_type: MEDIA_TYPE.to_owned(),
        notices: writer.remarks.notices(),
        ..writer.builder.finish()
    };
    // Other JSON may have that key.
    (!document.blocks.is_empty()).then_some(document)
}

impl NotebookWriter<'_> {
    fn cell(&mut self, cell: &Value) {
        let source = text_of(cell.get("source").unwrap_or(&cell["input"]));
        self.builder.anchor(cell["id"].as_str().unwrap_or_default());
        match cell["cell_type"].as_str() {
            Some("markdown") => {
                self.remarks.add(Remark::Pictures, source.matches("![").count() + source.matches("<img").count());
                self.markdown(&source);
            }
            Some("heading") => self.builder.heading(cell["level"].as_u64().unwrap_or(1).min(6) as usize, &*source),
            Some("code") => self.builder.code(cell["language"].as_str().unwrap_or(self.language), &source),
            _ => self.builder.code("", &source),
        }
        let outputs = list(&cell["outputs"]);
        if !outputs.is_empty() {
            let term = self.builder.open(Kind::Term, "Output");
            let is_one_stream = |one: &Value, next: &Value| [one, next].iter().all(|it| it["output_type"] == "stream");
            outputs.chunk_by(is_one_stream).for_each(|outputs| self.output(outputs));
            self.builder.close(term);
        }
    }

    /// One output, or the pieces of a stream.
    fn output(&mut self, pieces: &[Value]) {
        let output = &pieces[0];
        match output["output_type"].as_str() {
            Some("stream") => self.printed(&pieces.iter().map(|piece| text_of(&piece["text"])).collect::<String>()),
            Some("error" | "pyerr") => {
                let error = format!("{}: {}", text_of(&output["ename"]), text_of(&output["evalue"]));
                let mut lines: Vec<_> = list(&output["traceback"]).iter().map(text_of).collect();
                if !console::strip_ansi_codes(&lines.concat()).contains(&error) {
                    lines.push(error);
                }
                self.printed(&lines.join("\n"));
            }
            _ => self.result(output.get("data").unwrap_or(output)),
        }
    }

    /// A result comes in several forms, by media type. Version 3 has short names for them.
    fn result(&mut self, forms: &Value) {
        let form = |names: [&str; 2]| names.iter().find_map(|name| forms.get(name)).map(text_of);
        let mut types = forms.as_object().into_iter().flat_map(|forms| forms.keys());
        let is_picture = types.any(|name| name.starts_with("image/") || matches!(&**name, "png" | "jpeg" | "svg"));
        let page = form(["text/html", "html"]).and_then(|source| html::parse(&source).ok());
        let page = page.map(|dom| html::convert_whole(&dom, self.url)).filter(|page| !page.blocks.is_empty());
        if let Some(markdown) = form(["text/markdown", "markdown"]) {
            self.markdown(&markdown);
        } else if let Some(tex) = form(["text/latex", "latex"]).filter(|_| page.is_none()) {
            self.builder.paragraph(&*tex);
        } else if is_picture {
            self.remarks.add(Remark::Pictures, 1);
            self.builder.paragraph(PICTURE);
        } else if let Some(page) = page {
            transplant::append(&mut self.builder, page);
        } else if let Some(json) = forms.get("application/json") {
            self.builder.code("json", &json.to_string());
        } else if let Some(text) = form(["text/plain", "text"]) {
            self.printed(&text);
        } else {
            self.remarks.add(Remark::Embedded, 1);
        }
    }

    /// Through a document of its own, since a cell's lines are not the file's.
    fn markdown(&mut self, source: &str) {
        let mut cell = Builder::default();
        cell.markdown(&without_inline_files(source), self.url);
        transplant::append(&mut self.builder, cell.finish());
    }

    /// As a terminal leaves it: without colours, and with a progress bar's last state.
    fn printed(&mut self, text: &str) {
        let text = console::strip_ansi_codes(text);
        let lines: Vec<_> =
            text.lines().map(|line| line.rsplit('\r').find(|state| !state.is_empty()).unwrap_or_default()).collect();
        self.builder.code("", &lines.join("\n"));
    }
}

/// A pasted picture is a `data:` address, of a megabyte or so.
fn without_inline_files(source: &str) -> String {
    let is_base64 = |sign: char| sign.is_ascii_alphanumeric() || "+/=".contains(sign);
    let mut pieces = source.split(";base64,");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |kept, piece| kept + ";base64,…" + piece.trim_start_matches(is_base64))
}

/// A string, or a list of its lines.
fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| list(value).iter().filter_map(Value::as_str).collect(), str::to_owned)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
