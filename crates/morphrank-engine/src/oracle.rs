//! Fits a learned oracle on the unmutated program, and measures any relation's false alarms.

use std::ops::Range;
use std::sync::OnceLock;

use morphrank_harness::protocol::{Order, Reply, Set, Task};
use morphrank_learn::regression::{self, Curve, Fit, Observation, Options};
use morphrank_matrix::{FalseAlarms, FittedOracle, Plot, RunInfo};

use crate::cells::{Answer, Binaries, Ending, Request, Worker};
use crate::column::Column;
use crate::declared::{Kind, Oracle, Relation, Subject};
use crate::suite::{Declared, Test};
use crate::{Error, Result};

/// Each order has the time limit of one cell, so many cases are given in parts.
const CASES_AT_ONCE: u32 = 1000;
const PLOTTED_POINTS: usize = 200;
/// A classifier never objects to an execution that it takes to have passed.
const LEAST_CHANCE: f64 = 0.5;

/// An oracle on one subject.
pub(crate) struct Learned {
    pub oracle: Oracle,
    pub definition: String,
    /// Set by the unmutated run, or before it from a saved model.
    pub fitted: OnceLock<FittedOracle>,
}

/// Gives orders for one declared relation.
pub(crate) struct Asker<'a, 'w> {
    pub worker: &'a mut Worker<'w>,
    pub binaries: &'a Binaries,
    pub test: &'a Test,
    pub declared: &'a Declared,
    pub request: &'a Request,
}

/// An ending other than success, in words that follow the relation's name.
pub(crate) struct Refusal {
    pub reason: String,
    pub is_out_of_time: bool,
}

impl Declared {
    pub fn order(&self, task: Task, cases: Set) -> Order {
        Order {
            task,
            relation: self.relation,
            fuel: 0,
            cases,
            model: self.fitted().map(|it| it.model.clone()).unwrap_or_default(),
        }
    }

    pub fn fitted(&self) -> Option<&FittedOracle> {
        self.learned.as_ref()?.fitted.get()
    }
}

impl Asker<'_, '_> {
    pub fn ask(&mut self, task: Task, cases: impl IntoIterator<Item = u32>) -> Result<Answer> {
        let order = self.declared.order(task, cases.into_iter().collect());
        self.worker
            .ask(self.binaries, self.test, self.request, order)
    }

    fn ask_many(
        &mut self,
        task: Task,
        count: u32,
    ) -> Result<std::result::Result<Vec<Reply>, Refusal>> {
        let part = |start: u32| -> Range<u32> { start..count.min(start + CASES_AT_ONCE) };
        let mut replies = Vec::new();
        for cases in (0..count).step_by(CASES_AT_ONCE as usize).map(part) {
            let answer = self.ask(task, cases)?;
            if answer.ending != Ending::Passed {
                let cause = answer.values().map(|it| indented(&it));
                let cause = cause.unwrap_or_else(|| format!(" {}", answer.ending.describe()));
                return Ok(Err(Refusal {
                    reason: format!("fails on the unmutated program:{cause}"),
                    is_out_of_time: answer.ending == Ending::OutOfTime,
                }));
            }
            replies.extend(answer.replies);
        }
        Ok(Ok(replies))
    }

    /// Does nothing unless the relation is an oracle that has no model yet.
    pub fn fit(&mut self) -> Result<Option<Refusal>> {
        let Declared {
            learned,
            subject,
            false_alarms,
            ..
        } = self.declared;
        let unfitted = learned.as_ref().filter(|it| it.fitted.get().is_none());
        let Some((learned, rate)) = unfitted.zip(*false_alarms) else {
            return Ok(None);
        };
        let replies = match self.ask_many(Task::Observe, learned.oracle.samples)? {
            Ok(replies) => replies,
            Err(refusal) => return Ok(Some(refusal)),
        };
        let observed = replies.into_iter().filter_map(|reply| match reply {
            Reply::Observed(seen) => Some(seen),
            _ => None,
        });
        let named = FittedOracle {
            name: self.test.name.clone(),
            subject: subject.clone(),
            definition: learned.definition.clone(),
            ..FittedOracle::default()
        };
        let cases: Vec<Vec<Observation>> = observed.collect();
        let fitted = match learned.oracle.kind {
            Kind::Classifier => calibrate(named, &cases, rate),
            Kind::Rmo | Kind::Mrmo => regress(named, &cases, &learned.oracle, rate),
        };
        let refusal = |cause: String| Refusal {
            reason: format!("is refused: {cause}"),
            is_out_of_time: false,
        };
        let keep = |fitted| learned.fitted.get_or_init(|| fitted);
        Ok(fitted.map(keep).err().map(refusal))
    }

    /// How many of `count` new inputs the relation fails on, and how many it accepts.
    pub fn false_alarms(&mut self, count: u32) -> Result<std::result::Result<(u32, u32), Refusal>> {
        let add = |(alarms, inputs), reply| match reply {
            Reply::Failing(cases) => (alarms + cases.count(), inputs),
            Reply::Accepted(cases) => (alarms, inputs + cases.count()),
            _ => (alarms, inputs),
        };
        let replies = self.ask_many(Task::Afresh, count)?;
        Ok(replies.map(|it| it.into_iter().fold((0, 0), add)))
    }

