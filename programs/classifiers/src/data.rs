//! Training data.

/// The kind of value in one column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Attribute {
    /// Any finite number.
    Numeric,
    /// One of this many unordered values, numbered from 0.
    Nominal(usize),
}

/// One example: a value for each attribute, and its class.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub values: Vec<f64>,
    pub class: usize,
}

/// Examples to learn from. No value may be missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    pub attributes: Vec<Attribute>,
    /// The number of classes. They are numbered from 0, and some may have no rows.
    pub classes: usize,
    pub rows: Vec<Row>,
}

impl Attribute {
    fn admits(self, value: f64) -> bool {
        match self {
            Self::Numeric => value.is_finite(),
            Self::Nominal(count) => value.fract() == 0.0 && (0.0..count as f64).contains(&value),
        }
    }
}

impl Dataset {
    /// Every row's value of one attribute.
    pub(crate) fn column(&self, attribute: usize) -> Vec<f64> {
        self.rows.iter().map(|row| row.values[attribute]).collect()
    }

    /// Panics unless these rows can be used to classify `query`.
    pub(crate) fn assert_fits(&self, query: &[f64]) {
        assert!(!self.attributes.is_empty(), "there are no attributes");
        assert!(!self.rows.is_empty(), "there are no rows");
        assert!(
            self.admits(query),
            "the query {query:?} does not fit the attributes"
        );
        for row in &self.rows {
            assert!(
                self.admits(&row.values),
                "{row:?} does not fit the attributes"
            );
            assert!(row.class < self.classes, "{row:?} has an unknown class");
        }
    }

    fn admits(&self, values: &[f64]) -> bool {
        values.len() == self.attributes.len()
            && self
                .attributes
                .iter()
                .zip(values)
                .all(|(kind, &value)| kind.admits(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::one_attribute;

    #[test]
    #[should_panic(expected = "does not fit the attributes")]
    fn an_unknown_nominal_value_is_refused() {
        one_attribute(Attribute::Nominal(2), &[(0.0, 0)]).assert_fits(&[2.0]);
    }

    #[test]
    #[should_panic(expected = "no rows")]
    fn empty_data_is_refused() {
        one_attribute(Attribute::Numeric, &[]).assert_fits(&[2.0]);
    }
}
