/// A named value for each row of a table or each atom of a frame.
///
/// The components of a vector are separate columns, named as in LAMMPS: `force[1]`, `force[2]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub values: Values,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    Integer(Vec<i64>),
    Real(Vec<f64>),
    /// Row `i` holds `labels[codes[i]]`.
    Text {
        labels: Vec<String>,
        codes: Vec<u32>,
    },
}

impl Column {
    pub fn integer(name: impl Into<String>, values: impl IntoIterator<Item = i64>) -> Self {
        Column { name: name.into(), values: Values::Integer(values.into_iter().collect()) }
    }

    /// The same whole number in all `rows`.
    pub fn constant(name: &str, value: usize, rows: usize) -> Self {
        Self::integer(name, std::iter::repeat_n(value as i64, rows))
    }

    pub fn real(name: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        Column { name: name.into(), values: Values::Real(values.into_iter().collect()) }
    }

    pub fn text<S: AsRef<str>>(
        name: impl Into<String>,
        values: impl IntoIterator<Item = S>,
    ) -> Self {
        let mut known = std::collections::HashMap::<String, u32>::new();
        let mut labels = Vec::new();
        let code = |value: S| {
            known.get(value.as_ref()).copied().unwrap_or_else(|| {
                known.insert(value.as_ref().to_owned(), labels.len() as u32);
                labels.push(value.as_ref().to_owned());
                labels.len() as u32 - 1
            })
        };
        let codes = values.into_iter().map(code).collect();
        Column { name: name.into(), values: Values::Text { labels, codes } }
    }
}

impl Values {
    pub fn len(&self) -> usize {
        match self {
            Values::Integer(values) => values.len(),
            Values::Real(values) => values.len(),
            Values::Text { codes, .. } => codes.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value in `row`, unless the column holds text.
    pub fn number(&self, row: usize) -> Option<f64> {
        match self {
            Values::Integer(values) => Some(values[row] as f64),
            Values::Real(values) => Some(values[row]),
            Values::Text { .. } => None,
        }
    }
}
