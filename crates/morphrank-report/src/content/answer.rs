//! Says in a few sentences what to run, what to drop and how many mutants survive.

use morphrank_matrix::{Score, Status};
use morphrank_rank::Ranking;
use morphrank_rank::experiment::count;

use super::change;
use super::patches::{self, Patches};
use crate::Report;
use crate::numbers::percent;

/// The relations to run first give at least this share of the kills.
const ENOUGH: f64 = 0.95;

pub(crate) struct Answer {
    pub headline: String,
    /// This is `None` if there is no order or nothing is killed.
    pub first: Option<Start>,
    pub sentences: Vec<String>,
}

/// Describes the first relations of the order.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub relations: usize,
    pub kill_share: f64,
    /// This is `None` if the costs are unknown.
    pub cost_share: Option<f64>,
}

impl Answer {
    pub fn of(report: &Report) -> Self {
        let ranking = report.ranking.filter(|it| it.killed_after_filters > 0);
        let first = ranking.map(|ranking| Start::giving(ENOUGH, report, ranking));
        let mut sentences = Vec::new();
        if let Some((ranking, first)) = ranking.zip(first) {
            sentences.extend(rest_of_order(report, ranking, first));
            sentences.extend(held_out(report, ranking, first));
        }
        let imported = (report.imported_score.as_ref()).map(|it| it.sentence(percent));
        sentences.extend(imported.or_else(|| score(&Score::of(&report.run))));
        sentences.extend(score_without_accepted(report));
        sentences.extend(real_faults(report));
        sentences.splice(..0, report.change.into_iter().flat_map(change::sentences));
        let for_change = report.change.and_then(change::headline);
        Self {
            headline: for_change.unwrap_or_else(|| headline(report, first)),
            first,
            sentences,
        }
    }
}

impl Start {
    /// Finds the fewest first relations that give this share of the kills.
    fn giving(share: f64, report: &Report, ranking: &Ranking) -> Self {
        let total = ranking.killed_after_filters as f64;
        let (mut relations, mut kills) = (0, 0.0);
        while kills < share * total {
            kills += ranking.details[relations].new_kills as f64;
            relations += 1;
        }
        let cost =
            |first: usize| -> f64 { report.ordered_relations().take(first).map(|r| r.cost).sum() };
        let whole = cost(ranking.relations);
        Self {
            relations,
            kill_share: kills / total,
            cost_share: (report.known.costs && whole > 0.0).then(|| cost(relations) / whole),
        }
    }

    fn at_cost(self) -> String {
        let phrase = |share| format!(" at {} of the cost", percent(share));
        self.cost_share.map(phrase).unwrap_or_default()
    }
}

fn headline(report: &Report, first: Option<Start>) -> String {
    match (report.ranking, first) {
        (None, _) if report.run.info.first_kill => {
            "No order: this run stopped each mutant at its first kill. Run without --first-kill to rank.".into()
        }
        (None, _) => "No order: this run could not be ranked.".into(),
        (Some(ranking), None) if ranking.killed == 0 => {
            "No relation kills a mutant, so no order is better than another.".into()
        }
        (_, None) => "Every killed mutant is weak, so there is nothing to rank.".into(),
        (Some(ranking), _) if ranking.relations == 1 => {
            format!("The only relation kills {}, so there is nothing to order.", count(ranking.killed, "mutant"))
        }
        (Some(ranking), Some(first)) => format!(
            "Run {} of the {} relations first, for {} of the kills{}.",
            first.relations,
            ranking.relations,
            percent(first.kill_share),
            first.at_cost(),
        ),
    }
}

