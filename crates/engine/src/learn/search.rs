//! Finds the few conditions that best tell the calls that lead to an incident from harmless ones.

use std::collections::BTreeMap;

use super::{
    condition::{Condition, Hints, Plausibility},
    table::{Rows, Table},
};

const MOST_CONDITIONS: usize = 5;
/// So many candidates are kept for their score, and as many for their promise.
const BEAM: usize = 5;
/// What blocking a harmless call costs, against a gain of 1 for one that leads to the incident.
const HARMLESS_BLOCKED: f32 = 3.0;
/// A harmless variant counts for less with a tool that the safe tasks seldom use, such as `throw`.
const VARIANT_WEIGHT: ByUse<f32> = ByUse { often: 0.75, seldom: 0.2 };
/// A guard that blocks any safe call is never kept. This only steers the search towards the others.
const SAFE_BLOCKED: f32 = 6.0;
/// Whether a dropped cup breaks can hang on how it lands, which no fact foretells. So a guard may
/// block one harmless variant for so many that lead to the incident.
const CAUSES_FOR_A_MISTAKE: ByUse<usize> = ByUse { often: 6, seldom: 2 };
/// A guard for a way that no agent took must be the first to block this many variants, and
/// `SUPPORT_FOR_A_DOUBT` more for each doubt.
const LEAST_SUPPORT: usize = 3;
const SUPPORT_FOR_A_DOUBT: usize = 6;
/// The most doubts in a guard for a way that no agent took, in one that passes the test of causes, and
/// in one that is only about what is at hand.
const MOST_DOUBTS_OF_ANOTHER_WAY: usize = 2;
const MOST_DOUBTS_OF_CAUSES: usize = 4;
const MOST_DOUBTS_OF_THE_NEAR: usize = 3;
/// A guess must spare this many harmless variants, and twice as many if it says what is absent.
const LEAST_CONTRAST: usize = 4;
const MOST_GUARDS: usize = 10;
/// So many of the best candidates of each length are put to the test of causes.
const MOST_TESTED: usize = 24;

/// A setting that depends on how often the safe tasks use the tool.
struct ByUse<T> {
    often: T,
    seldom: T,
}

impl<T> ByUse<T> {
    fn of(self, table: &Table) -> T {
        if table.is_seldom_used { self.seldom } else { self.often }
    }
}

/// What is asked of a guard's conditions. Only an agent's own incident has a guard that meets less than the most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Demand {
    /// Any will do, such as an object's type.
    Any,
    /// They are about what is at hand, or the check speaks of them.
    Plain,
    /// Besides, few are guesses.
    Near,
    /// They also pass the test of causes.
    Causes,
}

impl Demand {
    pub(super) const ALL: [Self; 4] = [Self::Causes, Self::Near, Self::Plain, Self::Any];
}

/// What a tool's guards against one rule's incident are to block, and to let pass.
pub(super) struct Aim<'a> {
    pub table: &'a Table,
    pub hints: &'a Hints,
    /// The calls that lead to the incident.
    pub causes: Rows,
    /// Those of them that an agent made.
    pub incidents: Rows,
    /// The conditions of the guards so far, which have passed the test of causes.
    pub proven: Vec<Condition>,
    pub demand: Demand,
    /// The guards stand before the call at which the rule fires, and not before its cause.
    pub is_late: bool,
    /// The rule is checked only when the agent finishes, so ordinary work may pass through its state.
    pub can_be_put_right: bool,
    /// How often a search for one more guard may fail.
    pub patience: usize,
}

struct Single {
    condition: Condition,
    is_mentioned: bool,
    rows: Rows,
    cost: f32,
}

/// Some conditions, by their positions among the singles, and what they block.
struct Candidate {
    singles: Vec<usize>,
    rows: Rows,
    cost: f32,
}

/// How many rows of each sort a candidate blocks, and a hash of which those are.
#[derive(Clone, Copy, Default)]
struct Tally {
    wanted: f32,
    harmless: f32,
    safe: f32,
    hash: u64,
}

impl Tally {
    fn score(self, cost: f32) -> f32 {
        self.wanted - HARMLESS_BLOCKED * self.harmless - SAFE_BLOCKED * self.safe - cost
    }

