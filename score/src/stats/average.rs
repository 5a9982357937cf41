//! A mean cut down to what its intervals need.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Estimate, Z};

#[derive(Clone, Copy, Debug)]
pub struct Average {
    pub(super) value: f64,
    /// Of the mean, not of the samples. Infinite without degrees of freedom.
    pub(super) variance: f64,
    pub(super) freedom: f64,
}

impl Average {
    /// The mean of independent values, of which there is at least one.
    pub(super) fn of(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let value = values.iter().sum::<f64>() / count;
        let errors = values.iter().map(|each| (each - value) / count);
        Self::with_errors(value, errors, count - 1.0)
    }

    /// `errors` say how far each independent unit pulls the mean.
    pub(super) fn with_errors(value: f64, errors: impl Iterator<Item = f64>, freedom: f64) -> Self {
        let variance = if freedom == 0.0 {
            f64::INFINITY
        } else {
            errors.map(|error| error * error).sum::<f64>() * (freedom + 1.0) / freedom
        };
        Self {
            value,
            variance,
            freedom,
        }
    }

    /// The mean with Student's interval.
    pub fn estimate(self) -> Estimate {
        let factor = match StudentsT::new(0.0, 1.0, self.freedom) {
            Ok(t) if self.freedom < 1000.0 => t.inverse_cdf(0.975),
            // The first term of the expansion about the normal is good to five digits from here on.
            Ok(_) => Z + (Z.powi(3) + Z) / (4.0 * self.freedom),
            // Without degrees of freedom the variance is zero or infinite, whatever multiplies it.
            Err(_) => Z,
        };
        let reach = factor * self.variance.sqrt();
        Estimate {
            value: self.value,
            low: self.value - reach,
            high: self.value + reach,
        }
    }

    /// This mean less an independent one, with Welch's interval.
    pub fn minus(self, other: Self) -> Estimate {
        let (ours, theirs) = (self.variance, other.variance);
        let difference = Self {
            value: self.value - other.value,
            variance: ours + theirs,
            freedom: (ours + theirs).powi(2)
                / (ours.powi(2) / self.freedom + theirs.powi(2) / other.freedom),
        };
        difference.estimate()
    }
}
