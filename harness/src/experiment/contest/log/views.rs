//! Who had a target in view, by the clients' own views, whatever the network then delivered.

use fairlag_nodes::game::{Event, Filter, Object, ObjectId, Point, TargetId};
use fairlag_nodes::{Span, Time};

use crate::engine::Recording;
use crate::experiment::contest::builder::ScenarioBuilder;

/// By player.
pub struct Views(Vec<Viewer>);

struct Viewer {
    /// What they saw from each time on.
    views: Vec<(Time, Filter)>,
    /// The longest that a subscription, or an update, takes if nothing is lost.
    trip: Span,
    slowest_reaction: Span,
    leave: Option<Time>,
}

impl Views {
    /// Not in the paper's experiment, where everyone sees everything.
    pub fn are_needed(builder: &ScenarioBuilder) -> bool {
        builder.placement.regions.len() > 1 || builder.game.workload.tanks.is_some()
    }

    /// None unless they are needed.
    pub fn of(builder: &ScenarioBuilder, recording: &Recording<Event>) -> Option<Self> {
        let (workload, timetable) = (&builder.game.workload, &builder.timetable);
        if !Self::are_needed(builder) {
            return None;
        }
        let viewers = builder.placement.players.iter().map(|player| Viewer {
            views: Vec::new(),
            trip: timetable.patience,
            slowest_reaction: player.reaction.unwrap_or(workload.reaction).1,
            leave: player.leave.map(|leave| timetable.measure_start + leave),
        });
        let mut viewers: Vec<_> = viewers.collect();
        for (time, _, event) in &recording.events {
            if let Event::Looks(view) = *event {
                viewers[view.player.0 as usize].views.push((*time, view));
            }
        }
        Some(Self(viewers))
    }

    /// The players whose view held a target's place for long enough to subscribe to it, receive it
    /// and react. One who has only just arrived, or drives away, misses it on any network.
    pub fn viewers(
        &self,
        placed: Time,
        target: TargetId,
        at: Point,
    ) -> impl Iterator<Item = usize> {
        let target = Object {
            id: ObjectId::Target(target),
            at,
            team: None,
        };
        (0..self.0.len()).filter(move |&player| self.0[player].keeps_in_view(placed, &target))
    }
}

impl Viewer {
    fn keeps_in_view(&self, placed: Time, target: &Object) -> bool {
        let until = placed + self.trip + self.slowest_reaction;
        let earlier = self
            .views
            .partition_point(|view| view.0 <= placed - self.trip);
        earlier.checked_sub(1).is_some_and(|current| {
            let mut views = self.views[current..].iter().take_while(|it| it.0 <= until);
            self.leave.is_none_or(|leave| until < leave) && views.all(|it| it.1.matches(target))
        })
    }
}
