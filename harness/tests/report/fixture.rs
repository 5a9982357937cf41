//! Writes a result directory, and reads back what `fairlag report` makes of it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

/// A contest each second between `near`, who reacts in 150 ms, and `far`, who takes 152 ms.
/// Lengths of time are milliseconds.
#[derive(Clone)]
pub struct Cell {
    pub policy: &'static str,
    pub budget: Option<f64>,
    pub level: f64,
    pub contests: u32,
    /// Each player's mean response. With one entry, `near` plays alone.
    pub waits: Vec<f64>,
    /// Added to every response in even contests, and taken off in odd ones.
    pub wobble: f64,
    /// How far back `far`'s stamps are dated. Above 2, `far` wins.
    pub spread: f64,
    /// In this many contests `far`'s claim never runs.
    pub lost: u32,
    /// The lab stalls in this many contests, and between all of them.
    pub stalled: u32,
    /// Added to every response of those contests.
    pub stalled_wait: f64,
    /// Replaces `spread` in them.
    pub stalled_spread: Option<f64>,
    /// How long the lab stalls after the last contest.
    pub last_stall: f64,
    pub lab_lost: u32,
    pub varied: Vec<Value>,
    pub far_cheats: bool,
}

pub fn cslag(budget: f64, level: f64) -> Cell {
    Cell {
        policy: "cslag",
        budget: Some(budget),
        ..bucket(level)
    }
}

pub fn bucket(level: f64) -> Cell {
    Cell {
        policy: "bucket",
        budget: None,
        level,
        contests: 100,
        waits: vec![100.0; 2],
        wobble: 0.0,
        spread: 1.0,
        lost: 0,
        stalled: 0,
        stalled_wait: 0.0,
        stalled_spread: None,
        last_stall: 2.0,
        lab_lost: 0,
        varied: Vec::new(),
        far_cheats: false,
    }
}

fn nanos(millis: f64) -> i64 {
    (millis * 1e6).round() as i64
}

impl Cell {
    pub fn giving(self, near_wait: f64, far_wait: f64, spread: f64) -> Self {
        Self {
            waits: vec![near_wait, far_wait],
            spread,
            ..self
        }
    }

    /// `text` is a word, or a number of milliseconds such as `5ms`.
    pub fn varying(mut self, key: &str, text: &str, between_servers: bool) -> Self {
        let number = text
            .strip_suffix("ms")
            .map(|digits| digits.parse::<f64>().unwrap());
        let unit = if number.is_some() { "ms" } else { "" };
        self.varied.push(json!({
            "key": key, "text": text, "number": number, "unit": unit,
            "between_servers": between_servers,
        }));
        self
    }

    fn events(&self) -> String {
        let mut log = "time_ns,event,player,action,update,stamp_ns\n".to_owned();
        for contest in 0..self.contests {
            let at = |millis| nanos(f64::from(contest) * 1000.0 + millis);
            log += &format!("{},send,near,place{contest},,\n", at(0.0));
            log += &format!("{},execute,near,place{contest},target{contest},\n", at(1.0));
            let wobble = if contest % 2 == 0 {
                self.wobble
            } else {
                -self.wobble
            };
            let (delay, spread) = match contest < self.stalled {
                true => (
                    self.stalled_wait,
                    self.stalled_spread.unwrap_or(self.spread),
                ),
                false => (0.0, self.spread),
            };
            let players = [("near", 150.0, 0.0), ("far", 152.0, spread)];
            for ((name, reaction, gain), wait) in players.into_iter().zip(&self.waits) {
                let seen = wait + wobble + delay;
                log += &format!("{},receive,{name},,target{contest},\n", at(seen));
                log += &format!(
                    "{},send,{name},claim{contest},target{contest},\n",
                    at(seen + reaction)
                );
                if name == "near" || contest >= self.lost {
                    log += &format!(
                        "{},execute,{name},claim{contest},,\n",
                        at(500.0 + reaction - gain)
                    );
                }
            }
        }
        log
    }

    fn stalls(&self) -> String {
        let stall = |contest, millis| {
            format!(
                "{},{},engine\n",
                nanos(f64::from(contest) * 1000.0 + millis),
                nanos(2.0)
            )
        };
        let within = (0..self.stalled).map(|contest| stall(contest, 20.0));
        let between = (0..self.contests).map(|contest| stall(contest, 900.0));
        let last = format!("{},{},engine\n", nanos(1e7), nanos(self.last_stall));
        "time_ns,late_ns,source\n".to_owned() + &within.chain(between).collect::<String>() + &last
    }

    fn record(&self) -> Value {
        let seats = [("near", 2.0, false), ("far", self.level, self.far_cheats)];
        let seats = seats[..self.waits.len()].iter().map(|&(name, delay, cheats)| {
            json!({
                "name": name, "team": format!("={name}"), "server": "s0", "on_first_server": true,
                "delay": nanos(delay), "cheats": cheats,
            })
        });
        let of_bucket = |millis| (self.policy == "bucket").then(|| nanos(millis));
        json!({
            "policy": self.policy, "budget": self.budget.map(nanos), "max_delay": nanos(self.level),
            "varied": self.varied, "cap": self.budget.map(|_| "as-printed"),
            "sync_delay": of_bucket(100.0), "tightest_sync_delay": of_bucket(59.0),
            "physical_limit": nanos(126.0), "players": seats.collect::<Vec<_>>(),
        })
    }
}

