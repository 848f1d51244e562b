//! What a table's manifests say of all its rows: how many there are, nulls, and bounds.

use futures_util::{StreamExt, TryStreamExt, stream};
use iceberg::Result;
use iceberg::spec::{DataFile, Datum, ManifestContentType, NestedFieldRef, PrimitiveType};
use iceberg::table::Table;
use tributary_model::{ColumnStatistics, TableStatistics};

const MANIFESTS_AT_ONCE: usize = 8;

/// One column over the files so far. What any one file does not say is unknown, which is `None`.
struct ColumnTotals<'a> {
    field: &'a NestedFieldRef,
    nulls: Option<u64>,
    bounds: Option<ValueBounds>,
}

/// Both are `None` until a file has a value.
#[derive(Default)]
struct ValueBounds {
    min: Option<Datum>,
    max: Option<Datum>,
}

/// Empty for a table with delete files, whose manifests also count the rows that are gone.
pub(super) async fn statistics(table: &Table) -> Result<TableStatistics> {
    let Some(snapshot) = table.metadata().current_snapshot() else {
        return Ok(TableStatistics { rows: Some(0), columns: Vec::new() });
    };
    let mut listed: Vec<_> =
        table.manifest_list_reader(snapshot).load().await?.consume_entries().into_iter().collect();
    listed.retain(|manifest| manifest.has_added_files() || manifest.has_existing_files());
    if listed.iter().any(|manifest| manifest.content == ManifestContentType::Deletes) {
        return Ok(TableStatistics::default());
    }
    let fields = table.metadata().current_schema().as_struct().fields();
    let mut columns: Vec<_> = fields
        .iter()
        .map(|field| ColumnTotals { field, nulls: Some(0), bounds: Some(ValueBounds::default()) })
        .collect();
    let read = |listed| async move { table.manifest_reader().read(&listed).await };
    let mut manifests = stream::iter(listed).map(read).buffer_unordered(MANIFESTS_AT_ONCE);
    let mut rows = 0_u64;
    while let Some(manifest) = manifests.try_next().await? {
        for entry in manifest.entries().iter().filter(|entry| entry.is_alive()) {
            rows = rows.saturating_add(entry.record_count());
            columns.iter_mut().for_each(|column| column.add(entry.data_file()));
        }
    }
    Ok(TableStatistics {
        rows: Some(rows),
        columns: columns.into_iter().map(ColumnTotals::finish).collect(),
    })
}

impl ColumnTotals<'_> {
    fn add(&mut self, file: &DataFile) {
        let nulls = file.null_value_counts().get(&self.field.id).copied();
        self.nulls = self.nulls.zip(nulls).map(|(sum, nulls)| sum.saturating_add(nulls));
        if nulls == Some(file.record_count()) {
            return;
        }
        self.bounds = self.bounds.take().and_then(|bounds| self.widened(bounds, file));
    }

    /// The bounds that also cover this file, or `None` if it does not give its own.
    fn widened(&self, so_far: ValueBounds, file: &DataFile) -> Option<ValueBounds> {
        // A file from before the column's type was widened has the old type.
        let converted = |bound: &Datum| bound.clone().to(&self.field.field_type).ok();
        let lower = converted(file.lower_bounds().get(&self.field.id)?)?;
        let upper = converted(file.upper_bounds().get(&self.field.id)?)?;
        let min = match so_far.min {
            Some(min) if lower.partial_cmp(&min)?.is_ge() => min,
            _ => lower,
        };
        let max = match so_far.max {
            Some(max) if upper.partial_cmp(&max)?.is_le() => max,
            _ => upper,
        };
        Some(ValueBounds { min: Some(min), max: Some(max) })
    }

    fn finish(self) -> ColumnStatistics {
        // The bounds of text are cut short, and are no value that the column has.
        let text = |bound: Datum| {
            (*bound.data_type() != PrimitiveType::String)
                .then(|| bound.to_string().replace(" UTC", "Z"))
        };
        let ValueBounds { min, max } = self.bounds.unwrap_or_default();
        ColumnStatistics {
            name: self.field.name.clone(),
            nulls: self.nulls,
            min: min.and_then(text),
            max: max.and_then(text),
            ..ColumnStatistics::default()
        }
    }
}
