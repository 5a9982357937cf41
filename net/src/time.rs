//! Instants and lengths of time, in signed nanoseconds.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

/// A reading of a clock whose origin the caller chooses.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Time(i64);

/// A length of time. It is signed, because clocks can be behind as well as ahead.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Span(i64);

impl Time {
    /// The clock's origin.
    pub const ZERO: Self = Self(0);
    /// Before every reading.
    pub const MIN: Self = Self(i64::MIN);
    /// After every reading.
    pub const MAX: Self = Self(i64::MAX);

    /// The instant `nanos` nanoseconds after the origin.
    #[inline]
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// Nanoseconds since the origin.
    #[inline]
    pub const fn nanos(self) -> i64 {
        self.0
    }
}

impl Span {
    /// No time at all.
    pub const ZERO: Self = Self(0);

    /// That many nanoseconds.
    #[inline]
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// That many microseconds.
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros.saturating_mul(1_000))
    }

    /// That many milliseconds.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis.saturating_mul(1_000_000))
    }

    /// That many seconds.
    pub const fn from_secs(secs: i64) -> Self {
        Self(secs.saturating_mul(1_000_000_000))
    }

    /// The nearest length to that many nanoseconds.
    #[doc(hidden)]
    pub fn nearest(nanos: f64) -> Self {
        Self(nanos.round() as i64)
    }

    /// The length in nanoseconds.
    #[inline]
    pub const fn nanos(self) -> i64 {
        self.0
    }

    /// The length in milliseconds, with its fraction.
    #[inline]
    pub fn millis(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// The length as the standard library's type, or zero if it is negative.
    pub fn duration(self) -> std::time::Duration {
        std::time::Duration::from_nanos(self.0.try_into().unwrap_or(0))
    }
}

/// Milliseconds with their unit, as a topology file spells them: `25ms`, `0.25ms`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}ms", self.millis()))
    }
}

// Arithmetic saturates: clients report times of their own choosing, and none may cause a panic.
macro_rules! saturating {
    ($($left:ident: $trait:ident<$right:ident>::$method:ident -> $output:ident = $op:ident;)*) => {$(
        impl $trait<$right> for $left {
            type Output = $output;
            #[inline]
            fn $method(self, right: $right) -> $output {
                $output(self.0.$op(right.0))
            }
        }
    )*};
}

saturating! {
    Time: Add<Span>::add -> Time = saturating_add;
    Time: Sub<Span>::sub -> Time = saturating_sub;
    Time: Sub<Time>::sub -> Span = saturating_sub;
    Span: Add<Span>::add -> Span = saturating_add;
    Span: Sub<Span>::sub -> Span = saturating_sub;
}

impl AddAssign<Span> for Time {
    fn add_assign(&mut self, span: Span) {
        *self = *self + span;
    }
}

impl Neg for Span {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl Mul<i64> for Span {
    type Output = Self;
    #[inline]
    fn mul(self, factor: i64) -> Self {
        Self(self.0.saturating_mul(factor))
    }
}

impl Div<i64> for Span {
    type Output = Self;
    fn div(self, divisor: i64) -> Self {
        Self(self.0 / divisor)
    }
}
