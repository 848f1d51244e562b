//! Aspects, as the command line gives them.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use tributary_model::{AspectInput, AspectKey, Home, TypeKind};
use tributary_service::{Service, read_text};

use super::inputs::{self, Inputs};
use crate::exit::Usage;

/// Data given as JSON, as `@FILE`, or as `-` for standard input.
pub(super) fn aspect_data(files: &Inputs, argument: &str) -> Result<AspectInput> {
    let json =
        match inputs::aspect_file(argument) {
            Some(path) => files
                .open(path)
                .and_then(read_text)
                .with_context(|| format!("can't read {}", inputs::label(path)))?,
            None if argument.trim_start().starts_with(['{', '[']) => argument.into(),
            None => return Err(Usage(
                r#"an aspect's data is a JSON object, such as '{"content": "One row per order."}'"#
                    .into(),
            )
            .into()),
        };
    Ok(AspectInput::new(&json))
}

/// The values of `--aspect TYPE[@COLUMN]=JSON`.
pub(super) fn aspects(
    service: &Service,
    files: &Inputs,
    home: &Home,
    given: &[(String, String)],
) -> Result<BTreeMap<AspectKey, AspectInput>> {
    let mut aspects = BTreeMap::new();
    for (key, data) in given {
        let (aspect_type, column) = key
            .split_once('@')
            .map_or((key.as_str(), None), |(aspect_type, column)| (aspect_type, Some(column)));
        let key = AspectKey {
            aspect_type: service.type_name(TypeKind::Aspect, aspect_type, home)?,
            path: column.map(str::parse).transpose()?.unwrap_or_default(),
        };
        if aspects.insert(key.clone(), aspect_data(files, data)?).is_some() {
            return Err(Usage(format!(
                "the aspect `{}` is given twice; there is one for a type and a path",
                key.short()
            ))
            .into());
        }
    }
    Ok(aspects)
}
