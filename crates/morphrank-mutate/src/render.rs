//! Writes a [`Plan`] as source. Every original token stays on its line.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use crate::flatten::flatten;
use crate::obstacle::Obstacle;
use crate::outline::{Condition, Constant, Function, Home, Shape, Site, SourceFile, Tick, Wrapper};
use crate::plan::{Placement, Treatment, arm, marker};
use crate::splice::{Labelled, Wrap, splice};
use crate::{Operator, Plan};

/// The switched source calls the runtime by this name.
pub const RUNTIME_CRATE: &str = "morphrank_runtime";
/// A probe fails with this message when a mutated constant keeps its value.
pub(crate) const SAME_VALUE: &str = "morphrank_same_value";

/// A zone says what a stretch of the switched source is there for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Zone {
    /// It holds a mutant beside its expression.
    Inline(usize),
    /// It holds a mutant in a copy of a body, a function or a constant.
    Copy(usize),
    /// It holds a mutant once more, in a [function of its own](Plan::is_checked_apart).
    Apart(usize),
    /// It compares a mutated constant with the original.
    Comparison(usize),
    Site {
        function: usize,
        site: u32,
    },
    Function(usize),
}

/// This is the switched source of every file.
pub struct Rendered {
    pub(crate) files: Vec<Labelled<Zone>>,
}

impl Rendered {
    /// Returns each file's text, in the order of [`Sources::files`](crate::Sources::files).
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.text.as_str())
    }

    /// Puts each mutant on a line of its own, and moves no byte. rustc then reports errors far faster,
    /// but the program's lines are wrong. It is internal to morphrank's crates.
    #[doc(hidden)]
    pub fn break_lines(&mut self) {
        for file in &mut self.files {
            for (span, zone) in &file.labels {
                let code = &file.text[span.clone()];
                let space = match zone {
                    Zone::Inline(_) if code.starts_with(", ") => span.start + 1,
                    Zone::Copy(_) if code.ends_with(", ") => span.end - 1,
                    _ => continue,
                };
                file.text.replace_range(space..=space, "\n");
            }
        }
    }
}

impl Plan<'_> {
    pub fn render(&self) -> Rendered {
        self.render_calling(RUNTIME_CRATE, false)
    }

    /// Writes the same program, and beside it functions that make rustc report more errors at once.
    /// It is internal to morphrank's crates.
    #[doc(hidden)]
    pub fn render_first_round(&self) -> Rendered {
        self.render_calling(RUNTIME_CRATE, true)
    }

    /// Writes the same program, with switches that an optimiser can inline. Only functions record
    /// reach.
    pub fn render_inlined(&self) -> Rendered {
        self.render_calling(&format!("{RUNTIME_CRATE}::inlined"), false)
    }

    /// Acts as [`Self::render_inlined`], and counts the same fuel, but writes no other mutants than
    /// the `wanted` ones. It is internal to morphrank's crates.
    #[doc(hidden)]
    pub fn render_inlined_only(&self, wanted: &HashSet<usize>) -> Rendered {
        let mut plan = self.clone();
        for (mutant, placement) in plan.placements.iter_mut().enumerate() {
            if !wanted.contains(&mutant) {
                placement.set_aside(Obstacle::TurnedOff(String::new()));
            }
        }
        plan.render_inlined()
    }

    fn render_calling(&self, runtime: &str, checks_apart: bool) -> Rendered {
        let mut probed: Vec<Vec<(usize, usize)>> = vec![Vec::new(); self.sources.files.len()];
        for (index, mutation) in self.sources.mutations.iter().enumerate() {
            if let (Home::Constant(constant), Placement::Probe(_) | Placement::AtUses) =
                (mutation.home, &self.placements[index])
            {
                probed[mutation.file].push((constant, index));
            }
        }
        let render = |(number, file): (usize, &SourceFile)| {
            let renderer = Renderer {
                plan: self,
                file,
                runtime,
                checks_apart,
                wraps: Vec::new(),
            };
            renderer.render(number, &probed[number])
        };
        let files = self.sources.files.iter().enumerate().map(render).collect();
        Rendered { files }
    }
}

