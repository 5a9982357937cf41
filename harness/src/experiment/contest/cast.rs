//! Who plays in a cell, from where, and the nodes that this takes.

use std::collections::HashMap;

use fairlag_nodes::game::{AgentHostSetup, Cheat, ClientSetup, Guest, ServerSetup, Setup};
use fairlag_nodes::node::NodeId;
use fairlag_nodes::{PlayerId, Policy, Route, Rules, Span, Time};

use super::Cell;
use super::timetable::Timetable;
use crate::experiment::{Placed, Stage};
use crate::results::record;
use crate::topology::{CAPS, Game, HostId, Network, Player, Variant};

const GAME_SERVER: NodeId = NodeId(0);

pub struct Cast<'a> {
    variant: &'a Variant,
    game: &'a Game,
    cell: &'a Cell,
    rules: Rules,
    /// At the cell's level. A player's position is their id, here and in `routes`.
    pub players: Vec<Player>,
    routes: Vec<Route>,
    pub timetable: Timetable,
}

/// A player's route as the file declares it.
pub fn route(game: &Game, network: &Network, player: &Player) -> Route {
    let leg = |from, to| network.path(from, to).unwrap_or_default().leg();
    let world = game.servers[0].host;
    let mut route = Route::default();
    route.to_agent = leg(player.host, player.server);
    route.to_server = leg(player.server, world);
    route.from_server = leg(world, player.server);
    route.from_agent = leg(player.server, player.host);
    route
}

/// A player beyond the level moves to the host of the farthest player of the same server who is
/// within it, or sits out if there is none.
fn seat(players: &[Player], network: &Network, level: Option<Span>) -> Vec<Player> {
    let distance = |player: &Player| network.distance(player.host, player.server);
    let is_within = |player: &Player| level.is_none_or(|level| distance(player) <= level);
    let mut farthest: HashMap<HostId, &Player> = HashMap::new();
    for player in players.iter().filter(|player| is_within(player)) {
        let known = farthest.entry(player.server).or_insert(player);
        if distance(player) > distance(known) {
            *known = player;
        }
    }
    let seated = players.iter().filter_map(|player| {
        let beside = Some(player).filter(|it| is_within(it));
        let host = beside.or(farthest.get(&player.server).copied())?.host;
        Some(Player {
            host,
            ..player.clone()
        })
    });
    seated.collect()
}

impl<'a> Cast<'a> {
    pub fn new(variant: &'a Variant, cell: &'a Cell) -> Self {
        let game = variant.game.as_ref().expect("only a game has cells");
        let network = &variant.network;
        let mut rules = game.rules;
        rules.policy = cell.policy;
        rules.budget = cell.budget.unwrap_or(rules.budget);
        rules.seed = variant.seed;
        let players = seat(&game.players, network, cell.level);
        let routes: Vec<_> = players.iter().map(|it| route(game, network, it)).collect();
        let hold = rules.sync_delay.max(rules.min_rtt).unwrap_or_default();
        Self {
            variant,
            game,
            cell,
            rules,
            timetable: Timetable::new(game, network, &players, hold),
            players,
            routes,
        }
    }

