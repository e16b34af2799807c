//! Word documents.

use serde_json::Value;

use super::{markdown, notices, read_parts, relationships};

fn read_body(body: &str, others: &[(&str, &str)]) -> Value {
    let document = format!("<?xml version='1.0'?><w:document xmlns:w='urn:w'><w:body>{body}</w:body></w:document>");
    read_parts(&[&[("word/document.xml", &*document)], others].concat())
}

fn run(properties: &str, text: &str) -> String {
    format!("<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>")
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr>{}</w:p>", run("", text))
}

fn table(rows: &[&[(&str, &str)]]) -> String {
    let cell = |(properties, text): &(&str, &str)| {
        format!("<w:tc><w:tcPr>{properties}</w:tcPr>{}</w:tc>", paragraph("", text))
    };
    let row = |cells: &&[(&str, &str)]| format!("<w:tr>{}</w:tr>", cells.iter().map(cell).collect::<String>());
    format!("<w:tbl>{}</w:tbl>", rows.iter().map(row).collect::<String>())
}

#[test]
fn headings_and_lists_have_the_numbers_that_word_shows() {
    let styles = "<w:styles><w:style w:styleId='berschrift1'><w:name w:val='heading 1'/>\
        <w:pPr><w:numPr><w:numId w:val='1'/></w:numPr></w:pPr></w:style>\
        <w:style w:styleId='Clause'><w:basedOn w:val='berschrift1'/></w:style>\
        <w:style w:styleId='Listing'><w:name w:val='Source Code'/></w:style></w:styles>";
    let level = |depth, format, pattern| {
        format!("<w:lvl w:ilvl='{depth}'><w:numFmt w:val='{format}'/><w:lvlText w:val='{pattern}'/></w:lvl>")
    };
    let levels = [level(0, "upperRoman", "%1."), level(1, "decimal", "%1.%2."), level(2, "lowerLetter", "(%3)")];
    let numbering = format!(
        "<w:numbering><w:abstractNum w:abstractNumId='7'>{}{}</w:abstractNum>\
         <w:num w:numId='1'><w:abstractNumId w:val='7'/></w:num><w:num w:numId='2'><w:abstractNumId w:val='7'/>\
         <w:lvlOverride w:ilvl='1'><w:startOverride w:val='5'/></w:lvlOverride></w:num></w:numbering>",
        levels.concat(),
        level(3, "bullet", "o")
    );
    let styled = |style, text| paragraph(&format!("<w:pStyle w:val='{style}'/>"), text);
    let item = |list, depth, text| {
        paragraph(&format!("<w:numPr><w:ilvl w:val='{depth}'/><w:numId w:val='{list}'/></w:numPr>"), text)
    };
    let body = [
        styled("berschrift1", "Brewing"),
        item(1, 1, "Boil"),
        item(1, 2, "Slowly"),
        item(1, 2, "Twice"),
        item(1, 3, "Or not"),
        item(1, 1, "Pour"),
        styled("Clause", "Serving"),
        item(2, 1, "Sip"),
        styled("Listing", "if hot:"),
        styled("Listing", "  wait()"),
    ];
    let page = read_body(&body.concat(), &[("word/styles.xml", styles), ("word/numbering.xml", &numbering)]);
    let expected = "# I. Brewing\n\nI.1. Boil\n     - (a) Slowly\n     - (b) Twice\n       - Or not\nI.2. Pour\n\n\
        # II. Serving\n\nII.5. Sip\n\n```\nif hot:\n  wait()\n```";
    assert_eq!((markdown(&page), notices(&page)), (expected, vec![]));
    assert_eq!(page["title"], "I. Brewing");
}

#[test]
fn runs_keep_what_changes_their_meaning() {
    let raised = "<w:vertAlign w:val='superscript'/>";
    let field = |kind| format!("<w:r><w:fldChar w:fldCharType='{kind}'/></w:r>");
    let runs = [
        run("", "10") + &run(raised, "-") + &run(raised, "3") + &run("", " ") + &run("<w:strike/>", "old "),
        "<w:r><w:sym w:font='Symbol' w:char='F0B1'/></w:r>".to_owned(),
        format!("<w:hyperlink r:id='web'>{}{}</w:hyperlink>", run("", " the "), run("", "guide ")),
        field("begin") + "<w:r><w:instrText>HYPERLINK \"https://tea.test/2\"</w:instrText></w:r>" + &field("separate"),
        run("", "more") + &field("end") + &run("", " "),
        "<m:oMath><m:f><m:num><m:r><m:t>a</m:t></m:r></m:num><m:den><m:sSup><m:e><m:r><m:t>b</m:t></m:r></m:e>\
         <m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup></m:den></m:f></m:oMath>"
            .to_owned(),
    ];
    let links = relationships(&[("web", "hyperlink", "https://tea.test/1")]);
    let page = read_body(&format!("<w:p>{}</w:p>", runs.concat()), &[("word/_rels/document.xml.rels", &links)]);
    let expected = "10^-3 ~~old~~ ± [the guide](https://tea.test/1) [more](https://tea.test/2) $\\frac{a}{b^{2}}$";
    assert_eq!(markdown(&page), expected);
}

