//! Compares the strategies over many matrices, and prints the tables of docs/ranking.md.
//!
//! `cargo run --release -p morphrank-rank --example compare -- [--drop NAME]... PATH...`

use std::error::Error;
use std::path::Path;

use morphrank_matrix::KillMatrix;
use morphrank_matrix::import::{ImportOptions, load};
use morphrank_rank::experiment::{DEFAULT_REPEATS, Order, Trials};
use morphrank_rank::metrics::Schedule;
use morphrank_rank::statistics::Estimate;
use morphrank_rank::{Options, Pool, RankError, SplitPlan, Strategy};

/// A smaller difference on one matrix is neither a win nor a loss.
const LEVEL: f64 = 0.001;
const MEASURES: [&str; 3] = [
    "APFD on held-out mutants",
    "APFD on real faults",
    "APFDc on held-out mutants",
];

/// By measure; `None` where the matrix cannot give it.
type Measures = [Option<f64>; 3];

fn main() -> Result<(), Box<dyn Error>> {
    let strategies = Strategy::ALL
        .into_iter()
        .filter(|&each| each != Strategy::Random);
    let orders: Vec<Order> = [Order::Random]
        .into_iter()
        .chain(strategies.map(Order::Trained))
        .chain([Order::Ideal(Strategy::Greedy)])
        .collect();
    let mut by_matrix = Vec::new();
    for (path, matrix) in matrices()? {
        eprintln!("{path}");
        by_matrix.push(measure(&matrix, &orders).map_err(|error| format!("{path}: {error}"))?);
    }
    for (measure, title) in MEASURES.iter().enumerate() {
        let scores = by_matrix
            .iter()
            .map(|all| all.iter().map(|order| order[measure]).collect());
        print_table(title, &orders, &scores.collect::<Vec<_>>());
    }
    Ok(())
}

/// `--drop` applies to those matrices that have such a relation.
fn matrices() -> Result<Vec<(String, KillMatrix)>, Box<dyn Error>> {
    let (mut paths, mut dropped) = (Vec::new(), Vec::new());
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--drop" => dropped.push(arguments.next().ok_or("--drop needs a name")?),
            _ => paths.push(argument),
        }
    }
    if paths.is_empty() {
        return Err("give one or more matrices: [--drop NAME]... PATH...".into());
    }
    let read = |path: String| {
        let imported =
            load(Path::new(&path), &ImportOptions::default()).map_err(|e| e.to_string())?;
        let matrix = imported
            .matrix
            .with_relations(|name| !dropped.iter().any(|d| d == name));
        Ok((path, matrix))
    };
    paths.into_iter().map(read).collect()
}

fn measure(matrix: &KillMatrix, orders: &[Order]) -> Result<Vec<Measures>, RankError> {
    let pool = Pool::new(matrix, &Options::default())?;
    let trials = Trials::new(
        &pool,
        SplitPlan {
            repeats: DEFAULT_REPEATS,
            ..SplitPlan::default()
        },
    )?;
    let on_faults = |schedule: Schedule| {
        let faults = matrix.faults().iter().map(|fault| &fault.killers[..]);
        Some(schedule.mean(faults)?.apfd)
    };
    let measures = |&order: &Order| {
        let real = match order {
            Order::Trained(strategy) if strategy.check(matrix).is_err() => return [None; 3],
            // One fault can hang on one tie, so this is the mean over many ways to break ties.
            Order::Trained(strategy) => (0..DEFAULT_REPEATS)
                .map(|round| on_faults(pool.schedule(strategy, pool.mutants(), round)))
                .sum::<Option<f64>>()
                .map(|sum| sum / DEFAULT_REPEATS as f64),
            Order::Random => on_faults(Schedule::random(pool.costs())),
            Order::Ideal(_) => None,
        };
        let scores = trials.score(order);
        let apfdc = matrix
            .costs()
            .map(|_| trials.mean(&scores, |kill| kill.apfdc).mean);
        [
            Some(trials.mean(&scores, |kill| kill.apfd).mean),
            real,
            apfdc,
        ]
    };
    Ok(orders.iter().map(measures).collect())
}

/// `scores` is by matrix, then by order. Each order is paired with the default where both have one.
fn print_table(title: &str, orders: &[Order], scores: &[Vec<Option<f64>>]) {
    let default = Strategy::default();
    let baseline = orders
        .iter()
        .position(|&order| order == Order::Trained(default));
    let baseline = baseline.expect("the default strategy is among the orders");
    if scores.iter().all(|matrix| matrix[baseline].is_none()) {
        return println!("**{title}**: none of these matrices has the data.\n");
    }
    println!("**{title}**\n");
    println!("| Order | Matrices | Mean | Lead over `{default}` | 95% interval | Wins | Losses |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (index, order) in orders.iter().enumerate() {
        let pairs = scores
            .iter()
            .filter_map(|matrix| matrix[index].zip(matrix[baseline]));
        let (own, leads): (Vec<f64>, Vec<f64>) = pairs.map(|(own, base)| (own, own - base)).unzip();
        if own.is_empty() {
            continue;
        }
        print!(
            "| `{}` | {} | {:.3} ",
            order.name(),
            own.len(),
            Estimate::of_sample(&own).mean
        );
        if index == baseline {
            println!("| | | | |");
            continue;
        }
        let lead = Estimate::of_sample(&leads);
        let interval = lead
            .interval()
            .map(|(low, high)| format!("{low:+.3} to {high:+.3}"));
        println!(
            "| {:+.3} | {} | {} | {} |",
            lead.mean,
            interval.unwrap_or_default(),
            leads.iter().filter(|&&lead| lead > LEVEL).count(),
            leads.iter().filter(|&&lead| lead < -LEVEL).count(),
        );
    }
    println!();
}
