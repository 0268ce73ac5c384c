//! Holds a subject and its relations, whether a test or the code for a config declares them.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::rc::Rc;

use proptest::strategy::{BoxedStrategy, Just, ValueTree};

use super::files::Files;
use super::panics::checking;
use super::pinned::Pinned;
use super::serving;
use super::session::{
    caught, Inputs, Notes, Relation, Runtime, Session, Shrinking, Value, Verdict,
};
use super::streams::{pinned_stream, tree, Stream};
use super::tally::{self, Listen};
use crate::protocol::Reply;

const MAX_SHRINK_STEPS: usize = 400;

/// A subject is a function under test. Its parts are boxed, so that code is compiled once for each
/// type, and not for each closure.
pub struct Subject<X, Y> {
    pub(super) core: Core<X, Y>,
    pub(super) relations: Vec<Declare<X, Y>>,
}

type Declare<X, Y> = Box<dyn FnOnce(Rc<Core<X, Y>>, Listen) -> Box<dyn Relation>>;

pub(super) type Draw<X> = Rc<dyn Fn() -> BoxedStrategy<X>>;
pub(super) type Param<X, P> = Box<dyn Fn(X) -> BoxedStrategy<P>>;
pub(super) type When<X, P> = Box<dyn Fn(X, P) -> bool>;
pub(super) type Holds<X, Y, P> = Box<dyn Fn(&Case<'_, X, Y, P>) -> bool>;

pub(super) struct Core<X, Y> {
    pub name: &'static str,
    /// The strategy is built anew for each draw. Otherwise the program's code in it would look like
    /// one-time set-up.
    pub input: Draw<X>,
    pub call: Box<dyn Fn(X) -> Y>,
    /// These inputs are the first cases, and `cases` more are drawn.
    pub pinned: Vec<Pinned<X>>,
    cases: u32,
    code: fn(&X) -> Option<String>,
    gap: fn(&Y, &Y) -> Option<u8>,
    /// While this is set, `follow_ups` gets each input that a relation gives the subject.
    keeps_follow_ups: Cell<bool>,
    follow_ups: RefCell<Vec<X>>,
    copy: fn(&Y) -> Option<Y>,
    show: fn(&Y) -> String,
    pub inputs: RefCell<Vec<X>>,
    /// This holds the source output of each case, shared between relations.
    outputs: RefCell<Vec<Option<Y>>>,
}

/// A case holds the values that a relation's snippets read.
pub struct Case<'a, X, Y, P> {
    core: &'a Core<X, Y>,
    x: &'a X,
    p: &'a P,
    y: &'a Cell<Option<Y>>,
    pub(super) notes: Option<&'a Notes>,
}

impl<X: Clone + Debug, Y, P: Clone> Case<'_, X, Y, P> {
    pub fn x(&self) -> X {
        self.x.clone()
    }

    pub fn p(&self) -> P {
        self.p.clone()
    }

    /// An output that cannot be cloned is computed again.
    pub fn y(&self) -> Y {
        let kept = self.y.take();
        let copy = kept.as_ref().and_then(self.core.copy);
        match (copy, kept) {
            (Some(copy), kept) => {
                self.y.set(kept);
                copy
            }
            (None, Some(only)) => only,
            (None, None) => checking(false, || (self.core.call)(self.x())),
        }
    }

    pub fn call(&self, input: X) -> Y {
        if self.core.keeps_follow_ups.get() {
            self.core.follow_ups.borrow_mut().push(input.clone());
        }
        checking(false, || (self.core.call)(input))
    }

    /// Calls the subject on follow-up `number`, which counts from 2.
    pub fn follow(&self, number: u8, input: X) -> (X, Y) {
        self.note('x', number, &|| format!("{input:?}"));
        let output = self.call(input.clone());
        self.note('y', number, &|| (self.core.show)(&output));
        (input, output)
    }

    pub fn note(&self, letter: char, number: u8, value: &dyn Fn() -> String) {
        if let Some(notes) = self.notes {
            notes.add(&format!("{letter}{number}"), &value());
        }
    }
}

impl<X: Clone + Debug + 'static, Y: 'static> Subject<X, Y> {
    pub fn new(name: &'static str, input: fn() -> BoxedStrategy<X>, call: fn(X) -> Y) -> Self {
        Self::boxed(name, Rc::new(input), Box::new(call))
    }

