use serde_json::Value;

use crate::Folder;

const STUDY: &str = "evolve --config grade.toml --study out";
const JOURNAL: &str = "out/grade.runs.jsonl";

fn small_study() -> Folder {
    let settings = "[study]\nlabelled = [10, 100]\ntotals = [120]\n[search]\ngenerations = 25";
    Folder::new().edit("grade.toml", "[search]", settings)
}

#[test]
fn a_study_that_was_cut_short_ends_as_an_unbroken_one() {
    let whole = small_study();
    let page = whole.text(&format!("{STUDY} --runs 2 --jobs 3"));
    assert_eq!(whole.read("out/results.md"), page);

    let broken = small_study();
    broken.text(&format!("{STUDY} --runs 1"));
    let journal = broken.read(JOURNAL);
    broken.write(JOURNAL, &journal[..journal.len() - 20]);
    assert_eq!(broken.text(&format!("{STUDY} --runs 2 --jobs 1")), page);
    assert_eq!(
        broken.read(JOURNAL).lines().count(),
        1 + 2 * 4,
        "no run is made twice"
    );
    let matrix = "out/grade.overfitted.csv";
    assert_eq!(broken.read(matrix), whole.read(matrix));
}

#[test]
fn the_tables_and_the_matrix_add_up_the_runs() {
    let folder = small_study();
    let study = folder.json(&format!("{STUDY} --runs 3"));
    let journal = folder.read(JOURNAL);
    let runs: Vec<Value> = journal
        .lines()
        .skip(1)
        .map(|it| serde_json::from_str(it).unwrap())
        .collect();
    let settings = study["settings"].as_array().unwrap();
    assert_eq!(settings.len(), 4);
    for (setting, (labelled, tests)) in
        settings
            .iter()
            .zip([(10, 0), (10, 110), (100, 0), (100, 20)])
    {
        let own = runs
            .iter()
            .filter(|it| it["labelled"] == labelled && it["tests"] == tests);
        let trained = own.filter(|it| it["failed_labelled"] == 0 && it["failed_tests"] == 0);
        let general = trained
            .clone()
            .filter(|it| it["failed_unseen"] == 0)
            .count();
        assert_eq!(setting["solved_training"]["count"], trained.clone().count());
        assert_eq!(setting["solved_unseen"]["count"], general);
        assert_eq!(setting["generalization"]["of"], trained.count());
    }
    let overfitted = runs
        .iter()
        .filter(|it| it["failed_labelled"] == 0 && it["failed_unseen"] != 0);
    assert!(
        overfitted.clone().count() >= 3,
        "ten cases cannot pin Grade down"
    );
    assert_eq!(
        folder.json("rank out/grade.overfitted.csv")["mutants"],
        overfitted.count()
    );
}

#[test]
fn runs_of_other_settings_are_kept_and_not_mixed_in() {
    let folder = small_study();
    folder.text(&format!("{STUDY} --runs 1"));
    let journal = folder.read(JOURNAL);
    folder.refuses(
        &format!("{STUDY} --seed 5"),
        &[JOURNAL, "another config, seed"],
    );
    let folder = folder.edit("grade.toml", "generations = 25", "generations = 26");
    folder.refuses(STUDY, &[JOURNAL, "another config, seed"]);
    assert_eq!(folder.read(JOURNAL), journal);
}

#[test]
fn a_study_that_cannot_be_made_says_what_it_needs() {
    Folder::new().refuses(
        "evolve --config distance.toml --study out",
        &["needs `unseen`"],
    );
    let folder = small_study().edit("grade.toml", "[120]", "[100]");
    folder.refuses(STUDY, &["each of `totals` larger"]);
}
