//! Tables that are built of other elements, and say what they are by their roles.

use dom_query::NodeRef;

/// Gives the parts of one a table's own tags.
pub fn rename_parts(table: &NodeRef) {
    let rows: Vec<_> = table.descendants_it().filter(|node| node.attr("role").as_deref() == Some("row")).collect();
    let cells = rows.iter().flat_map(|row| row.children_it(false));
    let cells: Vec<_> = cells.filter_map(|cell| Some((cell, tag_of_cell(&cell)?))).collect();
    // Only the cells of a table are written, so no text may stand elsewhere.
    if cells.iter().map(|(cell, _)| letters_in(cell)).sum::<usize>() != letters_in(table) {
        return;
    }
    table.rename("table");
    rows.iter().for_each(|row| row.rename("tr"));
    for (cell, tag) in cells {
        cell.rename(tag);
        for name in ["colspan", "rowspan"] {
            cell.attr(&format!("aria-{name}")).inspect(|span| cell.set_attr(name, span));
        }
    }
}

fn tag_of_cell(node: &NodeRef) -> Option<&'static str> {
    match &*node.attr("role")? {
        "cell" | "gridcell" => Some("td"),
        "columnheader" | "rowheader" => Some("th"),
        _ => None,
    }
}

fn letters_in(node: &NodeRef) -> usize {
    node.text().chars().filter(|letter| !letter.is_whitespace()).count()
}
