//! The flags of `run` that concern Slurm, and what sbatch is told.

use std::ffi::OsString;

use crate::bad_input::{BadInput, refuse};

/// Slurm's default `MaxArraySize` allows no more.
const MOST_TASKS: u16 = 1000;
/// sbatch's options without which we could not find the job or its tasks.
const OURS: [(&str, Option<&str>); 5] = [
    ("--array", Some("-a")),
    ("--chdir", Some("-D")),
    ("--test-only", None),
    ("--wait", Some("-W")),
    ("--wrap", None),
];
const SHARING: (&str, Option<&str>) = ("--oversubscribe", Some("-s"));

#[derive(clap::Args)]
#[command(next_help_heading = "On a cluster")]
pub struct Options {
    /// Run the cells as a Slurm job array, and wait for it
    #[arg(long = "slurm", conflicts_with = "pcap")]
    pub is_wanted: bool,
    /// Deal the cells out to at most this many tasks [default: 1000]
    #[arg(long, value_name = "N", requires = "is_wanted")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=i64::from(MOST_TASKS)))]
    slurm_tasks: Option<u16>,
    /// Passed on to sbatch, such as --partition=short --time=30
    #[arg(last = true, value_name = "SBATCH_OPTION", requires = "is_wanted")]
    sbatch: Vec<OsString>,
}

impl Options {
    pub(super) fn most_tasks(&self) -> usize {
        self.slurm_tasks.unwrap_or(MOST_TASKS).into()
    }

    pub(super) fn check(&self, is_exclusive: bool) -> Result<(), BadInput> {
        let mut may_be_value = false;
        for word in self.sbatch.iter().map(|it| it.to_string_lossy()) {
            let name = word.split('=').next().unwrap_or_default();
            let is = |(long, short): (&str, Option<&str>)| {
                name == long || short.is_some_and(|short| name.starts_with(short))
            };
            if let Some((long, _)) = OURS.into_iter().find(|&option| is(option)) {
                refuse!(
                    "sbatch's {long} cannot be passed on, since fairlag arranges the array and \
                     its directory; see --slurm-tasks and --out"
                );
            }
            if is_exclusive && is(SHARING) {
                refuse!("a lab's timing needs a node to itself; leave out {word}");
            }
            // sbatch would take it for the script to run.
            if word == "--" || !(word.starts_with('-') || may_be_value) {
                refuse!("`{word}` is no option of sbatch; write them as in --partition=short");
            }
            may_be_value = word.starts_with('-') && !word.contains('=');
        }
        Ok(())
    }

    /// Of two options that clash the later wins, so the user may change only the first two.
    pub(super) fn for_sbatch(&self, tasks: usize, is_exclusive: bool) -> Vec<OsString> {
        let mut options = vec!["--job-name=fairlag".into(), "--output=/dev/null".into()];
        options.extend_from_slice(&self.sbatch);
        options.extend(["--nodes=1", "--ntasks=1"].map(Into::into));
        options.push(format!("--array=0-{}", tasks - 1).into());
        options.extend(is_exclusive.then(|| "--exclusive".into()));
        options
    }
}