    /// What evolving `inputs` inputs finds, if the relation is an RMO.
    pub fn search(&mut self, inputs: u32) -> Result<Option<String>> {
        let is_rmo = |it: &Learned| it.oracle.kind == Kind::Rmo;
        if inputs == 0 || !self.declared.learned.as_ref().is_some_and(is_rmo) {
            return Ok(None);
        }
        let answer = self.ask(Task::Search, 0..inputs)?;
        let furthest = answer.replies.iter().rev().find_map(|reply| match reply {
            Reply::Furthest { text, .. } => Some(indented(text)),
            _ => None,
        });
        let head = match answer.ending {
            Ending::Passed => format!("the furthest from the model of {inputs} evolved inputs"),
            other => format!(
                "the search stopped ({}); the furthest until then",
                other.describe()
            ),
        };
        Ok(Some(format!(
            "{head}:{}",
            furthest.unwrap_or_else(|| " none".to_owned())
        )))
    }
}

/// Gives an oracle its saved model, or says why there is none.
pub(crate) fn restore(test: &Test, saved: &[FittedOracle]) -> Result<Option<String>> {
    let Some((learned, subject)) = test
        .declared
        .as_ref()
        .and_then(|it| Some((it.learned.as_ref()?, &it.subject)))
    else {
        return Ok(None);
    };
    let cause = match saved
        .iter()
        .find(|it| it.name == test.name && it.subject == *subject)
    {
        None => "no model is saved",
        Some(model) if model.definition != learned.definition => "its declaration has changed",
        Some(model) if learned.can_read(model) => {
            learned.fitted.get_or_init(|| model.clone());
            return Ok(None);
        }
        Some(_) => {
            return Err(Error::Input(format!(
                "the saved model of {} is damaged; fit it again with --refit",
                test.label()
            )));
        }
    };
    Ok(Some(format!(
        "{cause}, so it was fitted on this version, and can show no change"
    )))
}

/// Notes the models and the false alarms of a run's columns.
pub(crate) fn describe(info: &mut RunInfo, columns: &[Column]) {
    let declared = columns.iter().filter_map(|it| it.test.declared.as_ref());
    info.oracles = declared.filter_map(Declared::fitted).cloned().collect();
    let false_alarms = |column: &Column| {
        let (alarms, inputs) = column.cases.as_ref()?.false_alarms;
        Some(FalseAlarms {
            relation: column.test.name.clone(),
            subject: column.test.declared.as_ref()?.subject.clone(),
            alarms,
            inputs,
        })
    };
    info.false_alarms = columns.iter().filter_map(false_alarms).collect();
}

pub(crate) fn indented(text: &str) -> String {
    text.lines().map(|it| format!("\n      {it}")).collect()
}

fn calibrate(
    named: FittedOracle,
    cases: &[Vec<Observation>],
    rate: f64,
) -> std::result::Result<FittedOracle, String> {
    let chances = cases.iter().flatten().map(|it| it.output).collect();
    let threshold = regression::threshold(chances, rate).filter(|&it| it < 1.0);
    let threshold = threshold.ok_or(
        "the forest is certain that too many correct executions fail; \
         train it on more mutants, or raise `false_alarms`",
    )?;
    Ok(FittedOracle {
        form: "random forest".to_owned(),
        model: format!("{:e}", threshold.max(LEAST_CHANCE)),
        ..named
    })
}

fn regress(
    named: FittedOracle,
    cases: &[Vec<Observation>],
    oracle: &Oracle,
    false_alarms: f64,
) -> std::result::Result<FittedOracle, String> {
    let features: Vec<String> = oracle
        .features
        .iter()
        .map(|it| it.code.trim().to_owned())
        .collect();
    let options = Options {
        features: &features,
        false_alarms,
        min_r_squared: oracle.min_r_squared,
    };
    let fit = regression::fit(cases, &options).map_err(|unfit| unfit.to_string())?;
    Ok(FittedOracle {
        plot: (oracle.kind == Kind::Rmo).then(|| plot(&fit, cases, &features)),
        r_squared: Some(fit.r_squared),
        model: format!("{:e}; {}", fit.threshold, fit.curve),
        form: fit.form,
        ..named
    })
}

/// Of the last cases, which the curve was not fitted to.
fn plot(fit: &Fit, cases: &[Vec<Observation>], features: &[String]) -> Plot {
    let feature = features.first().filter(|_| features.len() == 1).cloned();
    let point = |seen: &Observation| {
        let [low, centre, high] = fit.curve.band(&seen.features, fit.threshold)?;
        let across = feature.as_ref().map_or(centre, |_| seen.features[0]);
        let point = [across, seen.output, low, centre, high].map(|it| it as f32);
        point.iter().all(|it| it.is_finite()).then_some(point)
    };
    let last = cases
        .iter()
        .rev()
        .flatten()
        .take(PLOTTED_POINTS.min(cases.len() / 2));
    let mut points: Vec<[f32; 5]> = last.filter_map(point).collect();
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    Plot {
        feature,
        logarithmic: fit.curve.logarithmic,
        points,
    }
}

impl Learned {
    pub fn of(subject: &Subject, relation: &Relation) -> Option<Self> {
        let oracle = relation.oracle.clone()?;
        Some(Self {
            definition: oracle.definition(&subject.input, relation.false_alarms?),
            oracle,
            fitted: OnceLock::new(),
        })
    }

    /// Whether the harness could judge by this saved model: it would pass over one that it cannot read.
    fn can_read(&self, saved: &FittedOracle) -> bool {
        let (threshold, curve) = saved.model.split_once(';').unwrap_or((&saved.model, ""));
        let fits = |curve: Curve| curve.features.len() == self.oracle.features.len();
        threshold.parse::<f64>().is_ok_and(f64::is_finite)
            && (self.oracle.kind == Kind::Classifier || curve.parse().is_ok_and(fits))
    }
}
