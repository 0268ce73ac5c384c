//! Every format that a matrix or a table is read from. The first byte chooses it.
#![no_main]

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use morphrank_fuzz::{accepted, folder, save};
use morphrank_matrix::KillMatrix;
use morphrank_matrix::import::{Counts, ImportError, ImportOptions, Layout, Sheet, load};

/// In the input, a form feed stands between one file and the next.
const MAJOR_FILES: [&str; 7] = [
    "testMap.csv",
    "killMap.csv",
    "kill.csv",
    "covMap.csv",
    "mutants.log",
    "operators.csv",
    "trigger_tests.txt",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&format, content)) = input.split_first() else {
        return;
    };
    let mut options = ImportOptions::default();
    let path = match format {
        b'a' | b'r' | b'c' | b'p' | b'd' => {
            options.layout = match format {
                b'r' => Some(Layout::Rows),
                b'c' => Some(Layout::Columns),
                b'p' => Some(Layout::Pairs),
                _ => None,
            };
            options
                .drop
                .extend((format == b'd').then(|| "scale".into()));
            save("kills.csv", content)
        }
        b'$' => {
            options.costs = Some(save("costs.csv", content));
            save("kills.csv", "mutant,permute,scale\nm1,1,0\n")
        }
        b'x' => save("mutations.xml", content),
        b'j' => save("mutation.json", content),
        b'b' => {
            let _ = fs::remove_dir_all(folder().join("run"));
            save("run/results.db", content)
        }
        b'm' => {
            let _ = fs::remove_dir_all(folder().join("major"));
            for (name, part) in MAJOR_FILES.iter().zip(content.split(|&it| it == 0x0c)) {
                save(&format!("major/{name}"), part);
            }
            folder().join("major")
        }
        b's' => {
            accepted(read_sheet(&save("labels.csv", content)), "labels.csv");
            return;
        }
        b'n' => {
            accepted(Counts::load(&save("counts.csv", content)), "counts.csv");
            return;
        }
        _ => return,
    };
    if let Some(imported) = accepted(load(&path, &options), "morphrank-fuzz") {
        check(&imported.matrix);
        // Only a run's own names are taken on trust.
        let names = imported.matrix.relations();
        assert!(format == b'b' || HashSet::<_>::from_iter(names).len() == names.len());
    }
});

fn check(matrix: &KillMatrix) {
    let (mutants, relations) = (matrix.mutants().len(), matrix.relations().len());
    assert!(relations > 0);
    assert_eq!(matrix.kills().rows().count(), mutants);
    let reach = matrix.reach().unwrap_or(matrix.kills());
    assert_eq!(reach.rows().count(), mutants);
    for (killers, reached_by) in matrix.kills().rows().zip(reach.rows()) {
        assert!(killers.iter().all(|it| reached_by.contains(it)));
    }
    let faults = matrix.faults().iter().map(|it| &it.killers[..]);
    for row in matrix.kills().rows().chain(reach.rows()).chain(faults) {
        assert!(row.is_sorted_by(|a, b| a < b));
        assert!(row.iter().all(|&it| (it as usize) < relations));
    }
    assert!(matrix.crash_only().is_none_or(|it| it.len() == mutants));
    if let Some(costs) = matrix.costs() {
        assert_eq!(costs.len(), relations);
        assert!(costs.iter().all(|it| it.is_finite() && *it >= 0.0));
    }
}

fn read_sheet(path: &Path) -> Result<(), ImportError> {
    let mut sheet = Sheet::open(path)?;
    let columns = sheet.flag_columns();
    while sheet.next_row()? {
        for &column in &columns {
            assert_eq!(sheet.flag(column)?.is_none(), sheet.cell(column).is_empty());
        }
    }
    Ok(())
}
