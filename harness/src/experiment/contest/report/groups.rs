//! Who wins: the players grouped by their place in the network, and each group's wins beside those that it is due.

use std::collections::{BTreeMap, HashMap};

use fairlag_nodes::Span;
use fairlag_score::{Estimate, Log, Repeats, Score};
use serde::{Deserialize, Serialize};

use crate::results::record::Seat;

/// With more delays than this, each has so small a share that an unfair game could hide among them.
const MOST_DELAYS: usize = 8;
const BANDS: usize = 4;
/// Chances count as equal if no group's share of the wins is further than this from its due.
pub const TOLERANCE: f64 = 0.1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Groups {
    /// One for each delay, from the nearest up.
    pub by_delay: Vec<Group>,
    /// Quarters of the players by delay. Empty unless there are many delays.
    pub bands: Vec<Group>,
    /// A player's delay is that to their own server, so a far server shows only here. Empty if all
    /// play on one.
    pub by_server: Vec<Group>,
    /// The parts of each group by delay whose players have different connections. The mean delay
    /// leaves out spikes and queues, so one part may lose what another gains.
    pub by_connection: Vec<Group>,
}

/// Its shares are of the contests that have a winner.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Group {
    /// Present in a group by server. Users' text.
    pub server: Option<String>,
    /// In a group by connection, the name of its first player.
    pub connected_like: Option<String>,
    /// The least and the greatest of its players'.
    pub delays: (Span, Span),
    pub players: usize,
    pub wins: Option<Estimate>,
    /// Its share if the quickest reaction always won.
    pub due: Option<f64>,
    /// `wins` less `due`.
    pub excess: Option<Estimate>,
}

impl Groups {
    pub fn of(seats: &[Seat], log: &Log, score: &Score) -> Self {
        let mut sorted: Vec<_> = seats.iter().collect();
        sorted.sort_by_key(|seat| seat.delay);
        let by_delay: Vec<_> = sorted.chunk_by(|a, b| a.delay == b.delay).collect();
        // Players at one delay stay together, in the band of the first of them.
        let band =
            |seat: &Seat| sorted.partition_point(|it| it.delay < seat.delay) * BANDS / sorted.len();
        let bands = sorted.chunk_by(|a, b| band(a) == band(b));
        let bands: Vec<_> = bands.filter(|_| by_delay.len() > MOST_DELAYS).collect();
        let mut seated = sorted.clone();
        seated.sort_by_key(|seat| &seat.server);
        let mut servers: Vec<_> = seated.chunk_by(|a, b| a.server == b.server).collect();
        servers.retain(|own| own.len() < seats.len());
        let named = |(group, own): (Group, &&[&Seat])| Group {
            server: Some(own[0].server.clone()),
            ..group
        };
        let mut linked = sorted.clone();
        linked.sort_by_key(|seat| (seat.delay, seat.connection.clone()));
        let parts: Vec<&[&Seat]> = linked
            .chunk_by(|a, b| a.delay == b.delay)
            .filter(|own| own[0].connection != own[own.len() - 1].connection)
            .flat_map(|own| own.chunk_by(|a, b| a.connection == b.connection))
            .collect();
        let mut by_connection = count(&parts, log, score);
        for (group, own) in by_connection.iter_mut().zip(&parts) {
            group.connected_like = Some(own[0].name.clone());
        }
        Self {
            by_connection,
            by_delay: count(&by_delay, log, score),
            bands: count(&bands, log, score),
            by_server: count(&servers, log, score)
                .into_iter()
                .zip(&servers)
                .map(named)
                .collect(),
        }
    }

    /// One for a cell's repeats, of which there is at least one.
    pub fn across(repeats: &[Self]) -> Self {
        let pool = |list: fn(&Self) -> &[Group]| {
            let pooled = list(&repeats[0]).iter().enumerate().map(|(index, first)| {
                let each = repeats.iter().filter_map(|it| list(it).get(index));
                let each: Vec<_> = each.collect();
                Group {
                    wins: Repeats(&each).share(|it| it.wins),
                    due: Repeats(&each).value(|it| it.due),
                    excess: Repeats(&each).difference(|it| it.excess),
                    ..first.clone()
                }
            });
            pooled.collect()
        };
        Self {
            by_delay: pool(|it| &it.by_delay),
            bands: pool(|it| &it.bands),
            by_server: pool(|it| &it.by_server),
            by_connection: pool(|it| &it.by_connection),
        }
    }

