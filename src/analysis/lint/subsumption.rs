//! Rules that add nothing to another rule with the same consequent.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Linter, Proved};
use crate::analysis::logic::{Literal, RowScope, Truth};
use crate::theory::diagnostic::DiagnosticCode;
use crate::theory::{Head, RuleId};

/// The pairs of neighbouring rules that may be looked at. Up to a thousand rules, that is every pair.
const PAIRS: usize = 1_000_000;

/// The most rules that are taken from one bucket of the index.
const BUCKET_DEPTH: usize = 32;

/// The rules of one consequent, arranged for finding those that may subsume one of them.
struct RuleIndex {
    rules: Vec<RuleId>,
    /// For each rule, the atoms that hold wherever it does, the rarest first.
    atoms: Vec<Vec<Literal>>,
    /// Each rule is in the bucket of its rarest atom, which a rule that merely adds antecedents to it has too.
    buckets: HashMap<Literal, Vec<usize>>,
}

impl Linter<'_> {
    pub(super) fn subsumed_rules(&mut self) {
        let mut groups = IndexMap::<Head, Vec<RuleId>, foldhash::fast::RandomState>::default();
        for (id, rule) in
            self.theory.rules().filter(|&(id, _)| !self.reported[id.index()] && !self.theory.is_branch(id))
        {
            groups.entry(rule.head).or_default().push(id);
        }
        for mut rules in groups.into_values().filter(|rules| rules.len() > 1) {
            // Of two equal rules the earlier is kept, and a fixed one must be.
            rules.sort_by_key(|&rule| !self.theory[rule].fixed);
            let mut firsts = HashMap::<Truth, RuleId>::default();
            let mut subsumers = IndexMap::<RuleId, RuleId>::new();
            rules.retain(|&rule| {
                let first = *firsts.entry(self.body(rule)).or_insert(rule);
                subsumers.extend((first != rule).then_some((rule, first)));
                first == rule
            });
            let group = self.group(rules);
            for index in (0..group.rules.len()).rev() {
                if let Some(subsumer) = self.subsumer(&group, index) {
                    self.reported[group.rules[index].index()] = true;
                    subsumers.insert(group.rules[index], subsumer);
                }
            }
            // A subsumer that is reported itself was reported later, so going backwards leads to a rule that stays.
            for index in (0..subsumers.len()).rev() {
                subsumers[index] = subsumers.get(&subsumers[index]).copied().unwrap_or(subsumers[index]);
            }
            subsumers.into_iter().for_each(|(rule, subsumer)| self.warn_of_subsumed(rule, subsumer));
        }
    }

    fn body(&self, rule: RuleId) -> Truth {
        self.encoding.truth(self.theory[rule].body)
    }

    fn group(&mut self, rules: Vec<RuleId>) -> RuleIndex {
        let mut atoms = Vec::new();
        for &rule in &rules {
            self.turn_to([self.theory[rule].span]);
            atoms.push(self.solver.implied_atoms(self.body(rule).holds));
        }
        let mut uses = HashMap::<Literal, usize>::default();
        atoms.iter().flatten().for_each(|&atom| *uses.entry(atom).or_default() += 1);
        let mut buckets = HashMap::<Literal, Vec<usize>>::default();
        for (index, atoms) in atoms.iter_mut().enumerate() {
            atoms.sort_by_cached_key(|atom| uses[atom]);
            if let Some(&rarest) = atoms.first() {
                buckets.entry(rarest).or_default().push(index);
            }
        }
        RuleIndex { rules, atoms, buckets }
    }

    fn subsumer(&mut self, group: &RuleIndex, index: usize) -> Option<RuleId> {
        let (theory, rule) = (self.theory, group.rules[index]);
        self.turn_to([theory[rule].span]);
        let body = self.body(rule);
        let window = (PAIRS / theory.rules().len()).max(8);
        let neighbours = index.saturating_sub(window)..group.rules.len().min(index + window + 1);
        let buckets = group.atoms[index].iter().filter_map(|atom| group.buckets.get(atom));
        let indexed = buckets.flat_map(|bucket| bucket.iter().take(BUCKET_DEPTH).copied());
        let indexed = indexed.filter(|other| !neighbours.contains(other));
        let is_eligible =
            |other: RuleId| other != rule && !self.reported[other.index()] && theory[other].fixed >= theory[rule].fixed;
        let candidates: Vec<RuleId> = {
            let may_imply = self.solver.may_imply(body.holds);
            (neighbours.clone().chain(indexed))
                .filter(|&other| {
                    is_eligible(group.rules[other]) && group.atoms[other].iter().all(|&atom| may_imply(atom))
                })
                .map(|other| group.rules[other])
                .take(window / 4)
                .collect()
        };
        candidates.into_iter().find(|&other| self.prove_subsumed(rule, other).is_some())
    }

    fn prove_subsumed(&mut self, rule: RuleId, subsumer: RuleId) -> Option<Proved> {
        self.turn_to([rule, subsumer].map(|id| self.theory[id].span));
        self.prove_implied(&[self.body(rule)], self.body(subsumer))
    }

    fn warn_of_subsumed(&mut self, id: RuleId, subsumer: RuleId) {
        self.reported[id.index()] = true;
        let (theory, rule, other) = (self.theory, &self.theory[id], &self.theory[subsumer]);
        // Subsumption is transitive, so where it cannot be proved afresh it still holds, in the narrower scope.
        let proof = self.prove_subsumed(id, subsumer).unwrap_or(Proved(RowScope::Ordinary));
        let (head, line) = (theory.print_head(rule.head), theory.source().line(other.span));
        let warning = match self.prove_subsumed(subsumer, id) {
            Some(converse) => {
                let message = format!("this rule for `{head}` repeats the one on line {line}");
                DiagnosticCode::DuplicateRule
                    .at(rule.span, message)
                    .with_primary(Proved(proof.0.min(converse.0)).of("this says the same again"))
                    .with_label(other.span, "first said here")
                    .with_help("remove it, or correct it if it was meant for other rows")
            }
            None => {
                let message = format!("this rule for `{head}` is subsumed by the one on line {line}");
                DiagnosticCode::SubsumedRule
                    .at(rule.span, message)
                    .with_primary(proof.of("without this rule, every answer is the same"))
                    .with_label(other.span, "this one holds wherever the other does")
                    .with_help("remove it; or keep it as a unit of the network, with `# allow(subsumed-rule)` above it")
            }
        };
        self.warnings.push(warning.with_suggestion(rule.span, ""));
    }
}
