//! An expert as an ONNX model, with its rules, its input encoding and its guarantees inside.
//!
//! `builder` and `lines` give the arithmetic in which `columns`, `rules`, `encoding`, `network`, `tree` and `experts`
//! restate what the library computes.

mod blocks;
mod builder;
mod calendar;
mod categories;
mod columns;
mod encoding;
mod experts;
mod lines;
mod network;
mod policy;
mod proto;
mod rules;
mod shares;
mod texts;
mod tree;

use prost::Message;

use self::builder::{GraphBuilder, ML_DOMAIN, concatenate};
use self::columns::Columns;
use self::proto::{Attribute, Element, GraphProto, ModelProto, OperatorSet, StringStringEntryProto, ValueInfo};
use super::ExportError;
use crate::model::Expert;
use crate::theory::schema::{Kind, Schema};

/// The IR version and the operator set of a model without categories, and of one that needs `RegexFullMatch` for them.
const VERSIONS: [(i64, i64); 2] = [(8, 17), (9, 20)];
const ML_VERSION: i64 = 2;

/// The name of the first dimension of every input and output.
const ROWS: &str = "N";

/// A model with an input for each declared one, under its name, and two outputs: the answer, then the probabilities.
///
/// Numbers, bools and dates (as days since 1970) are 64-bit floats, categories and texts are strings, and a sequence is a
/// row of ASCII bytes. The answer is a string, which is empty where there is none.
pub fn onnx(expert: &Expert) -> Result<Vec<u8>, ExportError> {
    let schema = expert.schema();
    if schema.inputs.is_empty() {
        return Err(ExportError::NoInput);
    }
    texts::check(expert)?;
    let builder = GraphBuilder::default();
    builder.matches_text.set(schema.inputs.iter().any(|field| matches!(field.kind, Kind::Category(_) | Kind::Text)));
    let (ir_version, version) = VERSIONS[usize::from(builder.matches_text.get())];
    let (columns, checks) = Columns::read(&builder, schema)?;
    let probabilities = experts::probabilities(expert, &schema.output.name, &columns)?;
    let scores = policy::scores(expert, probabilities, &columns);
    let (classes, is_apart) = (schema.class_count(), scores.index != probabilities.index);
    let lines = if is_apart { concatenate(&[probabilities, scores]) } else { probabilities };
    // A model cannot stop at a wrong value, so that row gets no answer.
    let is_read = builder.needed_for(&[lines]);
    let checks = checks.iter().filter(|check| is_read[check.input.index]).map(|check| check.passes);
    let checks = checks.chain(columns.without_infinities(&is_read));
    let lines = checks.fold(lines, |lines, passes| lines * passes).unary("Transpose");

    let prefix = unused_prefix(schema);
    let is_taken = schema.inputs.iter().chain([&schema.output]).any(|field| field.name == "probabilities");
    let result = format!("{}probabilities", if is_taken { &prefix } else { "" });
    let mut graph = GraphProto { name: "kbann".into(), ..GraphProto::default() };
    graph.input = schema.inputs.iter().map(|field| columns::declaration(field, ROWS)).collect();
    graph.output = vec![
        ValueInfo::new(&schema.output.name, Element::Text, &[None], ROWS),
        ValueInfo::new(&result, Element::Float, &[None, Some(schema.class_count())], ROWS),
    ];
    let [both, scores] =
        ["both", "scores"].map(|name| if is_apart { format!("{prefix}{name}") } else { result.clone() });
    blocks::add(lines, classes << usize::from(is_apart), schema, &both, &prefix, &mut graph);
    if is_apart {
        let builder = GraphBuilder::default();
        let (all, axis) = (builder.outside(0, Element::Float), builder.integers(&[1]));
        let bound = |half: usize| builder.integers(&[(half * classes) as i32]);
        let half = |half: usize| all.apply("Slice", &[bound(half), bound(half + 1), axis], Vec::new());
        builder.finish(&[both], &[(half(0), &result), (half(1), &scores)], &format!("{prefix}half"), &mut graph);
    }
    add_answer(schema, scores, &format!("{prefix}answer"), &mut graph);

    let model = ModelProto {
        ir_version,
        producer_name: env!("CARGO_PKG_NAME").into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph,
        opset_import: [("", version), (ML_DOMAIN, ML_VERSION)]
            .map(|(domain, version)| OperatorSet { domain: domain.into(), version })
            .into(),
        metadata_props: vec![StringStringEntryProto {
            key: "classes".into(),
            value: serde_json::json!(schema.classes()).to_string(),
        }],
    };
    let size = model.encoded_len();
    if size > i32::MAX as usize { Err(ExportError::TooLarge(size)) } else { Ok(model.encode_to_vec()) }
}

/// Something that none of the user's names starts with.
fn unused_prefix(schema: &Schema) -> String {
    let underscores = |name: &str| name.len() - name.trim_start_matches('_').len();
    let most = schema.inputs.iter().chain([&schema.output]).map(|field| underscores(&field.name)).max();
    "_".repeat(1 + most.unwrap_or(0))
}

/// The name of the first class with the highest score. A column of zeros goes before them, for a row that has no answer.
fn add_answer(schema: &Schema, scores: String, prefix: &str, graph: &mut GraphProto) {
    let builder = GraphBuilder::default();
    let padded = builder.outside(0, Element::Float).binary("Pad", builder.integers(&[0, 1, 0, 0]));
    let best = builder.node("ArgMax", &[padded], vec![Attribute::int("axis", 1)], Element::Integer).reshape(&[-1]);
    let names = builder.texts(std::iter::once("").chain(schema.classes()).map(str::to_owned).collect());
    builder.finish(&[scores], &[(names.look_up(best), &schema.output.name)], prefix, graph);
}
