//! The few messages of `onnx.proto` that a model needs, with the fields that are used.

use prost::Message;

#[derive(Clone, Message)]
pub(super) struct ModelProto {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(string, tag = "3")]
    pub producer_version: String,
    #[prost(message, required, tag = "7")]
    pub graph: GraphProto,
    #[prost(message, repeated, tag = "8")]
    pub opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = "14")]
    pub metadata_props: Vec<StringStringEntryProto>,
}

#[derive(Clone, Message)]
pub(super) struct OperatorSet {
    #[prost(string, required, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Clone, Message)]
pub(super) struct StringStringEntryProto {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub(super) struct GraphProto {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<NodeProto>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<Constant>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<ValueInfo>,
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub(super) struct NodeProto {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub output: Vec<String>,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub(super) struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, optional, tag = "3")]
    i: Option<i64>,
    #[prost(string, optional, tag = "4")]
    s: Option<String>,
    #[prost(message, optional, tag = "6")]
    g: Option<GraphProto>,
    #[prost(int64, repeated, tag = "8")]
    ints: Vec<i64>,
    #[prost(string, repeated, tag = "9")]
    strings: Vec<String>,
    /// An `AttributeType`, which says which field is set.
    #[prost(int32, tag = "20")]
    kind: i32,
}

impl Attribute {
    pub fn int(name: &str, value: i64) -> Attribute {
        Attribute { name: name.into(), i: Some(value), kind: 2, ..Attribute::default() }
    }

    pub fn string(name: &str, text: &str) -> Attribute {
        Attribute { name: name.into(), s: Some(text.into()), kind: 3, ..Attribute::default() }
    }

    pub fn graph(name: &str, graph: GraphProto) -> Attribute {
        Attribute { name: name.into(), g: Some(graph), kind: 5, ..Attribute::default() }
    }

    pub fn ints(name: &str, ints: Vec<i64>) -> Attribute {
        Attribute { name: name.into(), ints, kind: 7, ..Attribute::default() }
    }

    pub fn strings(name: &str, strings: Vec<String>) -> Attribute {
        Attribute { name: name.into(), strings, kind: 8, ..Attribute::default() }
    }
}

/// `TensorProto.DataType`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Element {
    Float = 1,
    Byte = 2,
    Integer = 7,
    Text = 8,
    Bool = 9,
    Double = 11,
}

/// `TensorProto`
#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub(super) struct Constant {
    #[prost(int64, repeated, tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(string, repeated, tag = "6")]
    pub string_data: Vec<String>,
    #[prost(string, tag = "8")]
    pub name: String,
    /// Little-endian.
    #[prost(bytes = "vec", tag = "9")]
    pub raw_data: Vec<u8>,
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub(super) struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    kind: TypeProto,
}

impl ValueInfo {
    /// A tensor with these dimensions, where `None` is the number of rows, which goes by the name `rows`.
    pub fn new(name: &str, element: Element, dimensions: &[Option<usize>], rows: &str) -> ValueInfo {
        let dimension = |size: &Option<usize>| Dimension {
            dim_value: size.map(|size| size as i64),
            dim_param: size.is_none().then(|| rows.to_owned()),
        };
        let shape = TensorShapeProto { dim: dimensions.iter().map(dimension).collect() };
        ValueInfo {
            name: name.into(),
            kind: TypeProto { tensor_type: TensorType { elem_type: element as i32, shape } },
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
struct TypeProto {
    #[prost(message, required, tag = "1")]
    tensor_type: TensorType,
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    elem_type: i32,
    #[prost(message, required, tag = "2")]
    shape: TensorShapeProto,
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
struct TensorShapeProto {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
struct Dimension {
    #[prost(int64, optional, tag = "1")]
    dim_value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    dim_param: Option<String>,
}
