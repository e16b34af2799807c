//! Excel workbooks.

use serde_json::Value;

use super::{markdown, notices, read_parts, relationships};

/// It has a sheet Prices with this content, and a hidden one.
fn read_sheet(properties: &str, sheet: &str, others: &[(&str, &str)]) -> Value {
    let workbook = format!(
        "<workbook><workbookPr {properties}/><sheets><sheet name='Prices' sheetId='2' r:id='b'/>\
         <sheet name='Old' sheetId='1' state='veryHidden' r:id='a'/></sheets></workbook>"
    );
    let parts = [
        ("xl/workbook.xml", &*workbook),
        ("xl/_rels/workbook.xml.rels", &relationships(&[("a", "worksheet", "a.xml"), ("b", "worksheet", "s/b.xml")])),
        ("xl/a.xml", &format!("<worksheet><sheetData>{}</sheetData></worksheet>", row(1, &["Kept"]))),
        ("xl/s/b.xml", &format!("<worksheet>{sheet}</worksheet>")),
    ];
    read_parts(&[&parts, others].concat())
}

#[track_caller]
fn prices(page: &Value) -> &str {
    let sheet = markdown(page).strip_prefix("## Prices\n\n").unwrap();
    sheet.strip_suffix("\n\n## Old (hidden)\n\n| Kept |\n|---|").unwrap()
}

fn row(number: u32, cells: &[&str]) -> String {
    let cell = |text: &&str| format!("<c t='inlineStr'><is><t>{text}</t></is></c>");
    format!("<row r='{number}'>{}</row>", cells.iter().map(cell).collect::<String>())
}

#[test]
fn numbers_are_as_the_cells_show_them_and_dates_are_iso() {
    let cases = [
        ("General", "0.30000000000000004", "0.3"),
        ("General", "9780306406157", "9780306406157"),
        ("0.0%", "0.125", "12.5%"),
        ("&quot;$&quot;#,##0.00", "1234.5", "$1,234.50"),
        ("#,##0.00\\ [$€-407]", "-1234.5", "-1,234.50 €"),
        ("00000", "501", "00501"),
        ("0.00;[Red]0.00", "-2", "-2.00"),
        (";;;", "7", "7"),
        ("m/d/yy", "45355", "2024-03-04"),
        ("mmm\\-yy", "45355", "2024-03"),
        ("yyyy&quot;年&quot;m&quot;月&quot;d&quot;日&quot; h:mm", "45355.75", "2024-03-04 18:00"),
        ("d.m.yy h:mm:ss", "45355.999999", "2024-03-05 00:00:00"),
        ("0;-0;&quot;-&quot;", "0", "0"),
        ("h:mm", "0.375", "9:00"),
        ("[h]:mm", "1.5", "36:00"),
    ];
    let numbered = || (0..).zip(cases);
    let codes: String =
        numbered().map(|(at, (code, ..))| format!("<numFmt numFmtId='{}' formatCode='{code}'/>", 164 + at)).collect();
    let styles: String = numbered().map(|(at, _)| format!("<xf numFmtId='{}'/>", 164 + at)).collect();
    let styles = format!("<styleSheet><numFmts>{codes}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>");
    let rows: String =
        numbered().map(|(at, (_, stored, _))| format!("<row><c s='{at}'><v>{stored}</v></c></row>")).collect();
    let page = read_sheet("", &format!("<sheetData>{rows}</sheetData>"), &[("xl/styles.xml", &styles)]);
    assert_eq!(prices(&page).lines().skip(2).collect::<Vec<_>>(), cases.map(|(.., shown)| format!("| {shown} |")));

    let styles = "<styleSheet><cellXfs><xf numFmtId='14'/></cellXfs></styleSheet>";
    let page =
        read_sheet("date1904='1'", "<sheetData><row><c><v>1</v></c></row></sheetData>", &[("xl/styles.xml", styles)]);
    assert!(prices(&page).ends_with("| 1904-01-02 |"), "{page}");
}

#[test]
fn every_kind_of_cell_is_read_with_its_comments_and_link() {
    let strings = "<sst><si><r><t>m</t></r><r><rPr><vertAlign val='superscript'/></rPr><t>2</t></r><rPh><t>no</t></rPh></si>\
        <si><t>a_x000D_\nb|c</t></si></sst>";
    let sheet = "<cols><col min='2' max='2' hidden='1'/></cols><sheetData>\
        <row r='1'><c r='A1' t='s'><v>0</v></c><c r='B1' t='s'><v>1</v></c><c r='XFD1' t='str'><f>X</f><v>Far</v></c></row>\
        <row r='2' hidden='1'><c r='A2' t='b'><v>1</v></c><c r='B2' t='e'><v>#N/A</v></c><c r='XFD2'><f>SUM(A:A)</f><v/></c></row>\
        </sheetData><hyperlinks><hyperlink ref='XFD1' r:id='web'/></hyperlinks>\
        <headerFooter><oddFooter>&amp;L&amp;\"Arial,Bold\"&amp;12Draft&amp;RPage &amp;P</oddFooter></headerFooter>";
    let related = [
        ("web", "hyperlink", "https://tea.test/"),
        ("c", "comments", "../c.xml"),
        ("t", "threadedComment", "../t.xml"),
    ];
    let notes = "<comments><authors><author>Ann</author></authors><commentList>\
        <comment ref='A2' authorId='0'><text><t>Ann:\nSure?</t></text></comment>\
        <comment ref='B2' authorId='0'><text><t>[Threaded comment]</t></text></comment></commentList></comments>";
    let page = read_sheet(
        "",
        sheet,
        &[
            ("xl/sharedStrings.xml", strings),
            ("xl/s/_rels/b.xml.rels", &relationships(&related)),
            ("xl/c.xml", notes),
            ("xl/t.xml", "<list><threadedComment ref='B2' personId='p'><text>Why?</text></threadedComment></list>"),
            ("xl/person.xml", "<list><person id='p' displayName='Bo'/></list>"),
        ],
    );
    let expected = "| m^2 | a b\\|c | [Far](https://tea.test/) |\n|---|---|---|\n\
        | TRUE [comment by Ann: Sure?] | #N/A [comment by Bo: Why?] | =SUM(A:A) |\n\nDraft";
    assert_eq!(prices(&page), expected);
    let counts = [
        "Rows that the file hides, shown here: 1.",
        "Columns that the file hides, shown here: 1.",
        "Formulas with no saved result, shown as they are written: 1.",
    ];
    assert_eq!(notices(&page), counts);
}

#[test]
fn titles_merged_cells_and_several_tables_are_told_apart() {
    let rows = [
        row(1, &["Harvests"]),
        row(3, &["Tea", "2023", "2024"]),
        row(4, &["Green", "1", "2"]),
        row(5, &["", "3", "4"]),
        row(7, &["Black", "5", ""]),
        row(9, &["Costs"]),
        row(11, &["Item", "Price"]),
        row(12, &["Pot", "6"]),
    ];
    let merges = "<mergeCells><mergeCell ref='A1:XFD1'/><mergeCell ref='A4:A5'/><mergeCell ref='B7:C7'/></mergeCells>";
    let page = read_sheet("", &format!("<sheetData>{}</sheetData>{merges}", rows.concat()), &[]);
    let expected = "Harvests\n\n| Tea | 2023 | 2024 |\n|---|---|---|\n| Green | 1 | 2 |\n| Green | 3 | 4 |\n| Black | 5 | 5 |\n\n\
        Costs\n\n| Item | Price |\n|---|---|\n| Pot | 6 |";
    assert_eq!(prices(&page), expected);
}
