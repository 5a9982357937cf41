//! The cells of a sweep.

use fairlag_nodes::{Policy, Span};

use super::cast::route;
use crate::topology::{Game, Network};

/// One policy, budget and level, under one combination of varied values.
pub struct Cell {
    /// Its directory, and the seed of its links.
    pub name: String,
    pub variant: usize,
    pub policy: Policy,
    pub budget: Option<Span>,
    pub level: Option<Span>,
}

pub fn cells(game: &Game, variants: usize) -> Vec<Cell> {
    let levels = match &game.sweep.max_delays {
        Some(levels) => levels.iter().copied().map(Some).collect(),
        None => vec![None],
    };
    let mut cells = Vec::new();
    for variant in 0..variants {
        for &level in &levels {
            for (policy, budget) in game.sweep.contenders() {
                let parts = [
                    Some(policy.name().to_owned()),
                    budget.map(|budget| budget.to_string()),
                    level.map(|level| format!("at-{level}")),
                    (variants > 1).then(|| format!("v{}", variant + 1)),
                ];
                cells.push(Cell {
                    name: parts.into_iter().flatten().collect::<Vec<_>>().join("-"),
                    variant,
                    policy,
                    budget,
                    level,
                });
            }
        }
    }
    cells
}

/// What the user should know before the run: who cannot be served, and what has no effect.
pub fn warnings(game: &Game, network: &Network) -> Vec<String> {
    const NAMED: usize = 5;
    let mut warnings = Vec::new();
    let budget = game.sweep.contenders().iter().filter_map(|it| it.1).max();
    let level = game.sweep.max_delays.as_ref().and_then(|it| it.last());
    let mut unserved = game.players.iter().filter_map(|player| {
        let plays_there =
            level.is_none_or(|&it| network.distance(player.host, player.server) <= it);
        let trip = route(game, network, player).round_trip();
        let budget = budget.filter(|&budget| plays_there && trip > budget)?;
        Some(format!(
            "no budget can serve `{}`: their round trip to the game server is {trip}, and the \
             largest budget is {budget}. Expect cslag to be unfair to them, or add a larger budget",
            player.name
        ))
    });
    warnings.extend(unserved.by_ref().take(NAMED));
    match unserved.count() {
        0 => {}
        more => warnings.push(format!("nor can any budget serve {more} more players")),
    }
    if !game.measures_paths && game.players.iter().any(|it| it.slow_probes > Span::ZERO) {
        warnings.push(r#"slow_probes has no effect without estimates = "measured""#.to_owned());
    }
    if game.players.len() == 1 {
        warnings.push("with one player there are no contests, only response times".to_owned());
    }
    warnings
}