fn rest_of_order(report: &Report, ranking: &Ranking, first: Start) -> Option<String> {
    if ranking.relations == 1 {
        return None;
    }
    let all = Start::giving(1.0, report, ranking);
    let mut text = String::new();
    if all.relations > first.relations {
        text += &format!(
            "The first {} give every kill{}. ",
            all.relations,
            all.at_cost()
        );
    }
    text += &match ranking.relations - all.relations {
        0 => "The order needs every relation.".to_owned(),
        1 => "The last relation adds nothing on these mutants.".to_owned(),
        spare => format!("The last {spare} relations add nothing on these mutants."),
    };
    if ranking.minimal_set.len() < all.relations {
        let found = if ranking.minimal_set_exact {
            ""
        } else {
            " found"
        };
        let size = count(ranking.minimal_set.len(), "relation");
        text += &format!(" The smallest set{found} with the same kills has {size}.");
    }
    if ranking.killed_after_filters < ranking.killed {
        let weak = count(
            ranking.killed - ranking.killed_after_filters,
            "killed mutant",
        );
        text += &format!(" Left out as weak: {weak}.");
    }
    Some(text)
}

/// Gives the score on held-out mutants. The headline flatters, because it is measured on the
/// training mutants.
fn held_out(report: &Report, ranking: &Ranking, first: Start) -> Option<String> {
    if ranking.relations == 1 {
        return None;
    }
    let Some((curves, apfd)) = report.curves.as_ref().zip(ranking.apfd) else {
        return ranking
            .unscored
            .as_ref()
            .map(|why| format!("No held-out score: {why}."));
    };
    let last = first.relations - 1;
    Some(format!(
        "On held-out mutants, the ranked order kills {} with {}, and a random order {}. \
         Its APFD is {:.3}, against {:.3} for a random order and {:.3} for the ideal one, \
         which is greedy on those mutants themselves.",
        percent(curves.orders.ranked[last].mean),
        count(first.relations, "relation"),
        percent(curves.orders.random[last].mean),
        apfd.ranked,
        apfd.random,
        apfd.ideal,
    ))
}

pub(crate) fn score(score: &Score) -> Option<String> {
    let mut text = format!(
        "The mutation score is {} ({} of {}).",
        percent(score.of_built()?),
        score.detected(),
        count(score.built(), "mutant"),
    );
    if let Some(share) = score
        .of_reached()
        .filter(|_| score.reached() < score.built())
    {
        text += &format!(
            " Over the {} reached, it is {}.",
            score.reached(),
            percent(share)
        );
    }
    let uncounted = [
        (Status::Unviable, "unviable"),
        (Status::NotBuilt, "removed by cfg"),
        (Status::Equivalent, "equivalent"),
        (Status::Error, "without a verdict"),
    ];
    let present = uncounted
        .iter()
        .filter(|(status, _)| score.count(*status) > 0);
    let parts: Vec<_> = present
        .map(|(status, what)| format!("{} {what}", score.count(*status)))
        .collect();
    if !parts.is_empty() {
        text += &format!(" Not counted: {}.", parts.join(", "));
    }
    Some(text)
}

pub(crate) fn score_without_accepted(report: &Report) -> Option<String> {
    let accepted = Some(super::accepted(report).count()).filter(|&count| count > 0)?;
    let score = Score::of(&report.run);
    let without = format!("Without the {}", count(accepted, "accepted survivor"));
    Some(match score.built() - accepted {
        0 => format!("{without}, no mutant is left to score."),
        rest => format!(
            "{without}, the score is {} ({} of {}).",
            percent(score.detected() as f64 / rest as f64),
            score.detected(),
            count(rest, "mutant"),
        ),
    })
}

pub(crate) fn real_faults(report: &Report) -> Option<String> {
    let origin = patches::origin(&report.run.info).map_or(String::new(), |it| format!(" {it}"));
    let Some(patches) = Patches::of(&report.run) else {
        let apart = report
            .ranking
            .map(|it| it.real_faults)
            .filter(|&it| it > 0)?;
        return Some(format!(
            "The score leaves out {}, which no order is trained on.{origin}",
            count(apart, "real fault")
        ));
    };
    Some(format!(
        "The score includes {} given as patches, which no order is trained on; the relations expose {}.\
         {origin} Without them, the score is {}.",
        count(patches.count, "fault"),
        patches.exposed,
        patches.score_without,
    ))
}
