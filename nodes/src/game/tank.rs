//! How a client steers its tank, and the view that follows it.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

use super::plane::{Point, Rect};
use crate::{Span, Time};

/// The share of steps at which a tank picks a new heading.
const TURNS: f64 = 0.04;
/// After this many steps that its tank did not follow, a client gives up on where it was going.
const PATIENCE: u32 = 10;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TankSetup {
    pub start: Point,
    /// The side of the square that its player sees. At least eight strides.
    pub view: i32,
    /// How far it goes at each step.
    pub stride: i32,
    pub step: Span,
    /// When it parks.
    pub until: Time,
}

/// Drives straight, turns at random and bounces off the world's edge, so tanks stay evenly spread.
pub(super) struct Tank {
    pub setup: TankSetup,
    world: Rect,
    random: Pcg64Mcg,
    /// Where the client has sent it; the server's tank is a little behind.
    pub commanded: Point,
    heading: Point,
    /// The centre of the view.
    centre: Point,
    stuck: u32,
}

impl Tank {
    pub fn new(setup: TankSetup, world: Rect, seed: u64) -> Self {
        let mut tank = Self {
            setup,
            world,
            random: Pcg64Mcg::seed_from_u64(seed),
            commanded: setup.start,
            heading: Point::default(),
            centre: setup.start,
            stuck: 0,
        };
        tank.turn();
        tank
    }

    pub fn view(&self) -> Rect {
        self.world.around(self.centre, self.setup.view)
    }

    /// Where to send the tank, which was last `seen` there.
    pub fn steer(&mut self, seen: Point) -> Point {
        let view = self.setup.view.cast_unsigned();
        // Running further ahead could leave the tank outside its own view.
        if self.commanded.distance(seen) <= view / 4 {
            self.stuck = 0;
            self.advance();
        } else if self.stuck < PATIENCE {
            self.stuck += 1;
        } else {
            self.commanded = seen;
            self.turn();
        }
        // A subscription costs messages, so it does not follow every step.
        if self.commanded.distance(self.centre) > view / 10 {
            self.centre = self.commanded;
        }
        self.commanded
    }

    fn advance(&mut self) {
        if self.random.random_bool(TURNS) {
            self.turn();
        }
        let go = |at: &mut i32, by: &mut i32, low: i32, high: i32| {
            if !(low..high).contains(&at.saturating_add(*by)) {
                *by = -*by;
            }
            *at = at.saturating_add(*by).clamp(low, high - 1);
        };
        let Rect { x0, y0, x1, y1 } = self.world;
        go(&mut self.commanded.x, &mut self.heading.x, x0, x1);
        go(&mut self.commanded.y, &mut self.heading.y, y0, y1);
    }

    /// A point of the unit disc gives a heading without trigonometry, which differs by platform.
    fn turn(&mut self) {
        loop {
            let [x, y]: [f64; 2] = [(); 2].map(|()| self.random.random_range(-1.0..1.0));
            let length = (x * x + y * y).sqrt();
            if (0.1..=1.0).contains(&length) {
                let [x, y] = [x, y].map(|it| (it / length * f64::from(self.setup.stride)) as i32);
                self.heading = Point { x, y };
                return;
            }
        }
    }
}
