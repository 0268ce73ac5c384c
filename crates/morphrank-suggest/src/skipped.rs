//! Words why functions got no relation.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::function::Skipped;

pub(crate) const CANNOT_BE_MADE: &str = "takes a value that cannot be generated";
pub(crate) const OBEYS_NONE: &str = "obeys none of the relations that were tried";
pub(crate) const NOT_NEEDED: &str = "has only relations that were passed over for better ones";

/// Up to this many functions are all named.
const MAX_LISTED: usize = 20;
/// Of more, only the main reasons are given, each with a few names.
const MAIN_REASONS: usize = 6;
const NAMES_SHOWN: usize = 2;

pub(crate) fn why_none(skipped: &[Skipped]) -> &'static str {
    match skipped {
        [] => "the crate has no public function outside macros",
        _ => "every public function was skipped, for the reasons below",
    }
}

/// Returns a heading, and a sentence for each of the main reasons.
pub(crate) fn main_reasons(skipped: &[Skipped]) -> (String, Vec<String>) {
    if skipped.len() <= MAX_LISTED {
        return ("Skipped:".to_owned(), skip_list(skipped, usize::MAX));
    }
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for Skipped { reason, function } in skipped {
        // The details in brackets or backticks differ from one function to the next.
        let general = match reason.starts_with("takes `") {
            true => CANNOT_BE_MADE,
            false => reason.split(" (").next().unwrap_or_default(),
        };
        by_reason.entry(general).or_default().push(function);
    }
    let mut reasons = Vec::from_iter(by_reason);
    reasons.sort_by_key(|it| Reverse(it.1.len()));
    let others = reasons.split_off(MAIN_REASONS.min(reasons.len()));
    let sentence = |(reason, names): (&str, Vec<&str>)| match &names[..] {
        [only] => format!("{only}: it {reason}"),
        _ => format!(
            "{}, such as {}: each {reason}",
            names.len(),
            names[..NAMES_SHOWN].join(" and ")
        ),
    };
    let mut sentences = Vec::from_iter(reasons.into_iter().map(sentence));
    let rest: usize = others.iter().map(|it| it.1.len()).sum();
    sentences.extend((rest > 0).then(|| format!("{rest} for other reasons")));
    let heading = format!(
        "{} functions have no relation (`morphrank suggest --skipped` names them all):",
        skipped.len()
    );
    (heading, sentences)
}

/// Returns one sentence for each reason why functions were skipped.
pub(crate) fn skip_list(skipped: &[Skipped], most_names: usize) -> Vec<String> {
    let sentence = |alike: &[Skipped]| {
        let names = alike.iter().take(most_names).map(|it| it.function.as_str());
        let more = match alike.len().saturating_sub(most_names) {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        let who = if alike.len() == 1 { "it" } else { "each" };
        format!(
            "{}{more}: {who} {}",
            Vec::from_iter(names).join(", "),
            alike[0].reason
        )
    };
    skipped
        .chunk_by(|a, b| a.reason == b.reason)
        .map(sentence)
        .collect()
}
