//! Where a graph's lines run, and where their labels go.

use super::drawing::Spot;

/// A label that is nearer than this to another line could seem to belong to it.
const CLEARANCE: f64 = 22.0;

/// A centre, and a width and height.
pub type Patch = (Spot, (f64, f64));

/// A quadratic curve: its start, its control point and its end.
#[derive(PartialEq)]
pub struct Line(pub [Spot; 3]);

impl Line {
    /// Joins two of `boxes`, and bends towards `centre` as far as it must to pass the others.
    pub fn around(boxes: &[Patch], ends: [usize; 2], centre: Spot) -> Self {
        let [from, to] = ends.map(|end| boxes[end].0);
        let bent = |pull| Self([from, between(between(from, to, 0.5), centre, pull), to]);
        let is_clear = |line: &Self| {
            let mut others = (0..boxes.len()).filter(|other| !ends.contains(other));
            others.all(|other| {
                line.spots()
                    .all(|at| overlap((at, (8.0, 8.0)), boxes[other]) == 0.0)
            })
        };
        let mut choices = [0.0, 0.2, 0.4, 0.6, 0.8].map(bent).into_iter();
        choices.find(is_clear).unwrap_or(bent(1.0))
    }

    /// The spot at which a label covers least, and then is farthest from the other `lines`.
    pub fn clearest(&self, size: (f64, f64), taken: &[Patch], lines: &[Self]) -> Spot {
        let others = lines.iter().filter(|&other| other != self);
        let others: Vec<_> = others.flat_map(Self::spots).collect();
        let cost = |&(x, y): &Spot| {
            let covered = taken.iter().map(|&patch| overlap(((x, y), size), patch));
            let distances = others.iter().map(|other| (x - other.0).hypot(y - other.1));
            covered.sum::<f64>() * CLEARANCE - distances.fold(CLEARANCE, f64::min)
        };
        // From the middle outwards, since the first of equals wins.
        let parts = (0..=18).flat_map(|step| [-0.02, 0.02].map(|by| 0.5 + by * f64::from(step)));
        let best = parts
            .map(|part| self.at(part))
            .min_by(|a, b| cost(a).total_cmp(&cost(b)));
        best.expect("there are spots to choose from")
    }

    fn at(&self, part: f64) -> Spot {
        let [from, control, to] = self.0;
        between(
            between(from, control, part),
            between(control, to, part),
            part,
        )
    }

    fn spots(&self) -> impl Iterator<Item = Spot> {
        (0..=80).map(|step| self.at(f64::from(step) / 80.0))
    }
}

fn between(from: Spot, to: Spot, part: f64) -> Spot {
    (
        from.0 + (to.0 - from.0) * part,
        from.1 + (to.1 - from.1) * part,
    )
}

/// The area that two patches share, with a small margin around each.
fn overlap((one, one_size): Patch, (other, other_size): Patch) -> f64 {
    let wide = one_size.0.midpoint(other_size.0) + 2.0 - (one.0 - other.0).abs();
    let high = one_size.1.midpoint(other_size.1) + 2.0 - (one.1 - other.1).abs();
    wide.max(0.0) * high.max(0.0)
}
