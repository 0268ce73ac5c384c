//! Lets a test declare a subject and its relations.

mod catalog;
mod environment;
mod input;
mod outcome;
mod plain;
mod relation;
mod running;

use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::panic::Location;

use proptest::strategy::Strategy;

pub use self::input::{lazy, Input, Lazy};
pub use self::outcome::{Failure, Outcome};
pub use self::relation::{Group, Relation};
use self::relation::{NoFollowUp, OneFollowUp};
use self::running::Ready;
use super::compare::{close, gap};
use super::fields::fields;
use super::files::Files;
use super::pinned::Pinned;
use super::subject::{Holds, Param, Subject, When};
use crate::protocol::listing::{Heading, DEFAULT_CASES, MOST_CASES};

/// Starts the test of a function. `input` gives each `x`, and `call` gives its output `y`.
///
/// Use a tuple for several arguments. The relations run when the subject is dropped: at the end of
/// the statement, or of the block if it has a name.
///
/// ```
/// # use morphrank_harness::prelude::*;
/// let distance = subject((-99..99i32, -99..99i32), |(a, b)| a.abs_diff(b));
/// distance.symmetry().with_itself(0);
/// distance
///     .relation("shift")
///     .param(-9..9i32)
///     .follow_up(|(a, b), p| (a + p, b + p))
///     .holds(|it| assert_eq!(it.y2, it.y));
/// ```
pub fn subject<I: Input, Y>(
    input: I,
    call: impl Fn(I::Value) -> Y + 'static,
) -> TestSubject<I::Value, Y>
where
    Y: Debug + 'static, // For an output without `Debug`, write `subject!(input, call)`.
{
    let mut new = TestSubject::new(input, call);
    new.core().outputs(|_| None, |y| format!("{y:?}"));
    new.core()
        .witnesses(|_| None, |a, b| Some(gap(&fields(a), &fields(b))));
    new.compared_by(|a, b| close(fields(a), fields(b)))
}

/// Acts as [`subject()`], for a call that uses `?`. An error counts as a panic.
///
/// ```
/// # use morphrank_harness::{prelude::*, try_subject};
/// try_subject("[1-9][0-9]{0,5}", |x| Ok(x.parse::<u32>()?))
///     .follow_up(|x, _| x + "0")
///     .holds(|it| it.y2 == 10 * it.y);
/// ```
pub fn try_subject<I: Input, Y: Debug + 'static>(
    input: I,
    call: impl Fn(I::Value) -> Result<Y, Failure> + 'static,
) -> TestSubject<I::Value, Y> {
    subject(input, move |x| {
        call(x).unwrap_or_else(|Failure(error)| panic!("the call gave the error {error}"))
    })
}

/// Acts as [`subject()`], and uses whichever traits the output has, as `morphrank.toml` does.
///
/// The output needs no `Debug`. With `Clone`, the relations share it, and the catalog compares it by
/// `close` or by `PartialEq` before it falls back on how it prints.
///
/// ```
/// # use morphrank_harness::prelude::*;
/// #[derive(PartialEq)]
/// struct Opaque(usize);
///
/// subject!("[a-z]{0,9}", |x| Opaque(x.len())).reverse();
/// ```
#[macro_export]
macro_rules! subject {
    ($input:expr, $call:expr $(,)?) => {{
        let mut new = $crate::TestSubject::new($input, $call);
        $crate::probe_subject!(new.core());
        new.compared_by(|y, other| {
            $crate::probe!(y, morphrank_by_close(other))
                .or_else(|| $crate::probe!(y, morphrank_by_eq(other)))
                .or_else(|| $crate::probe!(y, morphrank_by_fields(other)))
                .expect(
                    "the output has neither PartialEq nor Debug; give its subject `compared_by`",
                )
        })
    }};
}

