//! How long before a frame is due the engine wakes, to make up for the time that waking takes.
//!
//! It spins for the rest. That takes the CPU from the programs under test, so the lead follows what
//! waking really takes, and is rationed in dense traffic. A flood gets none.

use fairlag_net::{Span, Time};

/// Waking an idle virtual machine can take this long.
pub const LONGEST_LEAD: Span = Span::from_micros(150);
/// The lead settles where one wake-up in 20 takes longer, since these two steps then cancel.
const STEP_UP: Span = Span::from_micros(19);
const STEP_DOWN: Span = Span::from_micros(1);
/// The engine spins for at most one part in this many of the time.
const RATION: i64 = 16;
const MOST_SAVED: Span = Span::from_millis(2);
/// More frames than this in one window are a flood. A window is longer than a game's tick.
const FLOOD: usize = 800;
const WINDOW: Span = Span::from_millis(16);

pub struct SpinBudget {
    wanted: Span,
    left: Span,
    /// When it was last brought up to date, and whether the engine has spun since.
    at: Time,
    is_spinning: bool,
    /// The frames sent since when, and in the window before.
    sent: (usize, Time),
    sent_before: usize,
}

impl SpinBudget {
    pub fn new(now: Time) -> Self {
        Self {
            wanted: LONGEST_LEAD,
            left: MOST_SAVED,
            at: now,
            is_spinning: false,
            sent: (0, now),
            sent_before: 0,
        }
    }

    /// The engine woke this long after its alarm.
    pub fn woke(&mut self, lateness: Span) {
        self.wanted = match lateness > self.wanted {
            true => (self.wanted + STEP_UP).min(LONGEST_LEAD),
            false => self.wanted - STEP_DOWN,
        };
    }

    /// Ends any spinning, and says how long before a frame is due the next may begin.
    pub fn lead(&mut self, now: Time) -> Span {
        let passed = now - std::mem::replace(&mut self.at, now);
        self.left = match std::mem::take(&mut self.is_spinning) {
            // A stall of the machine is no debt.
            true => (self.left - passed).max(-LONGEST_LEAD),
            false => (self.left + passed / RATION).min(MOST_SAVED),
        };
        self.left.min(self.wanted).max(Span::ZERO)
    }

    /// Ends any spinning too.
    pub fn send(&mut self, now: Time, frames: usize) {
        self.lead(now);
        let (count, since) = self.sent;
        if since + WINDOW <= now {
            self.sent = (0, now);
            self.sent_before = if now < since + WINDOW * 2 { count } else { 0 };
        }
        self.sent.0 += frames;
    }

    /// A lone burst is no flood, and nor is one that has ended.
    pub fn is_flooded(&self) -> bool {
        self.sent_before > FLOOD && self.at < self.sent.1 + WINDOW * 2
    }

    pub fn spin(&mut self) {
        self.is_spinning = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of a second spent spinning, with frames `gap` apart and waking that takes no time.
    fn share_spun(gap: Span) -> f64 {
        let (mut spin_budget, mut spun) = (SpinBudget::new(Time::ZERO), Span::ZERO);
        let mut now = Time::ZERO;
        while now < Time::ZERO + Span::from_secs(1) {
            let lead = spin_budget.lead(now).min(gap);
            now += gap;
            spin_budget.lead(now - lead);
            spin_budget.spin();
            spun = spun + lead;
        }
        spun.millis() / 1e3
    }

    #[test]
    fn a_flood_must_last_and_ends_with_its_frames() {
        let mut spin_budget = SpinBudget::new(Time::ZERO);
        let mut floods = |millis, frames| {
            spin_budget.send(Time::ZERO + Span::from_millis(millis), frames);
            spin_budget.is_flooded()
        };
        assert!(!floods(0, 2000) && !floods(80, 1000));
        assert!(floods(96, 1000) && floods(112, 1));
        assert!(!floods(128, 1));
        // A hundred players at 128 Hz.
        assert!((0..100).all(|tick| !floods(200 + tick * 8, 200)));
    }

    #[test]
    fn the_lead_settles_where_one_wake_up_in_twenty_takes_longer() {
        let mut spin_budget = SpinBudget::new(Time::ZERO);
        let mut missed = 0;
        for turn in 0..10_000 {
            let lateness = Span::from_micros(20 + turn * 37 % 50);
            missed += usize::from(lateness > spin_budget.lead(Time::ZERO));
            spin_budget.woke(lateness);
        }
        assert!((480..=500).contains(&missed), "{missed}");
        assert!(spin_budget.lead(Time::ZERO) < Span::from_micros(90));
    }

    #[test]
    fn sparse_frames_get_the_whole_lead_and_dense_ones_only_the_ration() {
        assert_eq!(share_spun(Span::from_millis(10)), 0.015);
        assert!((0.05..0.065).contains(&share_spun(Span::from_micros(100))));
    }
}
