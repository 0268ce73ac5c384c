//! Writes subjects as Rust, and remembers which of the user's lines each line came from.

use morphrank_mutate::RUNTIME_CRATE;

use super::oracles::{Kind, Oracle};
use super::snippet::Prepared;
use super::study::{Relation, Snippet, Study, Subject};
use crate::Result;

/// How the name of each subject's test begins.
pub(crate) const TEST_PREFIX: &str = "morphrank_subject_";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Config(usize),
    Helpers(usize),
    Generated,
}

#[derive(Default)]
pub(crate) struct Generated {
    pub text: String,
    /// One for each line.
    pub origins: Vec<Origin>,
}

/// The subjects with these numbers. With `crate_name`, they go inside that crate, in a child of
/// the module whose items they need.
pub(crate) fn generate(
    study: &Study,
    subjects: &[usize],
    crate_name: Option<&str>,
) -> Result<Generated> {
    let mut writer = Writer {
        study,
        output: Generated::default(),
    };
    let helpers = study.helpers.iter().flat_map(|(_, text)| text.lines());
    helpers
        .zip(1..)
        .for_each(|(line, number)| writer.line(line, Origin::Helpers(number)));
    // `self::` and `extern crate` make the same text work in every edition.
    let imports =
        "extern crate morphrank_harness; use self::morphrank_harness::{prelude::*, proptest};";
    writer.line(imports, Origin::Generated);
    if let Some(name) = crate_name {
        writer.line(
            &format!("extern crate std; use crate as {name};"),
            Origin::Generated,
        );
    }
    for &number in subjects {
        writer.subject(number, &study.subjects[number], crate_name.is_some())?;
    }
    Ok(writer.output)
}

struct Writer<'a> {
    study: &'a Study,
    output: Generated,
}

/// A variable, and the code that gives its value.
type Binding = (String, String);

fn binding(name: &str, value: &str) -> Binding {
    (name.to_owned(), value.to_owned())
}

