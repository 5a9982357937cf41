//! Rows of the report's tables.

use fairlag_nodes::Span;
use fairlag_score::Estimate;
use fairlag_score::columns::{self, Column};
use fairlag_score::table::{Field, Table};

use super::scored::Scored;
use crate::results::record::Setting;

/// A row under construction, in which each field stands beside its column's name.
#[derive(Clone, Default)]
pub struct Row(Vec<(String, Field)>);

impl Row {
    /// Begins with the columns that name a cell.
    pub fn of(scored: &Scored) -> Self {
        Self::default()
            .with("policy", &*scored.cell.policy)
            .with("budget_ms", scored.cell.budget.map(Span::millis))
            .with("max_delay_ms", scored.level().millis())
    }

    pub fn with(mut self, column: &str, field: impl Into<Field>) -> Self {
        self.0.push((column.to_owned(), field.into()));
        self
    }

    pub fn with_all<T>(self, columns: &[Column<T>], of: &T) -> Self {
        let fields = columns::names(columns).zip(columns::fields(columns, of));
        fields.fold(self, |row, (name, field)| row.with(name, field))
    }

    /// The columns `{stem}_low{unit}` and `{stem}_high{unit}`.
    pub fn with_interval(self, stem: &str, unit: &str, estimate: Option<Estimate>) -> Self {
        self.with(&format!("{stem}_low{unit}"), estimate.map(|e| e.low))
            .with(&format!("{stem}_high{unit}"), estimate.map(|e| e.high))
    }

    /// A column for each of `keys`. Numbers stay numbers, and their unit joins the column's name.
    pub fn with_settings<'a>(
        self,
        keys: &[&Setting],
        value_of: impl Fn(&str) -> Option<&'a Setting>,
    ) -> Self {
        keys.iter().fold(self, |row, Setting { key, unit, .. }| {
            let unit = unit
                .to_lowercase()
                .replace('%', "percent")
                .replace('/', "_per_");
            let column = if unit.is_empty() {
                key.clone()
            } else {
                format!("{key}_{unit}")
            };
            let field =
                |setting: &Setting| setting.number.map_or((*setting.text).into(), Field::from);
            row.with(&column, value_of(key).map(field))
        })
    }

    /// A table with the columns of this row, so that one without rows still has its header.
    pub fn heading(self, rows: impl IntoIterator<Item = Self>) -> Table {
        let mut table = Table::new(self.0.into_iter().map(|(column, _)| column));
        for row in rows {
            table.push(row.0.into_iter().map(|(_, field)| field));
        }
        table
    }
}

pub fn value(estimate: Option<Estimate>) -> Option<f64> {
    estimate.map(|estimate| estimate.value)
}