/// This is a function under test, with its inputs and its relations. [`subject()`] makes one.
///
/// The settings come first, and the relations after them.
#[must_use = "a subject needs a relation"]
pub struct TestSubject<X: Clone + Debug + 'static, Y: 'static> {
    /// It is taken out when the relations run.
    core: RefCell<Option<Subject<X, Y>>>,
    name: Option<String>,
    /// It is `None` if the inputs are files alone.
    cases: Option<u32>,
    tolerance: Option<(f64, f64)>,
    same: fn(&Y, &Y) -> bool,
    headings: RefCell<Vec<Heading>>,
    begun: Cell<usize>,
}

/// # Settings
impl<X: Clone + Debug + 'static, Y: 'static> TestSubject<X, Y> {
    #[doc(hidden)]
    pub fn new(input: impl Input<Value = X>, call: impl Fn(X) -> Y + 'static) -> Self {
        Self::boxed(input.source(), Box::new(call))
    }

    fn boxed(source: input::Source<X>, call: Box<dyn Fn(X) -> Y>) -> Self {
        let mut core = Subject::boxed("", source.draw, call);
        let cases = source.files.is_none().then_some(DEFAULT_CASES);
        source.files.into_iter().for_each(|it| core.files(it));
        Self {
            core: RefCell::new(Some(core)),
            name: None,
            cases,
            tolerance: None,
            same: |_, _| false,
            headings: RefCell::default(),
            begun: Cell::new(0),
        }
    }

    #[doc(hidden)]
    pub fn core(&mut self) -> &mut Subject<X, Y> {
        self.core.get_mut().as_mut().expect("it has not run")
    }

    /// Names the subject. By default it has the name of its test. The inputs follow from the name,
    /// so subjects with one name and one strategy see the same.
    #[track_caller]
    pub fn named(mut self, name: &str) -> Self {
        self.name = Some(one_line(name));
        self
    }

    /// Draws this many inputs, from 1 to 1,000,000. More cases keep the earlier ones.
    #[track_caller]
    pub fn cases(mut self, cases: u32) -> Self {
        assert!(
            (1..=MOST_CASES).contains(&cases),
            "`cases` must be from 1 to 1,000,000"
        );
        self.cases = Some(cases);
        self
    }

    /// Pins inputs. They run first, under every seed, and are not shrunk.
    ///
    /// ```
    /// # use morphrank_harness::prelude::*;
    /// subject(vec(0..9u8, 1..9), |x| x.len())
    ///     .examples([vec![], vec![255; 1000]])
    ///     .reverse();
    /// ```
    pub fn examples(self, inputs: impl IntoIterator<Item = X>) -> Self {
        (inputs.into_iter()).fold(self, |this, input| this.example_from(move || input.clone()))
    }

    /// Pins an input that the crate under test makes. [`lazy`] says why that takes a closure.
    pub fn example_from(mut self, make: impl Fn() -> X + 'static) -> Self {
        let example = Pinned::Example(Box::new(make));
        self.core().core.pinned.push(example);
        self
    }

    /// Pins each of these files, beside the inputs that are drawn.
    pub fn files(mut self, files: Files<X>) -> Self {
        self.core().files(files);
        self
    }

    /// Sets the tolerances of `close` and its kin in this subject's relations. Both are 1e-9 by default.
    pub fn tolerance(mut self, relative: f64, absolute: f64) -> Self {
        self.tolerance = Some((relative, absolute));
        self
    }

    /// Says when the catalog takes two outputs for the same. By default their
    /// [`fields`](crate::prelude::fields) must be close.
    pub fn compared_by(mut self, same: fn(&Y, &Y) -> bool) -> Self {
        self.same = same;
        self
    }
}

