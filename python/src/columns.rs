//! One Python column as Arrow arrays. Arrow's and NumPy's own memory is shared wherever its layout allows.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, BooleanArray, DictionaryArray, Int64Array, PrimitiveArray, make_array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::DataType;
use numpy::ndarray::{ArrayView1, Axis};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3_arrow::buffer::AnyBufferProtocol;
use pyo3_arrow::input::AnyArray;
use pyo3_arrow::{PyChunkedArray, PyTable};

use crate::{errors, objects};

/// A column that Python still owns.
pub enum Held<'py> {
    Chunks(Vec<ArrayRef>),
    /// A column of a matrix that is stored row by row.
    Strided(Box<dyn Strided + 'py>),
}

/// The same, for threads that do not hold the GIL.
pub enum Source<'a> {
    /// Each with the row after its last.
    Chunks(Vec<(usize, &'a ArrayRef)>),
    Strided(Gather<'a>),
}

type Gather<'a> = Box<dyn Fn(Range<usize>) -> ArrayRef + Send + Sync + 'a>;

pub trait Strided {
    fn gather(&self) -> Gather<'_>;
}

struct View<'py, T: ArrowPrimitiveType<Native: Element>>(PyReadonlyArray1<'py, T::Native>);

impl<T: ArrowPrimitiveType<Native: Element>> Strided for View<'_, T> {
    fn gather(&self) -> Gather<'_> {
        let view: ArrayView1<T::Native> = self.0.as_array();
        Box::new(move |rows| {
            let values = view.slice_axis(Axis(0), rows.into()).to_vec();
            Arc::new(PrimitiveArray::<T>::new(values.into(), None))
        })
    }
}

impl<'py> Held<'py> {
    /// From a NumPy array, anything that speaks Arrow, or a tuple of `kbann/_columns.py`.
    pub fn new(column: &Bound<'py, PyAny>) -> PyResult<Held<'py>> {
        fn view<'py, T: ArrowPrimitiveType<Native: Element>>(column: &Bound<'py, PyAny>) -> Option<Held<'py>> {
            let array = column.cast::<PyArray1<T::Native>>().ok()?.try_readonly().ok()?;
            Some(Held::Strided(Box::new(View::<T>(array))))
        }
        if let Ok(array) = column.cast::<PyUntypedArray>() {
            let views = [view::<Float64Type>, view::<Float32Type>, view::<Int64Type>];
            let strided = views.iter().filter(|_| !array.is_contiguous()).find_map(|view| view(column));
            return strided.map_or_else(|| Ok(Held::Chunks(vec![from_numpy(array)?])), Ok);
        }
        if column.is_instance_of::<PyTuple>() {
            return Ok(Held::Chunks(vec![whole(column)?]));
        }
        let chunks = match column.hasattr(pyo3::intern!(column.py(), "__arrow_c_stream__"))? {
            true => column.extract::<PyChunkedArray>()?,
            false => column.extract::<AnyArray>()?.into_chunked_array()?,
        };
        Ok(Held::Chunks(chunks.into_inner().0))
    }

    pub fn source(&self) -> Source<'_> {
        match self {
            Held::Strided(view) => Source::Strided(view.gather()),
            Held::Chunks(chunks) => {
                let ends = chunks.iter().scan(0, |end, chunk| {
                    *end += chunk.len();
                    Some(*end)
                });
                Source::Chunks(ends.zip(chunks).collect())
            }
        }
    }
}

impl Source<'_> {
    /// Rows that lie in one chunk.
    pub fn slice(&self, rows: Range<usize>) -> ArrayRef {
        match self {
            Source::Strided(gather) => gather(rows),
            Source::Chunks(chunks) => match chunks.get(chunks.partition_point(|&(end, _)| end <= rows.start)) {
                Some(&(end, chunk)) => chunk.slice(rows.start - (end - chunk.len()), rows.len()),
                None => arrow_array::new_null_array(&DataType::Null, rows.len()),
            },
        }
    }
}