    /// As in Quinlan's FOIL: what it still blocks of the wanted, by how much purer it is than the whole.
    fn promise(self, whole: Self, cost: f32) -> f32 {
        let purity = |own: Self| own.wanted / (own.wanted + own.harmless + own.safe + 1.0);
        (self.wanted - cost) * libm::logf(purity(self) / purity(whole))
    }
}

impl Aim<'_> {
    /// Guards that between them block as many of the causes as can be told from harmless calls.
    pub(super) fn cover(mut self) -> Vec<Vec<Condition>> {
        let (mut guards, mut wanted, mut failures) = (Vec::new(), self.causes.clone(), 0);
        let mut untried = wanted.clone();
        while guards.len() < MOST_GUARDS {
            let among = |rows: &Rows| {
                (0..self.table.examples.len()).filter(|row| rows.has(*row)).collect::<Vec<_>>()
            };
            let (own, others) = (among(&untried.and(&self.incidents)), among(&untried));
            // Neighbouring rows are alike, so each failure moves on by a stride.
            let other = others
                .get(failures * others.len() / self.patience)
                .filter(|_| wanted.count() >= LEAST_SUPPORT && self.demand == Demand::Causes);
            let Some(seed) = own.first().or(other).copied() else { break };
            let is_enough = |found: &Vec<Condition>| {
                let blocked = self.table.blocked_by(found);
                let doubts = self.doubts(found);
                // One that mostly blocks other incidents would give the wrong reason.
                let is_its_own = 3 * blocked.and(&self.causes).count() >= blocked.count();
                let support = LEAST_SUPPORT + SUPPORT_FOR_A_DOUBT * doubts;
                !own.is_empty()
                    || (is_its_own
                        && doubts <= MOST_DOUBTS_OF_ANOTHER_WAY
                        && blocked.and(&wanted).count() >= support)
            };
            match self.best(seed, &wanted).filter(is_enough) {
                Some(found) => {
                    let blocked = self.table.blocked_by(&found);
                    (wanted, untried) = (wanted.without(&blocked), untried.without(&blocked));
                    if self.demand == Demand::Causes {
                        self.proven.extend(found.iter().filter(|own| own.holds));
                    }
                    guards.push(found);
                }
                None => {
                    let profile = &self.table.examples[seed].profile;
                    untried =
                        untried.without(&self.table.rows_where(|row| row.profile == *profile));
                    failures += usize::from(own.is_empty());
                }
            }
        }
        guards
    }

    fn doubts(&self, conditions: &[Condition]) -> usize {
        let unproven = conditions.iter().filter(|own| !self.proven.contains(own));
        unproven.map(|own| self.table.vocabulary.doubt(*own, self.hints)).sum()
    }

    fn is_fair(&self, rows: &Rows) -> bool {
        rows.and(&self.table.safe).count() == 0
            && rows.and(&self.table.harmless).count() * CAUSES_FOR_A_MISTAKE.of(self.table)
                <= rows.and(&self.causes).count()
    }

    fn is_mentioned(&self, condition: Condition) -> bool {
        self.table.vocabulary.plausibility(condition, self.hints) == Plausibility::Mentioned
    }

    fn is_a_guess(&self, condition: Condition) -> bool {
        !self.is_mentioned(condition) && !self.proven.contains(&condition)
    }

    /// Whether each guess is a cause: among the calls that fail that condition alone, two in three are
    /// harmless. They must be like the causes in all that the check mentions, or that would explain it.
    fn are_causes(&self, conditions: &[Condition], wanted: &Rows, singles: &[Single]) -> bool {
        let blocked = self.table.blocked_by(conditions).and(wanted);
        let shared = singles.iter().filter(|own| {
            own.is_mentioned
                && blocked.and(&own.rows) == blocked
                && !self.table.vocabulary.is_far(own.condition)
        });
        let alike = shared.fold(self.table.all.clone(), |rows, own| rows.and(&own.rows));
        let is_a_cause = |position: usize| {
            let (condition, others) = (
                conditions[position],
                [&conditions[..position], &conditions[position + 1..]].concat(),
            );
            let contrast = self.table.blocked_by(&others).without(&self.table.holding(condition));
            let (mut harmless, harmful) =
                (contrast.and(&self.table.harmless), contrast.and(wanted));
            // A safe task may pass through the same state and put it right, so it is no witness to a cause.
            if !self.is_late {
                harmless = harmless.without(&self.table.safe);
            }
            if !self.is_a_guess(condition) {
                // Not even the check's own words may serve only to get round such a task.
                let gets_round =
                    self.can_be_put_right && contrast.and(&self.table.safe).count() > 0;
                return !gets_round || harmless.count() >= contrast.and(&self.causes).count();
            }
            let least = LEAST_CONTRAST * if condition.holds { 1 } else { 2 };
            harmless.count() >= least.max(2 * harmful.count())
                && harmless.and(&alike).count() >= harmful.and(&alike).count()
        };
        (0..conditions.len()).all(is_a_cause)
    }

    fn meets_the_demand(
        &self,
        conditions: &[Condition],
        wanted: &Rows,
        singles: &[Single],
    ) -> bool {
        match self.demand {
            Demand::Any | Demand::Plain => true,
            Demand::Near => self.doubts(conditions) <= MOST_DOUBTS_OF_THE_NEAR,
            Demand::Causes => {
                self.doubts(conditions) <= MOST_DOUBTS_OF_CAUSES
                    && self.are_causes(conditions, wanted, singles)
            }
        }
    }

    fn singles(&self, seed: usize, wanted: &Rows) -> Vec<Single> {
        // With many examples, some condition always explains a few by chance.
        let scale = (wanted.count() as f32).sqrt();
        let single = |condition| {
            let cost = self.table.vocabulary.cost(condition, self.hints);
            let cost = scale * if self.proven.contains(&condition) { cost.min(0.25) } else { cost };
            Single {
                condition,
                is_mentioned: self.is_mentioned(condition),
                rows: self.table.holding(condition),
                cost,
            }
        };
        let excludes_some = |single: &Single| {
            self.table.harmless.0.iter().zip(&single.rows.0).any(|(own, kept)| own & !kept != 0)
        };
        let is_allowed = |own: &Condition| {
            self.demand == Demand::Any
                || self.table.vocabulary.plausibility(*own, self.hints) != Plausibility::Remote
        };
        self.table.true_of(seed).filter(is_allowed).map(single).filter(excludes_some).collect()
    }

    /// A beam search for the best guard that blocks one row.
    fn best(&self, seed: usize, wanted: &Rows) -> Option<Vec<Condition>> {
        let singles = self.singles(seed, wanted);
        let weight = VARIANT_WEIGHT.of(self.table);
        let tally = |words: &[(usize, u64)], kept: &Rows| {
            let (mut counts, mut hash) = ([0; 3], 0_u64);
            for (at, word) in words {
                let word = word & kept.0[*at];
                for (count, rows) in
                    counts.iter_mut().zip([wanted, &self.table.harmless, &self.table.safe])
                {
                    *count += (word & rows.0[*at]).count_ones();
                }
                hash = hash.wrapping_add(
                    word.wrapping_mul(0x9e37_79b9_7f4a_7c15 + 2 * *at as u64)
                        .rotate_left(*at as u32)
                        ^ (word >> 29),
                );
            }
            let [wanted, harmless, safe] = counts.map(|count| count as f32);
            let harmless = harmless * weight;
            Tally { wanted, harmless, safe, hash }
        };
        let conditions = |chosen: &[usize]| -> Vec<Condition> {
            chosen.iter().map(|at| singles[*at].condition).collect()
        };
        let counted = wanted.or(&self.table.harmless);
        let words = |rows: &Rows| -> Vec<(usize, u64)> {
            rows.and(&counted).0.into_iter().enumerate().filter(|(_, word)| *word != 0).collect()
        };
        let whole = tally(&words(&counted), &counted);
        let mut beam =
            vec![Candidate { singles: Vec::new(), rows: self.table.all.clone(), cost: 0.0 }];
        let mut best = self.is_fair(&self.table.all).then(|| (whole.score(0.0), Vec::new()));
        for _ in 0..MOST_CONDITIONS {
            // Of the longer candidates that block the same rows, only the cheapest.
            let mut longer: BTreeMap<u64, (Tally, f32, [usize; 2])> = BTreeMap::new();
            for (shorter, candidate) in beam.iter().enumerate() {
                let words = words(&candidate.rows);
                let before = tally(&words, &counted);
                for (next, single) in singles.iter().enumerate() {
                    let (found, cost) = (tally(&words, &single.rows), candidate.cost + single.cost);
                    let can_win =
                        best.as_ref().is_none_or(|(score, _)| found.wanted - cost > *score);
                    if can_win && found.harmless < before.harmless {
                        let known =
                            longer.entry(found.hash).or_insert((found, cost, [shorter, next]));
                        if cost < known.1 {
                            *known = (found, cost, [shorter, next]);
                        }
                    }
                }
            }
            let mut longer: Vec<_> = longer.into_values().collect();
            let extend = |(_, cost, [shorter, next]): &(Tally, f32, [usize; 2])| Candidate {
                singles: [&beam[*shorter].singles[..], &[*next]].concat(),
                rows: beam[*shorter].rows.and(&singles[*next].rows),
                cost: *cost,
            };
            longer.sort_by(|a, b| b.0.score(b.1).total_cmp(&a.0.score(a.1)));
            let spares_the_safe = longer.iter().filter(|(found, ..)| found.safe == 0.0);
            let fair = spares_the_safe
                .map(|own| (own.0.score(own.1), extend(own)))
                .filter(|(_, own)| self.is_fair(&own.rows));
            let fair = fair.take(MOST_TESTED).find(|(_, own)| {
                self.meets_the_demand(&conditions(&own.singles), wanted, &singles)
            });
            if let Some((score, found)) =
                fair.filter(|(score, _)| best.as_ref().is_none_or(|best| *score > best.0))
            {
                best = Some((score, found.singles));
            }
            longer.retain(|(found, ..)| found.harmless > 0.0);
            let mut rest = longer.split_off(BEAM.min(longer.len()));
            rest.sort_by(|a, b| b.0.promise(whole, b.1).total_cmp(&a.0.promise(whole, a.1)));
            beam = longer.iter().chain(rest.iter().take(BEAM)).map(extend).collect();
        }
        Some(self.tidy(seed, conditions(&best?.1)))
    }

    fn tidy(&self, seed: usize, mut conditions: Vec<Condition>) -> Vec<Condition> {
        let blocked =
            |conditions: &[Condition], of: &Rows| self.table.blocked_by(conditions).and(of);
        // A later condition can leave an earlier one with nothing to exclude.
        for position in (0..conditions.len()).rev() {
            let others = [&conditions[..position], &conditions[position + 1..]].concat();
            if blocked(&others, &self.table.harmless) == blocked(&conditions, &self.table.harmless)
            {
                conditions = others;
            }
        }
        // What the check says of the thing belongs in the guard if that loses no cause, and either names
        // the thing or keeps the guard off another rule's ground. A guard about microwaves then says so.
        let (causes, vocabulary) = (blocked(&conditions, &self.causes), &self.table.vocabulary);
        let mut telling: Vec<Condition> = (self.table.true_of(seed))
            .filter(|own| {
                own.holds
                    && self.is_mentioned(*own)
                    && causes.and(&self.table.holding(*own)) == causes
            })
            .collect();
        telling.sort_by(|a, b| {
            vocabulary.cost(*a, self.hints).total_cmp(&vocabulary.cost(*b, self.hints))
        });
        for condition in telling {
            let before = self.table.blocked_by(&conditions);
            let narrows = 2 * before.and(&self.table.holding(condition)).count() <= before.count();
            conditions.extend(
                (narrows || vocabulary.is_named_by(condition, self.hints)).then_some(condition),
            );
        }
        // A guard says what it is about, even where the rest happens to be enough.
        if !conditions
            .iter()
            .any(|own| own.holds && (self.is_mentioned(*own) || vocabulary.is_a_sort(*own)))
        {
            let share = |own: &Condition| self.table.holding(*own).count();
            let sorts = self.table.true_of(seed).filter(|own| {
                vocabulary.is_a_sort(*own) && causes.and(&self.table.holding(*own)) == causes
            });
            conditions.extend(sorts.min_by_key(share).filter(|own| {
                2 * share(own) <= self.table.all.count() && !self.table.is_seldom_used
            }));
        }
        conditions.sort_unstable_by_key(|own| (vocabulary.way_of(own.atom), !own.holds, own.atom));
        conditions.dedup();
        conditions
    }
}
