//! A network as people read it: named units, and the links into each.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    /// Each after the units that it has links from.
    pub units: Vec<Unit>,
    /// A unit for each class, whose logits go through a softmax; or for two classes, one whose activation is the
    /// probability of the second.
    pub outputs: Vec<usize>,
}

/// Computes `exp(log_gain) · (bias + Σ weight · signal)`, and then a sigmoid of that logit, or a ReLU.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub name: String,
    /// The line of the theory that it was translated from, if any.
    pub line: Option<usize>,
    pub role: Role,
    pub bias: f32,
    pub log_gain: f32,
    /// At most one from each signal.
    pub links: Vec<Link>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A rule that tests an input, or a class that has no rule. These take the added links.
    Open,
    /// A rule or a predicate over other units alone.
    Inner,
    /// A fixed rule over predicates that are not fixed. Training leaves its weights alone.
    Fixed,
    /// A comparison, made soft so that training can move it.
    Threshold,
    /// A sigmoid unit that comes from no rule.
    Hidden,
    /// A ReLU that comes from no rule.
    #[serde(rename = "free")]
    Relu,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub from: Signal,
    pub weight: f32,
    /// Whether no rule asks for it.
    pub added: bool,
}

/// Where a link comes from, by its index in the encoding or the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Signal {
    Sparse(usize),
    Dense(usize),
    Unit(usize),
}

impl Graph {
    pub fn link_count(&self) -> usize {
        self.units.iter().map(|unit| unit.links.len()).sum()
    }

    /// Whether no unit comes from a rule.
    pub fn is_plain(&self) -> bool {
        self.units.iter().all(|unit| unit.role == Role::Hidden)
    }

    /// Whether its outputs are a layer above the classes' own units, as in the soft rules and the Bayesian model.
    pub(crate) fn has_output_layer(&self) -> bool {
        !self.is_plain() && self.outputs.iter().all(|&output| self.units[output].line.is_none())
    }

    /// The most units on any path from an input to an output.
    pub fn depth(&self) -> usize {
        self.depths().into_iter().max().unwrap_or(0)
    }

    /// For each unit, the most units on any path from an input to it, itself included.
    pub(crate) fn depths(&self) -> Vec<usize> {
        let mut depths: Vec<usize> = Vec::with_capacity(self.units.len());
        for unit in &self.units {
            let below = unit.links.iter().filter_map(|link| match link.from {
                Signal::Unit(from) => Some(depths[from]),
                Signal::Sparse(_) | Signal::Dense(_) => None,
            });
            depths.push(1 + below.max().unwrap_or(0));
        }
        depths
    }

    pub(crate) fn push(&mut self, unit: Unit) -> usize {
        self.units.push(unit);
        self.units.len() - 1
    }
}

impl Unit {
    pub(crate) fn new(name: impl Into<String>, line: Option<usize>, role: Role) -> Unit {
        Unit { name: name.into(), line, role, bias: 0.0, log_gain: 0.0, links: Vec::new() }
    }

    /// The index of its link from a signal.
    pub(crate) fn link_from(&self, signal: Signal) -> Option<usize> {
        self.links.binary_search_by_key(&signal, |link| link.from).ok()
    }

    /// Adds the links whose signals the unit has no link from yet.
    pub(crate) fn add_links(&mut self, links: impl IntoIterator<Item = (Signal, f32)>) {
        self.links.extend(links.into_iter().map(|(from, weight)| Link { from, weight, added: true }));
        self.links.sort_by_key(|link| link.from);
        self.links.dedup_by_key(|link| link.from);
    }

    /// Sums the links that come from one signal.
    pub(crate) fn merge_links(&mut self) {
        self.links.sort_by_key(|link| link.from);
        self.links.dedup_by(|link, kept| {
            let same = link.from == kept.from;
            kept.weight += if same { link.weight } else { 0.0 };
            same
        });
    }

    pub(crate) fn scale(&mut self, factor: f32) {
        self.bias *= factor;
        self.links.iter_mut().for_each(|link| link.weight *= factor);
    }
}
