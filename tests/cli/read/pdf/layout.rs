//! From glyphs and their places to pages, headings, paragraphs, code and tables.

use super::writer::{lines, text, text_in, utf16};
use super::{Pdf, read, text_of, text_of_page};
use crate::read::typed;
use crate::support::{Mock, Sandbox};

/// Rows 14 points apart, and columns 100.
fn table(top: u32, rows: &[&[&str]]) -> String {
    let row = |(down, cells): (u32, &&[&str])| {
        (0..).zip(*cells).map(|(across, cell)| text(72 + 100 * across, top - 14 * down, cell)).collect::<String>()
    };
    (0..).zip(rows).map(row).collect()
}

#[test]
fn pages_are_numbered_and_have_words_lines_and_paragraphs() {
    let first =
        "BT /F 10 Tf 12 TL 72 700 Td [(Gr) 20 (een) -300 (tea)] TJ (is pleas-) ' (ant.) ' 0 -30 Td (Next.) Tj ET";
    let mut pdf = Pdf::of(&[first, "", &text(72, 700, "Last.")]);
    pdf.info = format!("/Title <feff{}> /Author (Ann O\\220Hara)", utf16("绿茶"));
    let page = read(pdf.bytes()).ok();
    assert_eq!(page["markdown"], "[page 1]\n\nGreen tea\nis pleasant.\n\nNext.\n\n[page 2]\n\n[page 3]\n\nLast.");
    assert_eq!(page["title"], "绿茶");
    assert_eq!(page["contentType"], "application/pdf");
}

#[test]
fn wrapped_lines_are_joined_and_a_compound_keeps_its_hyphen() {
    let wrapped = [
        "A well-known tea is grown on the hills above the",
        "town, and its leaves are picked by the most well-",
        "known growers.",
    ];
    assert_eq!(
        text_of_page(&lines(72, 700, &wrapped)),
        "A well-known tea is grown on the hills above the town, and its leaves are picked by the most well-known growers."
    );
}

#[test]
fn a_line_that_begins_with_a_number_sign_is_no_heading() {
    assert_eq!(text_of_page(&lines(72, 700, &["# of cups", "Seven"])), "\\# of cups\nSeven");
}

#[test]
fn raised_and_lowered_text_is_marked() {
    let content =
        "BT 72 700 Td /F 10 Tf (O\\(2) Tj /F 7 Tf 4 Ts (n) Tj /F 10 Tf 0 Ts (\\) and 101) Tj /F 7 Tf -2 Ts (2) Tj ET";
    assert_eq!(text_of_page(content), "O(2^n) and 101_2");
}

#[test]
fn spaced_out_letters_are_one_word() {
    assert_eq!(text_of_page("BT /F 10 Tf 3 Tc 72 700 Td (GREEN TEA) Tj ET"), "GREEN TEA");
}

#[test]
fn code_keeps_its_lines_and_indents() {
    let code = [(72, 680, "# Pour it"), (72, 668, "if hot:"), (96, 656, "pour\\(tea,  2\\)"), (72, 632, "rest")];
    let code: String = code.iter().map(|(x, y, line)| text_in("Mono", 10, *x, *y, line)).collect();
    assert_eq!(
        text_of_page(&(text(72, 700, "Run:") + &code)),
        "Run:\n\n```\n# Pour it\nif hot:\n    pour(tea,  2)\n\nrest\n```"
    );
}

#[test]
fn a_table_keeps_each_value_under_its_header() {
    let content = table(700, &[&["Tea", "Sold", "Left"], &["Green", "98 452", "41 181"], &["Black", "", "7"]]);
    assert_eq!(
        text_of_page(&content),
        "| Tea | Sold | Left |\n|---|---|---|\n| Green | 98 452 | 41 181 |\n| Black |  | 7 |"
    );
}

#[test]
fn a_cell_of_several_lines_stays_one_cell() {
    let header = table(700, &[&["Tea", "Taste", "Price"]]);
    let first =
        lines(72, 684, &["Dragon", "Well"]) + &lines(172, 684, &["Sweet and", "grassy"]) + &text(272, 684, "12");
    let second = table(656, &[&["Assam", "Malty", "9"]]);
    assert_eq!(
        text_of_page(&(header + &first + &second)),
        "| Tea | Taste | Price |\n|---|---|---|\n| Dragon Well | Sweet and grassy | 12 |\n| Assam | Malty | 9 |"
    );
}

#[test]
fn a_rule_parts_close_cells_and_data_is_no_header() {
    let cells = [text(72, 700, "98"), text(87, 700, "452"), text(72, 688, "41"), text(87, 688, "181")].concat();
    assert_eq!(text_of_page(&(cells + "85 680 m 85 712 l S")), "|  |  |\n|---|---|\n| 98 | 452 |\n| 41 | 181 |");
}

#[test]
fn a_title_drawn_last_comes_first_and_columns_stay_whole() {
    let footer = text(72, 30, "Footer");
    let left = lines(72, 660, &["Left"; 20]);
    let right = lines(320, 660, &["Right"; 20]);
    let title = text_in("F", 30, 72, 690, "A title across both columns");
    let expected = format!("A title across both columns\n\n{}\n{}\nFooter", "Left\n".repeat(20), "Right\n".repeat(20));
    assert_eq!(text_of_page(&[footer, left, right, title].concat()), expected);
}

