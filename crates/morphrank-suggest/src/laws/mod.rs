//! Finds the further relations of one function that are tried on survivors: formulas, bounds, special inputs, and relations
//! between two functions. They say more about a function, and take longer to find and to review.

mod bounds;
mod equation;
mod partner;
mod properties;
mod regression;
mod special;
mod terms;
mod variants;

use morphrank_engine::Error;
use morphrank_harness::data::Data;

use self::equation::Question;
pub(crate) use self::partner::{may_be_partners, with_partner};
use self::properties::properties;
use self::special::specials;
use self::terms::{Measure, Term, Terms, measures};
pub(crate) use self::variants::variants;
use crate::change::changes;
use crate::domain::Domain;
use crate::edit::Edit;
use crate::expectation::{Case, agree};
use crate::explore::{Candidate, Explored, LEAST_CHANGED, Sources, cases_of, explore};
use crate::function::{Function, Shape};
use crate::probe::{Answer, Probe};

/// The output's change under these edits may depend on the input's length.
const EDITS_WITH_FORMULAS: [Edit; 6] = [
    Edit::Add,
    Edit::Multiply,
    Edit::Include,
    Edit::Prepend,
    Edit::Duplicate,
    Edit::DropFirst,
];

pub(crate) struct Law {
    pub candidate: Candidate,
    /// It says what a value is, and not only where it lies.
    pub is_exact: bool,
}

fn inputs_of(sources: &Sources) -> Vec<&[Data]> {
    sources.iter().map(|it| &it.0[..]).collect()
}

fn outputs_of(sources: &Sources) -> Vec<&Data> {
    sources.iter().map(|it| &it.1).collect()
}

/// Returns code that compares `$0` with a formula in `numbers`, each of which has its code and its
/// values. `target` is NaN where it has no value.
pub(crate) fn fitted(
    target: Vec<f64>,
    numbers: impl Iterator<Item = (String, Vec<f64>)>,
    output: &Shape,
) -> Option<String> {
    let mut terms = Terms::default();
    numbers.for_each(|(code, values)| terms.add_number(Term::new(code, values)));
    let target = &Measure {
        prefix: String::new(),
        term: Term::new("$0", target),
        optional: None,
    };
    Question {
        target,
        other: None,
        terms: &terms,
        output,
    }
    .equation()
}

/// Returns the laws of the probe's function alone.
pub(crate) fn laws(probe: &mut Probe<'_>, explored: &Explored) -> Result<Vec<Law>, Error> {
    on_each_domain(probe, explored, |search| {
        search.of_outputs();
        search.of_special_inputs("")?;
        search.of_edits(&explored.candidates)?;
        search.triangle()
    })
}

/// Explores a function as `init` does, which also tries the laws in which one of several sequences
/// is empty. Without them, a distance that is always 0 would obey all its relations.
pub(crate) fn explore_with_empty_inputs(probe: &mut Probe<'_>) -> Answer<Explored> {
    let mut found = explore(probe)?;
    if let Ok(explored) = &mut found {
        let laws = on_each_domain(probe, explored, |it| it.of_special_inputs("empty_in_"))?;
        (explored.candidates).extend(laws.into_iter().map(|it| it.candidate));
    }
    Ok(found)
}

fn on_each_domain(
    probe: &mut Probe<'_>,
    explored: &Explored,
    work: impl Fn(&mut Search<'_, '_>) -> Result<(), Error>,
) -> Result<Vec<Law>, Error> {
    let domains = [&explored.limits.widest, &explored.limits.modest];
    let mut found = Vec::new();
    for (at, (sources, domain)) in explored.sources.iter().zip(domains).enumerate() {
        if sources.len() < LEAST_CHANGED {
            continue;
        }
        let mut search = Search {
            function: probe.function,
            probe,
            sources,
            domain,
            is_narrow: at > 0,
            found: &mut found,
        };
        work(&mut search)?;
    }
    Ok(found)
}

struct Search<'a, 'p> {
    probe: &'a mut Probe<'p>,
    function: &'p Function,
    sources: &'a Sources,
    domain: &'a Domain,
    is_narrow: bool,
    found: &'a mut Vec<Law>,
}

impl Search<'_, '_> {
    /// A law that holds on the widest inputs is not added again for the narrow ones.
    fn add(&mut self, name: String, form: &Candidate, holds: String, is_exact: bool) {
        if self.found.iter().all(|it| it.candidate.name != name) {
            let candidate = Candidate {
                name,
                holds,
                is_narrow: self.is_narrow,
                ..form.clone()
            };
            self.found.push(Law {
                candidate,
                is_exact,
            });
        }
    }

    /// Adds what is true of each output, with no follow-up.
    fn of_outputs(&mut self) {
        let (function, form) = (self.function, &Candidate::default());
        let (inputs, outputs) = (inputs_of(self.sources), outputs_of(self.sources));
        let terms = &Terms::of(function, "x", &inputs);
        for target in &measures(function, "y", &outputs) {
            let question = Question {
                target,
                other: None,
                terms,
                output: &function.output,
            };
            if let Some(holds) = question.equation() {
                self.add(format!("{}formula", target.prefix), form, holds, true);
                continue;
            }
            for (word, holds) in question.bounds(&question.usual_limits()) {
                self.add(format!("{}{word}", target.prefix), form, holds, false);
            }
        }
        let cases = Vec::from_iter(inputs.into_iter().zip(outputs));
        for (name, holds) in properties(function, ["x", "y"], &cases) {
            self.add(name.to_owned(), form, holds, false);
        }
    }

