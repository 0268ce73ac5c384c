//! Works out the inputs on which a function is defined: it finds a narrow set, and widens that.

use morphrank_engine::Error;
use morphrank_harness::data::Data;

use crate::domain::{Domain, Level, has_lengths, is_series};
use crate::function::{Function, Shape};
use crate::probe::{Answer, Probe, Problem};

/// A few cases go first, because most sets that fail do so at once.
const BATCHES: [usize; 2] = [24, 400];
const FIRST_SHORTEST: usize = 4;
const MAX_STARTS: usize = 48;
const MAX_SLOW_STARTS: usize = 3;
/// One input in this many must give `Some`.
const RAREST_SOME: usize = 20;
/// A set that does better than this is not widened below it, since relations hold by chance on `None`.
const RARE_SOME: usize = 8;

pub(crate) struct Limits {
    pub widest: Domain,
    /// The function is also defined on this narrower set. Where it can, the set has numbers from 1
    /// up, and sequences that are not nearly empty.
    pub modest: Domain,
    /// These sentences say what happens beyond the widest set.
    pub notes: Vec<String>,
}

pub(crate) fn limits(probe: &mut Probe<'_>) -> Answer<Limits> {
    let (start, rarity) = match start(probe)? {
        Ok(start) => start,
        Err(problem) => return Ok(Err(problem)),
    };
    probe.tighten_time_limit();
    let mut search = Search {
        rarity,
        probe,
        domain: start,
        faults: Vec::new(),
    };
    search.widen()?;
    let note = |(problem, causes): &(Problem, Vec<String>)| {
        format!("With {} it {problem}.", causes.join(", or "))
    };
    let (widest, notes) = (
        search.domain.clone(),
        search.faults.iter().map(note).collect(),
    );
    search.moderate()?;
    Ok(Ok(Limits {
        widest,
        modest: search.domain,
        notes,
    }))
}

/// Draws inputs, and gives them with their outputs.
pub(crate) fn sample(
    probe: &mut Probe<'_>,
    domain: &Domain,
    count: usize,
) -> Answer<Vec<(Vec<Data>, Data)>> {
    let draw = |_| domain.draw(probe.function, &mut probe.random);
    let inputs = Vec::from_iter((0..count).map(draw));
    let outputs = probe.outputs(inputs.iter())?;
    Ok(outputs.map(|outputs| inputs.into_iter().zip(outputs).collect()))
}

fn problem_in(
    probe: &mut Probe<'_>,
    domain: &Domain,
    rarity: usize,
) -> Result<Option<Problem>, Error> {
    let mut cases = Vec::new();
    for count in BATCHES {
        match sample(probe, domain, count)? {
            Ok(more) => cases = more,
            Err(problem) => return Ok(Some(problem)),
        }
    }
    let filled = cases.iter().filter(|it| !it.1.items().is_empty()).count();
    if matches!(probe.function.output, Shape::Optional(_)) && filled * rarity < cases.len() {
        return Ok(Some(Problem::MostlyEmpty));
    }
    Ok((cases.iter().all(|it| it.1 == cases[0].1)).then_some(Problem::Constant))
}

/// Returns narrow sets to begin with, the likeliest first.
fn starts(function: &Function) -> Vec<Domain> {
    let inputs = &function.inputs;
    let is_pair =
        |&at: &usize| inputs[at].shape.is_number() && inputs[at].shape == inputs[at - 1].shape;
    let pairs = (1..inputs.len()).filter(is_pair);
    let orders = pairs.flat_map(|at| [Some((at - 1, at)), Some((at, at - 1))]);
    let orders = Vec::from_iter([None].into_iter().chain(orders));
    let mut masks = Vec::from_iter(0..1_u32 << inputs.len());
    // The masks that treat most inputs alike come first.
    masks.sort_by_key(|it| it.count_ones().min(inputs.len() as u32 - it.count_ones()));
    let domain = |mask: u32, ordered: Option<(usize, usize)>| {
        let level = |at: usize| match mask >> at & 1 {
            0 => Level::MODEST,
            _ => Level::NARROWEST,
        };
        Domain {
            levels: (0..inputs.len()).map(level).collect(),
            shortest: vec![FIRST_SHORTEST; inputs.len()],
            sorted: inputs.iter().map(|it| is_series(&it.shape)).collect(),
            same_length: has_lengths(function),
            varied: inputs.iter().any(|it| is_series(&it.shape)),
            ordered,
        }
    };
    let all = masks.into_iter();
    let all = all.flat_map(|mask| orders.iter().map(move |&ordered| domain(mask, ordered)));
    let mut starts: Vec<Domain> = Vec::new();
    for start in all {
        let is_new = starts
            .iter()
            .all(|it| it.code(function) != start.code(function));
        starts.extend((is_new && starts.len() < MAX_STARTS).then_some(start));
    }
    starts
}

