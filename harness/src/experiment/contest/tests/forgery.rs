//! Clients that forge what their actions say about themselves.

use fairlag_nodes::game::{Event, GameNode, Message, Move, Setup};
use fairlag_nodes::node::{Node, NodeId, Output};
use fairlag_nodes::{Action, Span, Time, UpdateId};

use super::{Played, paper, play, play_as};

/// As a client, it sends each action with a false time. It marks half of its claims as no answer,
/// and its other actions as instant answers to the first update.
struct Forger(GameNode);

impl From<Setup> for Forger {
    fn from(setup: Setup) -> Self {
        Self(setup.into())
    }
}

impl Node for Forger {
    type Message = Message;
    type Event = Event;

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Output<Self>) {
        self.0.receive(now, from, message, out);
    }

    fn wake(&mut self, now: Time, out: &mut Output<Self>) {
        self.0.wake(now, out);
        for (_, _, message) in &mut out.messages {
            if let Message::Act(action) = message
                && let Some(&command) = action.body()
            {
                let unmarked = Action::new(command.number, Time::MIN, command);
                *action = match command.play {
                    Move::Claim(target) if target.0 % 2 == 1 || target.0 == 0 => unmarked,
                    _ => unmarked.answering(UpdateId(0), Span::ZERO),
                };
            }
        }
    }

    fn deadline(&self) -> Option<Time> {
        self.0.deadline()
    }

    fn finish(&self, out: &mut Output<Self>) {
        self.0.finish(out);
    }
}

fn assert_same(one: &Played, other: &Played) {
    assert!(one.score.contests.len() >= 40);
    assert!(one.recording.events == other.recording.events);
}

#[test]
fn a_claim_without_its_mark_waits_its_turn_by_the_reaction_that_the_agent_observed() {
    for policy in ["reaction", "bounded"] {
        // Without jitter the agent observes exactly what an honest client reports.
        let mut source = paper(policy, 40, "");
        for jitter in 1..=4 {
            source = source.replace(&format!(r#", jitter = "{jitter}ms""#), "");
        }
        assert_same(&play_as::<Forger>(&source), &play(&source));
    }
}

#[test]
fn under_observed_no_forged_field_changes_anything() {
    let source = paper("observed", 40, "");
    assert_same(&play_as::<Forger>(&source), &play(&source));
}
