//! Faults in a file that Kdenlive would repair or drop, mostly without a word.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Problem {
    pub code: ProblemCode,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ProblemCode {
    DanglingGroup,
    StrayMix,
    StrayComposition,
    Overlap,
    PastSourceEnd,
    UsedBeforeDefined,
    NotInBin,
    MissingSubtitles,
    Unreadable,
}

impl Problem {
    /// The first of `now` whose kind has become more common. Edits move problems, so words cannot tell.
    pub fn first_new<'a>(now: &'a [Self], before: &[Self]) -> Option<&'a Self> {
        let count = |problems: &[Self], code| problems.iter().filter(|problem| problem.code == code).count();
        let mut codes: Vec<_> = now.iter().map(|problem| problem.code).collect();
        codes.sort_by_key(|code| *code as u8);
        codes.dedup();
        let grown = codes.into_iter().find(|&code| count(now, code) > count(before, code))?;
        now.iter().rfind(|problem| problem.code == grown)
    }
}