/// A NumPy array, a `Categorical` or a `Typed`.
fn whole(column: &Bound<PyAny>) -> PyResult<ArrayRef> {
    if let Ok(array) = column.cast::<PyUntypedArray>() {
        return from_numpy(array);
    }
    if column.len()? == 2 {
        let (codes, categories): (Bound<PyAny>, Bound<PyAny>) = column.extract()?;
        let codes = whole(&codes.call_method1("astype", ("int64",))?)?;
        let keys: Int64Array = codes.as_primitive::<Int64Type>().unary_opt(|code| (code >= 0).then_some(code));
        return Ok(Arc::new(DictionaryArray::try_new(keys, whole(&categories)?).map_err(errors::plain)?));
    }
    let (values, missing, data_type): (Bound<PyAny>, Option<Bound<PyAny>>, Option<String>) = column.extract()?;
    let mut data = whole(&values)?.to_data().into_builder();
    if let Some(missing) = missing {
        data = data.nulls(Some(NullBuffer::new(!whole(&missing)?.as_boolean().values())));
    }
    if let Some(data_type) = data_type {
        data = data.data_type(data_type.parse().map_err(errors::plain)?);
    }
    Ok(make_array(data.build().map_err(errors::plain)?))
}

fn from_numpy(array: &Bound<PyUntypedArray>) -> PyResult<ArrayRef> {
    let py = array.py();
    if let Ok(objects) = array.cast::<PyArray1<Py<PyAny>>>() {
        // `str` may run any code, which must not be able to free the objects that are still to be read.
        let objects: Vec<_> = objects.try_readonly()?.as_array().iter().map(|own| own.bind(py).clone()).collect();
        return objects::column(&objects);
    }
    if !array.is_contiguous() {
        return from_numpy(array.call_method0("copy")?.cast()?);
    }
    if array.is_instance_of::<PyArray1<bool>>() {
        // NumPy does not promise that true is 1, and Rust does.
        let bytes: PyReadonlyArray1<u8> = array.call_method1("view", ("uint8",))?.extract()?;
        return Ok(Arc::new(BooleanArray::new(bits(bytes.as_slice()?, |byte| byte != 0), None)));
    }
    // Trying each type in turn is slow beside predicting one row, so the usual ones come first.
    let buffer = match () {
        () if array.is_instance_of::<PyArray1<f64>>() => AnyBufferProtocol::Float64(PyBuffer::get(array)?),
        () if array.is_instance_of::<PyArray1<i64>>() => AnyBufferProtocol::Int64(PyBuffer::get(array)?),
        () => array.extract()?,
    };
    Ok(buffer.into_arrow_array()?)
}

/// The names, the count of rows and the columns of any table that offers an Arrow stream.
#[pyfunction]
pub fn split_stream(stream: PyTable) -> PyResult<(Vec<String>, usize, Vec<PyChunkedArray>)> {
    let (batches, schema) = stream.into_inner();
    let columns = schema.fields().iter().enumerate().map(|(place, field)| {
        PyChunkedArray::try_new(batches.iter().map(|batch| batch.column(place).clone()).collect(), field.clone())
    });
    let names = schema.fields().iter().map(|field| field.name().clone()).collect();
    Ok((names, batches.iter().map(|batch| batch.num_rows()).sum(), columns.collect::<PyResult<_>>()?))
}

/// One bit for each value. Eight flags become a byte in one multiplication, which moves each to its own bit.
pub fn bits<T: Copy>(values: &[T], holds: impl Fn(T) -> bool) -> BooleanBuffer {
    let pack = |values: &[T]| {
        let mut flags = [0; 64];
        flags.iter_mut().zip(values).for_each(|(flag, &value)| *flag = u8::from(holds(value)));
        let eights = flags.as_chunks::<8>().0;
        let byte = |index: usize| (u64::from_le_bytes(eights[index]).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        u64::from_ne_bytes(std::array::from_fn(byte))
    };
    let (whole, rest) = values.as_chunks::<64>();
    let words: Vec<u64> = whole.iter().map(|values| pack(values)).chain([pack(rest)]).collect();
    BooleanBuffer::new(words.into(), 0, values.len())
}
