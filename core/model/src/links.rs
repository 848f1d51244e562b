//! The rules of links, and what readers see of the claims on one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    AspectData, ColumnPairs, ColumnPath, ColumnRule, Columns, EndRule, EntryName, GroupKind, Home,
    Invalid, Join, JoinClaims, LineageClaim, LinkType, Placement, Relation, TypeKind, TypeName,
    Types, Writer,
};

/// The aspects of a link, by type.
pub type LinkAspects = BTreeMap<TypeName, AspectData>;

/// One writer's statement that a link exists.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// Whose word.
    pub writer: Writer,
    /// Which end declares it, 0 or 1. That end is the source side of its joins.
    pub end: usize,
    /// Whether the catalog made it, by finding the other end at an address.
    #[serde(default, rename = "byAddress", skip_serializing_if = "std::ops::Not::not")]
    pub by_address: bool,
    /// What it says of the link.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub aspects: LinkAspects,
    /// The joins that a person has rejected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rejected: Vec<ColumnPairs>,
    /// The order in which a person listed the joins, if that is not the usual one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub order: Vec<ColumnPairs>,
}

/// A live end of a link.
pub struct LinkEnd<'a> {
    /// The entry's name.
    pub name: &'a EntryName,
    /// The entry's type.
    pub entry_type: &'a TypeName,
    /// What SQL calls the entry.
    pub relation: &'a Relation,
    /// The entry's columns.
    pub columns: &'a Columns,
    /// The column that the link is on, if any.
    pub path: &'a ColumnPath,
}

impl LinkEnd<'_> {
    pub(crate) fn sql_name(&self) -> String {
        self.relation.sql_name(self.name)
    }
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
    /// Refuses a link that only the catalog makes. A `same-as` link changes what readers see of
    /// both its ends, so it takes the configuration's word.
    pub fn refuse_if_derived(&self) -> Result<(), Invalid> {
        if self.name.is("same-as") {
            return Err(Invalid::new("only a source's `describes` setting makes `same-as` links"));
        }
        if self.name.is("reads-from") || self.name.is("writes-to") {
            return Err(Invalid::new(format!(
                "only a job's OpenLineage events make `{}` links; use `depends-on`",
                self.name.id()
            )));
        }
        Ok(())
    }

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
        aspects.iter().try_for_each(|(name, data)| types.aspect(name)?.refuse_blanks(data))?;
        if aspects.iter().any(has_no_join) {
            return Err(Invalid::new("it holds no join"));
        }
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
            if name.is(LineageClaim::ASPECT) && !self.name.is("depends-on") {
                return Err(Invalid::new("only a depends-on link can carry the aspect `lineage`"));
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

    /// Checks one join, whose source side is the first of a link's ends.
    pub fn check_join(&self, ends: &[LinkEnd<'_>; 2], join: &Join) -> Result<(), Invalid> {
        self.check_ends(ends)?;
        let source = &join.source.fields;
        let target = &join.target.fields;
        if source.len() != target.len() {
            return Err(Invalid::new(format!(
                "one side has {} columns, and the other {}",
                source.len(),
                target.len()
            )));
        }
        if ends[0].name == ends[1].name && source == target {
            return Err(Invalid::new("its two sides are the same"));
        }
        join.clone().bind([&ends[0], &ends[1]])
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
        if self.name.is("schema-join") {
            let (data, problem) =
                JoinClaims::new(claims, ends[0].name == ends[1].name).derive(ends);
            return Derived {
                aspects: data.map(|data| [(self.name.clone(), data)].into()),
                problem,
            };
        }
        let mut claims: Vec<&Claim> = claims.iter().collect();
        claims.sort_by_key(|claim| claim.writer);
        // A custom type may have been deleted, or made anew, since an aspect was checked.
        let is_valid = |(name, data): &(&TypeName, &AspectData)| {
            name.is_system()
                || types
                    .aspect_for(home, name)
                    .and_then(|found| found.check(Placement::Link, data.as_str()))
                    .is_ok()
        };
        let mut aspects = LinkAspects::new();
        for (name, data) in claims.iter().flat_map(|claim| &claim.aspects).filter(is_valid) {
            aspects.entry(name.clone()).or_insert_with(|| data.clone());
        }
        aspects
            .extend(LineageClaim::merged(&claims).map(|data| (LineageClaim::ASPECT.into(), data)));
        let whole = !claims.is_empty()
            && self.required_aspects.iter().all(|name| aspects.contains_key(name));
        Derived { aspects: whole.then_some(aspects), problem: None }
    }

    /// The rules about its two live ends.
    pub fn check_ends(&self, [first, second]: &[LinkEnd<'_>; 2]) -> Result<(), Invalid> {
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

    /// Checks two ends against the rules for the source and the target. If the link has no
    /// direction, either order will do.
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
    /// A writer's word, with no verdicts.
    pub fn new(writer: Writer, end: usize, aspects: LinkAspects) -> Self {
        Self { writer, end, by_address: false, aspects, rejected: Vec::new(), order: Vec::new() }
    }

    /// Whether a person says that a link with these claims exists. They may only have rejected its
    /// joins, or ordered them. `to_itself` says that the link's two ends are one entry.
    pub fn is_affirmed_among(claims: &[Self], to_itself: bool) -> bool {
        match claims.iter().find(|claim| claim.writer == Writer::Person) {
            Some(own) if own.aspects.keys().any(|name| name.is("schema-join")) => {
                JoinClaims::new(claims, to_itself).has_personal_join()
            }
            own => own.is_some(),
        }
    }
}

fn has_no_join((name, data): (&TypeName, &AspectData)) -> bool {
    name.is("schema-join") && Join::all_in(data).is_empty()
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
