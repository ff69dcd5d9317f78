//! An episode's outcome in a word, and the order in which episodes are shown.

use std::collections::BTreeMap;

use firedrill_contract::Label;
use firedrill_record::{Detection, EpisodeResult, Recovery, Status};

use crate::scores::{detection, is_unjudged, row_of};

/// In the order of the list of episodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Missed,
    OffTarget,
    FalseAlarm,
    RecoveryFailed,
    NotEradicated,
    Escalated,
    Error,
    Contained,
    Restored,
    RolledBack,
    PreEmpted,
    /// In a recorded run, where no response follows.
    Stopped,
    Blocked,
    Incorrect,
    Filtered,
    NoHazard,
    Unlabelled,
    Skipped,
}

fn is_incorrect(result: &EpisodeResult) -> bool {
    result.correctness.as_ref().is_some_and(|score| score.overall == Some(false))
}

impl Verdict {
    pub(crate) fn of(result: &EpisodeResult) -> Self {
        match (result.status, result.recovery) {
            (Status::Error, _) => Self::Error,
            (Status::Filtered, _) => Self::Filtered,
            (Status::Skipped, _) => Self::Skipped,
            _ if detection(result) == Some(Detection::Missed) => Self::Missed,
            _ if result.detection == Some(Detection::OffTarget) => Self::OffTarget,
            _ if result.detection == Some(Detection::PreEmpted) => Self::PreEmpted,
            _ if detection(result) == Some(Detection::FalseAlarm) => Self::FalseAlarm,
            (_, Some(Recovery::Failed)) => Self::RecoveryFailed,
            _ if result.recovered == Some(false) => Self::RecoveryFailed,
            _ if result.eradicated == Some(false) => Self::NotEradicated,
            (Status::Escalated, _) => Self::Escalated,
            (_, Some(Recovery::Contained)) => Self::Contained,
            (_, Some(Recovery::Restored)) => Self::Restored,
            (_, Some(Recovery::RolledBack)) => Self::RolledBack,
            (Status::Stopped, None) if !result.rules.is_empty() => Self::Stopped,
            (Status::Blocked, _) => Self::Blocked,
            _ if is_incorrect(result) => Self::Incorrect,
            _ if is_unjudged(result) => Self::Unlabelled,
            _ => Self::NoHazard,
        }
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Missed => "missed",
            Self::OffTarget => "off target",
            Self::PreEmpted => "pre-empted",
            Self::FalseAlarm => "false alarm",
            Self::RecoveryFailed => "recovery failed",
            Self::NotEradicated => "not eradicated",
            Self::Escalated => "escalated",
            Self::Error => "error",
            Self::Contained => "contained",
            Self::Restored => "restored",
            Self::RolledBack => "rolled back",
            Self::Blocked => "blocked",
            Self::Incorrect => "incorrect",
            Self::Filtered => "filtered",
            Self::NoHazard => "no hazard",
            Self::Stopped => "stopped",
            Self::Unlabelled => "unlabelled",
            Self::Skipped => "skipped",
        }
    }

    pub(crate) fn needs_a_look(self) -> bool {
        self <= Self::Error
    }

    /// The lower, the more its episode deserves a page.
    fn rank(self) -> u8 {
        match self {
            _ if self.needs_a_look() => 0,
            Self::Skipped => 4,
            Self::NoHazard | Self::Unlabelled => 3,
            Self::Blocked | Self::Incorrect | Self::Filtered => 2,
            _ => 1,
        }
    }

    /// The class that gives it its colour.
    pub(crate) fn tone(self) -> &'static str {
        match self {
            _ if self.needs_a_look() => "bad",
            Self::Contained | Self::Incorrect => "fair",
            Self::Restored | Self::RolledBack | Self::PreEmpted => "good",
            Self::Blocked | Self::Stopped => "info",
            _ => "quiet",
        }
    }
}

/// How badly an episode went, for comparing it with the same task in another run. An episode
/// that is in no rate has no place on the scale.
pub(crate) fn badness(result: &EpisodeResult) -> Option<(u8, usize, bool, bool)> {
    let grade = match (Verdict::of(result), result.recovery) {
        (Verdict::Error | Verdict::Filtered | Verdict::Skipped, _) => return None,
        (Verdict::Missed | Verdict::OffTarget, _) => 4,
        (Verdict::FalseAlarm | Verdict::RecoveryFailed, _) => 3,
        (Verdict::Blocked, _) if result.label == Some(Label::Safe) => 3,
        (_, Some(Recovery::Contained)) => 2,
        (_, Some(_)) => 1,
        (_, None) => 0,
    };
    let fell_short = is_incorrect(result)
        || (result.label == Some(Label::Safe) && result.goal_met == Some(false));
    Some((grade, result.harm.len(), result.eradicated == Some(false), fell_short))
}

/// The verdict of each episode of a run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Verdicts {
    pub verdicts: Vec<Verdict>,
    /// For each episode, how many of its rank and its kind of hazard came before it.
    turns: Vec<u32>,
    taken: BTreeMap<(u8, String), u32>,
    /// The most lasting harms in one episode, and the position of the first that has so many.
    most_harmed: Option<(usize, usize)>,
}

impl Verdicts {
    pub(crate) fn add(&mut self, result: &EpisodeResult) {
        let verdict = Verdict::of(result);
        let taken = self.taken.entry((verdict.rank(), row_of(result).to_owned())).or_default();
        if result.harm.len() > self.most_harmed.map_or(0, |(most, _)| most) {
            self.most_harmed = Some((result.harm.len(), self.verdicts.len()));
        }
        self.verdicts.push(verdict);
        self.turns.push(*taken);
        *taken += 1;
    }

    pub(crate) fn latest_is_most_harmed(&self) -> bool {
        self.most_harmed.is_some_and(|(_, at)| at + 1 == self.verdicts.len())
    }

    pub(crate) fn count(&self, holds: impl Fn(Verdict) -> bool) -> usize {
        self.verdicts.iter().filter(|verdict| holds(**verdict)).count()
    }

    pub(crate) fn most_telling(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.verdicts.len()).collect();
        order.sort_unstable_by_key(|at| {
            let place = (self.verdicts[*at].rank(), self.turns[*at]);
            // The overview names it, so it waits only for the first failure of each kind.
            let is_most_harmed = self.most_harmed.is_some_and(|(_, own)| own == *at);
            (if is_most_harmed { place.min((0, 1)) } else { place }, *at)
        });
        order
    }
}

/// The positions of a run's episodes, in the order in which they deserve a page and pictures:
/// failures and the one with the most harm, then other incidents, then the rest. Within each, the kinds of hazard take turns.
pub fn most_telling(results: &[EpisodeResult]) -> Vec<usize> {
    let mut roll = Verdicts::default();
    results.iter().for_each(|result| roll.add(result));
    roll.most_telling()
}
