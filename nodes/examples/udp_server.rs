//! A game server that uses a policy without the fairlag harness: `cargo run --example udp_server`.
//!
//! Prizes appear, and two bots on loopback race for them. The far bot always reacts 30 ms sooner,
//! but its round trip is 80 ms longer. First come, first served gives it nothing; `bounded` gives it
//! every prize.

use std::error::Error;
use std::net::{SocketAddr, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use fairlag_nodes::{
    Action, Agent, Arbiter, Forward, Leg, Outcome, PlayerId, Policy, Route, Rules, Span, Time,
    UpdateId,
};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const PRIZES: u64 = 5;
const PERIOD: Span = Span::from_millis(400);
/// Name, one-way delay and reaction time.
const BOTS: [(&str, Span, Span); 2] = [
    ("near", Span::from_millis(5), Span::from_millis(180)),
    ("far", Span::from_millis(45), Span::from_millis(150)),
];

fn main() -> Result<()> {
    for policy in [Policy::Fifo, Policy::Bounded] {
        let wins = BOTS.iter().zip(race(policy)?);
        let score: Vec<_> = wins
            .map(|((name, ..), wins)| format!("{name} {wins}"))
            .collect();
        println!("{}: {}", policy.name(), score.join(", "));
    }
    Ok(())
}

fn race(policy: Policy) -> Result<Vec<u32>> {
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    let mut players = Vec::new();
    for (_, delay, reaction) in BOTS {
        let bot = UdpSocket::bind("127.0.0.1:0")?;
        bot.connect(socket.local_addr()?)?;
        // A real server would measure each route, and call `admit` and `set_route` as it learns.
        let route = Route::direct(Leg::new(delay, Span::from_millis(5)));
        players.push((bot.local_addr()?, route));
        thread::spawn(move || play(&bot, delay, reaction));
    }
    serve(&socket, Rules::new(policy), &players)
}

/// Runs the game, and gives each player's wins. A datagram from the server is a prize's number, and
/// one from a player is `(number, prize, reaction)`.
fn serve(socket: &UdpSocket, rules: Rules, players: &[(SocketAddr, Route)]) -> Result<Vec<u32>> {
    let start = Instant::now();
    let clock = || Time::from_nanos(start.elapsed().as_nanos() as i64);
    let ids = || (0..players.len() as u32).map(PlayerId);
    let mut arbiter = Arbiter::new(rules);
    let mut agents = Vec::new();
    for (player, &(_, route)) in ids().zip(players) {
        arbiter.admit(player, route);
        agents.push(Agent::new(rules, player, route));
    }

    let mut wins = vec![0; players.len()];
    let mut standing = Vec::new();
    let mut releases: Vec<(Time, SocketAddr, u64)> = Vec::new();
    let mut next_prize = 0;
    loop {
        let now = clock();
        let appears = Time::ZERO + PERIOD * next_prize as i64;
        if appears <= now {
            if next_prize == PRIZES {
                return Ok(wins);
            }
            standing.push(next_prize);
            let notice = arbiter.offer(now, UpdateId(next_prize), None, ids());
            for (agent, &(address, _)) in agents.iter_mut().zip(players) {
                releases.push((agent.release_at(now, &notice), address, next_prize));
            }
            next_prize += 1;
        }
        for (_, address, prize) in releases.extract_if(.., |(due, ..)| *due <= now) {
            socket.send_to(&postcard::to_stdvec(&prize)?, address)?;
        }
        for agent in &mut agents {
            while let Some(forward) = agent.poll(now) {
                if let Forward::Stamped(stamped) = forward {
                    arbiter.receive(now, stamped);
                }
            }
        }
        while let Some(outcome) = arbiter.poll(now) {
            if let Outcome::Run(run) = outcome
                && standing.contains(&run.body)
            {
                standing.retain(|&prize| prize != run.body);
                wins[run.player.0 as usize] += 1;
            }
        }

        let deadlines = agents
            .iter()
            .filter_map(Agent::deadline)
            .chain(arbiter.deadline());
        let wake = deadlines
            .chain(releases.iter().map(|it| it.0))
            .fold(appears, Time::min);
        socket.set_read_timeout(Some(
            (wake - clock()).duration().max(Duration::from_micros(1)),
        ))?;
        let mut buffer = [0; 64];
        if let Ok((length, from)) = socket.recv_from(&mut buffer)
            && let Some(index) = players.iter().position(|&(address, _)| address == from)
            && let Ok((number, prize, reaction)) = postcard::from_bytes(&buffer[..length])
        {
            // The server, not the client, says that a claim answers its prize.
            let claim = Action::new(number, clock(), prize).answering(UpdateId(prize), reaction);
            agents[index].receive(clock(), claim);
        }
    }
}

/// A bot. Sleeping stands in for its distance.
fn play(socket: &UdpSocket, delay: Span, reaction: Span) -> Result<()> {
    let mut buffer = [0; 64];
    for number in 0..PRIZES {
        let length = socket.recv(&mut buffer)?;
        let prize: u64 = postcard::from_bytes(&buffer[..length])?;
        thread::sleep((delay + reaction + delay).duration());
        socket.send(&postcard::to_stdvec(&(number, prize, reaction))?)?;
    }
    Ok(())
}

#[test]
fn quickest_bot_wins_most_prizes_only_under_the_fair_policy() {
    let [near, far] = race(Policy::Fifo).unwrap()[..] else {
        panic!()
    };
    assert!(near > far);
    let [near, far] = race(Policy::Bounded).unwrap()[..] else {
        panic!()
    };
    assert!(far > near);
}