    pub(super) fn boxed(name: &'static str, input: Draw<X>, call: Box<dyn Fn(X) -> Y>) -> Self {
        let (inputs, outputs, follow_ups) = Default::default();
        let core = Core {
            name,
            input,
            call,
            pinned: Vec::new(),
            cases: 0,
            code: |_| None,
            gap: |_, _| None,
            keeps_follow_ups: Cell::new(false),
            follow_ups,
            copy: |_| None,
            show: |_| String::new(),
            inputs,
            outputs,
        };
        Self {
            core,
            relations: Vec::new(),
        }
    }

    /// Sets how outputs are copied and shown. This is apart from [`new`](Self::new), because both
    /// need the output's type to be known.
    pub fn outputs(&mut self, copy: fn(&Y) -> Option<Y>, show: fn(&Y) -> String) {
        (self.core.copy, self.core.show) = (copy, show);
    }

    /// Sets how an input is written as code, and how far apart two outputs are.
    #[doc(hidden)]
    pub fn witnesses(&mut self, code: fn(&X) -> Option<String>, gap: fn(&Y, &Y) -> Option<u8>) {
        (self.core.code, self.core.gap) = (code, gap);
    }

    #[doc(hidden)]
    pub fn example(&mut self, input: fn() -> X) {
        self.core.pinned.push(Pinned::Example(Box::new(input)));
    }

    #[doc(hidden)]
    pub fn files(&mut self, files: Files<X>) {
        self.core.pinned.extend(files.pinned());
    }

    #[doc(hidden)]
    pub fn remembered(&mut self, seed: u64, case: u32) {
        self.core.pinned.push(Pinned::Remembered((seed, case)));
    }

    pub fn relation<P: Clone + Debug + 'static>(
        &mut self,
        name: &'static str,
        param: fn(X) -> BoxedStrategy<P>,
        when: fn(X, P) -> bool,
        holds: fn(&Case<'_, X, Y, P>) -> bool,
    ) {
        self.add(name, Box::new(param), Box::new(when), Box::new(holds));
    }

    pub(super) fn add<P: Clone + Debug + 'static>(
        &mut self,
        name: &'static str,
        param: Param<X, P>,
        when: When<X, P>,
        holds: Holds<X, Y, P>,
    ) {
        let params = Vec::new();
        self.relations.push(Box::new(move |core, _| {
            Box::new(Declared {
                core,
                name,
                param,
                when,
                holds,
                params,
            })
        }));
    }

    /// Draws the cases, then obeys the engine. It never returns.
    pub fn serve(self, cases: u32, runtime: Runtime) {
        let (inputs, relations) = self.finish(cases, runtime.listen);
        serving::serve(runtime, &*inputs, relations);
    }

    pub(super) fn finish(
        self,
        cases: u32,
        listen: Listen,
    ) -> (Rc<dyn Inputs>, Vec<Box<dyn Relation>>) {
        let core = Rc::new(Core { cases, ..self.core });
        let declare = |declare: Declare<X, Y>| declare(core.clone(), listen);
        let relations = self.relations.into_iter().map(declare).collect();
        (core, relations)
    }
}

impl<X: Debug, Y> Core<X, Y> {
    pub fn source(&self, seed: u64, case: u32) -> Box<dyn ValueTree<Value = X>> {
        tree(&(self.input)(), seed, [self.name, ""], case)
    }
}

impl<X: Clone + Debug + 'static, Y> Core<X, Y> {
    /// Gives one of the run's cases. An example or a file does not shrink.
    fn case(&self, seed: u64, case: u32) -> Box<dyn ValueTree<Value = X>> {
        match self.pinned.get(case as usize) {
            Some(Pinned::Example(make) | Pinned::File(_, make)) => Box::new(Just(make())),
            Some(&Pinned::Remembered((seed, case))) => self.source(seed, case),
            None => self.source(seed, case - self.pinned.len() as u32),
        }
    }

    fn note_file(&self, case: u32, notes: &Notes) {
        if let Some(Pinned::File(name, _)) = self.pinned.get(case as usize) {
            notes.add("file", name);
        }
    }
}

impl<X: Debug + 'static> Shrinking for Box<dyn ValueTree<Value = X>> {
    fn value(&self) -> Value {
        Box::new(self.current())
    }

    fn step(&mut self, simplifies: bool) -> bool {
        match simplifies {
            true => self.simplify(),
            false => self.complicate(),
        }
    }
}

