//! Trains a forest for `compare.py`: `train TRAINING TEST TREES SEED`. Each file has a line for
//! each execution: 1 if it failed or 0, and then its counts, separated by commas.

use std::error::Error;
use std::time::Instant;

use morphrank_learn::forest::{Executions, Forest, Options};

fn read(path: &str) -> Result<Executions, Box<dyn Error>> {
    let mut data = Executions::default();
    for line in std::fs::read_to_string(path)?.lines() {
        let cells: Vec<f64> = line.split(',').map(str::parse).collect::<Result<_, _>>()?;
        data.failed.push(cells[0] == 1.0);
        data.counts.resize(cells.len() - 1, Vec::new());
        for (counts, &count) in data.counts.iter_mut().zip(&cells[1..]) {
            counts.push(count);
        }
    }
    data.counters = (0..data.counts.len()).map(|it| it.to_string()).collect();
    Ok(data)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [training, test, trees, seed] = &arguments[..] else {
        return Err("usage: train TRAINING TEST TREES SEED".into());
    };
    let (training, test) = (read(training)?, read(test)?);
    let options = Options {
        trees: trees.parse()?,
        seed: seed.parse()?,
    };
    let started = Instant::now();
    let forest = Forest::train(&training, options)?;
    let seconds = started.elapsed().as_secs_f64();
    println!("{seconds} {}", 1.0 - forest.score(&test).error());
    Ok(())
}
