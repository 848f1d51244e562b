//! What a scan's settings mean, and who may give it them.

use std::time::Duration;

use tributary_catalog::{Found, Permission, Reader, Rights};
use tributary_model::{ColumnPath, EntryName, GroupName, Invalid, Selector, Target};
use tributary_scan::{Profiling, Scope};

use super::wire::{DataScan, GenerationScope, ProfileMode, ScanType, SelectedFields, Spec};
use crate::Schedule;
use crate::api::names::{check_about, required};
use crate::http::{NoBody, Result, Status};

const LIGHTWEIGHT_ROWS: u32 = 1000;
const DAY: Duration = Duration::from_hours(24);

/// Finds what a scan is of. A name in another of Google's services stands for its last parts.
pub(super) fn resolve(reader: &Reader, resource: &str) -> Result<Found> {
    let resource = required("data.resource", resource)?;
    let selector = match resource.strip_prefix("//").and_then(|rest| rest.split_once('/')) {
        None => resource.parse(),
        Some(("dataplex.googleapis.com", name)) => name.parse(),
        Some((_, path)) => Ok(Selector {
            target: Target::Dotted(path.split('/').skip(3).step_by(2).map(Into::into).collect()),
            column: ColumnPath::default(),
        }),
    };
    match reader.resolve(&selector.map_err(|error| error.within("data.resource"))?)? {
        Found::Entry(_, column) if !column.is_entry() => Err(Status::invalid(
            "data.resource: a scan is of a table or a namespace, and not of a column",
        )),
        found => Ok(found),
    }
}

impl Spec {
    pub(super) fn publishes(&self) -> bool {
        self.data_profile_spec.as_ref().is_some_and(|spec| spec.catalog_publishing_enabled)
            || self
                .data_documentation_spec
                .as_ref()
                .is_some_and(|spec| spec.catalog_publishing_enabled)
    }

    pub(super) fn scope(&self) -> Scope {
        if let Some(spec) = &self.data_profile_spec {
            let names =
                |fields: &Option<SelectedFields>| fields.clone().unwrap_or_default().field_names;
            return Scope::Profile(Profiling {
                include: names(&spec.include_fields),
                exclude: names(&spec.exclude_fields),
                percent: Some(spec.sampling_percent).filter(|percent| *percent > 0.0),
                rows: (spec.mode == Some(ProfileMode::Lightweight)).then_some(LIGHTWEIGHT_ROWS),
            });
        }
        let scopes =
            self.data_documentation_spec.as_ref().map_or(&[][..], |spec| &spec.generation_scopes);
        let is_only = |scope| !scopes.is_empty() && scopes.iter().all(|one| *one == scope);
        match (
            is_only(GenerationScope::TableAndColumnDescriptions),
            is_only(GenerationScope::SqlQueries),
        ) {
            (true, _) => Scope::Descriptions,
            (_, true) => Scope::Queries,
            _ => Scope::Everything,
        }
    }

    /// A slip in `excludeFields`, or a column's new name, would show what it was to hide.
    pub(super) fn check_columns(&self, reader: &Reader, table: Option<&EntryName>) -> Result<()> {
        let (Scope::Profile(only), Some(table)) = (self.scope(), table) else { return Ok(()) };
        let entry = reader.live_entry(table)?;
        let schema = super::results::schema(&entry);
        let columns = schema.fields.iter().flatten().map(|field| &*field.name);
        match only
            .include
            .iter()
            .chain(&only.exclude)
            .find(|name| columns.clone().all(|column| column != *name))
        {
            Some(name) => {
                Err(Invalid::unknown("column", name, columns).within("dataProfileSpec").into())
            }
            None => Ok(()),
        }
    }

    /// Refuses to publish for someone who may not edit the group.
    pub(super) fn allow(
        &self,
        rights: &Rights,
        group: &GroupName,
    ) -> std::result::Result<(), tributary_catalog::Error> {
        if self.publishes() {
            rights.require(Permission("entries", "update"), group)
        } else {
            Ok(())
        }
    }
}

impl DataScan {
    /// Checks its settings, and fills in those that follow from others.
    pub(super) fn settle(&mut self) -> Result<()> {
        check_about([&self.display_name, &self.description], &self.labels)?;
        let kind = match (&self.spec.data_profile_spec, &self.spec.data_documentation_spec) {
            (Some(spec), None)
                if spec.row_filter.as_ref().is_some_and(|filter| !filter.is_empty()) =>
            {
                return Err(Status::invalid(
                    "`rowFilter` is not supported: no caller's SQL is run on a source. Profile a view instead",
                ));
            }
            (Some(spec), None) if !(0.0..=100.0).contains(&spec.sampling_percent) => {
                return Err(Status::invalid("`samplingPercent` is from 0 to 100"));
            }
            (Some(_), None) => ScanType::DataProfile,
            (None, Some(_)) => ScanType::DataDocumentation,
            _ => {
                return Err(Status::invalid(
                    "a scan has either a `dataDocumentationSpec` or a `dataProfileSpec`",
                ));
            }
        };
        if self.kind.replace(kind).is_some_and(|given| given != kind) {
            return Err(Status::invalid("its spec is not of its `type`, which never changes"));
        }
        let trigger = &mut self.execution_spec.trigger;
        match [trigger.on_demand.is_some(), trigger.schedule.is_some(), trigger.one_time.is_some()]
            .into_iter()
            .filter(|is_set| *is_set)
            .count()
        {
            0 => trigger.on_demand = Some(NoBody {}),
            1 => {}
            _ => {
                return Err(Status::invalid(
                    "a trigger is one of `onDemand`, `schedule` and `oneTime`",
                ));
            }
        }
        self.schedule().and_then(|_| self.time_to_live()).map(drop)
    }

    pub(super) fn runs_by_itself(&self) -> bool {
        self.execution_spec.trigger.on_demand.is_none()
    }

    pub(super) fn schedule(&self) -> Result<Option<Schedule>> {
        let trigger = self.execution_spec.trigger.schedule.as_ref();
        trigger
            .map(|trigger| {
                Schedule::cron(&trigger.cron).map_err(|why| Status::invalid(format!("cron: {why}")))
            })
            .transpose()
    }

    /// How long a one-time scan outlives its job.
    pub(super) fn time_to_live(&self) -> Result<Option<Duration>> {
        let Some(trigger) = &self.execution_spec.trigger.one_time else { return Ok(None) };
        let read = |text: &String| {
            Duration::try_from_secs_f64(text.strip_suffix('s')?.parse().ok()?)
                .ok()
                .filter(|time| *time <= 365 * DAY)
        };
        trigger.ttl_after_scan_completion.as_ref().map_or(Some(DAY), read).map(Some).ok_or_else(
            || {
                Status::invalid(
                    "`ttlAfterScanCompletion` is up to 365 days, in seconds such as \"3600s\"",
                )
            },
        )
    }
}