    /// Tries those whose names start with `prefix`.
    fn of_special_inputs(&mut self, prefix: &str) -> Result<(), Error> {
        let function = self.function;
        for special in specials(function)
            .into_iter()
            .filter(|it| it.name.starts_with(prefix))
        {
            let made = |(x, y): &(Vec<Data>, Data)| Some(((special.make)(x)?, y.clone()));
            let made: Sources = self.sources.iter().filter_map(made).collect();
            if made.len() < LEAST_CHANGED {
                continue;
            }
            let Ok(outputs) = self.probe.outputs(made.iter().map(|it| &it.0))? else {
                continue;
            };
            let form = &Candidate {
                when: special.when,
                follow_up: special.follow_up,
                ..Candidate::default()
            };
            let (inputs, before) = (inputs_of(&made), outputs_of(&made));
            let mut pairs = outputs.iter().zip(&before);
            if pairs.all(|(a, b)| agree(a, b, &function.output, false)) {
                self.add(special.name, form, "close(y2, y)".to_owned(), true);
                continue;
            }
            let cases = Vec::from_iter(inputs.iter().copied().zip(&outputs));
            let terms = Terms::of(function, "x2", &inputs);
            let formulas = self.formulas(&terms, &before, &Vec::from_iter(&outputs));
            // The later properties are those that every output has, or weaker than the first.
            let property = properties(function, ["x2", "y2"], &cases)
                .into_iter()
                .next();
            let is_new = |name: &str| self.found.iter().all(|it| it.candidate.name != name);
            let property = property.filter(|it| formulas.is_empty() && is_new(it.0));
            if let Some((word, holds)) = property {
                self.add(format!("{}_{word}", special.name), form, holds, true);
            }
            for (prefix, holds) in formulas {
                self.add(format!("{prefix}{}", special.name), form, holds, true);
            }
        }
        Ok(())
    }

    /// Returns an equation for each measure of `y2` that has one, with the measure's prefix.
    fn formulas(&self, terms: &Terms, y: &[&Data], y2: &[&Data]) -> Vec<(String, String)> {
        let function = self.function;
        let pairs = (measures(function, "y2", y2).into_iter()).zip(measures(function, "y", y));
        let formula = |(target, other)| {
            let question = Question {
                target: &target,
                other: Some(&other),
                terms,
                output: &function.output,
            };
            let holds = question.equation()?;
            Some((target.prefix, holds))
        };
        pairs.filter_map(formula).collect()
    }

    /// `known` are the relations that `init` would try.
    fn of_edits(&mut self, known: &[Candidate]) -> Result<(), Error> {
        let function = self.function;
        for change in changes(function, self.domain) {
            let form = &Candidate {
                param: change.param_code(),
                when: change.when_code(),
                follow_up: change.follow_up_code(),
                ..Candidate::default()
            };
            let is_settled =
                |it: &Candidate| it.follow_up == form.follow_up && it.holds.starts_with("close");
            let Some(edit) = change.edit().filter(|it| EDITS_WITH_FORMULAS.contains(it)) else {
                continue;
            };
            if known.iter().any(is_settled) {
                continue;
            }
            let cases = cases_of(self.probe, &change, self.sources)?.unwrap_or_default();
            let column = |part: fn(&Case) -> &Data| Vec::from_iter(cases.iter().map(part));
            let inputs = Vec::from_iter(cases.iter().map(|it| &it.x[..]));
            let mut terms = Terms::of(function, "x", &inputs);
            if edit.takes_item() && change.item().is_number() {
                terms.add_number(Term::new("p.real()", cases.iter().map(|it| it.p.real())));
            }
            let formulas = self.formulas(&terms, &column(|it| &it.y), &column(|it| &it.y2));
            let steps = cases.iter().map(|it| (it.y2.real() - it.y.real()).abs());
            let is_count = matches!(function.output, Shape::Integer(_));
            if formulas.is_empty() && is_count && steps.fold(0.0, f64::max) == 1.0 {
                let name = format!("{}_moves_by_one_at_most", change.name);
                self.add(name, form, "y2.abs_diff(y) <= 1".to_owned(), false);
            }
            for (prefix, holds) in formulas {
                self.add(
                    format!("{prefix}{}_formula", change.name),
                    form,
                    holds,
                    true,
                );
            }
        }
        Ok(())
    }

    /// Adds the triangle inequality, if it holds and some detour is no longer than the direct way.
    fn triangle(&mut self) -> Result<(), Error> {
        let (function, sources) = (self.function, self.sources);
        let is_pair = matches!(&function.inputs[..], [a, b] if a.shape == b.shape);
        if !is_pair || !function.output.is_number() {
            return Ok(());
        }
        let mut legs = Vec::new();
        for (x, _) in sources {
            let via = self.domain.draw(function, &mut self.probe.random).remove(0);
            legs.extend([vec![x[0].clone(), via.clone()], vec![via, x[1].clone()]]);
        }
        let outputs = self.probe.outputs(legs.iter())?.unwrap_or_default();
        let detours = outputs
            .chunks(2)
            .map(|it| Data::Float(it[0].real() + it[1].real()));
        let pairs = Vec::from_iter(detours.zip(outputs_of(sources)));
        let holds = pairs
            .iter()
            .all(|it| agree(&it.0, it.1, &function.output, true));
        if holds
            && pairs
                .iter()
                .any(|it| agree(&it.0, it.1, &function.output, false))
        {
            let form = &Candidate {
                param: Some(self.domain.code(function)),
                follow_up: "(x.0, p.0)".to_owned(),
                second_follow_up: Some("(p.0, x.1)".to_owned()),
                ..Candidate::default()
            };
            let code = "at_most(y.real(), y2.real() + y3.real())".to_owned();
            self.add("triangle_inequality".to_owned(), form, code, false);
        }
        Ok(())
    }
}
