//! Word, Excel and PowerPoint files in the Office Open XML formats.

mod chart;
mod drawing;
mod excel;
mod flat;
mod math;
mod numbers;
mod part;
mod powerpoint;
mod runs;
mod word;

use self::part::OfficePart;
use super::archive::Archive;
use super::remarks::Remarks;
use crate::error::Result;
use crate::read::document::{self, Builder, Document, Kind};
use crate::read::download::unsupported;
use crate::sys::text::single_spaced;

struct OfficeFormat {
    /// The usual name of the main part. Its folder tells the format.
    main_part: &'static str,
    subtype: &'static str,
    write: fn(&OfficePart, &mut Builder) -> Result<()>,
}

const FORMATS: [OfficeFormat; 3] = [
    OfficeFormat { main_part: "word/document.xml", subtype: "wordprocessingml.document", write: word::write },
    OfficeFormat { main_part: "xl/workbook.xml", subtype: "spreadsheetml.sheet", write: excel::write },
    OfficeFormat {
        main_part: "ppt/presentation.xml",
        subtype: "presentationml.presentation",
        write: powerpoint::write,
    },
];
/// What Office, Windows and the common libraries write for a title or an author that nobody gave.
const PLACEHOLDERS: [&str; 12] = [
    "powerpoint presentation",
    "powerpoint 演示文稿",
    "word document",
    "untitled",
    "microsoft office user",
    "windows user",
    "administrator",
    "admin",
    "user",
    "python-docx",
    "openpyxl",
    "apache poi",
];

pub fn convert(archive: &Archive) -> Result<Document> {
    let remarks = Remarks::default();
    let root = OfficePart::open(archive, &remarks, String::new())?;
    let named = root.related_names("officeDocument").next();
    let main_part_of = |format: &OfficeFormat| {
        let is_in_folder = |name: &&str| name.split('/').next() == format.main_part.split('/').next();
        let name = named.filter(is_in_folder).unwrap_or(format.main_part);
        (name.ends_with(".xml") && archive.has(name)).then(|| name.to_owned())
    };
    let found = FORMATS.iter().find_map(|format| Some((format, main_part_of(format)?)));
    let (format, name) = found.ok_or_else(|| unsupported(other_format(archive)))?;
    let mut builder = Builder::default();
    (format.write)(&OfficePart::open(archive, &remarks, name)?, &mut builder)?;

    // The date of creation is often the template's, so it is not given.
    let properties = archive.xml(root.related_names("core-properties").next().unwrap_or("docProps/core.xml")).ok();
    let property = |name| Some(single_spaced(&properties.as_ref()?.child(name)?.text));
    let is_stated = |text: &String| !text.is_empty() && !PLACEHOLDERS.contains(&&*text.to_lowercase());
    let written = builder.finish();
    let opening_heading = written.blocks.first().filter(|block| block.kind == Kind::Section { level: 1 });
    let title = property("title").filter(is_stated).or_else(|| Some(opening_heading?.text.as_str().to_owned()));
    Ok(Document {
        title: title.unwrap_or_default(),
        author: property("creator").filter(is_stated),
        updated_at: property("modified").and_then(|date| document::date(&date)),
        content_type: format!("application/vnd.openxmlformats-officedocument.{}", format.subtype),
        notices: remarks.notices(),
        ..written
    })
}

fn other_format(archive: &Archive) -> &'static str {
    match () {
        _ if archive.has("xl/workbook.bin") => "a binary Excel workbook (xlsb)",
        _ if archive.has("content.xml") => "an OpenDocument file",
        _ => "a zip archive",
    }
}
