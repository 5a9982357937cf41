//! An axis fitted to its data: its range and its ticks.

use crate::report::figure::{Axis, Extent};

pub struct Scale {
    low: f64,
    high: f64,
    pub ticks: Vec<(f64, String)>,
    pub categorical: bool,
    /// If so, `low` and `high` are exponents of ten.
    logarithmic: bool,
}

impl Scale {
    /// `steps` is about how many numbered steps there is room for, and `names` how many names.
    pub fn fit(axis: &Axis, data: impl Iterator<Item = f64>, steps: f64, names: f64) -> Self {
        match &axis.extent {
            Extent::Including(values) => Self::round(data.chain(values.iter().copied()), steps),
            Extent::Logarithmic(values) => Self::decades(data.chain(values.iter().copied())),
            Extent::Categories(all) => {
                let every = (all.len() as f64 / names.max(1.0)).ceil().max(1.0) as usize;
                let named = all.iter().enumerate().step_by(every);
                Self {
                    low: -0.5,
                    high: all.len().max(1) as f64 - 0.5,
                    ticks: named
                        .map(|(index, name)| (index as f64, name.clone()))
                        .collect(),
                    categorical: true,
                    logarithmic: false,
                }
            }
        }
    }

    /// Runs from one multiple of 1, 2 or 5 times a power of ten to another.
    fn round(values: impl Iterator<Item = f64>, steps: f64) -> Self {
        let ends = values
            .filter(|value| value.is_finite())
            .map(|value| (value, value));
        let ends = ends.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)));
        let (low, high) = match ends.unwrap_or((0.0, 1.0)) {
            (low, high) if high - low > 1e-9 * high.abs().max(1.0) => (low, high),
            (only, _) if only.abs() < 1e-9 => (0.0, 1.0),
            (only, _) => (only - only.abs() / 10.0, only + only.abs() / 10.0),
        };
        // Keeps rounding errors from adding a step.
        const SLACK: f64 = 1e-9;
        let least = (high - low) / steps.max(2.0) * (1.0 - SLACK);
        let power = 10f64.powf(least.log10().floor());
        let mut choices = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power);
        let step = choices.find(|step| *step >= least).unwrap_or(10.0 * power);
        let decimals = (-step.log10() - SLACK).ceil().max(0.0) as usize;
        let (first, last) = ((low / step + SLACK).floor(), (high / step - SLACK).ceil());
        let tick = |index| {
            let value = index as f64 * step;
            (value, format!("{value:.decimals$}").replace('-', "−"))
        };
        Self {
            low: first * step,
            high: last * step,
            ticks: (first as i64..=last as i64).map(tick).collect(),
            categorical: false,
            logarithmic: false,
        }
    }

    fn decades(values: impl Iterator<Item = f64>) -> Self {
        let exponents: Vec<_> = values.map(f64::log10).filter(|it| it.is_finite()).collect();
        let low = exponents
            .iter()
            .copied()
            .reduce(f64::min)
            .unwrap_or(0.0)
            .floor();
        let high = exponents.iter().copied().fold(low + 1.0, f64::max).ceil();
        let tick = |exponent: i32| {
            let (value, decimals) = (10f64.powi(exponent), (-exponent).max(0) as usize);
            (value, format!("{value:.decimals$}"))
        };
        Self {
            low,
            high,
            ticks: (low as i32..=high as i32).map(tick).collect(),
            categorical: false,
            logarithmic: true,
        }
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub fn part(&self, value: f64) -> f64 {
        let value = if self.logarithmic {
            value.log10().max(self.low)
        } else {
            value
        };
        (value - self.low) / (self.high - self.low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(values: &[f64]) -> Vec<String> {
        let scale = Scale::round(values.iter().copied(), 5.0);
        scale.ticks.into_iter().map(|(_, text)| text).collect()
    }

    #[test]
    fn ticks_are_round_and_enclose_the_data() {
        assert_eq!(
            ticks(&[-3.0, 155.0]),
            ["−50", "0", "50", "100", "150", "200"]
        );
        assert_eq!(
            ticks(&[0.0, 1.0]),
            ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]
        );
    }

    #[test]
    fn a_logarithmic_axis_gives_each_decade_the_same_room() {
        let scale = Scale::decades([0.02, 0.0, 30.0].into_iter());
        assert_eq!(
            [0.01, 1.0, 100.0, -1.0].map(|it| scale.part(it)),
            [0.0, 0.5, 1.0, 0.0]
        );
    }

    #[test]
    fn a_lone_value_gets_room_on_both_sides() {
        assert_eq!(
            ticks(&[100.0, f64::INFINITY]),
            ["90", "95", "100", "105", "110"]
        );
    }
}
