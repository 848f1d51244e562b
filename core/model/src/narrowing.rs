//! Whether a column's new type still holds every value of its old one.

/// What a change of a column's type means for those who read it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TypeChange {
    /// It holds all the old values, as the same kind of thing.
    Compatible,
    /// It is the same kind of thing, and holds fewer values.
    Narrowed,
    /// It is another kind of thing, or one of which nothing is known.
    Retyped,
}

impl TypeChange {
    /// Compares two types as sources write them.
    pub fn between(old: &str, new: &str) -> Self {
        let holds = match (Capacity::of(old), Capacity::of(new)) {
            (old, new) if old == new => true,
            (Capacity::List(old), Capacity::List(new)) => return Self::between(&old, &new),
            (Capacity::Exact(old), Capacity::Exact(new)) => {
                new.whole_digits >= old.whole_digits
                    && new.scale >= old.scale
                    && new.is_signed >= old.is_signed
            }
            (Capacity::Exact(old), Capacity::Float(digits)) => {
                old.whole_digits + f64::from(old.scale) <= f64::from(digits)
            }
            (Capacity::Float(_), Capacity::Exact(new)) => new.whole_digits.is_infinite(),
            (Capacity::Float(old), Capacity::Float(new))
            | (Capacity::Text(old), Capacity::Text(new))
            | (Capacity::Bytes(old), Capacity::Bytes(new)) => new >= old,
            (Capacity::Choices(old), Capacity::Choices(new)) => {
                old.iter().all(|choice| new.contains(choice))
            }
            (Capacity::Choices(old), Capacity::Text(length)) => {
                old.iter().all(|choice| choice.chars().count() <= length as usize)
            }
            (Capacity::Text(_), Capacity::Choices(_)) => false,
            (Capacity::Instant(old), Capacity::Instant(new)) => {
                new.fraction >= old.fraction && new.has_zone >= old.has_zone
            }
            _ => return Self::Retyped,
        };
        if holds { Self::Compatible } else { Self::Narrowed }
    }
}

const UNLIMITED: u32 = u32::MAX;

#[derive(PartialEq)]
enum Capacity {
    Exact(Exact),
    /// With so many exact digits.
    Float(u32),
    Text(u32),
    Bytes(u32),
    Choices(Vec<String>),
    Instant(Instant),
    /// With the type of its items.
    List(String),
    /// Its fields are columns of their own, and are compared one by one.
    Record,
    Other(String),
}

#[derive(PartialEq)]
struct Exact {
    /// The logarithm of its greatest value.
    whole_digits: f64,
    scale: u32,
    is_signed: bool,
}

#[derive(PartialEq)]
struct Instant {
    /// The digits of a second. A date has none at all.
    fraction: Option<u32>,
    has_zone: bool,
}