    /// The game server, the clients, and an agent host on each server that has players.
    pub fn stage(&self) -> Stage<'a, Setup> {
        let mut nodes = vec![self.game_server()];
        let mut agent_hosts = Vec::new();
        let mut agent_of = HashMap::new();
        for server in &self.game.servers {
            let guests = self.guests(server.host);
            if guests.is_empty() {
                continue;
            }
            let id = 1 + self.players.len() + agent_hosts.len();
            agent_of.insert(server.host, NodeId(id as u32));
            agent_hosts.push(Placed {
                name: format!("agents {}", self.variant.network.hosts[server.host].name),
                host: server.host,
                clock_offset: server.clock_offset,
                dials: vec![GAME_SERVER],
                crash: None,
                setup: Setup::AgentHost(AgentHostSetup {
                    rules: self.rules,
                    server: GAME_SERVER,
                    guests,
                }),
            });
        }
        let players = self.players.iter().enumerate();
        nodes.extend(players.map(|(at, player)| self.client(at, agent_of[&player.server])));
        nodes.extend(agent_hosts);
        // Each cell's links draw on their own, whichever other cells the sweep has.
        let fold = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let start = self.variant.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Stage {
            network: &self.variant.network,
            nodes,
            seed: self.cell.name.bytes().fold(start, fold),
            warm: self.timetable.warm,
            calm: self.timetable.calm,
            end: self.timetable.end,
        }
    }

    fn game_server(&self) -> Placed<Setup> {
        let server = &self.game.servers[0];
        Placed {
            name: format!("dgs {}", self.variant.network.hosts[server.host].name),
            host: server.host,
            clock_offset: server.clock_offset,
            dials: Vec::new(),
            crash: None,
            setup: Setup::Server(ServerSetup {
                rules: self.rules,
                tick: self.game.tick,
            }),
        }
    }

    fn guests(&self, server: HostId) -> Vec<Guest> {
        let players = self.players.iter().zip(&self.routes).zip(0..);
        let here = players.filter(|((player, _), _)| player.server == server);
        let guest = |((_, &route), id)| Guest {
            player: PlayerId(id),
            client: NodeId(1 + id),
            declared: (!self.game.measures_paths).then_some(route),
        };
        here.map(guest).collect()
    }

    fn client(&self, index: usize, agent: NodeId) -> Placed<Setup> {
        let (player, timetable) = (&self.players[index], &self.timetable);
        let local = |time: Time| time + player.clock_offset;
        let placements = timetable.placements[index].iter();
        let route = &self.routes[index];
        Placed {
            name: format!("client {}", player.name),
            host: player.host,
            clock_offset: player.clock_offset,
            dials: vec![agent],
            crash: None,
            setup: Setup::Client(ClientSetup {
                player: PlayerId(index as u32),
                agent,
                seed: self.variant.seed,
                reaction: player.reaction.unwrap_or(self.game.workload.reaction),
                join: local(player.join.map_or(Time::ZERO, |it| timetable.warm + it)),
                leave: player.leave.map(|it| local(timetable.warm + it)),
                placements: placements.map(|&(at, it)| (local(at), it)).collect(),
                patience: timetable.patience,
                cheat: Cheat::new(player.backdate, player.slow_probes, &self.rules, route),
            }),
        }
    }

    /// `written` is the network before the sweep varied anything.
    pub fn record(&self, written: &Network) -> record::Cell {
        let network = &self.variant.network;
        let seats = self.players.iter().map(|player| record::Seat {
            name: player.name.clone(),
            team: player.team.clone(),
            server: network.hosts[player.server].name.clone(),
            on_first_server: player.server == self.game.servers[0].host,
            delay: network.distance(player.host, player.server),
            cheats: player.cheats,
        });
        let players: Vec<_> = seats.collect();
        let farthest = players.iter().map(|seat| seat.delay).max();
        let is_bucket = self.cell.policy == Policy::Bucket;
        let sync_delays = is_bucket.then(|| self.rules.sync_delays(&self.routes));
        let cap = CAPS.iter().find(|(_, cap)| *cap == self.rules.cap);
        let mut varied = self.variant.settings.clone();
        for setting in &mut varied {
            setting.between_servers =
                setting.key.starts_with("paths.") && self.differs_only_between_servers(written);
        }
        record::Cell {
            policy: self.cell.policy.name().to_owned(),
            budget: self.cell.budget,
            max_delay: self.cell.level.or(farthest).unwrap_or_default(),
            varied,
            cap: self
                .cell
                .budget
                .and(cap)
                .map(|(name, _)| (*name).to_owned()),
            sync_delay: sync_delays.map(|(used, _)| used),
            tightest_sync_delay: sync_delays.map(|(_, tightest)| tightest),
            physical_limit: self.physical_limit(),
            players,
        }
    }

    fn physical_limit(&self) -> Span {
        let slowest = self.routes.iter().map(Route::round_trip).max();
        let back = |sum, it: &Route| sum + it.from_server.delay + it.from_agent.delay;
        let all_back = self.routes.iter().fold(Span::ZERO, back);
        slowest.unwrap_or_default() + all_back / self.routes.len().max(1) as i64
    }

    fn differs_only_between_servers(&self, written: &Network) -> bool {
        let is_server = |host| self.game.servers.iter().any(|server| server.host == host);
        let paths = self.variant.network.paths.iter();
        let mut altered = paths.filter(|&(way, path)| written.paths.get(way) != Some(path));
        altered.all(|(&(a, b), _)| {
            let mut ends = self.players.iter().map(|it| (it.host, it.server));
            is_server(a) && is_server(b) && !ends.any(|ends| ends == (a, b) || ends == (b, a))
        })
    }
}
