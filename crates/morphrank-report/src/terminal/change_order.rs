//! Prints the order for one change, and the changed code that no relation checks.

use morphrank_rank::Ranking;
use morphrank_rank::change::{ChangeOrder, Evidence};

use super::order::{Layout, budget};
use super::text::{Paragraph, more, page, row, table};
use crate::content::change::description;

const ORDER_ROWS: usize = 20;
const GAP_ROWS: usize = 50;
const REST: &str = " (`morphrank rank --json` lists all)";

/// Returns the output of `morphrank rank` for a change.
pub fn change_order(order: &ChangeOrder, ranking: &Ranking) -> String {
    let layout = Layout {
        order_rows: GAP_ROWS,
        redundant_rows: 0,
        rest: REST,
    };
    let within = ranking
        .budget
        .as_ref()
        .map(|it| budget(it, ranking, &layout));
    page([
        vec![description(order)],
        run_first(order),
        unchecked(order),
        within.unwrap_or_default(),
    ])
}

/// Returns what `morphrank check` says of the change.
pub fn change_remarks(order: &ChangeOrder) -> String {
    page([vec![description(order)], unchecked(order)])
}

fn run_first(order: &ChangeOrder) -> Paragraph {
    let change = &order.change;
    let mut rows = vec![row!["", "relation", "kills on the change", "nearby", ""]];
    let new = change.new_tests.iter().take(ORDER_ROWS);
    rows.extend(new.map(|name| row!["", name, "", "", "is new"]));
    let remark = |it: &Evidence| match it.reaches_change {
        _ if change.edited_relations.contains(&it.name) => "was edited",
        Some(true) if it.kills_on_change == 0 => "reaches the change",
        _ => "",
    };
    for (position, it) in (1..).zip(&order.relations).take(ORDER_ROWS) {
        let position = format!("{position}.");
        rows.push(row![
            position,
            it.name,
            it.kills_on_change,
            it.kills_nearby,
            remark(it)
        ]);
    }
    let mut lines = vec!["Run first, after any test that the matrix has not seen".to_owned()];
    lines.extend(table("><>><", &rows));
    lines.extend(more(order.relations.len(), ORDER_ROWS, REST));
    lines
}

fn unchecked(order: &ChangeOrder) -> Paragraph {
    let gaps = order.unchecked.iter().map(|it| row![it.place(), it.kind]);
    let files = order.change.files_without_mutants.iter();
    let rows = Vec::from_iter(gaps.chain(files.map(|it| row![it, "the file has no mutants"])));
    if rows.is_empty() {
        return Vec::new();
    }
    let mut lines =
        vec!["Changed, and not known to be checked (lines as before the change)".to_owned()];
    lines.extend(table("<<", &rows[..rows.len().min(GAP_ROWS)]));
    lines.extend(more(rows.len(), GAP_ROWS, REST));
    lines
}