fn typed<T: 'static>(value: &dyn Any) -> &T {
    value
        .downcast_ref()
        .expect("the value came from this subject")
}

impl<X: Clone + Debug + 'static, Y: 'static> Inputs for Core<X, Y> {
    fn draw(&self, seed: u64) {
        let (input, mut inputs) = ((self.input)(), Vec::new());
        for case in 0..self.pinned.len() as u32 {
            inputs.push(self.case(seed, case).current());
        }
        for case in 0..self.cases {
            inputs.push(tree(&input, seed, [self.name, ""], case).current());
        }
        self.outputs.borrow_mut().resize_with(inputs.len(), || None);
        *self.inputs.borrow_mut() = inputs;
    }

    fn stream(&self, seed: u64, case: u32) -> Stream {
        match self.pinned.get(case as usize) {
            None => (seed, case - self.pinned.len() as u32),
            Some(Pinned::Remembered(stream)) => *stream,
            Some(_) => pinned_stream(&self.show_input(&*self.drawn(case))),
        }
    }

    fn drawn(&self, case: u32) -> Value {
        Box::new(self.inputs.borrow()[case as usize].clone())
    }

    fn tree(&self, seed: u64, case: u32, is_fresh: bool) -> Box<dyn Shrinking> {
        Box::new(match is_fresh {
            true => self.source(seed, case),
            false => self.case(seed, case),
        })
    }

    fn call(&self, x: &dyn Any) -> Value {
        Box::new((self.call)(typed::<X>(x).clone()))
    }

    fn inputs_during(&self, work: &dyn Fn()) -> Vec<Value> {
        self.keeps_follow_ups.set(true);
        work();
        self.keeps_follow_ups.set(false);
        let mut inputs: Vec<Value> = Vec::new();
        while let Some(x) = self.follow_ups.borrow_mut().pop() {
            inputs.push(Box::new(x));
        }
        inputs
    }

    fn show_input(&self, x: &dyn Any) -> String {
        format!("{:?}", typed::<X>(x))
    }

    fn code(&self, x: &dyn Any) -> Option<String> {
        (self.code)(typed(x))
    }

    fn show_output(&self, y: &dyn Any) -> String {
        (self.show)(typed(y))
    }

    fn gap(&self, left: &dyn Any, right: &dyn Any) -> Option<u8> {
        (self.gap)(typed(left), typed(right))
    }

    fn record(&self, case: u32, listen: Listen) -> Reply {
        let x = self.inputs.borrow()[case as usize].clone();
        let (y, counts) = tally::during(listen, || caught(|| (self.call)(x)));
        let shown = y.and_then(|y| caught(|| (self.show)(&y)));
        Reply::Execution {
            counts,
            // A panic's message names a line, which a mutant can move.
            output: shown.unwrap_or_else(|_| "a panic".to_owned()),
        }
    }
}

struct Declared<X, Y, P> {
    core: Rc<Core<X, Y>>,
    name: &'static str,
    param: Param<X, P>,
    when: When<X, P>,
    holds: Holds<X, Y, P>,
    /// This holds each case's parameter, or `None` where the precondition rejects the case.
    params: Vec<Option<P>>,
}

impl<X: Clone + Debug + 'static, Y, P: Clone + Debug> Declared<X, Y, P> {
    fn param_tree(&self, x: &X, (seed, case): Stream) -> Box<dyn ValueTree<Value = P>> {
        tree(
            &(self.param)(x.clone()),
            seed,
            [self.core.name, self.name],
            case,
        )
    }

    fn evaluate(&self, x: &X, p: &P, y: &mut Option<Y>, notes: Option<&Notes>) -> bool {
        let core = &*self.core;
        notes.into_iter().for_each(|notes| note_inputs(notes, x, p));
        let output = y.get_or_insert_with(|| (core.call)(x.clone()));
        notes
            .into_iter()
            .for_each(|notes| notes.add("y", &(core.show)(output)));
        (self.holds)(&Case {
            core,
            x,
            p,
            y: Cell::from_mut(y),
            notes,
        })
    }

    /// Returns whether a smaller input is still a counterexample. If it is, it is reported at once,
    /// because the next one may crash.
    fn still_fails(&self, session: &Session, x: &X, p: &P, case: u32) -> bool {
        let holds = || self.evaluate(x, p, &mut None, None);
        let is_fair = || (self.when)(x.clone(), p.clone()) && (!session.has_mutant() || holds());
        let fails = session.unmutated(is_fair) == Some(true)
            && session.judge(case, &holds) != Verdict::Holds;
        if fails {
            session.report(case, &|notes| {
                self.core.note_file(case, notes);
                self.evaluate(x, p, &mut None, Some(notes))
            });
        }
        fails
    }
}

