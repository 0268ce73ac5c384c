//! What the engine asks of a subject's process, and what that answers. Each is lines in a file.

use std::fmt;
use std::str::FromStr;

/// Names the folder that holds [`ORDERS_FILE`] and [`REPLIES_FILE`].
pub const FOLDER_VARIABLE: &str = "MORPHRANK_EXCHANGE";
/// The seed from which the cases are drawn.
pub const SEED_VARIABLE: &str = "MORPHRANK_SEED";
pub const ORDERS_FILE: &str = "orders";
pub const REPLIES_FILE: &str = "replies";
/// Stands for a line break inside a line.
const BREAK: &str = "\u{1e}";

/// A set of small numbers: cases or sites.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Set(Vec<u64>);

impl Set {
    pub fn insert(&mut self, number: u32) {
        let word = number as usize / 64;
        self.0.resize(self.0.len().max(word + 1), 0);
        self.0[word] |= 1 << (number % 64);
    }

    pub fn contains(&self, number: u32) -> bool {
        self.0
            .get(number as usize / 64)
            .is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        (0..self.0.len() as u32 * 64).filter(|&number| self.contains(number))
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }
}

impl FromIterator<u32> for Set {
    fn from_iter<I: IntoIterator<Item = u32>>(numbers: I) -> Self {
        let mut set = Self::default();
        numbers.into_iter().for_each(|number| set.insert(number));
        set
    }
}

impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|word| write!(f, "{word:x},"))
    }
}

impl FromStr for Set {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let words = text
            .split_terminator(',')
            .map(|word| u64::from_str_radix(word, 16));
        words.collect::<Result<_, _>>().map(Self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Run every case, and say what each reaches. The order's cases are ignored.
    Survey,
    /// Run the cases until one fails.
    Run,
    /// Run all the cases, and count those that fail.
    Count,
    /// Shrink the one case, which fails.
    Shrink,
    /// Print the inputs of the one case.
    Describe,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    pub task: Task,
    /// Among the subject's relations.
    pub relation: usize,
    /// For each case; 0 is no limit.
    pub fuel: u64,
    pub cases: Set,
}

impl Order {
    pub fn encode(&self) -> String {
        format!(
            "{} {} {} {}\n",
            self.task as usize, self.relation, self.fuel, self.cases
        )
    }

    pub fn decode(line: &str) -> Option<Self> {
        let tasks = [
            Task::Survey,
            Task::Run,
            Task::Count,
            Task::Shrink,
            Task::Describe,
        ];
        let mut words = line.split(' ');
        Some(Self {
            task: *tasks.get(words.next()?.parse::<usize>().ok()?)?,
            relation: words.next()?.parse().ok()?,
            fuel: words.next()?.parse().ok()?,
            cases: words.next()?.parse().ok()?,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// A later one for the same order takes its place.
    Failure {
        case: u32,
        panicked: bool,
        text: String,
    },
    /// The cases that reach a site.
    Site(u32, Set),
    /// The cases that the precondition accepts.
    Accepted(Set),
    Failing(Set),
    /// The sites that drawing the cases reaches.
    Drawing(Set),
    /// The sites that drawing the cases reaches once only, as in a lazy static.
    Initialising(Set),
    /// Running the cases again reached other code.
    Stateful,
    /// The most fuel that one case burnt, and the time for all of them.
    Cost {
        fuel: u64,
        micros: u64,
    },
    /// Drawing the cases panicked.
    Undrawable(String),
    /// The order is finished.
    Done,
}

impl Reply {
    pub fn encode(&self) -> String {
        let line = match self {
            Self::Failure {
                case,
                panicked,
                text,
            } => format!("failure {case} {panicked} {text}"),
            Self::Site(site, cases) => format!("site {site} {cases}"),
            Self::Accepted(cases) => format!("accepted {cases}"),
            Self::Failing(cases) => format!("failing {cases}"),
            Self::Drawing(sites) => format!("drawing {sites}"),
            Self::Initialising(sites) => format!("initialising {sites}"),
            Self::Stateful => "stateful ".to_owned(),
            Self::Cost { fuel, micros } => format!("cost {fuel} {micros}"),
            Self::Undrawable(text) => format!("undrawable {text}"),
            Self::Done => "done ".to_owned(),
        };
        line.replace('\n', BREAK) + "\n"
    }

    pub fn decode(line: &str) -> Option<Self> {
        let line = line.replace(BREAK, "\n");
        let (kind, rest) = line.split_once(' ')?;
        let mut words = rest.splitn(3, ' ');
        Some(match kind {
            "failure" => Self::Failure {
                case: words.next()?.parse().ok()?,
                panicked: words.next()?.parse().ok()?,
                text: words.next()?.to_owned(),
            },
            "site" => Self::Site(words.next()?.parse().ok()?, words.next()?.parse().ok()?),
            "accepted" => Self::Accepted(rest.parse().ok()?),
            "failing" => Self::Failing(rest.parse().ok()?),
            "drawing" => Self::Drawing(rest.parse().ok()?),
            "initialising" => Self::Initialising(rest.parse().ok()?),
            "stateful" => Self::Stateful,
            "cost" => Self::Cost {
                fuel: words.next()?.parse().ok()?,
                micros: words.next()?.parse().ok()?,
            },
            "undrawable" => Self::Undrawable(rest.to_owned()),
            "done" => Self::Done,
            _ => return None,
        })
    }
}
