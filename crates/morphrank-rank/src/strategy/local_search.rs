//! Starts from greedy, and moves relations forward until no such move raises the training APFD.

use super::greedy;
use crate::pool::Training;

pub(super) fn order(training: &Training) -> Vec<u32> {
    let mut search = Search::new(training, greedy::order(training));
    let mut improved = true;
    while improved {
        improved = false;
        for from in 1..search.order.len() {
            if let Some(to) = search.best_move(from) {
                search.apply(from, to);
                improved = true;
            }
        }
    }
    search.order
}

struct Search<'a> {
    training: &'a Training<'a>,
    order: Vec<u32>,
    /// By mutant, the index in `order` of its first killer; past the end if it has none.
    first: Vec<usize>,
    /// By index in `order`, how many mutants are first killed there. Ends with the last such index.
    new_kills: Vec<i64>,
}

impl<'a> Search<'a> {
    fn new(training: &'a Training, order: Vec<u32>) -> Self {
        let mut first = vec![usize::MAX; training.killers.len()];
        for (index, &relation) in order.iter().enumerate().rev() {
            for &mutant in training.kills.row(relation as usize) {
                first[mutant as usize] = index;
            }
        }
        let new_kills = count_by_index(&first);
        Self {
            training,
            order,
            first,
            new_kills,
        }
    }

    fn kills_at(&self, index: usize) -> &'a [u32] {
        self.training.kills.row(self.order[index] as usize)
    }

    /// The earlier index at which the relation at `from` most lowers the sum of first kills.
    fn best_move(&self, from: usize) -> Option<usize> {
        let end = from.min(self.new_kills.len());
        let mut own = vec![0; end + 1];
        for &mutant in self.kills_at(from) {
            own[self.first[mutant as usize]] += 1;
        }
        // Each step forward gains one for every mutant taken over so far, and loses one for
        // every mutant that only the overtaken relation kills.
        let (mut taken, mut change, mut best) = (own[end], 0, (0, None));
        for to in (0..end).rev() {
            change += self.new_kills[to] - own[to] - taken;
            taken += own[to];
            if change < best.0 {
                best = (change, Some(to));
            }
        }
        best.1
    }

    fn apply(&mut self, from: usize, to: usize) {
        for first in self
            .first
            .iter_mut()
            .filter(|first| (to..from).contains(*first))
        {
            *first += 1;
        }
        for &mutant in self.kills_at(from) {
            self.first[mutant as usize] = self.first[mutant as usize].min(to);
        }
        self.order[to..=from].rotate_right(1);
        self.new_kills = count_by_index(&self.first);
    }
}

fn count_by_index(first: &[usize]) -> Vec<i64> {
    let killed = || first.iter().copied().filter(|&index| index != usize::MAX);
    let mut counts = vec![0; killed().max().map_or(0, |last| last + 1)];
    for index in killed() {
        counts[index] += 1;
    }
    counts
}