struct Renderer<'a> {
    plan: &'a Plan<'a>,
    file: &'a SourceFile,
    /// The source calls `enter`, `at` and `tick` in this module.
    runtime: &'a str,
    checks_apart: bool,
    wraps: Vec<Wrap<Zone>>,
}

impl Renderer<'_> {
    fn render(mut self, number: usize, probed: &[(usize, usize)]) -> Labelled<Zone> {
        let (file, mut at_the_end) = (self.file, String::new());
        for (
            index,
            Condition {
                predicate,
                function,
            },
        ) in file.conditions.iter().enumerate()
        {
            let name = marker(number, index);
            let item =
                format!("#[cfg({predicate})] const _: () = {{ let _ = option_env!({name:?}); }};");
            // A macro that accepts no change to a body accepts no marker there either.
            let first = self.plan.functions_in(number).start;
            let function =
                function.filter(|it| self.plan.treatments[first + it] != Treatment::Untouched);
            match function.map(|it| file.functions[it].body.clone()) {
                // The braces suit a macro that wants the body to be one expression.
                Some(body) => self
                    .wraps
                    .push(Wrap::around(body, &format!("{{ {item} "), " }")),
                None => at_the_end += &format!("\n{item}"),
            }
        }
        for (function, outline) in self.plan.functions_in(number).zip(&file.functions) {
            self.function(function, outline);
        }
        for &(constant, mutant) in probed {
            self.probe_constant(&file.constants[constant], mutant);
        }
        let mut output = splice(&file.text, 0..file.text.len(), self.wraps);
        output.text += &at_the_end;
        output
    }

    fn function(&mut self, function: usize, outline: &Function) {
        let treatment = self.plan.treatments[function];
        if treatment == Treatment::Untouched {
            return;
        }
        self.wraps.push(Wrap {
            label: Some(Zone::Function(function)),
            after: self.neighbours(function, outline),
            ..Wrap::around(outline.span.clone(), "", "")
        });
        if treatment == Treatment::Switched {
            let keyword = outline.const_keyword.clone();
            self.wraps
                .extend(keyword.map(|span| Wrap::replacing(span, "     ")));
            self.entry(function, outline);
            let ticks = outline.ticks.iter().map(|it| tick(self.runtime, it));
            self.wraps.extend(ticks);
            self.sites(function, outline);
            let readings = self.plan.readings[function].iter();
            self.wraps.extend(
                readings.filter_map(|it| it.wrap(self.plan, &self.file.text, self.runtime)),
            );
            // Only the unoptimised build runs the baseline.
            let watches = self
                .plan
                .watches_of(function)
                .filter(|_| self.runtime == RUNTIME_CRATE);
            self.wraps
                .extend(watches.flat_map(|it| it.wraps(self.plan, &self.file.text)));
        }
    }

    /// Tells whether a mutant needs a copy of its `const fn`, so that rustc holds it to the rules of
    /// const code.
    fn needs_const_copy(&self, mutant: usize) -> bool {
        // Such a copy makes its callees stay `const`, so only the mutants that can break those
        // rules get one: a new body, and a deleted call, whose arguments may be left to be dropped.
        let mutation = &self.plan.sources.mutations[mutant];
        let may_not_be_const = match mutation.operator {
            Operator::FnValue => true,
            Operator::Sdl => self.file.text[mutation.mutant.span.clone()].ends_with(");"),
            _ => false,
        };
        match self.plan.placements[mutant] {
            Placement::Probe(_) => true,
            Placement::Copy { .. } => may_not_be_const,
            _ => false,
        }
    }

    /// Writes the mutated copies of a whole function that stand beside it, and are never run.
    fn neighbours(&self, function: usize, outline: &Function) -> Labelled<Zone> {
        let mut copies = Labelled::new("");
        for &mutant in &self.plan.members[function] {
            let zone = match outline.const_keyword {
                Some(_) if self.needs_const_copy(mutant) => Zone::Copy(mutant),
                None if self.checks_apart && self.plan.is_checked_apart(function, mutant) => {
                    Zone::Apart(mutant)
                }
                _ => continue,
            };
            let name =
                Wrap::<Zone>::replacing(outline.identifier.clone(), &format!("morphrank_{mutant}"));
            let signature =
                flatten(&splice(&self.file.text, outline.signature.clone(), vec![name]).text);
            let body = self.edited(mutant, outline.body.clone(), None);
            let predicate = &self.file.conditions[outline.condition].predicate;
            copies.push(
                &format!(" #[cfg({predicate})] {signature} {{ {body} }}"),
                zone,
            );
        }
        copies
    }

    fn entry(&mut self, function: usize, outline: &Function) {
        let call = match self.runtime {
            RUNTIME_CRATE => format!("enter({function}, &mut 0)"),
            _ => format!("enter_padded::<{}>({function})", padding(outline)),
        };
        let mut before = Labelled::new(format!("match {}::{call} {{ ", self.runtime));
        let side = |name: &str| match outline.wrapper {
            Some(Wrapper::Result) => {
                format!("{RUNTIME_CRATE}::inside::result({RUNTIME_CRATE}::Either::{name}, ")
            }
            Some(Wrapper::Option) => {
                format!("{RUNTIME_CRATE}::inside::option({RUNTIME_CRATE}::Either::{name}, ")
            }
            _ => format!("{RUNTIME_CRATE}::Either::{name}("),
        };
        // `right` and `ends` put a value in one `Either::Right` for each wrapped mutant so far.
        let (mut right, mut ends) = (String::new(), String::new());
        for &mutant in &self.plan.members[function] {
            let body = || self.edited(mutant, outline.body.clone(), Some(outline));
            let value = match self.plan.placements[mutant] {
                Placement::Copy { .. } => format!("{{ {} }}", body()),
                Placement::Wrapped => {
                    let value = format!("{right}{}{{ {} }}){ends}", side("Left"), body());
                    right += &side("Right");
                    ends += ")";
                    value
                }
                _ => continue,
            };
            before.push(
                &format!("{} => return {value}, ", arm(mutant)),
                Zone::Copy(mutant),
            );
        }
        // The braces keep the body's own items away from the copies.
        let (open, close) = if before.labels.is_empty() {
            (String::new(), String::new())
        } else {
            (format!("{right}{{ "), format!(" }}{ends}"))
        };
        before.text += &format!("_ => {{}} }}; {open}");
        self.wraps.push(Wrap {
            before,
            ..Wrap::around(outline.body.clone(), "", &close)
        });
    }

    fn sites(&mut self, function: usize, outline: &Function) {
        // A statement can span the same text as its expression, and must come first.
        let mut sites: BTreeMap<(Shape, u32), (&Site, Vec<usize>)> = BTreeMap::new();
        for &mutant in &self.plan.members[function] {
            let placement = &self.plan.placements[mutant];
            let site = self.plan.sources.mutations[mutant].site.as_ref();
            if let (Placement::Inline | Placement::Copy { marked: true }, Some((site, number))) =
                (placement, site.zip(self.plan.sites[mutant]))
            {
                let key = (site.shape, number);
                let (_, inline) = sites.entry(key).or_insert((site, Vec::new()));
                inline.extend((*placement == Placement::Inline).then_some(mutant));
            }
        }
        for ((_, number), (site, inline)) in sites {
            let wrap = self.switch(site, number, &inline, outline);
            self.wraps.push(Wrap {
                label: Some(Zone::Site {
                    function,
                    site: number,
                }),
                ..wrap
            });
        }
    }

    fn switch(&self, site: &Site, number: u32, inline: &[usize], outline: &Function) -> Wrap<Zone> {
        let (span, at) = (site.span.clone(), format!("{}::at({number})", self.runtime));
        let brackets = |code: &str| match site.shape {
            Shape::Block => ("{ ", " }"),
            _ => arm_brackets(code),
        };
        let (open, close) = brackets(&self.file.text[span.clone()]);
        let (start, end) = match site.shape {
            Shape::Block => ("{ ", " }"),
            _ => ("(", ")"),
        };
        match (site.shape, inline) {
            (Shape::Statement, []) => Wrap::around(span, &format!("{at}; "), ""),
            (Shape::Statement, _) => Wrap::around(span, &format!("if {at} == 0 {{ "), " }"),
            (Shape::Pattern, _) => Wrap::around(span, "", &format!(" if {at} == 0")),
            (Shape::Expression | Shape::Block, []) => {
                let before = format!("{start}match {at} {{ _ => {open}");
                Wrap::around(span, &before, &format!("{close} }}{end}"))
            }
            // The original comes first: it then sets the type, and a mismatch is blamed on the mutant.
            (Shape::Expression | Shape::Block, [.., last]) => {
                let mut wrap =
                    Wrap::around(span, &format!("{start}match {at} {{ 0 => {open}"), close);
                for mutant in inline {
                    let pattern = if mutant == last {
                        "_".to_owned()
                    } else {
                        arm(*mutant).to_string()
                    };
                    let code = self.edited(*mutant, site.span.clone(), Some(outline));
                    let (open, close) = brackets(&code);
                    let arm = format!(", {pattern} => {open}{code}{close}");
                    wrap.after.push(&arm, Zone::Inline(*mutant));
                }
                wrap.after.text += &format!(" }}{end}");
                wrap
            }
        }
    }

    fn probe_constant(&mut self, constant: &Constant, mutant: usize) {
        let Constant {
            name,
            type_name,
            end,
            ..
        } = constant;
        let cfg = format!(
            "#[cfg({})]",
            self.file.conditions[constant.condition].predicate
        );
        let (type_name, value) = (
            flatten(type_name),
            self.edited(mutant, constant.value.clone(), None),
        );
        let mut wrap = Wrap::around(*end..*end, "", "");
        let visibility = constant.limited_visibility.as_deref().unwrap_or_default();
        let probe = format!(" {cfg} {visibility} const MORPHRANK_{mutant}: {type_name} = {value};");
        wrap.after.push(&probe, Zone::Copy(mutant));
        // Only for these types does `==` mean that nothing can tell two values apart.
        let integers = ["8", "16", "32", "64", "128", "size"];
        let is_exact = type_name == "bool"
            || type_name
                .strip_prefix(['i', 'u'])
                .is_some_and(|size| integers.contains(&size));
        if is_exact && name != "_" && !constant.is_associated {
            let check = format!(
                " {cfg} const _: () = assert!(MORPHRANK_{mutant} != {name}, {SAME_VALUE:?});"
            );
            wrap.after.push(&check, Zone::Comparison(mutant));
        }
        // At the start of the next item, an empty wrap would land inside that item's wrap.
        wrap.span.start -= 1;
        self.wraps.push(wrap);
    }

    /// Returns `span` on one line, with the mutant as a plain edit. If `fuelled` is given, the code
    /// counts fuel where that function does.
    fn edited(&self, mutant: usize, span: Range<usize>, fuelled: Option<&Function>) -> String {
        let mutant = &self.plan.sources.mutations[mutant].mutant;
        let contains = |outer: &Range<usize>, inner: &Range<usize>| {
            outer.start <= inner.start && inner.end <= outer.end
        };
        let mut wraps: Vec<Wrap<Zone>> = Vec::new();
        if let Some(function) = fuelled {
            let tick = |place: &Tick| tick(self.runtime, place);
            let functions = &self.file.functions;
            let first_inner = functions.partition_point(|it| it.span.start < span.start);
            let inner = functions[first_inner..]
                .iter()
                .take_while(|it| it.span.end <= span.end);
            for inner in inner.filter(|it| it.const_keyword.is_none()) {
                wraps.push(tick(&Tick::Loop(inner.body.clone())));
                wraps.extend(inner.ticks.iter().map(tick));
            }
            wraps.extend(function.ticks.iter().map(tick));
            wraps.retain(|it| contains(&span, &it.span) && it.span != span);
        }
        wraps.push(Wrap::replacing(mutant.span.clone(), &mutant.replacement));
        flatten(&splice(&self.file.text, span, wraps).text)
    }
}