#[test]
fn notes_comments_boxes_and_margins_are_given() {
    let text_box = format!("<w:txbxContent>{}</w:txbxContent>", paragraph("", "In a box."));
    let body = format!(
        "<w:sdt><w:sdtContent><w:p>{}<w:r><w:footnoteReference w:id='9'/><w:endnoteReference w:id='9'/>\
         <w:footnoteReference w:id='2'/><w:commentReference w:id='0'/><mc:AlternateContent>\
         <mc:Choice><w:drawing>{text_box}</w:drawing></mc:Choice><mc:Fallback><w:pict>{text_box}</w:pict></mc:Fallback>\
         </mc:AlternateContent><w:drawing><wp:inline><wp:docPr descr='A pot'/><pic:pic/></wp:inline></w:drawing>\
         </w:r></w:p></w:sdtContent></w:sdt>",
        run("", "Steep it.")
    );
    let note = |id, text| format!("<w:note w:id='{id}'>{}</w:note>", paragraph("", text));
    let footnotes = format!("<n><w:note w:type='separator' w:id='0'/>{}{}</n>", note(2, "Second."), note(9, " First."));
    let comment = |id, text| format!("<w:comment w:id='{id}' w:author='Ann'>{}</w:comment>", paragraph("", text));
    let page = read_body(
        &body,
        &[
            ("word/footnotes.xml", &footnotes),
            ("word/endnotes.xml", &format!("<n>{}</n>", note(9, "Last."))),
            ("word/comments.xml", &format!("<n>{}{}</n>", comment(0, "How long?"), comment(1, "Loose."))),
            ("word/header.xml", &format!("<w:hdr>{}</w:hdr>", paragraph("", "Draft"))),
            ("word/footer.xml", &format!("<w:ftr>{}</w:ftr>", paragraph("", "- 2 -"))),
        ],
    );
    let expected = "Steep it.[^1][^i][^2] [comment by Ann: How long?]\n\nIn a box.\n\n[image: A pot]\n\n# Notes\n\n\
        [^1]\n: First.\n\n[^2]\n: Second.\n\n[^i]\n: Last.\n\n[comment by Ann: Loose.]\n\n# Headers and footers\n\nDraft";
    assert_eq!((markdown(&page), notices(&page)), (expected, vec!["Pictures, of which only a label is read: 1."]));
}

#[test]
fn tracked_changes_are_accepted_and_what_is_left_out_is_counted() {
    let deleted = "<w:del><w:r><w:delText>thirty working</w:delText></w:r></w:del>";
    let hidden = run("<w:vanish/>", "a hidden remark");
    let body = format!("<w:p>{}{deleted}<w:ins>{}</w:ins>{hidden}</w:p>", run("", "Pay in "), run("", "60 days."));
    let page = read_body(&body, &[]);
    assert_eq!(markdown(&page), "Pay in 60 days.");
    let counts = [
        "Tracked changes, shown as if they were accepted: 2.",
        "Words that those changes delete, left out: 2.",
        "Hidden words, left out: 3.",
    ];
    assert_eq!(notices(&page), counts);
}

#[test]
fn each_value_of_a_table_is_under_its_header() {
    let (wide, top, below) = ("<w:gridSpan w:val='2'/>", "<w:vMerge w:val='restart'/>", "<w:vMerge/>");
    let merged = table(&[
        &[(top, "Tea"), (wide, "Heat")],
        &[(below, ""), ("", "Low"), ("", "High")],
        &[(top, "Green"), ("", "70"), ("", "80")],
        &[(below, ""), (wide, "75")],
    ]);
    let hours = table(&[&[("", "Monday"), ("", "9:00")], &[("", "Friday"), ("", "10:00")]]);
    let page = read_body(&[merged, hours, table(&[&[("", "In a frame.")]])].concat(), &[]);
    let expected = "| Tea | Heat Low | Heat High |\n|---|---|---|\n| Green | 70 | 80 |\n| Green | 75 | 75 |\n\n\
        |  |  |\n|---|---|\n| Monday | 9:00 |\n| Friday | 10:00 |\n\nIn a frame.";
    assert_eq!(markdown(&page), expected);
}
