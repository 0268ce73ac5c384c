//! Asks Weka's command line for its predictions.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use classifiers::{Attribute, Dataset, Prediction};

use crate::problems::Problem;

/// Where Debian's `weka` package puts it. `WEKA_JAR` names another place.
const DEBIAN_JAR: &str = "/usr/share/java/weka.jar";

/// Trains `scheme` (a class under `weka.classifiers`, with options) and classifies the queries.
pub fn predictions(scheme: &str, problem: &Problem) -> Vec<Prediction> {
    let jar = env::var_os("WEKA_JAR").map_or(PathBuf::from(DEBIAN_JAR), PathBuf::from);
    assert!(
        jar.is_file(),
        "{} is missing: install the weka package, or set WEKA_JAR",
        jar.display()
    );

    let Problem {
        name,
        data,
        queries,
    } = problem;
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}", scheme.replace(' ', "")));
    fs::create_dir_all(&folder).unwrap();
    let rows = data
        .rows
        .iter()
        .map(|row| line(&row.values, &row.class.to_string()));
    fs::write(folder.join("rows.arff"), arff(data, rows)).unwrap();
    let unlabelled = queries.iter().map(|query| line(query, "?"));
    fs::write(folder.join("queries.arff"), arff(data, unlabelled)).unwrap();
    // Weka can fail with exit code 0, and then an earlier run's answers must not be read.
    fs::write(folder.join("answers.arff"), "").unwrap();

    // This filter prints six decimals; the classifiers' own command lines print three.
    let output = Command::new("java")
        .current_dir(&folder)
        .arg("-cp")
        .arg(std::path::absolute(jar).unwrap())
        .arg("weka.filters.supervised.attribute.AddClassification")
        .args(["-W", &format!("weka.classifiers.{scheme}")])
        .args(["-classification", "-distribution", "-c", "last", "-b"])
        .args(["-i", "rows.arff", "-o", "fitted.arff"])
        .args(["-r", "queries.arff", "-s", "answers.arff"])
        .output()
        .expect("java is needed to run Weka");

    let answers = fs::read_to_string(folder.join("answers.arff")).unwrap();
    let predictions: Vec<_> = answers
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('@'))
        .map(|line| parse_answer(line, data))
        .collect();
    assert!(
        output.status.success() && predictions.len() == queries.len(),
        "Weka failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    predictions
}

fn arff(data: &Dataset, lines: impl Iterator<Item = String>) -> String {
    let nominal = |count: usize| {
        let values: Vec<_> = (0..count).map(|value| value.to_string()).collect();
        format!("{{{}}}", values.join(","))
    };
    let mut text = String::from("@relation problem\n");
    for (index, kind) in data.attributes.iter().enumerate() {
        text += &match *kind {
            Attribute::Numeric => format!("@attribute a{index} numeric\n"),
            Attribute::Nominal(count) => format!("@attribute a{index} {}\n", nominal(count)),
        };
    }
    text += &format!("@attribute class {}\n@data\n", nominal(data.classes));
    text.extend(lines);
    text
}

fn line(values: &[f64], class: &str) -> String {
    let values: Vec<_> = values.iter().map(f64::to_string).collect();
    format!("{},{class}\n", values.join(","))
}

/// An answer repeats the query and its unknown class, then gives the label and the probabilities.
fn parse_answer(line: &str, data: &Dataset) -> Prediction {
    let mut fields = line.split(',').skip(data.attributes.len() + 1);
    let label = fields.next().unwrap().parse().unwrap();
    let probabilities: Vec<f64> = fields.map(|field| field.parse().unwrap()).collect();
    assert_eq!(probabilities.len(), data.classes, "in {line}");
    Prediction {
        label,
        probabilities,
    }
}
