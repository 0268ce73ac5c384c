//! Puts the shards of a run together.

use std::collections::BTreeSet;

use crate::{Row, Run, RunInfo, Shard, Status};

const MOST_NAMED: usize = 20;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    #[error("give at least one shard")]
    Empty,
    #[error("{0} is a whole run, not a shard; make shards with `run --shard K/N`")]
    NoShard(String),
    #[error("{0} and {1} differ in their {2}; run all shards with one command on one revision")]
    Different(String, String, String),
    #[error("{0} and {1} are both shard {2}/{3}; give each shard once")]
    Doubled(String, String, usize, usize),
    #[error("these shards are missing: {0}; run them with `--shard`, and give their folders too")]
    Missing(String),
}

/// Each shard comes with the name by which errors call it.
pub fn merge(mut shards: Vec<(String, Run)>) -> Result<Run, MergeError> {
    shards.sort_by_key(|(_, run)| run.info.shard.map(|it| it.index));
    check(&shards)?;
    let mut runs: Vec<Run> = shards.into_iter().map(|(_, run)| run).collect();

    // A relation that one machine had to exclude has no complete column.
    let is_everywhere = |name: &str| runs.iter().all(|run| position(run, name).is_some());
    let mut merged = Run {
        info: merged_info(&runs),
        relations: runs[0].relations.clone(),
        ..Run::default()
    };
    merged.relations.retain(|it| is_everywhere(&it.name));
    for run in &mut runs {
        let numbers: Vec<Option<u32>> = run
            .relations
            .iter()
            .map(|it| position(&merged, &it.name))
            .collect();
        for (relation, number) in run.relations.iter().zip(&numbers) {
            if let Some(number) = number {
                merged.relations[*number as usize].unstable |= relation.unstable;
            }
        }
        run.rows.iter_mut().for_each(|row| renumber(row, &numbers));
        merged.excluded.append(&mut run.excluded);
        merged.sources.append(&mut run.sources);
    }
    merged.excluded.sort_by(|a, b| a.name.cmp(&b.name));
    merged.excluded.dedup_by(|a, b| a.name == b.name);

    // Shards take their mutants in turns.
    let count = runs.len();
    let mut rows: Vec<(usize, Row)> = Vec::new();
    for (index, run) in runs.into_iter().enumerate() {
        rows.extend((index..).step_by(count).zip(run.rows));
    }
    rows.sort_by_key(|(position, _)| *position);
    merged.rows = rows.into_iter().map(|(_, row)| row).collect();
    Ok(merged)
}

fn position(run: &Run, name: &str) -> Option<u32> {
    let found = run
        .relations
        .binary_search_by(|it| it.name.as_str().cmp(name));
    found.ok().map(|it| it as u32)
}

fn renumber(row: &mut Row, numbers: &[Option<u32>]) {
    row.renumber(numbers);
    if row.lost_its_kill() {
        row.status = Status::Error;
        row.note = Some("another shard excluded its first killer".to_owned());
    }
}

fn check(shards: &[(String, Run)]) -> Result<(), MergeError> {
    let (first_name, first) = shards.first().ok_or(MergeError::Empty)?;
    let shard_of =
        |name: &String, run: &Run| run.info.shard.ok_or(MergeError::NoShard(name.clone()));
    let Shard { count, .. } = shard_of(first_name, first)?;
    let mut seen: Vec<(usize, &String)> = Vec::new();
    for (name, run) in shards {
        let shard = shard_of(name, run)?;
        let (own, theirs) = (&run.info.fingerprint, &first.info.fingerprint);
        let kinds: BTreeSet<&String> = own.keys().chain(theirs.keys()).collect();
        let differing = kinds
            .into_iter()
            .filter(|&it| own.get(it) != theirs.get(it));
        let mut differing: Vec<&str> = differing.map(String::as_str).collect();
        differing.extend((shard.count != count).then_some("number of shards"));
        if !differing.is_empty() {
            let kinds = differing.join(", ");
            return Err(MergeError::Different(
                first_name.clone(),
                name.clone(),
                kinds,
            ));
        }
        if let Some(&(index, twin)) = seen.last().filter(|(index, _)| *index == shard.index) {
            return Err(MergeError::Doubled(
                twin.clone(),
                name.clone(),
                index,
                count,
            ));
        }
        seen.push((shard.index, name));
    }
    let missing = (0..count).filter(|index| seen.binary_search_by_key(index, |it| it.0).is_err());
    let mut named: Vec<String> = missing
        .take(MOST_NAMED)
        .map(|it| format!("{it}/{count}"))
        .collect();
    let unnamed = count.saturating_sub(seen.len() + named.len());
    named.extend((unnamed > 0).then(|| format!("and {unnamed} more")));
    if named.is_empty() {
        return Ok(());
    }
    Err(MergeError::Missing(named.join(", ")))
}

fn merged_info(runs: &[Run]) -> RunInfo {
    let infos = || runs.iter().map(|run| &run.info);
    let mut seen = BTreeSet::new();
    let warnings = infos()
        .flat_map(|it| &it.warnings)
        .filter(|&it| seen.insert(it));
    RunInfo {
        shard: None,
        warnings: warnings.cloned().collect(),
        phases: infos().flat_map(|it| it.phases.clone()).collect(),
        rows_run: infos().map(|it| it.rows_run).sum(),
        rows_reused: infos().map(|it| it.rows_reused).sum(),
        rows_left: infos().map(|it| it.rows_left).sum(),
        ..runs[0].info.clone()
    }
}
