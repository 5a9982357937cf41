//! The CPUs that this process may use, and their division among labs that run side by side.

use std::num::NonZeroUsize;

use anyhow::Result;
use fairlag_net::bad_input::{BadInput, refuse};
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;

const THIS_THREAD: Pid = Pid::from_raw(0);

/// Those of the calling thread.
pub(crate) fn allowed() -> Vec<usize> {
    let ours = sched_getaffinity(THIS_THREAD).unwrap_or_default();
    let all = 0..CpuSet::count();
    all.filter(|&it| ours.is_set(it) == Ok(true)).collect()
}

/// Keeps the calling thread on these CPUs, and so every thread and process that it starts.
pub fn confine_to(cpus: &[usize]) -> nix::Result<()> {
    let mut set = CpuSet::new();
    cpus.iter().try_for_each(|&cpu| set.set(cpu))?;
    sched_setaffinity(THIS_THREAD, &set)
}

/// A set of CPUs for each job. No CPU is in two of them.
#[derive(Debug)]
pub struct Division {
    pub sets: Vec<Vec<usize>>,
    /// Says so if some jobs have hyper-threads of the same core.
    pub warning: Option<String>,
}

/// Divides the calling thread's CPUs, or refuses if there are too few.
pub fn divide(jobs: NonZeroUsize) -> Result<Division> {
    let siblings = |cpu| {
        let list = format!("/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list");
        std::fs::read_to_string(list).unwrap_or_else(|_| format!("{cpu}\n"))
    };
    let mut cpus: Vec<_> = allowed().into_iter().map(|it| (siblings(it), it)).collect();
    cpus.sort();
    let cores = cpus.chunk_by(|one, next| one.0 == next.0);
    let mut cores: Vec<Vec<_>> = (cores.map(|it| it.iter().map(|it| it.1).collect())).collect();
    cores.sort();
    // This is less than the number of CPUs under a cgroup's quota.
    let quota = std::thread::available_parallelism()?.get();
    Ok(deal(&cores, quota, jobs.get())?)
}

/// Each job gets as many whole cores as the others, so that their results are alike. They are dealt
/// in turn, since a machine numbers its fast cores before its slow ones. Together the sets stay
/// within the `quota`, or one busy job could get them all throttled.
fn deal(cores: &[Vec<usize>], quota: usize, jobs: usize) -> Result<Division, BadInput> {
    let cpus = first_threads_first(&Vec::from_iter(cores));
    let most = cpus.len().min(quota);
    if jobs > most {
        let limit = match quota < cpus.len() {
            true => "the CPU quota of its cgroup gives",
            false => "it may use",
        };
        refuse!(
            "fairlag needs a CPU for each of {jobs} jobs, and {limit} only {most}; use --jobs {most}"
        );
    }
    let shares_cores = jobs > cores.len();
    let parts = match shares_cores {
        true => cpus.into_iter().map(|cpu| vec![cpu]).collect(),
        false => cores.to_vec(),
    };
    let set = |job: usize| {
        let own = parts[job..].iter().step_by(jobs).take(parts.len() / jobs);
        let mut set = first_threads_first(&Vec::from_iter(own));
        set.truncate(quota / jobs);
        set
    };
    let warning = format!(
        "some of the {jobs} jobs share a core as hyper-threads, and may slow each other; with \
         --jobs {} none does",
        cores.len()
    );
    Ok(Division {
        sets: (0..jobs).map(set).collect(),
        warning: shares_cores.then_some(warning),
    })
}

/// One CPU of each core, then a second of each, and so on.
fn first_threads_first(cores: &[&Vec<usize>]) -> Vec<usize> {
    let most = cores.iter().map(|it| it.len()).max().unwrap_or(0);
    let rank = |rank| cores.iter().filter_map(move |it| it.get(rank));
    (0..most).flat_map(rank).copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four cores with two threads each, numbered as on most PCs.
    fn divided(quota: usize, jobs: usize) -> Result<Division, BadInput> {
        deal(&[0, 1, 2, 3].map(|it| vec![it, it + 4]), quota, jobs)
    }

    #[test]
    fn jobs_get_equally_many_whole_cores() {
        assert_eq!(divided(8, 2).unwrap().sets, [[0, 2, 4, 6], [1, 3, 5, 7]]);
        assert_eq!(divided(8, 3).unwrap().sets, [[0, 4], [1, 5], [2, 6]]);
        assert_eq!(divided(8, 4).unwrap().warning, None);
    }

    #[test]
    fn fast_and_slow_cores_are_shared_out_alike() {
        let cores = [vec![0, 1], vec![2, 3], vec![4], vec![5]];
        assert_eq!(deal(&cores, 6, 2).unwrap().sets, [[0, 4, 1], [2, 5, 3]]);
    }

    #[test]
    fn with_more_jobs_than_cores_the_fewest_share_one_and_there_is_a_warning() {
        let division = divided(8, 5).unwrap();
        assert_eq!(division.sets, [[0], [1], [2], [3], [4]]);
        assert!(division.warning.unwrap().contains("--jobs 4"));
    }

    #[test]
    fn the_sets_together_stay_within_a_quota() {
        assert_eq!(divided(5, 2).unwrap().sets, [[0, 2], [1, 3]]);
    }

    #[test]
    fn too_many_jobs_are_refused_with_the_limit_that_applies() {
        let refusal = |quota, jobs| divided(quota, jobs).unwrap_err().0;
        assert!(refusal(8, 9).ends_with("it may use only 8; use --jobs 8"));
        assert!(refusal(3, 4).ends_with("quota of its cgroup gives only 3; use --jobs 3"));
    }
}