/// Gives the set to begin with, and how rare `Some` may become.
fn start(probe: &mut Probe<'_>) -> Answer<(Domain, usize)> {
    let (mut problems, mut sparse, mut unvarying) = (Vec::new(), None, None);
    let is_optional = matches!(probe.function.output, Shape::Optional(_));
    for domain in starts(probe.function) {
        match problem_in(probe, &domain, RAREST_SOME)? {
            None if is_optional && problem_in(probe, &domain, RARE_SOME)?.is_some() => {
                sparse = sparse.or(Some(domain))
            }
            None => return Ok(Ok((domain, RARE_SOME))),
            // The function may do more on a wider set.
            Some(Problem::Constant | Problem::MostlyEmpty) if unvarying.is_none() => {
                unvarying = Some(domain)
            }
            Some(problem) => problems.push(problem),
        }
        if problems
            .iter()
            .filter(|it| **it == Problem::TooSlow)
            .count()
            == MAX_SLOW_STARTS
        {
            break;
        }
    }
    let best = sparse.or(unvarying).map(|it| (it, RAREST_SOME));
    Ok(best.ok_or_else(|| problems.swap_remove(0)))
}

/// Returns the problem, if any, that makes the function unfit for relations on the set that the
/// search ended with.
pub(crate) fn final_problem(
    probe: &mut Probe<'_>,
    domain: &Domain,
) -> Result<Option<Problem>, Error> {
    let once =
        Vec::from_iter((0..BATCHES[0]).map(|_| domain.draw(probe.function, &mut probe.random)));
    match probe.outputs(once.iter().chain(&once))? {
        Ok(outputs) if outputs[..once.len()] != outputs[once.len()..] => {
            Ok(Some(Problem::Unrepeatable))
        }
        _ => problem_in(probe, domain, RAREST_SOME),
    }
}

struct Search<'a, 'p> {
    probe: &'a mut Probe<'p>,
    domain: Domain,
    /// One input in this many must give `Some`.
    rarity: usize,
    /// This lists each problem, and the inputs that cause it.
    faults: Vec<(Problem, Vec<String>)>,
}

impl Search<'_, '_> {
    /// Takes the first of `count` changes with which the function is defined. If one fails, `what`
    /// describes the inputs that it would have let in.
    fn adopt(
        &mut self,
        what: &str,
        count: usize,
        change: impl Fn(&mut Domain, usize),
    ) -> Result<(), Error> {
        let function = self.probe.function;
        let (mut tried, mut last_fault) = (Vec::new(), None);
        for option in 0..count {
            let mut changed = self.domain.clone();
            change(&mut changed, option);
            let code = changed.code(function);
            if code == self.domain.code(function) {
                self.domain = changed;
                break;
            } else if tried.contains(&code) {
                continue;
            }
            tried.push(code);
            let mut problem = problem_in(self.probe, &changed, self.rarity)?;
            // A change that harms nothing is taken, even if the outputs still hardly vary.
            if matches!(problem, Some(Problem::Constant | Problem::MostlyEmpty))
                && problem_in(self.probe, &self.domain, RAREST_SOME)?.is_some()
            {
                problem = None;
            }
            match problem {
                None => {
                    self.domain = changed;
                    break;
                }
                fault => last_fault = fault,
            }
        }
        match self
            .faults
            .iter_mut()
            .find(|it| Some(&it.0) == last_fault.as_ref())
        {
            Some((_, causes)) if causes.iter().any(|it| it == what) => {}
            Some((_, causes)) => causes.push(what.to_owned()),
            None => self
                .faults
                .extend(last_fault.map(|it| (it, vec![what.to_owned()]))),
        }
        Ok(())
    }

    fn widen(&mut self) -> Result<(), Error> {
        let inputs = &self.probe.function.inputs;
        for (at, input) in inputs.iter().enumerate() {
            // Most functions that need sorted input do not check for it.
            if !input.name.contains("sorted") || input.name.contains("unsorted") {
                let what = format!("`{}` unsorted", input.name);
                self.adopt(&what, 1, |it, _| it.sorted[at] = false)?;
            }
        }
        self.adopt("the arguments in another order", 1, |it, _| {
            it.ordered = None
        })?;
        self.adopt("all elements equal", 1, |it, _| it.varied = false)?;
        self.adopt("lengths that differ", 1, |it, _| it.same_length = false)?;
        if self.domain.same_length {
            self.adopt("fewer elements", FIRST_SHORTEST, |it, length| {
                it.shortest.fill(length)
            })?;
        }
        for (at, input) in inputs.iter().enumerate() {
            if !self.domain.same_length {
                let what = format!("a shorter `{}`", input.name);
                self.adopt(&what, FIRST_SHORTEST, |it, length| it.shortest[at] = length)?;
            }
        }
        for (at, input) in inputs.iter().enumerate() {
            let (what, now) = (
                format!("a wider range of `{}`", input.name),
                self.domain.levels[at],
            );
            self.adopt(&what, now.integer, |it, level| {
                it.levels[at].integer = level
            })?;
            self.adopt(&what, now.float, |it, level| it.levels[at].float = level)?;
            self.adopt(&what, now.alphabet, |it, level| {
                it.levels[at].alphabet = level
            })?;
        }
        Ok(())
    }

    fn moderate(&mut self) -> Result<(), Error> {
        let function = self.probe.function;
        let narrow = |it: &mut Domain, at: usize| {
            it.levels[at] = Level::MODEST;
            it.shortest[at] = it.shortest[at].max(2);
        };
        self.adopt("", 1, |it, _| {
            (0..function.inputs.len()).for_each(|at| narrow(it, at));
            it.same_length = has_lengths(function);
        })?;
        (0..function.inputs.len()).try_for_each(|at| self.adopt("", 1, |it, _| narrow(it, at)))
    }
}