fn note_inputs(notes: &Notes, x: &dyn Debug, p: &dyn Debug) {
    notes.add("x", &format!("{x:?}"));
    notes.add("p", &format!("{p:?}"));
}

impl<X: Clone + Debug + 'static, Y: 'static, P: Clone + Debug> Relation for Declared<X, Y, P> {
    fn draw(&mut self, seed: u64) {
        let draw = |(case, x): (u32, &X)| {
            let p = self.param_tree(x, self.core.stream(seed, case)).current();
            (self.when)(x.clone(), p.clone()).then_some(p)
        };
        let params = (0..)
            .zip(self.core.inputs.borrow().iter())
            .map(draw)
            .collect();
        self.params = params;
    }

    fn accepted(&self) -> Vec<u32> {
        (0..)
            .zip(&self.params)
            .filter(|(_, p)| p.is_some())
            .map(|(case, _)| case)
            .collect()
    }

    fn holds(&self, case: u32, shares_source: bool, notes: Option<&Notes>) -> bool {
        if let Some(notes) = notes {
            self.core.note_file(case, notes);
        }
        let case = case as usize;
        let Some(p) = &self.params[case] else {
            return true;
        };
        let (mut shared, mut own) = (self.core.outputs.borrow_mut(), None);
        let y = if shares_source {
            &mut shared[case]
        } else {
            &mut own
        };
        self.evaluate(&self.core.inputs.borrow()[case], p, y, notes)
    }

    fn describe(&self, case: u32, notes: &Notes) {
        if let Some(p) = &self.params[case as usize] {
            self.core.note_file(case, notes);
            note_inputs(notes, &self.core.inputs.borrow()[case as usize], p);
        }
    }

    fn holds_afresh(&self, seed: u64, case: u32) -> Option<bool> {
        let x = self.core.source(seed, case).current();
        let p = self.param_tree(&x, (seed, case)).current();
        (self.when)(x.clone(), p.clone()).then(|| self.evaluate(&x, &p, &mut None, None))
    }

    fn holds_on(&self, x: &dyn Any, stream: Stream, session: &Session) -> Option<bool> {
        let (x, mut param) = (typed::<X>(x), None);
        session.without_mutant(&mut || {
            let p = self.param_tree(x, stream).current();
            if (self.when)(x.clone(), p.clone()) {
                param = Some(p);
            }
        });
        Some(self.evaluate(x, &param?, &mut None, None))
    }

    /// Shrinks the input first, drawing the parameter anew for each candidate, and then shrinks the
    /// parameter.
    fn shrink(&self, case: u32, session: &Session) {
        let seed = session.seed;
        let Some(mut input) = session.unmutated(|| self.core.case(seed, case)) else {
            return;
        };
        let stream = self.core.stream(seed, case);
        let param = |x: &X| session.unmutated(|| self.param_tree(x, stream));
        let fails = |x: &X| {
            let p = param(x).and_then(|tree| session.unmutated(|| tree.current()));
            p.is_some_and(|p| self.still_fails(session, x, &p, case))
        };
        let Some(x) = smallest(&mut *input, session, &fails) else {
            return;
        };
        if let Some(mut param) = param(&x) {
            smallest(&mut *param, session, &|p| {
                self.still_fails(session, &x, p, case)
            });
        }
    }
}

fn smallest<T: Debug>(
    tree: &mut dyn ValueTree<Value = T>,
    session: &Session,
    fails: &dyn Fn(&T) -> bool,
) -> Option<T> {
    let mut best = None;
    for _ in 0..MAX_SHRINK_STEPS {
        let failing = session.unmutated(|| tree.current()).filter(fails);
        let went_on = session.unmutated(|| {
            if failing.is_some() {
                tree.simplify()
            } else {
                tree.complicate()
            }
        });
        best = failing.or(best);
        if went_on != Some(true) {
            break;
        }
    }
    best
}
