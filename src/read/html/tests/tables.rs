//! Each row of a table can be read alone, under the header.

use super::*;

const HEAD: &str = "<table><tr><th>Tea<th>Hot<th>Iced";
const HEADER: &str = "| Tea | Hot | Iced |\n|---|---|---|";

/// Each case is the rows after `HEAD`, and those that they must become.
#[track_caller]
fn assert_bodies(cases: &[(&str, &str)]) {
    for (html, expected) in cases {
        assert_rows(&[(&format!("{HEAD}{html}</table>"), &format!("{HEADER}\n{expected}"))]);
    }
}

#[test]
fn a_cell_is_given_in_each_place_that_it_covers() {
    let long = "It keeps for a long time. ".repeat(5);
    let long = long.trim();
    assert_bodies(&[
        ("<tr><td rowspan=2>Green<td>1<td>2<tr><td>3<td>4", "| Green | 1 | 2 |\n| Green | 3 | 4 |"),
        ("<tr><td>Green<td>1<td rowspan=2>No<tr><td>Black", "| Green | 1 | No |\n| Black |  | No |"),
        ("<tr><td>Green<td colspan=2 rowspan=2>Yes<tr><td>Black", "| Green | Yes | Yes |\n| Black | Yes | Yes |"),
        ("<tr><td rowspan=9>Green<td>1<td>2<tbody><tr><td>Black<td>3<td>4", "| Green | 1 | 2 |\n| Black | 3 | 4 |"),
        ("<tr><td rowspan=0>Green<td>1<td>2<tr><td>3<td>4", "| Green | 1 | 2 |\n| Green | 3 | 4 |"),
        (
            "<tr><td rowspan=2>Green<td>1<td>2<tr hidden><td>0<td>0<tr><td>Black<td>3<td>4",
            "| Green | 1 | 2 |\n| Black | 3 | 4 |",
        ),
        (
            "<tr><td rowspan=2>Green<td>1<td>2<tr hidden><td>0<td>0<tr><td>3<td>4",
            "| Green | 1 | 2 |\n| Green | 3 | 4 |",
        ),
        ("<tr><td>Green<td hidden>0<td>1<td>2", "| Green | 1 | 2 |"),
        ("<tr><td colspan=3>From China<tr><td>Green<td>1<td>2", "| From China |  |  |\n| Green | 1 | 2 |"),
        (&format!("<tr><td>Green<td colspan=2>{long}"), &format!("| Green | {long} | (as at left) |")),
    ]);
}

#[test]
fn a_header_of_several_rows_becomes_one() {
    assert_rows(&[
        (
            "<table><tr><th rowspan=2>Tea<th colspan=2>Heat<tr><th>Least<th>Most<tr><td>Green<td>70<td>80</table>",
            "| Tea | Heat: Least | Heat: Most |\n|---|---|---|\n| Green | 70 | 80 |",
        ),
        (
            "<table><tr><th colspan=2>Brewing<tr><th>Tea<th>Heat<tr><td>Green<td>70</table>",
            "Brewing\n\n| Tea | Heat |\n|---|---|\n| Green | 70 |",
        ),
    ]);
}

#[test]
fn the_first_of_several_names_with_values_is_no_header() {
    let hours = "|  |  |  |\n|---|---|---|\n| Monday | 9:00 | 17:00 |\n| Friday | 9:00 | 12:00 |";
    let pairs = "|  |  |\n|---|---|\n| Tea | Green |\n| Heat | 70 |";
    assert_rows(&[
        ("<table><tr><th>Tea<td>Green<tr><th>Heat<td>70</table>", pairs),
        ("<table><tr><td>Tea<td>Green<tr><td>Heat<td>70</table>", pairs),
        ("<table><tr><td>Monday<td>9:00<td>17:00<tr><td>Friday<td>9:00<td>12:00</table>", hours),
        ("<table><tr><th scope=row>Monday<td>9:00<td>17:00<tr><th scope=row>Friday<td>9:00<td>12:00</table>", hours),
        (
            "<table><tr><th>Tea<td>Green<th>Cups<td>2<tr><th>Heat<td>70<th>Minutes<td>3</table>",
            "|  |  |  |  |\n|---|---|---|---|\n| Tea | Green | Cups | 2 |\n| Heat | 70 | Minutes | 3 |",
        ),
    ]);
}

#[test]
fn a_first_row_that_is_set_apart_or_names_numbers_is_the_header() {
    let headed = "| Tea | Heat |\n|---|---|\n| Green | 70 |";
    assert_rows(&[
        ("<table><thead><tr><td>Tea<td>Heat<tbody><tr><td>Green<td>70</table>", headed),
        (
            "<table><tr><td><b>Tea</b><td><b>Heat</b><tr><td>Green<td>70</table>",
            "| **Tea** | **Heat** |\n|---|---|\n| Green | 70 |",
        ),
        ("<table><tr><td>Tea<td>Hot<td>Iced<tr><td>Green<td>1<td>2</table>", &format!("{HEADER}\n| Green | 1 | 2 |")),
    ]);
}

#[test]
fn a_cell_with_an_icon_says_what_that_means() {
    assert_bodies(&[
        ("<tr><td>Green<td><i class='fa fa-check'></i><td><i class='fa fa-times'></i>", "| Green | ✓ | ✗ |"),
        ("<tr><td>Green<td><svg><title>Yes</title></svg><td><span class=sr-only>No</span>", "| Green | Yes | No |"),
        ("<tr><td>Green<td><img alt=Yes><td><i class='check disabled'></i>", "| Green | Yes |  |"),
    ]);
}

#[test]
fn a_table_by_its_roles_is_a_table() {
    let rows = "<div role=row><b role=columnheader>Tea</b><b role=columnheader>Heat</b></div>\
        <div role=row><span role=cell>Green</span><span role=cell>70</span></div>";
    assert_rows(&[(&format!("<div role=table>{rows}</div>"), "| Tea | Heat |\n|---|---|\n| Green | 70 |")]);
    assert!(in_article(&format!("<div role=table>{rows}<p>In degrees.</div>")).ends_with("In degrees."));
}

#[test]
fn a_wide_table_keeps_its_columns() {
    let header: String = (0..70).map(|column| format!("<th>{column}")).collect();
    let text = in_article(&format!("<table><tr>{header}<tr><td colspan=68>No<td>Hot<td>Iced</table>"));
    assert!(text.contains("| 68 | 69 |\n") && text.ends_with(&format!("\n|{} Hot | Iced |", " No |".repeat(68))));
}

#[test]
fn with_a_listing_in_a_cell_each_value_follows_its_columns_name() {
    assert_rows(&[(
        "<table><tr><th>Name<th>Default<th>Most<th>Use<tr><td>heat<td>60<td>60<td><pre>a\nb</pre></table>",
        "- Name: heat\n\n  Default: 60\n\n  Most: 60\n\n  Use:\n  ```\n  a\n  b\n  ```",
    )]);
}
