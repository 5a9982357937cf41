//! The workload: what a player does, and when. It is the same under every design.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

use super::observer::Observer;
use super::step::Step;
use super::{Area, Key, Message, Operation, Resource, SERVER, World};
use crate::{Span, Time};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Script {
    pub player: u32,
    pub password: u64,
    pub join: Time,
    pub leave: Option<Time>,
    /// Where they start. Without one the node only takes part in Pastry.
    pub area: Option<Area>,
    /// The mean time between crossings, if they cross at all.
    pub stay: Option<Span>,
    pub between_moves: Span,
    pub between_interactions: Span,
    /// Shared resource `k` is chosen in proportion to `1 / k^zipf`.
    pub zipf: f64,
    /// When to look up a random key.
    pub lookups: Vec<Time>,
}

#[derive(Clone)]
pub(super) struct Player {
    pub script: Script,
    /// Where they want to be; nowhere once they want to leave.
    pub goal: Option<Area>,
    next_move: Time,
    next_interaction: Time,
    next_crossing: Time,
    /// Apart from `choices`, whose draws depend on what the design lets the player see.
    route: Pcg64Mcg,
    choices: Pcg64Mcg,
}

impl Player {
    pub fn new(world: &World, script: Script) -> Self {
        let (seed, player) = (world.seed.to_be_bytes(), script.player.to_be_bytes());
        let mut route = Pcg64Mcg::new(Key::hash(&[b"player", &seed, &player]).0);
        let mut phase = |period: Span| script.join + period * route.random_range(1..=1000) / 1000;
        let mut player = Self {
            goal: script.area,
            next_move: phase(script.between_moves),
            next_interaction: phase(script.between_interactions),
            next_crossing: script.join,
            choices: Pcg64Mcg::from_rng(&mut route),
            route,
            script,
        };
        player.plan_crossing();
        player
    }

    pub fn log_in(&self, step: &mut Step) {
        let login = Message::Login {
            member: step.me,
            player: self.script.player,
            password: self.script.password,
        };
        step.send(SERVER, login);
    }

    pub fn wants_to_leave(&self, now: Time) -> bool {
        self.script.leave.is_some_and(|it| it <= now)
    }

    fn plan_crossing(&mut self) {
        let stays = -(1.0 - self.route.random::<f64>()).ln();
        let stay = |mean: Span| Span::from_nanos((mean.nanos() as f64 * stays) as i64 + 1);
        self.next_crossing =
            (self.script.stay).map_or(Time::MAX, |it| self.next_crossing + stay(it));
    }

    pub fn deadline(&self, world: &World) -> Time {
        let next = self.next_move.min(self.next_interaction);
        let next = Some(next.min(self.next_crossing)).filter(|&it| it < world.measure_end);
        next.filter(|_| self.goal.is_some()).unwrap_or(Time::MAX)
    }

    /// Does what is due: changes `goal`, and gives the actions. Until the player has first been
    /// admitted, and over the time that their node was down, those lapse.
    pub fn play(&mut self, sight: &Observer, step: &Step) -> Vec<(Resource, Operation)> {
        if self.wants_to_leave(step.now) {
            self.goal = None;
        }
        let mut actions = Vec::new();
        while let (Some(goal), due) = (self.goal, self.deadline(&step.world))
            && due <= step.now
        {
            if due == self.next_crossing {
                self.goal = Some(step.world.window(goal)[self.route.random_range(1..=4)]);
                self.plan_crossing();
            } else if due == self.next_move {
                self.next_move += self.script.between_moves;
                let avatar = Resource::Avatar(self.script.player);
                actions.extend(sight.centre.map(|_| (avatar, Operation::Move)));
            } else {
                self.next_interaction += self.script.between_interactions;
                actions.extend(sight.centre.map(|it| self.interact(it, sight, &step.world)));
            }
        }
        actions
    }

    fn interact(&mut self, centre: Area, sight: &Observer, world: &World) -> (Resource, Operation) {
        let own = Resource::Avatar(self.script.player);
        let others: Vec<_> = sight.avatars().filter(|it| it.1 != own).collect();
        if self.choices.random() && !others.is_empty() {
            let other = others[self.choices.random_range(0..others.len())].1;
            return (other, Operation::Touch);
        }
        let area = world.window(centre)[self.choices.random_range(0..9)];
        let weight = |index: u32| f64::from(index + 1).powf(-self.script.zipf);
        let mut left = self.choices.random::<f64>() * (0..world.shared).map(weight).sum::<f64>();
        let is_hit = |&index: &u32| {
            left -= weight(index);
            left < 0.0
        };
        let index = (0..world.shared).find(is_hit).unwrap_or(0);
        let resource = Resource::Shared(area, index);
        match (index < world.npcs, sight.sees(area, resource)) {
            (true, _) => (resource, Operation::Touch),
            (false, true) => (resource, Operation::Take),
            (false, false) => (resource, Operation::Place),
        }
    }

    /// A key to look up, if that is due.
    pub fn lookup(&mut self, now: Time) -> Option<Key> {
        let due = self.script.lookups.iter().position(|&it| it <= now)?;
        self.script.lookups.swap_remove(due);
        Some(Key(self.choices.random()))
    }
}
