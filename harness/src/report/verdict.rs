//! What a run's data say about a statement.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Holds,
    Fails,
    /// The intervals allow both.
    Unclear,
    /// The run lacks the cells or the samples that the statement is about.
    NotApplicable,
}

impl Outcome {
    /// The outcome of a statement that needs all of its parts.
    ///
    /// One failure refutes it. It holds only if every part was judged and holds.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let both = |one, other| match (one, other) {
            (Self::Fails, _) | (_, Self::Fails) => Self::Fails,
            _ if one == other => one,
            _ => Self::Unclear,
        };
        parts
            .into_iter()
            .reduce(both)
            .unwrap_or(Self::NotApplicable)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Holds => "holds",
            Self::Fails => "fails",
            Self::Unclear => "unclear",
            Self::NotApplicable => "not-applicable",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub id: &'static str,
    pub outcome: Outcome,
    /// The figures that decided it, one finding to an entry.
    pub evidence: Vec<String>,
}

/// The outcome, with the evidence indented below it.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.id, self.outcome)?;
        let mut findings = self.evidence.iter();
        findings.try_for_each(|finding| writeln!(f, "    {}", super::printable(finding)))
    }
}

#[cfg(test)]
mod tests {
    use super::Outcome::{self, *};

    #[test]
    fn one_failing_part_refutes_a_statement() {
        assert_eq!(Outcome::all([Holds, Fails, Unclear]), Fails);
    }

    #[test]
    fn a_statement_holds_only_if_every_part_does() {
        assert_eq!(Outcome::all([Holds, Holds]), Holds);
        assert_eq!(Outcome::all([Holds, Unclear]), Unclear);
        assert_eq!(Outcome::all([Holds, NotApplicable]), Unclear);
    }

    #[test]
    fn a_statement_with_nothing_to_judge_does_not_apply() {
        assert_eq!(Outcome::all([]), NotApplicable);
        assert_eq!(Outcome::all([NotApplicable; 2]), NotApplicable);
    }
}
