//! `types`.

use anyhow::{Result, bail};
use serde_json::json;
use tributary_catalog::{Defined, Origin};
use tributary_model::{TypeKind, TypeName, nearest};
use tributary_service::Service;

use crate::render::Out;
use crate::render::text::brief;

pub(super) fn run(service: &Service, id: Option<&str>, out: &mut Out) -> Result<()> {
    let all = service.read()?.definitions()?;
    let mut types: Vec<(TypeKind, &TypeName, &Defined)> = all
        .iter()
        .filter_map(|one| one.definition.type_name().map(|(kind, name)| (kind, name, one)))
        .collect();
    if let Some(id) = id {
        let near = nearest(id, types.iter().map(|(_, name, _)| name.id()));
        types.retain(|(kind, name, _)| {
            name.id() == id || name.as_str() == id || name.resource(*kind) == id
        });
        match near {
            _ if !types.is_empty() => {}
            _ if service.may_await_apply(id) => {
                bail!("no type `{id}` is in the catalog yet; run `tributary apply`")
            }
            Some(near) => bail!("there is no type `{id}`; did you mean `{near}`?"),
            None => bail!("there is no type `{id}`; `tributary types` lists them"),
        }
    }
    types.sort_by_key(|(kind, name, one)| (one.origin == Origin::System, *kind, name.id()));
    if out.json {
        return Ok(
            out.value(&json!({ "types": types.iter().map(|(.., one)| one).collect::<Vec<_>>() }))?
        );
    }
    if id.is_none() {
        let row = |(kind, name, one): &(TypeKind, &TypeName, &Defined)| {
            [
                name.id().into(),
                kind.to_string(),
                origin(&one.origin),
                brief(one.definition.about().1),
            ]
        };
        return Ok(out.table(
            ["TYPE", "KIND", "FROM", "DESCRIPTION"],
            &types.iter().map(row).collect::<Vec<_>>(),
        )?);
    }
    for (index, (kind, name, one)) in types.into_iter().enumerate() {
        if index > 0 {
            out.line("")?;
        }
        out.line(format!("{} ({kind})", name.id()))?;
        out.line("")?;
        let outline = one.definition.outline();
        let facts = [("name", name.resource(kind)), ("from", origin(&one.origin))];
        out.facts(
            facts
                .into_iter()
                .chain(outline.iter().map(|(label, value)| (label.as_str(), value.clone()))),
        )?;
    }
    Ok(())
}

fn origin(origin: &Origin) -> String {
    match origin {
        Origin::System => "system".into(),
        Origin::Person => "import".into(),
        Origin::Declared => "configuration".into(),
        Origin::Connector(name) => format!("connector {name}"),
    }
}