    /// Few enough groups by delay to show each. Empty if all players are at one delay.
    pub fn few_by_delay(&self) -> &[Group] {
        match (&self.bands[..], &self.by_delay[..]) {
            ([], [_]) => &[],
            ([], groups) | (groups, _) => groups,
        }
    }

    /// The groups that tell a reader most: those by delay, unless there are none or only those by
    /// server show that the game is unfair.
    pub fn telling(&self) -> &[Group] {
        let is_off = |group: &Group| group.excess.is_some_and(|it| it.value.abs() > TOLERANCE);
        let (by_delay, by_server) = (self.few_by_delay(), &self.by_server);
        let only_servers_are_off = by_server.iter().any(is_off) && !by_delay.iter().any(is_off);
        match by_delay.is_empty() || only_servers_are_off {
            true => by_server,
            false => by_delay,
        }
    }

    /// The telling groups from the greatest loss to the greatest gain. Empty without contests.
    pub fn by_excess(&self) -> Vec<&Group> {
        let groups = self.telling().iter();
        let mut groups: Vec<_> = groups
            .filter_map(|it| Some((it.excess?.value, it)))
            .collect();
        groups.sort_by(|a, b| a.0.total_cmp(&b.0));
        groups.into_iter().map(|(_, group)| group).collect()
    }
}

impl Group {
    /// Such as `25`, `5 to 18`, or the server's name.
    pub fn label(&self) -> String {
        match (&self.server, self.delays) {
            (Some(server), _) => server.clone(),
            (None, (least, most)) if least == most => most.millis().to_string(),
            (None, (least, most)) => format!("{} to {}", least.millis(), most.millis()),
        }
    }

    /// Follows "players".
    pub fn place(&self) -> String {
        match (&self.server, &self.connected_like) {
            (Some(_), _) => format!("of the server {}", self.label()),
            (None, Some(name)) => format!("at {} ms and connected like `{name}`", self.label()),
            (None, None) => format!("at {} ms", self.label()),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    wins: f64,
    due: f64,
    /// Wins that it was not due.
    gained: f64,
    /// Wins that it was due, and did not get.
    missed: f64,
}

/// Each of `groups` is sorted by delay, and none is empty.
fn count(groups: &[&[&Seat]], log: &Log, score: &Score) -> Vec<Group> {
    let mut group_of = HashMap::new();
    for (group, seats) in groups.iter().enumerate() {
        group_of.extend(seats.iter().map(|seat| (&*seat.name, group)));
    }
    let mut tallies = vec![Tally::default(); groups.len()];
    let decided = || score.contests.iter().filter(|it| !it.winners.is_empty());
    for contest in decided() {
        let mut shares: BTreeMap<usize, [f64; 2]> = BTreeMap::new();
        for (side, players) in [&contest.winners, &contest.quickest()].iter().enumerate() {
            let names = players.iter().map(|&player| log.player_name(player));
            for &group in names.filter_map(|name| group_of.get(name)) {
                shares.entry(group).or_default()[side] += 1.0 / players.len() as f64;
            }
        }
        for (group, [won, due]) in shares {
            let tally = &mut tallies[group];
            tally.wins += won;
            tally.due += due;
            tally.gained += (won - due).max(0.0);
            tally.missed += (due - won).max(0.0);
        }
    }
    let contests = decided().count();
    let group = |(seats, tally): (&&[&Seat], Tally)| Group {
        server: None,
        connected_like: None,
        delays: (seats[0].delay, seats[seats.len() - 1].delay),
        players: seats.len(),
        wins: Estimate::share(tally.wins, contests),
        due: (contests > 0).then(|| tally.due / contests as f64),
        excess: Estimate::paired_difference(tally.gained, tally.missed, contests),
    };
    groups.iter().zip(tallies).map(group).collect()
}