pub struct Run(TempDir);

impl Run {
    pub fn saved(engine: &str, cells: &[Cell]) -> Self {
        let names: Vec<_> = (0..cells.len()).map(|index| format!("c{index}")).collect();
        Self::named(engine, &names, cells)
    }

    /// A run whose every cell has these repeats.
    pub fn repeated<const N: usize>(engine: &str, cells: &[[Cell; N]]) -> Self {
        let names = (0..cells.len() * N).map(|at| format!("c{}-r{}", at / N, at % N + 1));
        Self::named(engine, &names.collect::<Vec<_>>(), cells.as_flattened())
    }

    /// What `fairlag run` makes of a topology in the simulator.
    pub fn simulated(topology: &str, flags: &[&str]) -> Self {
        let run = Self(TempDir::new().unwrap());
        fs::write(run.path("t.toml"), topology).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_fairlag"));
        command.args(["run", "t.toml", "--engine", "sim", "--out", "."]);
        succeeded(
            command
                .args(flags)
                .current_dir(run.root())
                .output()
                .unwrap(),
        );
        run
    }

    /// What `fairlag report` makes of a run that is saved elsewhere.
    pub fn redrawn(saved: &Path) -> Self {
        let run = Self(TempDir::new().unwrap());
        succeeded(report(&[saved, Path::new("--out"), run.root()]));
        run
    }

    fn named(engine: &str, names: &[String], cells: &[Cell]) -> Self {
        let run = Self(TempDir::new().unwrap());
        for (name, cell) in names.iter().zip(cells) {
            let directory = run.path("cells").join(name);
            fs::create_dir_all(&directory).unwrap();
            let write = |file, text: String| fs::write(directory.join(file), text).unwrap();
            write("cell.json", cell.record().to_string());
            write(
                "done.json",
                json!({"lab_lost": cell.lab_lost, "diverged": 0}).to_string(),
            );
            write("events.csv", cell.events());
            if engine == "lab" {
                write("stalls.csv", cell.stalls());
            }
        }
        let record = json!({
            "format": 1, "version": "0.1.0", "name": "made-up", "seed": 1, "engine": engine,
            "cells": names, "finished": true,
        });
        fs::write(run.path("run.json"), record.to_string()).unwrap();
        run
    }

    /// A simulated run, already reported.
    pub fn reported(cells: &[Cell]) -> Self {
        let run = Self::saved("sim", cells);
        run.report();
        run
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Changes a field of `run.json`.
    pub fn set(&self, field: &str, value: Value) {
        let mut record: Value = serde_json::from_str(&self.read("run.json")).unwrap();
        record[field] = value;
        fs::write(self.path("run.json"), record.to_string()).unwrap();
    }

    pub fn report(&self) -> String {
        succeeded(report(&[self.root()]))
    }

    pub fn report_with_tables(&self) -> String {
        succeeded(report(&[self.root(), Path::new("--tables")]))
    }

    pub fn column(&self, table: &str, name: &str) -> Vec<String> {
        column(&self.path(table), name)
    }

    /// The words of `report.html`, without its markup.
    pub fn page(&self) -> String {
        let html = self.read("report.html");
        let texts = html
            .split('<')
            .filter_map(|part| Some(part.split_once('>')?.1));
        let words: Vec<_> = texts.flat_map(str::split_whitespace).collect();
        words.join(" ")
    }

    /// A statement's verdict and evidence.
    pub fn claim(&self, id: &str) -> Option<(String, String)> {
        let row = self
            .column("claims.csv", "id")
            .iter()
            .position(|known| known == id)?;
        let field = |name| self.column("claims.csv", name).remove(row);
        Some((field("verdict"), field("evidence")))
    }

    /// The words of a figure, with its lines joined again.
    pub fn figure(&self, name: &str) -> String {
        let svg = self.read(&format!("figures/{name}.svg"));
        svg.lines()
            .filter(|line| !line.starts_with('<'))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

pub fn report(arguments: &[&Path]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fairlag"));
    command.arg("report").args(arguments).output().unwrap()
}

/// The standard output of a command that must have succeeded.
pub fn succeeded(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

pub fn column(table: &Path, name: &str) -> Vec<String> {
    let rows = csv::Reader::from_path(table).unwrap().into_deserialize();
    rows.map(|row: Result<HashMap<String, String>, _>| row.unwrap()[name].clone())
        .collect()
}

#[track_caller]
pub fn assert_near(found: &[String], expected: &[f64]) {
    let is_near =
        |(text, value): (&String, &f64)| (text.parse::<f64>().unwrap() - value).abs() < 1e-3;
    let all_near = found.len() == expected.len() && found.iter().zip(expected).all(is_near);
    assert!(all_near, "{found:?} is not {expected:?}");
}
