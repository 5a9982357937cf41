//! What a world in regions adds to a cell's scores: its regions, its traffic and its last scene.

use std::path::Path;

use anyhow::Result;
use fairlag_nodes::Time;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::scored::median_spread;
use crate::bad_input::{BadInput, refuse};
use crate::results::record::Cell;
use crate::score::{Estimate, Log, Score};
use crate::topology::Role;

pub struct World {
    /// One for each of the cell's regions.
    pub regions: Vec<RegionScore>,
    pub load: Load,
    pub scene: Vec<Shape>,
}

pub struct RegionScore {
    pub contests: usize,
    /// Of those, how many began after the first node was killed.
    pub contests_after_kill: Option<usize>,
    pub response: Option<Estimate>,
    pub response_p99: Option<f64>,
    pub median_spread: Option<Estimate>,
    pub pair_accuracy: Option<Estimate>,
}

/// All are per second, and count messages as encoded, without any header.
#[derive(Default)]
pub struct Load {
    /// The mean over clients, as is the next.
    pub bytes_to_player: Option<f64>,
    pub bytes_from_player: Option<f64>,
    /// Received and sent by the busiest game server.
    pub busiest_server_messages: Option<f64>,
}

/// A row of `views.csv`.
#[derive(Deserialize)]
pub struct Shape {
    pub what: String,
    pub player: String,
    pub x0: f64,
    pub y0: f64,
    pub x1: f64,
    pub y1: f64,
}

#[derive(Deserialize)]
struct Traffic {
    role: String,
    seconds: f64,
    messages_in: f64,
    bytes_in: f64,
    messages_out: f64,
    bytes_out: f64,
}

fn rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, BadInput> {
    let rows = csv::Reader::from_reader(crate::text::open(path, 1 << 30)?).into_deserialize();
    match rows.collect() {
        Ok(rows) => Ok(rows),
        Err(error) => refuse!("{} is damaged: {error}", path.display()),
    }
}

impl World {
    /// `directory` is the cell's.
    pub fn load(
        directory: &Path,
        cell: &Cell,
        log: &Log,
        first_kill: Option<Time>,
    ) -> Result<Self> {
        let regions = cell.regions.iter();
        let score = |name: &str| RegionScore::of(&Score::of(&log.region(name)), first_kill);
        Ok(Self {
            regions: regions.map(|region| score(&region.name)).collect(),
            load: Load::of(&rows(&directory.join("traffic.csv"))?),
            scene: rows(&directory.join("views.csv"))?,
        })
    }
}

impl RegionScore {
    fn of(score: &Score, first_kill: Option<Time>) -> Self {
        let windows = || score.contests.iter().filter_map(|it| it.windows.first());
        let after = |kill| windows().filter(|window| *window.start() > kill).count();
        Self {
            contests: score.contests.len(),
            contests_after_kill: first_kill.map(after),
            response: score.response.as_ref().map(|it| it.mean.estimate()),
            response_p99: score.response.as_ref().map(|it| it.p99),
            median_spread: median_spread(score),
            pair_accuracy: score.pair_accuracy,
        }
    }
}

impl Load {
    fn of(traffic: &[Traffic]) -> Self {
        let of = |role: Role| traffic.iter().filter(move |it| it.role == role.word());
        let clients = of(Role::Client).count() as f64;
        let mean = |bytes: fn(&Traffic) -> f64| {
            let rates = of(Role::Client).map(|it| bytes(it) / it.seconds);
            (clients > 0.0).then(|| rates.sum::<f64>() / clients)
        };
        let work = of(Role::GameServer).map(|it| (it.messages_in + it.messages_out) / it.seconds);
        Self {
            bytes_to_player: mean(|it| it.bytes_in),
            bytes_from_player: mean(|it| it.bytes_out),
            busiest_server_messages: work.reduce(f64::max),
        }
    }
}
