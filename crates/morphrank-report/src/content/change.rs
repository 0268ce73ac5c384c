//! Words what a report says when its order is made for one change.

use std::collections::BTreeSet;

use morphrank_rank::change::ChangeOrder;
use morphrank_rank::experiment::count;

use super::{one_line, shortened};

const MOST_NAMED: usize = 20;
const LONGEST_NAME: usize = 200;

pub(crate) fn description(order: &ChangeOrder) -> String {
    let change = &order.change;
    let files = BTreeSet::from_iter(change.edits.iter().map(|it| &it.file));
    let edits = count(change.edits.len(), "edit");
    match Vec::from_iter(files)[..] {
        [] => "No code that has mutants has changed, so the usual order stands.".to_owned(),
        [file] => format!("The change makes {edits} to {}.", one_line(file)),
        ref files => format!("The change makes {edits} to {} files.", files.len()),
    }
}

/// Names the relation to run first, if anything has changed.
pub(super) fn headline(order: &ChangeOrder) -> Option<String> {
    let has_changed = !order.change.edits.is_empty();
    let first = order.relations.first().filter(|_| has_changed)?;
    let name = one_line(&shortened(&first.name, LONGEST_NAME));
    Some(format!("For this change, run {name} first."))
}

/// Gives the sentences that go at the head of the answer.
pub(super) fn sentences(order: &ChangeOrder) -> impl Iterator<Item = String> {
    let change = &order.change;
    let gaps = order
        .unchecked
        .iter()
        .map(|it| format!("{} ({})", it.place(), it.kind));
    let sentences = [
        Some(description(order)),
        list(
            "New tests, which go before the others",
            change.new_tests.clone(),
        ),
        list("Changed, and not known to be checked", gaps.collect()),
        list(
            "Changed files without mutants",
            change.files_without_mutants.clone(),
        ),
    ];
    sentences.into_iter().flatten()
}

fn list(lead: &str, items: Vec<String>) -> Option<String> {
    let named = items.iter().take(MOST_NAMED);
    let mut named = Vec::from_iter(named.map(|it| one_line(&shortened(it, LONGEST_NAME))));
    named.extend(
        (items.len() > MOST_NAMED).then(|| format!("and {} more", items.len() - MOST_NAMED)),
    );
    (!named.is_empty()).then(|| format!("{lead}: {}.", named.join("; ")))
}