impl Capacity {
    fn of(written: &str) -> Self {
        let written = written.trim();
        if let Some(items) = items_of(written) {
            return Self::List(items.into());
        }
        let (name, rest) = written.split_once(['(', '<']).unwrap_or((written, ""));
        let (parameters, after) = rest.rsplit_once([')', '>']).unwrap_or((rest, ""));
        let name = format!("{name} {after}").to_lowercase();
        let words: Vec<&str> = name.split_whitespace().collect();
        let numbers: Vec<u32> = parameters.split(',').flat_map(|it| it.trim().parse()).collect();
        let size = numbers.first().copied();
        let is_signed = !words.contains(&"unsigned");
        let integer = |bits: u32| {
            let whole_digits = f64::from(bits - u32::from(is_signed)) * 2_f64.log10();
            Self::Exact(Exact { whole_digits, scale: 0, is_signed })
        };
        match words[..] {
            ["tinyint" | "byte", ..] => integer(8),
            ["smallint" | "int2" | "short" | "smallserial", ..] => integer(16),
            ["mediumint", ..] => integer(24),
            ["int" | "integer" | "int4" | "serial", ..] => integer(32),
            ["bigint" | "int8" | "int64" | "long" | "bigserial", ..] => integer(64),
            ["numeric" | "decimal" | "number", ..] => {
                let scale = size.map_or(UNLIMITED, |_| numbers.get(1).copied().unwrap_or(0));
                let whole_digits =
                    size.map_or(f64::INFINITY, |all| all.saturating_sub(scale).into());
                Self::Exact(Exact { whole_digits, scale, is_signed })
            }
            ["real" | "float" | "float4", ..] => Self::Float(6),
            ["double" | "float8" | "float64", ..] => Self::Float(15),
            ["tinytext", ..] => Self::Text(255),
            ["mediumtext", ..] => Self::Text(1 << 24),
            [
                "char" | "character" | "bpchar" | "varchar" | "nchar" | "nvarchar" | "varchar2",
                ..,
            ]
            | ["text" | "longtext" | "string" | "clob", ..] => {
                Self::Text(size.unwrap_or(UNLIMITED))
            }
            ["tinyblob", ..] => Self::Bytes(255),
            ["mediumblob", ..] => Self::Bytes(1 << 24),
            ["binary" | "varbinary" | "bytea" | "bytes" | "blob" | "longblob", ..] => {
                Self::Bytes(size.unwrap_or(UNLIMITED))
            }
            ["enum" | "set", ..] => {
                let choices = parameters.split(',').map(|choice| choice.trim().trim_matches('\''));
                Self::Choices(choices.map(Into::into).collect())
            }
            ["date"] => Self::Instant(Instant { fraction: None, has_zone: false }),
            [kind @ ("datetime" | "timestamp" | "timestamptz"), ..] => Self::Instant(Instant {
                fraction: size.or(Some(if kind == "datetime" { 0 } else { 6 })),
                has_zone: kind == "timestamptz" || words.contains(&"with"),
            }),
            ["struct" | "row" | "record" | "map", ..] => Self::Record,
            _ => Self::Other(written.to_lowercase()),
        }
    }
}

/// The type of a list's items.
fn items_of(written: &str) -> Option<&str> {
    let opened = ["array<", "list<", "array("].into_iter().find_map(|start| {
        let (own, rest) = written.split_at_checked(start.len())?;
        own.eq_ignore_ascii_case(start).then_some(rest)
    });
    let items =
        opened.and_then(|rest| rest.strip_suffix(['>', ')'])).or(written.strip_suffix("[]"));
    // Each level is one call deeper, so a type that is absurdly long is not looked into.
    items.filter(|_| written.len() <= 1000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_narrowed_if_it_holds_fewer_values() {
        let cases = "
            Compatible | integer | bigint
            Compatible | int(11) | INT
            Compatible | int unsigned | bigint
            Compatible | integer | numeric(12,2)
            Compatible | integer | double precision
            Compatible | numeric(10,2) | numeric
            Compatible | character varying(20) | text
            Compatible | enum('a','b') | enum('a','b','c')
            Compatible | enum('a','b') | varchar(5)
            Compatible | date | timestamp without time zone
            Compatible | timestamp(3) without time zone | timestamp with time zone
            Compatible | struct<a:int> | struct<a:int,b:int>
            Compatible | array<int> | array<bigint>
            Narrowed | bigint | integer
            Narrowed | int | int unsigned
            Narrowed | int unsigned | int
            Narrowed | bigint | double
            Narrowed | numeric(10,2) | numeric(10,4)
            Narrowed | numeric(10,2) | bigint
            Narrowed | double | float
            Narrowed | text | varchar(255)
            Narrowed | character varying(20)[] | character varying(10)[]
            Narrowed | enum('a','b') | enum('a')
            Narrowed | timestamp with time zone | timestamp without time zone
            Narrowed | datetime | date
            Retyped | integer | text
            Retyped | uuid | text
            Retyped | integer[] | integer
            Retyped | json | jsonb";
        for case in cases.trim().lines() {
            let [expected, old, new] = case.split('|').map(str::trim).collect::<Vec<_>>()[..]
            else {
                panic!("{case}");
            };
            assert_eq!(format!("{:?}", TypeChange::between(old, new)), expected, "{case}");
        }
    }
}
