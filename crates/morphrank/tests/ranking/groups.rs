use crate::{Folder, assert_bad_input, sample_run};

#[test]
fn a_group_kills_what_its_cases_kill_and_costs_their_sum() {
    let folder = Folder::new();
    let rows =
        "cost,1,2,4,8\nm1,1,0,0,0\nm2,0,1,0,0\nm3,1,1,0,0\nm4,0,0,1,0\nm5,0,0,0,1\nm6,0,1,0,1\n";
    folder.write(
        "cases.csv",
        &format!("mutant,sum[1],sum[2],max[1],plain\n{rows}"),
    );
    folder.write("joined.csv", "mutant,sum,max,plain\ncost,3,4,8\nm1,1,0,0\nm2,1,0,0\nm3,1,0,0\nm4,0,1,0\nm5,0,0,1\nm6,1,0,1\n");
    for command in ["rank --budget 3s", "experiment"] {
        for pattern in [r"^(\w+)\[", r"^[a-z]+"] {
            assert_eq!(
                folder.json(&format!("{command} cases.csv --group {pattern}")),
                folder.json(&format!("{command} joined.csv"))
            );
        }
    }
    for (first, second) in [("joined", "cases"), ("cases", "joined")] {
        assert_eq!(
            folder.json(&format!(
                r"experiment {first}.csv --transfer {second}.csv --group ^(\w+)\["
            )),
            folder.json("experiment joined.csv --transfer joined.csv")
        );
    }
    assert_bad_input(
        &mut folder.command("rank cases.csv --group nothing"),
        "`nothing` joins no relation",
    );
    assert_bad_input(
        &mut folder.command("rank cases.csv --group ("),
        "unclosed group",
    );
}

#[test]
fn the_report_of_a_run_shows_the_joined_relations() {
    let (folder, mut run) = (Folder::new(), sample_run());
    run.relations[1].name = "both::case_1".into();
    run.relations[2].name = "both::case_2".into();
    folder.save("run", &run);
    folder.text("report run --group (.*)::case --drop idle --format markdown");
    let report = folder.read("run/report.md");
    assert!(
        report.contains("| `both` | 4 |")
            && report.contains("| 2.00 s |")
            && !report.contains("case_"),
        "{report}"
    );
}
