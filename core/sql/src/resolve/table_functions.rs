//! The columns of a function in `FROM`. They are made from its arguments.

use sqlparser::ast::{Expr, FunctionArg, Ident, LateralView, TableAlias, TableFactor};

use super::calls::{arguments, expression, function_name};
use super::scope::Source;
use super::{Resolver, Walked};
use crate::Derivation::{Indirect, Transform};
use crate::name::parts;
use crate::value::{Column, Relation, Value};
use crate::{Dialect, Gap};

/// The names of the columns of a function that is built into some server.
fn known_columns(function: &str, dialect: Dialect) -> Option<&'static [&'static str]> {
    Some(match function {
        "json_each" | "json_tree" if dialect != Dialect::Postgres => {
            &["key", "value", "type", "atom", "id", "parent", "fullkey", "path"]
        }
        "each" | "json_each" | "json_each_text" | "jsonb_each" | "jsonb_each_text" => {
            &["key", "value"]
        }
        "json_array_elements"
        | "json_array_elements_text"
        | "jsonb_array_elements"
        | "jsonb_array_elements_text"
        | "string_split" => &["value"],
        "generate_series" if dialect == Dialect::Sqlite => &["value"],
        "flatten" => &["seq", "key", "path", "index", "value", "this"],
        "split_to_table" | "strtok_split_to_table" => &["seq", "index", "value"],
        "aclexplode" => &["grantor", "grantee", "privilege_type", "is_grantable"],
        _ => return None,
    })
}

/// Functions that give one column, which is named after the function or its alias.
fn gives_one_column(function: &str) -> bool {
    matches!(
        function,
        "generate_series"
            | "generate_subscripts"
            | "json_object_keys"
            | "jsonb_object_keys"
            | "jsonb_path_query"
            | "range"
            | "regexp_matches"
            | "regexp_split_to_table"
            | "string_to_table"
    )
}

fn column(name: &str, value: Value) -> Column {
    Column { name: name.into(), value }
}

/// The number of each row. Its inputs only order it.
fn counter(name: &str, source: &Source) -> Column {
    let mut value = source.whole().derived(Indirect);
    value.tidy();
    column(name, value)
}