/// A plain frame grows with the function's text, and an optimised one hardly does. With these bytes it
/// stays above a sixteenth of the plain one, so that deep recursion overflows in both.
fn padding(function: &Function) -> usize {
    const TEXT_PER_BYTE: usize = 8;
    const MOST: usize = 1024;
    // Each size is one more instance for rustc to make.
    (function.body.len() / TEXT_PER_BYTE)
        .next_power_of_two()
        .min(MOST)
}

/// A block at the start of a match arm would end the arm. Other arms go bare: for each needless
/// pair, rustc's `unused_parens` copies all of the file before it, even when the lint is allowed.
fn arm_brackets(expression: &str) -> (&'static str, &'static str) {
    if expression.contains('{') {
        ("(", ")")
    } else {
        ("", "")
    }
}

pub(crate) fn tick(runtime: &str, place: &Tick) -> Wrap<Zone> {
    match place {
        Tick::Loop(body) => Wrap::around(body.clone(), &format!("{runtime}::tick(); "), ""),
        Tick::Closure(body) => {
            Wrap::around(body.clone(), &format!("{{ {runtime}::tick(); ("), ") }")
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Options, Plan, Sources, discover};

    fn sources(text: &str) -> Sources {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::write(root.join("lib.rs"), text).unwrap();
        let options = Options {
            operators: "all".parse().unwrap(),
            ..Options::default()
        };
        discover(&root, &[root.join("lib.rs")], &options)
    }

    fn switched(text: &str) -> String {
        Plan::new(&sources(text)).render().texts().collect()
    }

    #[test]
    fn a_source_with_fewer_mutants_has_their_switches_and_all_the_fuel() {
        let sources = sources("fn f(a: u8) -> u8 { a + a } fn g() { while f(1) > 2 {} }");
        let mut mutants = sources.mutations.iter().map(|it| &it.mutant.name);
        let wanted = mutants.position(|it| it.ends_with("replace + with * in f"));
        let rendered = Plan::new(&sources).render_inlined_only(&[wanted.unwrap()].into());
        let text: String = rendered.texts().collect();
        assert!(text.contains("0 => a + a, _ => a * a }"), "{text}");
        let counts =
            ["::at(", "return", "::enter_padded::", "::tick("].map(|it| text.matches(it).count());
        assert_eq!(counts, [1, 0, 2, 1], "{text}");
    }

    #[test]
    fn a_condition_of_several_lines_moves_no_line() {
        let text = switched("#[cfg(a = \"x\ny\")] const fn f() -> u8 { 1 }\nstruct Third;");
        assert_eq!(text.lines().nth(2), Some("struct Third;"));
    }

    #[test]
    fn only_an_arm_with_a_block_is_in_brackets() {
        let plain = switched("fn f(a: u8) -> u8 { g(a && a) }");
        assert!(plain.contains("0 => a && a, "), "{plain}");
        let block = switched("fn f(a: u8) -> u8 { g({ a } && a) }");
        assert!(block.contains("0 => ({ a } && a), "), "{block}");
        assert!(syn::parse_file(&block).is_ok(), "{block}");
    }

    #[test]
    fn a_deleted_operand_leaves_no_syntax_error() {
        for body in [
            "a as usize + 1 < n",
            "a as usize * n << 2",
            "a as usize - n /* the rest */ < n",
            "n * match a { _ => 1 } / 2",
        ] {
            let text = switched(&format!("fn f(a: u8, n: usize) -> T {{ {body} }}"));
            assert!(syn::parse_file(&text).is_ok(), "{text}");
        }
        let sound = switched("fn f(a: u8, n: u8) -> bool { a + 1 < n }");
        assert!(sound.contains("=> { a < n }"), "{sound}");
    }

    #[test]
    fn a_number_with_an_unknown_suffix_is_left_alone() {
        let text = switched("#[cfg(any())] fn f() { g(7out, 7u8); }");
        assert!(
            text.contains("8u8") && syn::parse_file(&text).is_ok(),
            "{text}"
        );
    }
}
