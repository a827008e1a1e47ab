//! Finds a theory's conditions and numbers from expressions in the language, which is how a model file refers to them.

use std::collections::HashMap;

use super::{Condition, Node, Theory};

/// The text of a condition, or of a number.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ExpressionText<'a> {
    Condition(&'a str),
    Number(&'a str),
}

impl Theory {
    /// For each expression, a node that says the same; or nothing, unless each is written somewhere in the theory.
    ///
    /// They are checked as tests of the theory and then printed, so their layout and spelling do not matter.
    pub(crate) fn find(&self, expressions: &[ExpressionText]) -> Option<Vec<Node>> {
        if expressions.is_empty() {
            return Some(Vec::new());
        }
        let mut text = self.source().text().to_owned();
        for (index, expression) in expressions.iter().enumerate() {
            text += &match expression {
                ExpressionText::Condition(condition) => format!("\ntest \"\\n{index}\" expect {condition}."),
                ExpressionText::Number(number) => format!("\ntest \"\\n{index}\" expect ({number}) = ({number})."),
            };
        }
        let extended = Theory::parse("", text).ok()?;
        let added = extended.tests().get(self.tests().len()..).filter(|tests| tests.len() == expressions.len())?;
        let key = |theory: &Theory, node| (matches!(node, Node::Number(_)), theory.print(node));
        // Of nodes that read the same, the first is the innermost.
        let nodes: HashMap<_, Node> = self.nodes().iter().rev().map(|&node| (key(self, node), node)).collect();
        let find = |(expression, test): (&ExpressionText, &super::Test)| {
            let node = match (expression, &extended[test.expectation]) {
                (ExpressionText::Condition(_), _) => Node::Condition(test.expectation),
                (ExpressionText::Number(_), &Condition::Compare { left, .. }) => Node::Number(left),
                (ExpressionText::Number(_), _) => return None,
            };
            nodes.get(&key(&extended, node)).copied()
        };
        expressions.iter().zip(added).map(find).collect()
    }
}
