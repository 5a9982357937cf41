//! A row's value in a column that may be empty.

use serde::{Deserialize, Serialize};

/// An `Option` without its padding. A log of millions of rows is held whole, and takes a third
/// less memory for it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Option<T>", into = "Option<T>")]
pub struct Column<T: Copy>(Option<Unaligned<T>>);

#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed)]
struct Unaligned<T: Copy>(T);

impl<T: Copy> Column<T> {
    pub fn get(self) -> Option<T> {
        self.0.map(|it| it.0)
    }
}

impl<T: Copy> From<Option<T>> for Column<T> {
    fn from(value: Option<T>) -> Self {
        Self(value.map(Unaligned))
    }
}

impl<T: Copy> From<T> for Column<T> {
    fn from(value: T) -> Self {
        Some(value).into()
    }
}

impl<T: Copy> From<Column<T>> for Option<T> {
    fn from(column: Column<T>) -> Self {
        column.get()
    }
}
