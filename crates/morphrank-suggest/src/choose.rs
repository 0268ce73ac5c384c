//! Ranks each function's candidates by their kills, and drops those that add none.

use std::collections::{BTreeMap, BTreeSet};

use morphrank_matrix::{Cause, Outcome, Run};

use crate::config::{Key, candidate};
use crate::written::Group;

/// This holds the rows that each candidate kills.
#[derive(Default)]
pub(crate) struct Kills(pub BTreeMap<Key, BTreeSet<usize>>);

fn key(column: &str) -> Option<Key> {
    let (subject, candidate) = column.split_once(' ')?;
    subject.parse().ok().zip(candidate.parse().ok())
}

impl Kills {
    /// Reads the kills of a run. A candidate that no mutant violates is left out, because it may be
    /// unable to fail.
    pub fn of(run: &Run) -> Self {
        let mut columns = vec![(BTreeSet::new(), false); run.relations.len()];
        for (at, row) in run.rows.iter().enumerate() {
            for cell in row.cells.iter().filter(|it| it.outcome.is_kill()) {
                let (rows, is_violated) = &mut columns[cell.relation as usize];
                rows.insert(at);
                *is_violated |= cell.outcome == Outcome::Killed(Cause::Violation);
            }
        }
        let violated = run.relations.iter().zip(columns).filter(|it| it.1.1);
        Self(
            violated
                .filter_map(|(it, (rows, _))| Some((key(&it.name)?, rows)))
                .collect(),
        )
    }

    /// A sample has no mutant of many small functions. Each of those gets its first equation that
    /// ran, with no kills.
    pub fn add_unmeasured(&mut self, groups: &[Group], run: &Run) {
        let ran = BTreeSet::from_iter(run.relations.iter().filter_map(|it| key(&it.name)));
        let exact = ran
            .into_iter()
            .filter(|it| !candidate(groups, *it).is_loose);
        let added = for_other_functions(groups, self.0.keys(), exact);
        self.0
            .extend(added.into_iter().map(|it| (it, BTreeSet::new())));
    }

    /// Returns, for each topic, a few candidates that kill all that its candidates kill.
    ///
    /// A sample may lack the mutants that only one relation kills. Each group then has its own
    /// choice, and each function keeps a relation.
    pub fn chosen(&self, groups: &[Group], is_sample: bool) -> Vec<Key> {
        let keys = Vec::from_iter(self.0.keys().copied());
        let mut by_topic: BTreeMap<_, [Vec<Key>; 2]> = BTreeMap::new();
        for &key in &keys {
            let topic = (&groups[key.0].topic, is_sample.then_some(key.0));
            by_topic.entry(topic).or_default()[usize::from(candidate(groups, key).is_loose)]
                .push(key);
        }
        let mut chosen = Vec::new();
        for [exact, loose] in by_topic.values() {
            // A claim that only gives a direction must add to what the equations kill.
            let exact = self.cover(exact);
            let loose = self.cover_beyond(&self.killed_by(&exact), loose);
            chosen.extend(exact.into_iter().chain(loose));
        }
        if is_sample {
            chosen.extend(for_other_functions(groups, chosen.iter(), keys.into_iter()));
        }
        chosen
    }

    /// Returns a few of `keys` that kill all that they kill. The best comes first.
    pub fn cover(&self, keys: &[Key]) -> Vec<Key> {
        self.cover_beyond(&BTreeSet::new(), keys)
    }

    /// The rows in `known` count as killed already.
    fn cover_beyond(&self, known: &BTreeSet<usize>, keys: &[Key]) -> Vec<Key> {
        let mut chosen = Vec::new();
        loop {
            let killed = &self.killed_by(&chosen) | known;
            let gain = |key: &Key| self.0[key].difference(&killed).count();
            // Among equal gains, `max_by_key` takes the last.
            match keys.iter().rev().max_by_key(|it| gain(it)) {
                Some(best) if gain(best) > 0 => chosen.push(*best),
                _ => break,
            }
        }
        // Later choices together may subsume an earlier one.
        for key in chosen.clone() {
            let others = Vec::from_iter(chosen.iter().copied().filter(|it| *it != key));
            if self.0[&key].is_subset(&(&self.killed_by(&others) | known)) {
                chosen = others;
            }
        }
        chosen
    }

    pub fn killed_by(&self, keys: &[Key]) -> BTreeSet<usize> {
        keys.iter().flat_map(|key| &self.0[key]).copied().collect()
    }
}

/// Gives those of `offered` that call a function which neither `held` nor an earlier one does.
fn for_other_functions<'k>(
    groups: &[Group],
    held: impl Iterator<Item = &'k Key>,
    offered: impl Iterator<Item = Key>,
) -> Vec<Key> {
    let functions = |key: &Key| &candidate(groups, *key).functions;
    let mut called = BTreeSet::from_iter(held.flat_map(functions));
    let calls_another = |key: &Key| {
        let before = called.len();
        called.extend(functions(key));
        called.len() > before
    };
    offered.filter(calls_another).collect()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::domain::Random;
    use crate::explore::Candidate;

    #[test]
    fn an_equation_is_kept_though_a_direction_kills_more() {
        let candidate = |is_loose| Candidate {
            is_loose,
            ..Candidate::default()
        };
        let candidates = [true, false, true].map(candidate).to_vec();
        let groups = [Group::new(String::new(), Default::default(), candidates)];
        let rows = [vec![0, 1, 2], vec![0, 1], vec![1]].map(BTreeSet::from_iter);
        let kills = Kills((0..).map(|at| (0, at)).zip(rows).collect());
        assert_eq!(kills.chosen(&groups, false), [(0, 1), (0, 0)]);
    }

    #[test]
    fn a_function_that_a_sample_misses_keeps_its_first_equation_that_ran() {
        let candidate = |(function, is_loose): (&str, bool)| Candidate {
            functions: BTreeSet::from([function.to_owned()]),
            is_loose,
            ..Candidate::default()
        };
        let all = [
            ("f", false),
            ("f", false),
            ("g", true),
            ("g", false),
            ("g", false),
            ("g", false),
        ];
        let groups = [Group::new(
            String::new(),
            Default::default(),
            all.map(candidate).to_vec(),
        )];
        let column = |at| morphrank_matrix::Relation {
            name: format!("0 {at}"),
            ..Default::default()
        };
        let run = Run {
            relations: [0, 1, 2, 4, 5].map(column).to_vec(),
            ..Run::default()
        };
        let mut kills = Kills([((0, 1), [0].into())].into());
        kills.add_unmeasured(&groups, &run);
        assert_eq!(kills.chosen(&groups, true), [(0, 1), (0, 4)]);
    }

    #[test]
    fn the_chosen_lose_no_kill_and_none_of_them_is_subsumed() {
        let mut random = Random::seed_from_u64(1);
        for _ in 0..300 {
            let mut rows = || (0..12).filter(|_| random.random_ratio(1, 4)).collect();
            let kills = Kills((0..8).map(|at| ((0, at), rows())).collect());
            let all = Vec::from_iter(kills.0.keys().copied());
            let chosen = kills.cover(&all);
            assert_eq!(kills.killed_by(&chosen), kills.killed_by(&all));
            for at in 0..chosen.len() {
                let others = [&chosen[..at], &chosen[at + 1..]].concat();
                assert_ne!(kills.killed_by(&others), kills.killed_by(&all));
            }
        }
    }
}
