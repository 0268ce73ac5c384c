//! The `[[oracle]]` tables of a config: relations whose check is a learned model.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use morphrank_learn::forest::Model;
use morphrank_learn::regression::{fewest_cases, fewest_samples, most_alarms};
use serde::Deserialize;
use toml::Spanned;

use super::config::{Names, Text};
use super::reader::Reader;
use super::study::{Relation, Snippet, Study};
use crate::Result;

const DEFAULT_FALSE_ALARMS: f64 = 0.002;
const DEFAULT_SAMPLES: u32 = 10_000;
const DEFAULT_MIN_R_SQUARED: f64 = 0.9;
const MAX_SAMPLES: u32 = 1_000_000;
const MAX_FEATURES: usize = 20;
/// Several, because `when` may reject some.
const SPARES_PER_ALARM: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    #[serde(alias = "RMO")]
    Rmo,
    #[serde(alias = "MRMO")]
    Mrmo,
    Classifier,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Written {
    pub name: Text,
    pub subject: Spanned<Names>,
    kind: Kind,
    false_alarms: Option<Spanned<f64>>,
    samples: Option<Spanned<u32>>,
    features: Option<Spanned<Names>>,
    output: Option<Text>,
    vary: Option<Text>,
    min_r2: Option<Spanned<f64>>,
    model: Option<Text>,
}

#[derive(Clone, Debug)]
pub struct Oracle {
    pub(crate) kind: Kind,
    pub(crate) samples: u32,
    pub(crate) min_r_squared: f64,
    pub(crate) features: Vec<Snippet>,
    pub(crate) output: Snippet,
    pub(crate) vary: Option<Snippet>,
    /// Of a classifier.
    pub(crate) forest: Option<Arc<Model>>,
}

impl Oracle {
    /// All that a fitted model depends on, apart from the program and the helpers.
    pub(crate) fn definition(&self, input: &Snippet, false_alarms: f64) -> String {
        let code = |it: &Snippet| it.code.split_whitespace().collect::<Vec<_>>().join(" ");
        let subject = match &self.forest {
            Some(model) => format!("trees {:016x}", morphrank_mutate::hash(&model.to_json())),
            None => {
                let features: Vec<String> = self.features.iter().map(code).collect();
                format!("{} on {}", code(&self.output), features.join(", "))
            }
        };
        let (kind, input) = (self.kind, code(input));
        format!("{kind:?} of {subject}; inputs {input}; false alarms {false_alarms}")
    }
}

impl Reader<'_> {
    pub(super) fn false_alarms(&self, given: &Option<Spanned<f64>>) -> Result<Option<f64>> {
        let rule = "`false_alarms` must be a share from 0.00001 to 0.25, such as 0.002";
        let rate = self.number(given, 1e-5..=0.25, 0.0, rule)?;
        Ok(given.as_ref().map(|_| rate))
    }

    pub(super) fn oracle(&self, written: &Written, beside: &Path) -> Result<Relation> {
        let head = self.snippet(&written.name);
        let is_classifier = written.kind == Kind::Classifier;
        self.check_keys(written)?;
        let features = written.features.iter().flat_map(|list| {
            let all = list.get_ref().all().iter().take(MAX_FEATURES + 1);
            all.map(|code| self.snippet_in(list.span(), code))
        });
        let features: Vec<Snippet> = features.collect();
        if !is_classifier && !(1..=MAX_FEATURES).contains(&features.len()) {
            let rule = format!(
                "this oracle needs 1 to {MAX_FEATURES} `features` of the input, such as [\"x.len()\"]"
            );
            return Err(self.error(written.name.span(), &rule));
        }
        let rate = self.false_alarms(&written.false_alarms)?;
        let rate = rate.unwrap_or(DEFAULT_FALSE_ALARMS);
        let fewest = if is_classifier {
            fewest_cases(rate)
        } else {
            fewest_samples(rate)
        } as u32;
        let samples_rule =
            format!("at this false-alarm rate, `samples` must be from {fewest} to {MAX_SAMPLES}");
        let oracle = Oracle {
            kind: written.kind,
            samples: self.number(
                &written.samples,
                fewest..=MAX_SAMPLES,
                DEFAULT_SAMPLES.max(fewest),
                &samples_rule,
            )?,
            min_r_squared: self.number(
                &written.min_r2,
                0.0..=1.0,
                DEFAULT_MIN_R_SQUARED,
                "`min_r2` must be from 0 to 1",
            )?,
            features,
            output: match &written.output {
                Some(output) => self.snippet(output),
                None => Snippet {
                    code: "y".to_owned(),
                    ..head.clone()
                },
            },
            vary: written.vary.as_ref().map(|it| self.snippet(it)),
            forest: written
                .model
                .as_ref()
                .map(|it| self.forest(it, beside))
                .transpose()?,
        };
        Ok(Relation {
            name: self.name(&written.name)?,
            tolerate: 0.0,
            false_alarms: Some(rate),
            oracle: Some(oracle),
            param: None,
            when: None,
            follow_ups: Vec::new(),
            call: None,
            holds: head,
        })
    }

    fn check_keys(&self, written: &Written) -> Result<()> {
        let is_classifier = written.kind == Kind::Classifier;
        let keys = [
            (
                "features",
                written.features.as_ref().map(Spanned::span),
                !is_classifier,
            ),
            (
                "output",
                written.output.as_ref().map(Spanned::span),
                !is_classifier,
            ),
            (
                "min_r2",
                written.min_r2.as_ref().map(Spanned::span),
                !is_classifier,
            ),
            (
                "vary",
                written.vary.as_ref().map(Spanned::span),
                written.kind == Kind::Rmo,
            ),
            (
                "model",
                written.model.as_ref().map(Spanned::span),
                is_classifier,
            ),
        ];
        for (key, span, applies) in keys {
            if let Some(span) = span.filter(|_| !applies) {
                let problem = format!("an oracle of this `kind` has no use for `{key}`; remove it");
                return Err(self.error(span, &problem));
            }
        }
        if is_classifier && written.model.is_none() {
            let problem =
                "a classifier needs `model`: the model.json that `morphrank classify` wrote";
            return Err(self.error(written.name.span(), problem));
        }
        Ok(())
    }

    fn forest(&self, name: &Text, beside: &Path) -> Result<Arc<Model>> {
        let model = crate::classify::read_model(&beside.join(name.get_ref()));
        let model = model.map_err(|error| self.error(name.span(), &error.to_string()))?;
        Ok(Arc::new(model))
    }
}

impl Study {
    pub(super) fn forests(&self) -> impl Iterator<Item = &Model> {
        let relations = self.subjects.iter().flat_map(|it| &it.relations);
        relations.filter_map(|it| it.oracle.as_ref()?.forest.as_deref())
    }

    /// The counters that the classifiers read, sorted. An instrumented build numbers them so.
    pub(crate) fn counters(&self) -> Vec<&str> {
        let names: BTreeSet<&str> = self
            .forests()
            .flat_map(|it| &it.counters)
            .map(String::as_str)
            .collect();
        names.into_iter().collect()
    }

    /// The inputs that are drawn for a relation: its cases, and spares to replace false alarms.
    pub(crate) fn drawn_for(&self, relation: &Relation) -> u32 {
        let alarms = relation
            .false_alarms
            .map(|rate| most_alarms(self.cases, rate));
        self.cases + SPARES_PER_ALARM * alarms.unwrap_or(0)
    }
}
