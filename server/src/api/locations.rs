//! Locations. Any can be used; those that hold something are listed.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use tributary_model::Home;

use super::lists::{FilterQuery, Listed, Order};
use crate::http::{NoBody, Routes};

pub(super) fn add(routes: &mut Routes) {
    routes.add(
        "ListLocations",
        "GET projects/{project}/locations",
        |call, query: FilterQuery, _: NoBody| {
            let reader = call.service.read()?;
            let global = Home::new(call.path().segment(1), "global")?;
            let used = reader
                .groups()
                .map(|group| group.home())
                .filter(|home| home.project() == global.project());
            query.list(
                call,
                Order::NAME,
                used.chain([&global]).collect::<BTreeSet<_>>().into_iter().map(Location::of),
            )
        },
    );
    routes.add("GetLocation", "GET L", |call, _: NoBody, _: NoBody| {
        Ok(Location::of(&call.path().home()?))
    });
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Location {
    name: String,
    location_id: String,
}

impl Location {
    fn of(home: &Home) -> Self {
        Self { name: home.to_string(), location_id: home.location().into() }
    }
}

impl Listed for Location {
    const FIELD: &str = "locations";
    const FILTERS: &[&str] = &["name", "locationId"];
    const PAGE: usize = 100;
}
