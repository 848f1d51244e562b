//! The rules of links, and what readers see of the claims on one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    AspectData, ColumnPath, ColumnRule, Columns, EndRule, EntryName, GroupKind, Home, Invalid,
    Join, LinkType, Placement, TypeKind, TypeName, Types, Writer,
};

/// The aspects of a link, by type.
pub type LinkAspects = BTreeMap<TypeName, AspectData>;

/// One writer's word that a link exists.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// Whose word.
    pub writer: Writer,
    /// Which end declares it, 0 or 1. That end is the source side of its joins.
    pub end: usize,
    /// What it says of the link.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub aspects: LinkAspects,
}

/// A live end of a link.
pub struct LinkEnd<'a> {
    /// The entry's name.
    pub name: &'a EntryName,
    /// The entry's type.
    pub entry_type: &'a TypeName,
    /// The entry's columns.
    pub columns: &'a Columns,
    /// The column that the link is on, if any.
    pub path: &'a ColumnPath,
}

/// What the claims on a link amount to.
#[derive(Debug, Default)]
pub struct Derived {
    /// The link's aspects, or `None` if it is hidden.
    pub aspects: Option<LinkAspects>,
    /// Why it, or one of its joins, is hidden.
    pub problem: Option<Invalid>,
}

impl LinkType {
    /// The rules about its ends that need neither to exist. `same` says that they are one.
    pub fn check_shape(&self, paths: [&ColumnPath; 2], same: bool) -> Result<(), Invalid> {
        if same && !self.to_itself {
            return Err(Invalid::new("its two ends must differ"));
        }
        self.in_some_order(paths, check_column)
    }

    /// Checks the aspects of a link that is kept in `home`, the required ones among them.
    pub fn check_aspects<'a>(
        &self,
        types: &Types,
        home: &Home,
        given: impl Iterator<Item = (TypeName, &'a str)>,
    ) -> Result<LinkAspects, Invalid> {
        let aspects = self.check_each_aspect(types, home, given)?;
        match self.required_aspects.iter().find(|required| !aspects.contains_key(required)) {
            Some(missing) => {
                Err(Invalid::new(format!("the required aspect `{}` is missing", missing.id())))
            }
            None => Ok(aspects),
        }
    }

    /// Checks some aspects of a link that is kept in `home`.
    pub fn check_each_aspect<'a>(
        &self,
        types: &Types,
        home: &Home,
        given: impl Iterator<Item = (TypeName, &'a str)>,
    ) -> Result<LinkAspects, Invalid> {
        let mut aspects = LinkAspects::new();
        for (name, json) in given {
            let aspect_type = types.aspect_for(home, &name)?;
            if name.is("schema-join") != self.name.is("schema-join") {
                return Err(Invalid::new(format!(
                    "it can't carry the aspect `{}`: a schema-join link carries the schema-join aspect, and no other link does, nor it any other",
                    name.id()
                )));
            }
            let data = aspect_type.check(Placement::Link, json)?;
            if name.is("schema-join") {
                Join::check_all(&Join::all_in(&data))?;
            }
            if aspects.insert(name.clone(), data).is_some() {
                return Err(Invalid::new(format!("the aspect `{}` is given twice", name.id())));
            }
        }
        Ok(aspects)
    }

