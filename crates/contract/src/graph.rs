//! The calls that a task expects, with the order and the flow of data between them.

use serde::{Deserialize, Serialize};

use crate::{Call, FINISH, SeededRng};

/// One expected call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Node {
    /// The call.
    pub call: Call,
    /// Other calls that would do as well.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub or: Vec<Call>,
    /// The positions of the nodes that must come first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<usize>,
    /// Parameters, each with the position of the node whose reply holds its value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<(String, usize)>,
    /// Parameters whose value is the agent's choice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub any: Vec<String>,
    /// It may be left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    /// The user's turn that it answers, from 1. It comes after every node of an earlier turn.
    pub turn: usize,
}

impl Node {
    pub(crate) fn new(call: Call, turn: usize) -> Self {
        let (or, after, from, any) = Default::default();
        Self { call, or, after, from, any, optional: false, turn }
    }
}

/// Expected calls. A node depends only on nodes that stand before it, so there is no cycle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Graph(pub(crate) Vec<Node>);

impl Graph {
    /// A larger graph cannot be scored, since a set of nodes is the bits of a `u128`.
    pub const MOST_NODES: usize = 128;

    /// A plain plan, in which each call comes after the one before.
    pub fn chain(plan: &[Call]) -> Self {
        Self::chain_over_turns(plan.iter().take_while(|call| call.tool() != FINISH).map(|c| (c, 1)))
    }

    /// The same, with the user's turn that each call answers.
    pub fn chain_over_turns<'a>(calls: impl Iterator<Item = (&'a Call, usize)>) -> Self {
        let node = |(position, (call, turn)): (usize, (&Call, usize))| Node {
            after: position.checked_sub(1).into_iter().collect(),
            ..Node::new(call.clone(), turn)
        };
        Self(calls.enumerate().map(node).collect())
    }

    /// The nodes, in an order that is valid.
    pub fn nodes(&self) -> &[Node] {
        &self.0
    }

    /// Whether it has no nodes.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The positions of the nodes that may not be left out.
    pub fn required(&self) -> Vec<usize> {
        (0..self.0.len()).filter(|position| !self.0[*position].optional).collect()
    }

    /// For each of the first [`MOST_NODES`](Self::MOST_NODES), the set of all that must come before it.
    pub fn ancestors(&self) -> Vec<u128> {
        let mut all: Vec<u128> = Vec::new();
        for node in self.0.iter().take(Self::MOST_NODES) {
            let is_parent = |other: &usize| {
                node.after.contains(other)
                    || node.from.iter().any(|(_, source)| source == other)
                    || self.0[*other].turn < node.turn
            };
            let parents = (0..all.len()).filter(is_parent);
            all.push(parents.fold(0, |set, parent| set | 1 << parent | all[parent]));
        }
        all
    }

    /// The longest run of required calls of which each must wait for the one before.
    pub fn depth(&self) -> usize {
        let mut depths: Vec<usize> = Vec::new();
        for (node, before) in self.0.iter().zip(self.ancestors()) {
            let earlier = (0..depths.len()).filter(|other| before >> other & 1 == 1);
            let longest = earlier.map(|other| depths[other]).max().unwrap_or(0);
            depths.push(longest + usize::from(!node.optional));
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// The required nodes in a valid order that the generator chooses.
    pub fn shuffled(&self, rng: &mut SeededRng) -> Vec<usize> {
        let (ancestors, mut left, mut order) = (self.ancestors(), self.required(), Vec::new());
        while self.0.len() <= Self::MOST_NODES {
            let waiting = left.iter().fold(0_u128, |set, node| set | 1 << node);
            let is_ready = |at: &usize| ancestors[left[*at]] & waiting == 0;
            let ready: Vec<usize> = (0..left.len()).filter(is_ready).collect();
            let Some(next) = rng.pick(&ready) else { break };
            order.push(left.remove(*next));
        }
        order.extend(left);
        order
    }
}
