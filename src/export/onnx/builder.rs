//! Builds an ONNX graph from arithmetic on tensors. Equal nodes are made once, and those that nothing reads are dropped.

use std::cell::{Cell, RefCell};
use std::ops::{Add, Div, Mul, Sub};

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::proto::{self, Attribute, Element};

/// The operators for machine learning, of which `LabelEncoder` is the one way to look up a string.
pub(super) const ML_DOMAIN: &str = "ai.onnx.ml";

#[derive(PartialEq, Eq, Hash)]
enum TensorSource {
    /// By its index among the names that [`GraphBuilder::finish`] is given.
    Outside(usize),
    Constant(proto::Constant),
    Node {
        operator: &'static str,
        inputs: Vec<usize>,
        attributes: Vec<Attribute>,
    },
}

#[derive(Default)]
pub(super) struct GraphBuilder {
    sources: RefCell<IndexSet<TensorSource, RandomState>>,
    /// The most values that any tensor is known to hold for one row.
    pub widest: Cell<usize>,
    /// Whether the graph is for the operator set that has regular expressions, where all reductions take axes as an input.
    pub matches_text: Cell<bool>,
}

#[derive(Clone, Copy)]
pub(super) struct Tensor<'b> {
    pub builder: &'b GraphBuilder,
    pub index: usize,
    pub element: Element,
}

impl GraphBuilder {
    fn add(&self, source: TensorSource, element: Element) -> Tensor<'_> {
        Tensor { builder: self, index: self.sources.borrow_mut().insert_full(source).0, element }
    }

    /// A tensor from outside the graph: an input, or a value of the graph around it.
    pub fn outside(&self, position: usize, element: Element) -> Tensor<'_> {
        self.add(TensorSource::Outside(position), element)
    }

    /// Values in row-major order, each converted to the element type.
    pub fn constant(&self, element: Element, shape: &[usize], values: impl IntoIterator<Item = f64>) -> Tensor<'_> {
        let mut raw_data = Vec::new();
        for value in values {
            match element {
                Element::Float => raw_data.extend((value as f32).to_le_bytes()),
                Element::Double => raw_data.extend(value.to_le_bytes()),
                Element::Integer => raw_data.extend((value as i64).to_le_bytes()),
                Element::Byte | Element::Bool | Element::Text => raw_data.push(value as u8),
            }
        }
        let dims = shape.iter().map(|&size| size as i64).collect();
        self.add(
            TensorSource::Constant(proto::Constant { dims, data_type: element as i32, raw_data, ..<_>::default() }),
            element,
        )
    }

    pub fn indices(&self, shape: &[usize], values: impl IntoIterator<Item = usize>) -> Tensor<'_> {
        self.constant(Element::Integer, shape, values.into_iter().map(|value| value as f64))
    }

    /// A list of axes or sizes.
    pub fn integers(&self, values: &[i32]) -> Tensor<'_> {
        self.constant(Element::Integer, &[values.len()], values.iter().map(|&value| value.into()))
    }

    pub fn texts(&self, string_data: Vec<String>) -> Tensor<'_> {
        let (dims, data_type) = (vec![string_data.len() as i64], Element::Text as i32);
        self.add(
            TensorSource::Constant(proto::Constant { dims, data_type, string_data, ..<_>::default() }),
            Element::Text,
        )
    }

    pub fn node(
        &self,
        operator: &'static str,
        inputs: &[Tensor],
        attributes: Vec<Attribute>,
        element: Element,
    ) -> Tensor<'_> {
        self.add(
            TensorSource::Node { operator, inputs: inputs.iter().map(|input| input.index).collect(), attributes },
            element,
        )
    }

    /// By their indices, whether tensors go into these.
    pub fn needed_for(&self, wanted: &[Tensor]) -> Vec<bool> {
        let sources = self.sources.borrow();
        let mut needed = vec![false; sources.len()];
        wanted.iter().for_each(|tensor| needed[tensor.index] = true);
        for (index, source) in sources.iter().enumerate().rev() {
            if let (TensorSource::Node { inputs, .. }, true) = (source, needed[index]) {
                inputs.iter().for_each(|&input| needed[input] = true);
            }
        }
        needed
    }

    /// Adds to a graph all that computes some tensors, under the names given. Other names start with `prefix`.
    pub fn finish(&self, outside: &[String], results: &[(Tensor, &str)], prefix: &str, graph: &mut proto::GraphProto) {
        let sources = self.sources.borrow();
        let name = |index: usize| match sources[index] {
            TensorSource::Outside(position) => outside[position].clone(),
            _ => format!("{prefix}{index}"),
        };
        let node = |operator: &str, input, output, attribute| {
            let domain = if operator == "LabelEncoder" { ML_DOMAIN } else { "" }.to_owned();
            proto::NodeProto { input, output: vec![output], op_type: operator.to_owned(), attribute, domain }
        };
        let needed = self.needed_for(&Vec::from_iter(results.iter().map(|result| result.0)));
        for (index, source) in sources.iter().enumerate().filter(|(index, _)| needed[*index]) {
            match source {
                TensorSource::Outside(_) => {}
                TensorSource::Constant(constant) => {
                    graph.initializer.push(proto::Constant { name: name(index), ..constant.clone() });
                }
                TensorSource::Node { operator, inputs, attributes } => {
                    let inputs = inputs.iter().map(|&input| name(input)).collect();
                    graph.node.push(node(operator, inputs, name(index), attributes.clone()));
                }
            }
        }
        for &(tensor, result) in results {
            graph.node.push(node("Identity", vec![name(tensor.index)], result.to_owned(), Vec::new()));
        }
    }
}

