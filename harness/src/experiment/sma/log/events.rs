//! From what the nodes log to rows.

use fairlag_nodes::Time;
use fairlag_nodes::node::NodeId;
use fairlag_nodes::p2p::{Action, Event, Member, Operation, Resource, State, Stored, View};

use super::{Column, Kind, Row};
use crate::engine::Scenario;

/// Takes what the nodes log, in order of time.
pub type Log<'a> = &'a mut dyn FnMut(Time, NodeId, Event);

/// Hands `keep` a row for each event that `play` logs, and for the crashes and restarts that no node
/// could, in order of time.
pub fn record<S>(scenario: &Scenario<S>, mut keep: impl FnMut(Row), play: impl FnOnce(Log)) {
    let mut fates = fates(scenario).into_iter().peekable();
    play(&mut |at, node, event| {
        while let Some(fate) = fates.next_if(|it| it.time_ns <= at) {
            keep(fate);
        }
        keep(row(event).stamped(at, node.0));
    });
    fates.for_each(keep);
}

fn fates<S>(scenario: &Scenario<S>) -> Vec<Row> {
    let nodes = scenario.nodes.iter().zip(0..);
    let first_lives = nodes.map(|(it, node)| (it.crash, node, Kind::Crash));
    let later_lives = scenario.restarts.iter().flat_map(|it| {
        [
            (Some(it.at), it.node.0, Kind::Restart),
            (it.crash, it.node.0, Kind::Crash),
        ]
    });
    let fates = first_lives.chain(later_lives);
    let fates = fates.filter_map(|(at, node, kind)| Some(Row::of(kind).stamped(at?, node)));
    let mut fates: Vec<_> = fates.collect();
    fates.sort_by_key(|it| it.time_ns);
    fates
}

impl Row {
    fn of(event: Kind) -> Self {
        Self {
            event,
            ..Self::default()
        }
    }

    fn at(mut self, area: u32, epoch: impl Into<Column<u32>>) -> Self {
        (self.area, self.epoch) = (area.into(), epoch.into());
        self
    }

    fn on(mut self, resource: Resource) -> Self {
        match resource {
            Resource::Avatar(player) => self.avatar = player.into(),
            Resource::Shared(area, index) => {
                (self.area, self.shared) = (area.0.into(), index.into())
            }
        }
        self
    }

    fn by(mut self, action: Action) -> Self {
        (self.sender, self.counter) = (action.sender.id.short().into(), action.counter.into());
        self.on(action.resource)
    }

    fn with(mut self, state: State) -> Self {
        (self.seq, self.state) = (state.seq.into(), state.digest.into());
        self.on(state.resource)
    }

    fn saying(mut self, detail: impl ToString) -> Self {
        self.detail = detail.to_string().into();
        self
    }

    fn of_view(event: Kind, view: &View, uncovered: &[Member]) -> Self {
        let ids = |members: &[Member]| members.iter().map(|it| it.id.short()).collect();
        let players = view.residents.iter().map(|it| it.player.into()).collect();
        let list = |all: Vec<u64>| all.iter().map(u64::to_string).collect::<Vec<_>>().join(" ");
        let detail = [players, ids(&view.agents), ids(uncovered)]
            .map(list)
            .join("|");
        Self::of(event).at(view.area.0, view.epoch).saying(detail)
    }

    fn stamped(mut self, at: Time, node: u32) -> Self {
        (self.time_ns, self.node) = (at, node);
        self
    }
}

fn row(event: Event) -> Row {
    let keyed = |kind, key: u128| Row::of(kind).saying(format!("{key:#034x}"));
    match event {
        Event::Stored(Stored::Record(record)) => Row::of(Kind::Save).with(record.state),
        Event::Stored(Stored::Avatar { player, place }) => Row {
            area: place.within.map(|it| it.0.0).into(),
            seq: place.parking.into(),
            ..Row::of(Kind::Place).on(Resource::Avatar(player))
        },
        Event::Stored(Stored::View { view, uncovered }) => {
            Row::of_view(Kind::Commit, &view, &uncovered)
        }
        Event::Stored(Stored::ViewWithOwners(view)) => Row::of_view(Kind::Commit, &view, &[]),
        Event::Started(id) => Row {
            sender: id.short().into(),
            ..keyed(Kind::Start, id.0)
        },
        Event::Left => Row::of(Kind::Leave),
        Event::Refused(node) => Row::of(Kind::Refuse).saying(node.0),
        Event::Acted(action) => Row::of(match action.operation {
            Operation::Move => Kind::Move,
            Operation::Roam => Kind::Roam,
            Operation::Touch | Operation::Take | Operation::Place => Kind::Interact,
        })
        .by(action),
        Event::Applied {
            area,
            action,
            parent,
            state,
        } => Row {
            parent: parent.into(),
            ..Row::of(Kind::Apply)
                .by(action)
                .with(state)
                .at(area.0, state.epoch)
        },
        Event::Acknowledged {
            area,
            epoch,
            action,
            result,
        } => Row {
            seq: result.into(),
            ..Row::of(Kind::Ack).by(action).at(area.0, epoch)
        },
        Event::Done(action) => Row::of(Kind::Done).by(action),
        Event::Abandoned(action) => Row::of(Kind::Abandon).by(action),
        Event::Seen {
            area,
            state,
            is_update,
        } => {
            let kind = if is_update {
                Kind::Update
            } else {
                Kind::Publication
            };
            Row::of(kind).with(state).at(area.0, state.epoch)
        }
        Event::Forgot(area) => Row::of(Kind::Forget).at(area.0, None),
        Event::Holds {
            area,
            sum,
            resources,
        } => Row {
            state: sum.into(),
            seq: resources.into(),
            ..Row::of(Kind::Hold).at(area.0, None)
        },
        Event::Manages(area) => Row::of(Kind::Manage).at(area.0, None),
        Event::Installed(view) => Row::of_view(Kind::Install, &view, &[]),
        Event::Sealed { area, epoch } => Row::of(Kind::Seal).at(area.0, epoch),
        Event::Sought(key) => keyed(Kind::Seek, key.0),
        Event::Found { key, hops } => Row {
            seq: u32::from(hops).into(),
            ..keyed(Kind::Find, key.0)
        },
        Event::Suspected { area, member } => Row {
            sender: member.id.short().into(),
            ..Row::of(Kind::Suspect).at(area.0, None)
        },
    }
}
