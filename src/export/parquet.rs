//! Parquet, a row group for each page.

use std::io;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::shape::{Scalar, Shape};
use super::{Out, Rows, distinct_names};
use crate::event::Value;
use crate::progress::Progress;

pub(super) fn write(out: Out<'_>, rows: &impl Rows, shapes: &[Shape], progress: &Progress) -> io::Result<()> {
    write_with_notes(out, rows, shapes, None, progress)
}

/// The `notes` go into the file's footer.
pub(super) fn write_with_notes(
    out: Out<'_>,
    rows: &impl Rows,
    shapes: &[Shape],
    notes: Option<Vec<KeyValue>>,
    progress: &Progress,
) -> io::Result<()> {
    let fields =
        distinct_names(rows.names()).into_iter().zip(shapes).map(|(name, &shape)| field(&name, shape).map(Arc::new));
    let schema = Type::group_type_builder("schema").with_fields(fields.collect::<Result<_, _>>()?).build()?;
    let properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_key_value_metadata(notes).build();
    let mut writer = SerializedFileWriter::new(out, schema.into(), properties.into())?;
    rows.each_page("Writing", progress, |page| {
        let mut group = writer.next_row_group()?;
        for (index, &shape) in shapes.iter().enumerate() {
            let Some(column) = group.next_column()? else { break };
            let cells = page.iter().map(|row| &row[index]);
            match shape.scalar() {
                Scalar::Boolean => {
                    write_column::<BoolType>(column, shape, cells, |value| Some(value.as_integer()? == 1))
                }
                Scalar::Integer => write_column::<Int64Type>(column, shape, cells, |value| value.as_integer()),
                Scalar::Number => write_column::<DoubleType>(column, shape, cells, |value| value.as_number()),
                Scalar::Time => {
                    write_column::<Int64Type>(column, shape, cells, |value| Some(value.as_time()?.micros()))
                }
                Scalar::Text => {
                    write_column::<ByteArrayType>(column, shape, cells, |value| Some((*value.to_text()).into()))
                }
            }?;
        }
        Ok(group.close().map(drop)?)
    })?;
    Ok(writer.close().map(drop)?)
}

fn field(name: &str, shape: Shape) -> Result<Type, ParquetError> {
    let (physical, logical) = match shape.scalar() {
        Scalar::Boolean => (Physical::BOOLEAN, None),
        Scalar::Integer => (Physical::INT64, None),
        Scalar::Number => (Physical::DOUBLE, None),
        Scalar::Time => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MICROS))),
        Scalar::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let scalar = |name, repetition| {
        Type::primitive_type_builder(name, physical)
            .with_logical_type(logical.clone())
            .with_repetition(repetition)
            .build()
    };
    if !shape.is_list {
        return scalar(name, Repetition::OPTIONAL);
    }
    let element = vec![scalar("element", Repetition::REQUIRED)?.into()];
    let list = Type::group_type_builder("list").with_repetition(Repetition::REPEATED).with_fields(element).build()?;
    let outer =
        Type::group_type_builder(name).with_repetition(Repetition::OPTIONAL).with_logical_type(Some(LogicalType::List));
    outer.with_fields(vec![list.into()]).build()
}

fn write_column<'a, T: DataType>(
    mut column: SerializedColumnWriter<'_>,
    shape: Shape,
    cells: impl Iterator<Item = &'a Value<'static>>,
    convert: impl Fn(&Value<'_>) -> Option<T::T>,
) -> Result<(), ParquetError> {
    // Parquet's definition level says how much of a value is there, and its repetition level whether a list goes on.
    let (mut values, mut definitions, mut repetitions) = (Vec::new(), Vec::new(), Vec::new());
    for cell in cells {
        let before = values.len();
        values.extend(cell.elements().iter().filter_map(&convert));
        let count = values.len() - before;
        definitions
            .extend(std::iter::repeat_n(if count == 0 { 0 } else { 1 + i16::from(shape.is_list) }, count.max(1)));
        repetitions.extend((0..count.max(1)).map(|index| i16::from(index > 0)));
    }
    column.typed::<T>().write_batch(&values, Some(&definitions), shape.is_list.then_some(&repetitions[..]))?;
    column.close()
}