impl Writer<'_> {
    fn line(&mut self, text: &str, origin: Origin) {
        self.output.text.extend([text, "\n"]);
        self.output.origins.push(origin);
    }

    fn subject(&mut self, number: usize, subject: &Subject, is_inside: bool) -> Result<()> {
        let (name, (relative, absolute)) = (&subject.name, self.study.tolerance);
        let scope = if is_inside { "use super::*;" } else { "" };
        let head = format!(
            "#[test] fn {TEST_PREFIX}{number}() {{ {scope} morphrank_harness::set_tolerance({relative:?}, {absolute:?}); \
             let mut declared = morphrank_harness::Subject::new({name:?}, || Strategy::boxed("
        );
        self.snippet(&head, &subject.input, &[], "),")?;
        self.snippet("|given|", &subject.call, &[binding("x", "given")], ");")?;
        let abilities = "declared.outputs(|y| morphrank_harness::probe!(y, morphrank_copy()), |y| morphrank_harness::probe!(y, morphrank_show()));";
        self.line(abilities, Origin::Config(subject.call.line));
        subject
            .relations
            .iter()
            .try_for_each(|relation| match &relation.oracle {
                Some(oracle) => self.oracle(&relation.name, oracle),
                None => self.relation(relation),
            })?;
        let functions = ["serve", "begin_case", "fuel_used", "swap_arm", "take_reach"];
        let functions = functions
            .map(|it| format!("{it}: {RUNTIME_CRATE}::cases::{it}"))
            .join(", ");
        let functions = format!("{functions}, listen: {RUNTIME_CRATE}::counts::listen");
        let drawn = subject.relations.iter().map(|it| self.study.drawn_for(it));
        let cases = drawn.max().unwrap_or(self.study.cases);
        self.line(
            &format!("declared.serve({cases}, morphrank_harness::Runtime {{ {functions} }}); }}"),
            Origin::Generated,
        );
        Ok(())
    }

    fn oracle(&mut self, name: &str, oracle: &Oracle) -> Result<()> {
        if let Some(model) = &oracle.forest {
            let all = self.study.counters();
            let number = |name: &String| all.partition_point(|it| *it < name.as_str());
            let numbers: Vec<usize> = model.counters.iter().map(number).collect();
            let trees: Vec<String> = model.trees.iter().map(ToString::to_string).collect();
            let call = format!(
                "declared.classifier({name:?}, &{numbers:?}, {:?});",
                trees.join("\n")
            );
            self.line(&call, Origin::Generated);
            return Ok(());
        }
        let head = format!(
            "declared.regression({name:?}, morphrank_harness::Regression {{ is_paired: {}, features: |given| Vec::from([",
            oracle.kind == Kind::Mrmo
        );
        self.line(&head, Origin::Generated);
        for feature in &oracle.features {
            self.snippet("(", feature, &[binding("x", "given.clone()")], ") as f64,")?;
        }
        let bindings = [binding("x", "given"), binding("y", "result")];
        self.snippet(
            "]), output: |given, result| (",
            &oracle.output,
            &bindings,
            ") as f64,",
        )?;
        match &oracle.vary {
            Some(vary) => self.snippet(
                "vary: Some(|given| Strategy::boxed(",
                vary,
                &bindings[..1],
                ")) });",
            )?,
            None => self.line("vary: None });", Origin::Generated),
        }
        Ok(())
    }

    fn relation(&mut self, relation: &Relation) -> Result<()> {
        let by_default = |code: &str| Snippet {
            code: code.to_owned(),
            line: relation.holds.line,
        };
        let head = format!(
            "declared.relation({:?}, |given| Strategy::boxed(",
            relation.name
        );
        let param = relation
            .param
            .clone()
            .unwrap_or_else(|| by_default("Just(())"));
        self.snippet(&head, &param, &[binding("x", "given")], "),")?;
        let when = relation.when.clone().unwrap_or_else(|| by_default("true"));
        self.snippet(
            "|given, param|",
            &when,
            &[binding("x", "given"), binding("p", "param")],
            ", |case| {",
        )?;

        let mut bindings = vec![
            binding("x", "case.x()"),
            binding("p", "case.p()"),
            binding("y", "case.y()"),
            binding("subject", "|input| case.call(input)"),
        ];
        for (number, follow_up) in (2..).zip(&relation.follow_ups) {
            let (x, y) = (format!("x{number}"), format!("y{number}"));
            let earlier = bindings.clone();
            bindings.push(binding(&x, &format!("{x}.clone()")));
            if let Some(call) = &relation.call {
                let noted = |letter: char| {
                    format!(
                        "; case.note('{letter}', {number}, &|| morphrank_harness::probe!(&{letter}{number}, morphrank_show()));"
                    )
                };
                self.snippet(&format!("let {x} ="), follow_up, &earlier, &noted('x'))?;
                // Whichever follow-up it is given, `call` knows it as `x2`.
                let own = binding("x2", &format!("{x}.clone()"));
                let visible: Vec<Binding> = earlier
                    .into_iter()
                    .filter(|(name, _)| name != "x2")
                    .chain([own])
                    .collect();
                self.snippet(&format!("let {y} ="), call, &visible, &noted('y'))?;
            } else {
                self.snippet(
                    &format!("let ({x}, {y}) = case.follow({number},"),
                    follow_up,
                    &earlier,
                    ");",
                )?;
            }
            bindings.push(binding(&y, &format!("{y}.clone()")));
        }
        // Nothing runs after `holds`, so it can have the follow-ups' values themselves.
        for (_, value) in &mut bindings {
            value.truncate(value.strip_suffix(".clone()").map_or(value.len(), str::len));
        }
        self.snippet("", &relation.holds, &bindings, "});")
    }

    /// Writes `snippet` as a block, with the variables that it reads, between `before` and `after`.
    fn snippet(
        &mut self,
        before: &str,
        snippet: &Snippet,
        bindings: &[Binding],
        after: &str,
    ) -> Result<()> {
        let values = bindings
            .iter()
            .map(|(name, _)| name.clone())
            .filter(|name| name != "subject");
        let Prepared { code, words } = snippet
            .prepare(&values.collect::<Vec<String>>())
            .map_err(|(line, problem)| self.study.error_at(line, &problem))?;
        let read = bindings.iter().filter(|(name, _)| words.contains_key(name));
        let lets: String = read
            .map(|(name, value)| format!("let mut {name} = {value}; "))
            .collect();
        self.line(&format!("{before} {{ {lets}"), Origin::Config(snippet.line));
        code.lines()
            .zip(snippet.line..)
            .for_each(|(line, number)| self.line(line, Origin::Config(number)));
        self.line(&format!("}} {after}"), Origin::Config(snippet.line));
        Ok(())
    }
}