#[test]
fn a_value_follows_its_label_in_whatever_order_they_were_drawn() {
    let title = text_in("F", 20, 280, 700, "Invoice");
    let labels = [text(72, 650, "Date:"), text(72, 636, "Due date:")];
    let values = [text(200, 650, "3 May"), text(200, 636, "On delivery")];
    for order in [[&labels[0], &labels[1], &values[0], &values[1]], [&values[1], &labels[0], &values[0], &labels[1]]] {
        let expected = "Invoice\n\n|  |  |\n|---|---|\n| Date: | 3 May |\n| Due date: | On delivery |";
        assert_eq!(text_of_page(&(order.map(String::as_str).concat() + &title)), expected);
    }
}

#[test]
fn a_table_that_is_drawn_column_by_column_keeps_its_rows() {
    let columns = [(72, ["Tea", "Green", "Black"]), (172, ["From", "Japan", "India"]), (272, ["Heat", "70", "95"])];
    assert_eq!(
        text_of_page(&columns.map(|(x, column)| lines(x, 700, &column)).concat()),
        "| Tea | From | Heat |\n|---|---|---|\n| Green | Japan | 70 |\n| Black | India | 95 |"
    );
}

#[test]
fn any_page_of_a_long_manual_is_found_by_a_fragment_or_a_query() {
    let mut pdf = Pdf::new();
    (1..=700).for_each(|number| drop(pdf.page(&text(72, 700, &format!("About topic{number}.")))));
    let file = pdf.bytes();
    let site = Mock::new(move |_| typed("application/pdf", file.clone()));
    for (fragment, flags) in [("#page=650", &[][..]), ("", &["--query", "topic650"])] {
        let page = crate::read::read(&Sandbox::new(), &format!("{}/manual{fragment}", site.url), flags).ok();
        assert!(page["markdown"].as_str().unwrap().contains("About topic650."), "{}", page["markdown"]);
    }
    let from = |page| crate::read::read(&Sandbox::new(), &format!("{}/manual#from-page={page}", site.url), &[]);
    let page = from(700).ok();
    assert_eq!(page["markdown"], "[page 700]\n\nAbout topic700.");
    assert!(page["notices"].to_string().contains("Only pages 700 to 700 of the PDF's 700"), "{page}");
    assert!(from(701).fails("invalid_query").contains("only 700 pages"));
}

#[test]
fn turned_text_and_text_in_a_form_are_read() {
    let mut pdf = Pdf::new();
    let inside = text(0, 50, "Inside the form") + &text(0, 200, "Cut off");
    pdf.drawing("Form", "/Subtype /Form /BBox [0 0 200 100] /Matrix [1 0 0 1 72 600]", &inside);
    pdf.page("BT /F 10 Tf 0 1 -1 0 30 400 Tm [(Up) -300 (here)] TJ ET /Form Do");
    assert_eq!(text_of(pdf), "Inside the form\n\nUp here");
}

#[test]
fn a_filled_form_gives_each_value_beside_its_label() {
    let fields = [
        "/FT /Tx /V (Ann) /Rect [110 696 200 710]",
        "/Parent << /FT /Ch /V (g) /Opt [[(b) (Black)] [(g) (Green)]] >> /Rect [110 646 200 660]",
        "/FT /Btn /AS /Yes /Rect [58 598 68 608]",
        "/FT /Btn /AS /Off /Rect [58 548 68 558]",
        "/FT /Tx /Ff 8192 /V (secret) /Rect [110 496 200 510]",
        "/FT /Tx /F 2 /V (hidden) /Rect [110 446 200 460]",
    ];
    let widgets: String = fields.iter().map(|field| format!("<< /Subtype /Widget {field} >>")).collect();
    let labels = [text(72, 700, "Name:"), text(72, 650, "Leaves:"), text(72, 600, "Milk"), text(72, 550, "Sugar")];
    let mut pdf = Pdf::new();
    pdf.page_with(&format!("/Annots [{widgets}]"), &labels.concat());
    assert_eq!(text_of(pdf), "Name: Ann\n\nLeaves: Green\n\n☑ Milk\n\n☐ Sugar");
}

#[test]
fn bookmarks_make_headings_and_leaders_are_shortened() {
    let mut pdf = Pdf::new();
    pdf.page(&lines(72, 700, &[&format!("1 Brewing {}2", ". ".repeat(40)), &format!("1.1 Water{}2", ".".repeat(80))]));
    let running_header = text(72, 760, "Brewing");
    let brewing = text_in("F", 16, 72, 700, "1 Brewing") + &text(72, 670, "Take care.");
    let water = text(72, 640, "1.1") + &text(110, 640, "Water") + &text(72, 628, "Boil it.");
    let page = pdf.page(&[running_header, brewing, water, text(72, 500, "Pour it.")].concat());
    let pouring = pdf.object(format!("<< /Title (Pouring) /Dest [{page} /FitH 520] >>"));
    let water = pdf.object(format!("<< /Title (Water) /A << /S /GoTo /D (water) >> /Next {pouring} >>"));
    // It follows itself, as in a damaged file.
    let own = pdf.next_reference();
    let first = pdf.object(format!("<< /Title (Brewing) /Dest [{page} /Fit] /First {water} /Next {own} >>"));
    let names = format!("/Names << /Dests << /Kids [<< /Names [(water) << /D [{page} /XYZ 72 655 null] >>] >>] >> >>");
    pdf.catalog = format!("/Outlines << /First {first} >> {names}");
    assert_eq!(
        text_of(pdf),
        "1 Brewing … 2\n1.1 Water … 2\n\n[page 2]\n\nBrewing\n\n# 1 Brewing\n\nTake care.\n\n## 1.1 Water\n\nBoil it.\n\n\
         ## Pouring\n\nPour it."
    );
}
