//! For `overhead.py`: `workload CLASSIFIER QUERIES` classifies queries on 200 rows.

use classifiers::{Attribute, Classifier, Dataset, KStar, Knn, NaiveBayes, Row};

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let classifier: Box<dyn Classifier> = match arguments[1].as_str() {
        "knn" => Box::new(Knn::new(3)),
        "kstar" => Box::new(KStar::default()),
        _ => Box::new(NaiveBayes),
    };
    let values = |seed: usize| {
        [3, 7, 11, 13]
            .map(|step| (seed * step % 97) as f64)
            .to_vec()
    };
    let row = |number: usize| Row {
        values: values(number),
        class: number % 5,
    };
    let data = Dataset {
        attributes: vec![Attribute::Numeric; 4],
        classes: 5,
        rows: (0..200).map(row).collect(),
    };
    let queries = 0..arguments[2].parse().expect("QUERIES is a number");
    let labels = queries.map(|query| classifier.predict(&data, &values(query + 200)).label);
    println!("{}", labels.sum::<usize>());
}