/// A tensor, or a number that takes the element type of the tensor that it meets.
pub(super) trait Broadcast<'b> {
    fn beside(self, other: Tensor<'b>) -> Tensor<'b>;
}

impl<'b> Broadcast<'b> for Tensor<'b> {
    fn beside(self, _: Tensor<'b>) -> Tensor<'b> {
        self
    }
}

impl<'b> Broadcast<'b> for f64 {
    fn beside(self, other: Tensor<'b>) -> Tensor<'b> {
        other.builder.constant(other.element, &[], [self])
    }
}

impl<'b> Tensor<'b> {
    /// An operator whose result has this tensor's element type.
    pub fn apply(self, operator: &'static str, others: &[Tensor<'b>], attributes: Vec<Attribute>) -> Tensor<'b> {
        self.builder.node(operator, &[&[self], others].concat(), attributes, self.element)
    }

    pub fn unary(self, operator: &'static str) -> Tensor<'b> {
        self.apply(operator, &[], Vec::new())
    }

    pub fn binary(self, operator: &'static str, other: impl Broadcast<'b>) -> Tensor<'b> {
        self.apply(operator, &[other.beside(self)], Vec::new())
    }

    /// Bools, from a comparison such as `Less`.
    pub fn test(self, operator: &'static str, other: impl Broadcast<'b>) -> Tensor<'b> {
        Tensor { element: Element::Bool, ..self.binary(operator, other) }
    }

    /// The same, as 1 and 0.
    pub fn indicate(self, operator: &'static str, other: impl Broadcast<'b>) -> Tensor<'b> {
        self.test(operator, other).cast(Element::Float)
    }

    pub fn is_nan(self) -> Tensor<'b> {
        Tensor { element: Element::Bool, ..self.cast(Element::Float).unary("IsNaN") }
    }

    pub fn cast(self, element: Element) -> Tensor<'b> {
        if element == self.element {
            return self;
        }
        self.builder.node("Cast", &[self], vec![Attribute::int("to", element as i64)], element)
    }

    /// This tensor, but `other` where a condition holds.
    pub fn unless(self, condition: Tensor<'b>, other: impl Broadcast<'b>) -> Tensor<'b> {
        self.builder.node("Where", &[condition, other.beside(self), self], Vec::new(), self.element)
    }

    pub fn clip(self, least: f64, most: f64) -> Tensor<'b> {
        self.apply("Clip", &[least.beside(self), most.beside(self)], Vec::new())
    }

    /// 1 minus each value.
    pub fn complement(self) -> Tensor<'b> {
        1.0.beside(self) - self
    }

    /// The slices at these indices along the first axis.
    pub fn look_up(self, indices: Tensor<'b>) -> Tensor<'b> {
        self.binary("Gather", indices)
    }

    pub fn reshape(self, shape: &[i32]) -> Tensor<'b> {
        self.binary("Reshape", self.builder.integers(shape))
    }

    /// `ReduceSum`, `ReduceMin` or `ReduceMax` along one axis, which stays with a size of 1 if it is `kept`.
    pub fn reduce(self, operator: &'static str, axis: i32, kept: bool) -> Tensor<'b> {
        let keeping = Attribute::int("keepdims", kept.into());
        if operator == "ReduceSum" || self.builder.matches_text.get() {
            return self.apply(operator, &[self.builder.integers(&[axis])], vec![keeping]);
        }
        self.apply(operator, &[], vec![Attribute::ints("axes", vec![axis.into()]), keeping])
    }

    /// The index of the first of the largest values along the first axis, which stays with a size of 1.
    pub fn first_largest(self) -> Tensor<'b> {
        self.builder.node("ArgMax", &[self], Vec::new(), Element::Integer)
    }

    /// The size of the first axis, in a list of one.
    pub fn length(self) -> Tensor<'b> {
        self.builder.node("Shape", &[self], vec![Attribute::int("end", 1)], Element::Integer)
    }
}

/// Joins one tensor or more along the first axis.
pub(super) fn concatenate<'b>(parts: &[Tensor<'b>]) -> Tensor<'b> {
    if parts.len() == 1 { parts[0] } else { parts[0].apply("Concat", &parts[1..], vec![Attribute::int("axis", 0)]) }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident,)*) => {$(
        impl<'b, O: Broadcast<'b>> $operator<O> for Tensor<'b> {
            type Output = Tensor<'b>;

            fn $method(self, other: O) -> Tensor<'b> {
                self.binary(stringify!($operator), other)
            }
        }
    )*};
}

arithmetic! { Add add, Sub sub, Mul mul, Div div, }