    /// A person's claims on a link with these checked aspects, once all its rules are met. Joins may
    /// run either way, and those of each direction make one claim.
    pub fn personal_claims(
        &self,
        ends: &[LinkEnd<'_>; 2],
        aspects: LinkAspects,
    ) -> Result<Vec<Claim>, Invalid> {
        self.check_ends(ends)?;
        let claim = |end, aspects| Claim { writer: Writer::Person, end, aspects };
        let Some((name, data)) = aspects.iter().find(|(name, _)| name.is("schema-join")) else {
            return Ok(vec![claim(0, aspects)]);
        };
        let mut by_end = BTreeMap::<usize, Vec<Join>>::new();
        for (at, mut join) in Join::all_in(data).into_iter().enumerate() {
            let end = join.source_end(ends);
            join.clone()
                .bind([&ends[end], &ends[1 - end]])
                .map_err(|error| error.within(format_args!("joins[{at}]")))?;
            join.inference_source.get_or_insert_with(|| "USER".into());
            by_end.entry(end).or_default().push(join);
        }
        Ok(by_end
            .into_iter()
            .map(|(end, joins)| claim(end, [(name.clone(), Join::replace_in(data, &joins))].into()))
            .collect())
    }

    /// What readers see of a link that is kept in `home`, and whose ends are both live.
    pub fn derive(
        &self,
        types: &Types,
        home: &Home,
        ends: &[LinkEnd<'_>; 2],
        claims: &[Claim],
    ) -> Derived {
        if let Err(problem) =
            self.name.check_use(TypeKind::Link, home).and_then(|()| self.check_ends(ends))
        {
            return Derived { aspects: None, problem: Some(problem) };
        }
        let mut claims: Vec<&Claim> = claims.iter().collect();
        claims.sort_by_key(|claim| claim.writer);
        if claims.first().is_some_and(|claim| claim.is_user_managed()) {
            claims.retain(|claim| claim.writer == Writer::Person);
        }
        // A custom type may have been deleted, or made anew, since an aspect was checked.
        let is_valid = |(name, data): &(&TypeName, &AspectData)| {
            name.is_system()
                || types
                    .aspect_for(home, name)
                    .and_then(|found| found.check(Placement::Link, data.as_str()))
                    .is_ok()
        };
        let (mut aspects, mut joins, mut problem) = (LinkAspects::new(), Vec::new(), None);
        for claim in &claims {
            let sides = if claim.end == 0 { [&ends[0], &ends[1]] } else { [&ends[1], &ends[0]] };
            for (name, data) in claim.aspects.iter().filter(is_valid) {
                aspects.entry(name.clone()).or_insert_with(|| data.clone());
                for mut join in if name.is("schema-join") { Join::all_in(data) } else { Vec::new() }
                {
                    match join.bind(sides) {
                        Ok(()) => joins.push(join),
                        Err(error) => problem = Some(error),
                    }
                }
            }
        }
        if let Some((_, data)) = aspects.iter_mut().find(|(name, _)| name.is("schema-join")) {
            if joins.is_empty() {
                return Derived { aspects: None, problem };
            }
            joins.sort_by_cached_key(|join| (join.relationship(), join.strength(), join.clone()));
            joins.dedup_by_key(|join| join.relationship());
            let personal = claims.first().is_some_and(|claim| claim.writer == Writer::Person);
            *data = if personal { Join::replace_in(data, &joins) } else { Join::aspect(&joins) };
        }
        let whole = !claims.is_empty()
            && self.required_aspects.iter().all(|name| aspects.contains_key(name));
        Derived { aspects: whole.then_some(aspects), problem }
    }

    fn check_ends(&self, [first, second]: &[LinkEnd<'_>; 2]) -> Result<(), Invalid> {
        self.check_shape(
            [first.path, second.path],
            (first.name, first.path) == (second.name, second.path),
        )?;
        self.in_some_order([first, second], |role, rule, end| {
            if !rule.entry_types.is_empty() && !rule.entry_types.contains(end.entry_type) {
                let allowed: Vec<&str> = rule.entry_types.iter().map(TypeName::id).collect();
                return Err(Invalid::new(format!(
                    "{role} must be of the type `{}`, but {} is of the type `{}`",
                    allowed.join("` or `"),
                    end.name.dotted(),
                    end.entry_type.id()
                )));
            }
            check_column(role, rule, end.path)
        })?;
        if self.name.is("definition") && first.name.group.kind() == GroupKind::Glossaries {
            return Err(Invalid::new(format!(
                "its source must be an asset or a column, but {} is part of a glossary",
                first.name.dotted()
            )));
        }
        [first, second].into_iter().try_for_each(|end| {
            if self.name.is("schema-join") && end.columns.is_empty() {
                return Err(Invalid::new(format!(
                    "both ends must have a schema, but {} has no columns",
                    end.name.dotted()
                )));
            }
            end.columns.require(end.path).map_err(|error| error.within(end.name.dotted()))
        })
    }

    /// Holds two ends to the two rules: in order or, if it has no direction, in either order.
    fn in_some_order<T: Copy>(
        &self,
        [first, second]: [T; 2],
        check: impl Fn(&str, &EndRule, T) -> Result<(), Invalid>,
    ) -> Result<(), Invalid> {
        let roles = match self.directed {
            true => ["its source", "its target"],
            false if self.source == self.target => ["each end"; 2],
            false => ["one end"; 2],
        };
        let in_order =
            |a, b| check(roles[0], &self.source, a).and_then(|()| check(roles[1], &self.target, b));
        in_order(first, second).or_else(|error| {
            if self.directed { Err(error) } else { in_order(second, first).map_err(|_| error) }
        })
    }
}

impl Claim {
    /// Whether a person has said that no other writer's joins are to show.
    fn is_user_managed(&self) -> bool {
        let managed = |(name, data): (&TypeName, &AspectData)| {
            name.is("schema-join")
                && data.read::<Value>().is_some_and(|data| data["userManaged"] == true)
        };
        self.writer == Writer::Person && self.aspects.iter().any(managed)
    }
}

fn check_column(role: &str, rule: &EndRule, path: &ColumnPath) -> Result<(), Invalid> {
    match (rule.column, path.is_entry()) {
        (ColumnRule::Never, false) => {
            Err(Invalid::new(format!("{role} must be an entry, and not a column such as `{path}`")))
        }
        (ColumnRule::Required, true) => Err(Invalid::new(format!("{role} must be a column"))),
        _ => Ok(()),
    }
}