/// # Relations of your own
///
/// The methods after the first start a relation that goes by the name of its test.
impl<X: Clone + Debug + 'static, Y: 'static> TestSubject<X, Y> {
    /// Starts a relation with a name. To morphrank, all relations with one name are one column.
    #[track_caller]
    pub fn relation(&self, name: &str) -> Relation<'_, X, Y> {
        let name = one_line(name);
        assert!(
            self.headings.borrow().iter().all(|it| it.name != name),
            "this subject has two relations named `{name}`; rename one"
        );
        self.begin_relation(name)
    }

    /// See [`Relation::param`].
    #[track_caller]
    pub fn param<S: Strategy + 'static>(&self, strategy: S) -> Relation<'_, X, Y, S::Value> {
        self.begin_relation(String::new()).param(strategy)
    }

    /// See [`Relation::param_from`].
    #[track_caller]
    pub fn param_from<S: Strategy + 'static>(
        &self,
        strategy: impl Fn(X) -> S + 'static,
    ) -> Relation<'_, X, Y, S::Value> {
        self.begin_relation(String::new()).param_from(strategy)
    }

    /// See [`Relation::when`].
    #[track_caller]
    pub fn when(&self, precondition: impl Fn(X, ()) -> bool + 'static) -> Relation<'_, X, Y> {
        self.begin_relation(String::new()).when(precondition)
    }

    /// See [`Relation::follow_up`].
    #[track_caller]
    pub fn follow_up(
        &self,
        make: impl Fn(X, ()) -> X + 'static,
    ) -> Relation<'_, X, Y, (), OneFollowUp> {
        self.begin_relation(String::new()).follow_up(make)
    }

    /// See [`Relation::follow_up_from`].
    #[track_caller]
    pub fn follow_up_from(
        &self,
        make: impl Fn(X, (), Y) -> X + 'static,
    ) -> Relation<'_, X, Y, (), OneFollowUp> {
        self.begin_relation(String::new()).follow_up_from(make)
    }

    /// See [`Relation::holds`].
    #[track_caller]
    pub fn holds<O: Outcome>(
        &self,
        check: impl Fn(Group<'_, X, Y, (), NoFollowUp>) -> O + 'static,
    ) -> &Self {
        self.begin_relation(String::new()).holds(check)
    }

    /// See [`Relation::try_holds`].
    #[track_caller]
    pub fn try_holds<O: Outcome>(
        &self,
        check: impl Fn(Group<'_, X, Y, (), NoFollowUp>) -> Result<O, Failure> + 'static,
    ) -> &Self {
        self.holds(check)
    }

    #[track_caller]
    fn begin_relation(&self, name: String) -> Relation<'_, X, Y> {
        self.begun.set(self.begun.get() + 1);
        let heading = Heading {
            name,
            line: Location::caller().line(),
            ..Heading::default()
        };
        Relation::new(self, heading)
    }

    fn end_relation<P: Clone + Debug + 'static>(
        &self,
        heading: Heading,
        param: Param<X, P>,
        when: When<X, P>,
        holds: Holds<X, Y, P>,
    ) {
        let mut core = self.core.borrow_mut();
        let core = core.as_mut().expect("it has not run");
        core.add(lasting(&heading.name), param, when, holds);
        self.headings.borrow_mut().push(heading);
    }
}

impl<X: Clone + Debug + 'static, Y: 'static> Drop for TestSubject<X, Y> {
    fn drop(&mut self) {
        let Some(mut core) = self.core.take().filter(|_| !std::thread::panicking()) else {
            return;
        };
        let headings = self.headings.take();
        assert!(
            headings.len() == self.begun.get().max(1),
            "a subject needs a relation, and each relation must end with `holds`"
        );
        let name = self.name.take().unwrap_or_else(environment::name_of_test);
        core.core.name = lasting(&name);
        for (seed, case) in environment::remembered_for(&name) {
            core.remembered(seed, case);
        }
        running::run(Ready {
            name,
            pinned: core.core.pinned.len() as u32,
            cases: self.cases,
            tolerance: self.tolerance,
            headings,
            finish: Box::new(move |cases, listen| core.finish(cases, listen)),
        });
    }
}

fn lasting(name: &str) -> &'static str {
    Box::leak(name.into())
}

#[track_caller]
fn one_line(name: &str) -> String {
    assert!(
        !name.trim().is_empty() && !name.contains(char::is_control),
        "a name must be one line of text"
    );
    name.to_owned()
}

#[track_caller]
fn share(setting: &str, given: f64, range: RangeInclusive<f64>) -> f64 {
    let (low, high) = (range.start(), range.end());
    assert!(
        range.contains(&given),
        "`{setting}` must be a share from {low} to {high}"
    );
    given
}