impl Resolver<'_> {
    /// Adds a source that is no table, subquery or join to the present scope.
    pub(super) fn function_factor(&mut self, factor: &TableFactor) -> Walked<()> {
        let named = |alias: &Option<TableAlias>, is_counted: bool| {
            let count = alias.as_ref().map_or(0, |alias| alias.columns.len());
            count.saturating_sub(usize::from(is_counted))
        };
        let ordinality = |is_counted: &bool| is_counted.then(|| Ident::new("ordinality"));
        let (source, alias, count) = match factor {
            TableFactor::Table { name, args: Some(list), with_ordinality, alias, .. } => {
                let width = named(alias, *with_ordinality);
                let source = self.function_source(&function_name(name), &list.args, width)?;
                (source, alias, ordinality(with_ordinality))
            }
            TableFactor::Function { name, args, with_ordinality, alias, .. } => {
                let width = named(alias, *with_ordinality);
                let source = self.function_source(&function_name(name), args, width)?;
                (source, alias, ordinality(with_ordinality))
            }
            TableFactor::TableFunction { expr, alias } => {
                (self.expression_source(expr, named(alias, false))?, alias, None)
            }
            TableFactor::UNNEST {
                array_exprs,
                with_offset,
                with_offset_alias,
                with_ordinality,
                alias,
            } => {
                let arrays = array_exprs.iter().map(|it| self.value(it)).collect::<Walked<_>>()?;
                let source = self.unnested(arrays, named(alias, *with_ordinality))?;
                let offset =
                    with_offset_alias.clone().or(with_offset.then(|| Ident::new("offset")));
                (source, alias, offset.or(ordinality(with_ordinality)))
            }
            TableFactor::OpenJsonTable { json_expr, alias, .. } => {
                (open_source("", self.computed([json_expr])?), alias, None)
            }
            TableFactor::MatchRecognize { alias, .. } => {
                self.gap(Gap::Unsupported("`MATCH_RECOGNIZE`"));
                (Source::of(Relation::unknown()), alias, None)
            }
            _ => {
                self.gap(Gap::Unsupported("this kind of table in `FROM`"));
                (Source::of(Relation::unknown()), &None, None)
            }
        };
        self.add_function(source, alias.as_ref(), count)
    }

    fn add_function(
        &mut self,
        mut source: Source,
        alias: Option<&TableAlias>,
        count: Option<Ident>,
    ) -> Walked<()> {
        self.analysis.has_unconfirmed_names = true;
        if let (Some(alias), Some(_), [only]) =
            (alias, &source.item, &mut source.relation.columns[..])
            && source.name.last().is_some_and(|function| *function == *only.name)
        {
            only.name = self.folded(&alias.name);
        }
        let given = alias.map_or(0, |alias| alias.columns.len());
        let count =
            count.or_else(|| alias?.at.clone()).map(|name| counter(&self.folded(&name), &source));
        let counted = usize::from(count.is_some());
        if given > counted && source.relation.others.is_some() {
            // The alias says how many columns there are.
            let names = alias.iter().flat_map(|alias| &alias.columns).take(given - counted);
            self.rename(&mut source.relation, names.map(|column| &column.name))?;
        }
        source.relation.columns.extend(count);
        if given > counted && given == source.relation.columns.len() {
            let width = source.relation.columns.len();
            source.relation.others.iter_mut().for_each(|others| others.from = width);
        }
        self.apply_alias(&mut source, alias)?;
        self.scope().add(source);
        Ok(())
    }

    /// `LATERAL VIEW explode(a) t AS b`.
    pub(super) fn lateral_view(&mut self, view: &LateralView) -> Walked<()> {
        let mut source =
            self.expression_source(&view.lateral_view, view.lateral_col_alias.len())?;
        if !view.lateral_col_alias.is_empty() {
            self.rename(&mut source.relation, &view.lateral_col_alias)?;
            source.relation.others = None;
        }
        source.name =
            Vec::from_iter(parts(&view.lateral_view_name).map(|it| self.folded(it).to_string()));
        source.item = None;
        self.add_function(source, None, None)
    }

    fn expression_source(&mut self, expr: &Expr, width: usize) -> Walked<Source> {
        match expr {
            Expr::Function(function) => {
                self.function_source(&function_name(&function.name), arguments(function), width)
            }
            other => Ok(open_source("", self.computed([other])?)),
        }
    }

    /// `width` is the number of columns that the statement names, or 0.
    pub(super) fn function_source(
        &mut self,
        name: &str,
        given: &[FunctionArg],
        width: usize,
    ) -> Walked<Source> {
        let relation = match name.strip_suffix("_outer").unwrap_or(name) {
            "unnest" => {
                let arrays = given.iter().map(|it| self.argument(it)).collect::<Walked<_>>()?;
                return self.unnested(arrays, width);
            }
            "explode" | "posexplode" => {
                let list = self.arguments(name, given)?;
                let is_counted = name.starts_with("pos");
                let mut relation = match self.is_map(&list) {
                    true => self.fields_of(&list.picked(Transform))?,
                    false => {
                        let item = list.picked(Transform);
                        let copies = width.saturating_sub(usize::from(is_counted)).clamp(1, 2);
                        Relation::of(vec![column("col", item); copies])
                    }
                };
                if is_counted {
                    relation.columns.insert(0, counter("pos", &Source::of(relation.clone())));
                }
                relation
            }
            "inline" => {
                let list = self.arguments(name, given)?;
                self.fields_of(&list.picked(Transform))?
            }
            "stack" if width > 0 => {
                let mut columns = vec![Column::default(); width];
                for (at, argument) in given.iter().skip(1).enumerate() {
                    columns[at % width].value.absorb(self.argument(argument)?);
                }
                Relation::of(columns)
            }
            "rows_from" => {
                let mut relation = Relation::default();
                for call in given.iter().filter_map(expression) {
                    relation.append(self.deeper(|this| this.expression_source(call, 0))?.relation);
                }
                relation
            }
            _ => {
                let mut value = self.arguments(name, given)?.derived(Transform);
                value.tidy();
                match known_columns(name, self.dialect) {
                    Some(names @ [_, _, ..]) => {
                        Relation::of(names.iter().map(|name| column(name, value.clone())).collect())
                    }
                    Some(names) => return Ok(single_source(name, names[0], value)),
                    None if gives_one_column(name) => return Ok(single_source(name, name, value)),
                    None => return Ok(open_source(name, value)),
                }
            }
        };
        Ok(Source { name: vec![name.into()], ..Source::of(relation) })
    }

    fn is_map(&mut self, value: &Value) -> bool {
        value.inputs.iter().any(|input| input.is_map(self.tables))
    }

    /// `UNNEST(a, b)` has a column for each array.
    fn unnested(&mut self, mut arrays: Vec<Value>, width: usize) -> Walked<Source> {
        if arrays.len() == 1 {
            return self.items_source(arrays.remove(0), width);
        }
        let columns = arrays.into_iter().map(|array| column("unnest", array.picked(Transform)));
        Ok(Source { name: vec!["unnest".into()], ..Source::of(Relation::of(columns.collect())) })
    }

    /// A row for each item of an array. If the items are records, their fields are its columns.
    pub(super) fn items_source(&mut self, array: Value, width: usize) -> Walked<Source> {
        let mut item = array.picked(Transform);
        item.tidy();
        self.analysis.has_unconfirmed_names = true;
        let mut source = single_source("unnest", "unnest", item.clone());
        let is_record = item.inputs.iter().any(|input| input.has_fields());
        if is_record && self.dialect != Dialect::Duckdb {
            let fields = self.fields_of(&item)?;
            if width != 1 || fields.columns.len() == 1 {
                source.relation = fields;
            }
        } else if width > 1 {
            source.relation = open_source("", item.derived(Transform)).relation;
        } else if width == 0 && self.dialect == Dialect::Bigquery {
            // The items may be records whose fields the catalog does not have.
            source.relation.add_others(Some(item.derived(Transform)));
        }
        Ok(source)
    }
}

/// That of a function with one column.
fn single_source(function: &str, column_name: &str, value: Value) -> Source {
    let relation = Relation::of(vec![column(column_name, value.clone())]);
    Source { name: vec![function.into()], relation, item: Some(value), table: None }
}

/// That of a function whose columns are not known.
fn open_source(function: &str, value: Value) -> Source {
    let mut relation = Relation::default();
    relation.add_others(Some(value));
    Source { name: vec![function.into()], ..Source::of(relation) }
}
