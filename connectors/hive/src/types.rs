//! A parser for Hive's type grammar, and for Trino's.

use tributary_sdk::aspects::{Field, Kind};

type Parsed<T> = Result<T, String>;

/// The type as a field with no name. It and each type in it keep their own text.
pub(crate) fn parse(text: &str) -> Parsed<Field> {
    Parser { rest: text, is_trino: false }.whole()
}

/// As [`parse`], for Trino's `array(T)`, `map(K, V)` and `row(name T, …)`.
pub(crate) fn parse_trino(text: &str) -> Parsed<Field> {
    Parser { rest: text, is_trino: true }.whole()
}

/// The kind of a primitive type, by the name that Hive, Spark, Avro or Trino gives it.
pub(crate) fn kind(text: &str) -> Kind {
    match text.trim().split(['(', ' ']).next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "boolean" => Kind::Boolean,
        "tinyint" | "smallint" | "int" | "integer" | "bigint" | "byte" | "short" | "long"
        | "float" | "real" | "double" | "decimal" | "numeric" => Kind::Number,
        "string" | "varchar" | "char" | "enum" | "uuid" => Kind::String,
        "binary" | "varbinary" | "bytes" | "fixed" => Kind::Bytes,
        "date" | "time" | "time-millis" | "time-micros" => Kind::Datetime,
        name if name.contains("timestamp") => Kind::Timestamp,
        _ => Kind::Other,
    }
}

fn structure(fields: Vec<Field>) -> Parsed<Field> {
    let mut names = std::collections::HashSet::new();
    match fields.iter().find(|field| !names.insert(field.name.clone())) {
        Some(twice) => Err(format!("a struct has two fields named `{}`", twice.name)),
        None => Ok(Field::structure(fields)),
    }
}

struct Parser<'a> {
    rest: &'a str,
    is_trino: bool,
}

impl<'a> Parser<'a> {
    fn whole(mut self) -> Parsed<Field> {
        let field = self.data_type(0)?;
        if self.rest.trim().is_empty() { Ok(field) } else { Err(self.expected("the end")) }
    }

    /// Reads the bracket that opens the members of a complex type. Gives the one that closes them.
    fn open(&mut self, word: &str) -> Option<char> {
        if !self.is_trino {
            return self.eat('<').then_some('>');
        }
        let is_complex = ["array", "map", "row"].iter().any(|own| word.eq_ignore_ascii_case(own));
        (is_complex && self.eat('(')).then_some(')')
    }

    fn data_type(&mut self, depth: usize) -> Parsed<Field> {
        let start = self.rest.trim_start();
        let word = self.word();
        let mut field = if let Some(close) = self.open(word) {
            if depth >= Field::MAX_DEPTH {
                return Err(format!("it is nested past the limit of {} levels", Field::MAX_DEPTH));
            }
            let field = self.complex(word, depth + 1)?;
            self.require(close)?;
            field
        } else {
            self.primitive(word)?
        };
        field.data_type = start[..start.len() - self.rest.len()].trim_end().into();
        Ok(field)
    }

    fn complex(&mut self, word: &str, depth: usize) -> Parsed<Field> {
        match word.to_ascii_lowercase().as_str() {
            "array" => Ok(Field::array(word, self.data_type(depth)?)),
            "map" => {
                let key = self.data_type(depth)?;
                self.require(',')?;
                Ok(Field::map(key, self.data_type(depth)?))
            }
            "struct" => structure(self.separated(|parser, _| parser.struct_field(depth))?),
            "row" if self.is_trino => {
                structure(self.separated(|parser, index| parser.row_field(index, depth))?)
            }
            // Named as Spark and Trino show a union's members.
            "uniontype" => Ok(Field::structure(self.separated(|parser, index| {
                Ok(parser.data_type(depth)?.named(&format!("field{index}"), false))
            })?)),
            _ => Err(format!("`{word}` takes no types")),
        }
    }

    fn separated(
        &mut self,
        mut item: impl FnMut(&mut Self, usize) -> Parsed<Field>,
    ) -> Parsed<Vec<Field>> {
        let mut items = Vec::new();
        while !self.rest.trim_start().starts_with('>') && (items.is_empty() || self.eat(',')) {
            items.push(item(self, items.len())?);
        }
        Ok(items)
    }

    /// One or more words, as in `timestamp with local time zone`, and any parameters.
    fn primitive(&mut self, first: &str) -> Parsed<Field> {
        if first.is_empty()
            || ["array", "map", "struct", "uniontype"]
                .iter()
                .any(|word| first.eq_ignore_ascii_case(word))
        {
            return Err(self.expected(if first.is_empty() { "a type" } else { "`<`" }));
        }
        loop {
            let before = self.rest;
            if self.eat('(') {
                self.rest = self
                    .rest
                    .trim_start_matches(|c: char| c.is_ascii_digit() || c == ',' || c == ' ');
                self.require(')')?;
            } else if matches!(self.word().to_ascii_lowercase().as_str(), "" | "comment" | "not") {
                self.rest = before;
                return Ok(Field::new("", "", kind(first)));
            }
        }
    }

    fn struct_field(&mut self, depth: usize) -> Parsed<Field> {
        let name = if self.eat('`') {
            let name = self.quoted('`')?;
            self.require(':')?;
            name
        } else {
            // A bare name may hold colons, and no type does: so it runs to the last one before the type's end.
            let head =
                &self.rest[..self.rest.find(['<', '>', ',', '\'']).unwrap_or(self.rest.len())];
            let colon = head.rfind(':').ok_or_else(|| self.expected("a field's name and `:`"))?;
            self.rest = &self.rest[colon + 1..];
            head[..colon].trim().into()
        };
        let data_type = self.data_type(depth)?;
        let mut field = data_type.named(&name, self.keyword("not") && self.keyword("null"));
        if self.keyword("comment") {
            self.require('\'')?;
            field.description = self.quoted('\'')?;
        }
        Ok(field)
    }

    /// Trino quotes a field's name, and Presto need not. A field may also have no name.
    fn row_field(&mut self, index: usize, depth: usize) -> Parsed<Field> {
        if self.eat('"') {
            let name = self.quoted('"')?;
            return Ok(self.data_type(depth)?.named(&name, false));
        }
        let start = self.rest;
        let first = self.word();
        let second = self.word();
        // The second words of `double precision`, `time with time zone` and `interval day to second`.
        let continues_type = ["", "precision", "with", "without", "day", "year"];
        self.rest = start;
        let name = if continues_type.contains(&second) {
            format!("field{index}")
        } else {
            self.word();
            first.into()
        };
        Ok(self.data_type(depth)?.named(&name, false))
    }

    /// The text up to the closing quote. A doubled quote, or in a string a backslash, escapes one.
    fn quoted(&mut self, quote: char) -> Parsed<String> {
        let (mut text, mut characters) = (String::new(), self.rest.chars());
        while let Some(character) = characters.next() {
            if character == quote && !characters.as_str().starts_with(quote) {
                self.rest = characters.as_str();
                return Ok(text);
            }
            let escapes = character == quote || character == '\\' && quote == '\'';
            text.extend(if escapes { characters.next() } else { Some(character) });
        }
        Err(format!("a {quote} is not closed"))
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let word;
        (word, self.rest) = rest.split_at(
            rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len()),
        );
        word
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        let before = self.rest;
        let found = self.word().eq_ignore_ascii_case(keyword);
        if !found {
            self.rest = before;
        }
        found
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.rest.trim_start().strip_prefix(symbol).inspect(|rest| self.rest = rest).is_some()
    }

    fn require(&mut self, symbol: char) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn expected(&self, what: &str) -> String {
        format!("expected {what} at `{}`", self.rest.chars().take(20).collect::<String>())
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Each nested field as `path type`.
    fn flat(field: &Field, prefix: &str) -> Vec<String> {
        let line = |inner: &Field| {
            [
                vec![format!("{prefix}{} {}", inner.name, inner.data_type)],
                flat(inner, &format!("{prefix}{}.", inner.name)),
            ]
            .concat()
        };
        field.fields.iter().flat_map(line).collect()
    }

    /// A random type's text, and what `flat` should give for it.
    fn arbitrary(random: &mut Rng, depth: usize) -> (String, Vec<String>) {
        let space = if random.bool() { " " } else { "" };
        let under = |name: &str, (text, inner): &(String, Vec<String>)| {
            [format!("{name} {text}")]
                .into_iter()
                .chain(inner.iter().map(|line| format!("{name}.{line}")))
                .collect::<Vec<_>>()
        };
        let inner = |random: &mut Rng| arbitrary(random, depth + 1);
        match random.u8(..if depth < 4 { 5 } else { 1 }) {
            0 => (
                random
                    .choice([
                        "int",
                        "STRING",
                        "decimal(9, 2)",
                        "varchar(3)",
                        "timestamp with local time zone",
                    ])
                    .unwrap()
                    .into(),
                Vec::new(),
            ),
            1 => {
                let (text, fields) = inner(random);
                (format!("array<{space}{text}>"), fields)
            }
            2 => {
                let (key, value) = (inner(random), inner(random));
                (
                    format!("MAP{space}<{},{space}{}>", key.0, value.0),
                    [under("key", &key), under("value", &value)].concat(),
                )
            }
            3 => {
                let (first, second) = (inner(random), inner(random));
                (
                    format!("uniontype<{},{}{space}>", first.0, second.0),
                    [under("field0", &first), under("field1", &second)].concat(),
                )
            }
            _ => {
                let mut names = [
                    ("a", "a"),
                    ("ns:key", "ns:key"),
                    ("`a:b,c<`", "a:b,c<"),
                    ("`x``y`", "x`y"),
                    ("count(1)", "count(1)"),
                    ("größe", "größe"),
                ];
                random.shuffle(&mut names);
                let members: Vec<_> =
                    names[..random.usize(..4)].iter().map(|name| (name, inner(random))).collect();
                let comment = random.choice(["", " NOT NULL", " comment 'a: b, \\'c>'"]).unwrap();
                let texts: Vec<String> = members
                    .iter()
                    .map(|((written, _), (text, _))| format!("{written}:{space}{text}{comment}"))
                    .collect();
                (
                    format!("struct<{}>", texts.join(",")),
                    members.iter().flat_map(|((_, name), member)| under(name, member)).collect(),
                )
            }
        }
    }

    #[test]
    fn any_type_gives_back_its_whole_tree() {
        let mut random = Rng::with_seed(3);
        for _ in 0..3000 {
            let (text, fields) = arbitrary(&mut random, 0);
            let field = parse(&text).unwrap_or_else(|why| panic!("{text}: {why}"));
            assert_eq!((&field.data_type, flat(&field, "")), (&text, fields));
        }
    }

    #[test]
    fn a_damaged_type_is_refused_or_keeps_its_text() {
        let (mut random, mut refused) = (Rng::with_seed(4), 0);
        for _ in 0..3000 {
            let mut characters: Vec<char> = arbitrary(&mut random, 0).0.chars().collect();
            let at = random.usize(..characters.len());
            characters[at] =
                random.choice(['<', '>', ',', ':', '`', '\'', '(', ')', '\\', 'é']).unwrap();
            let text = String::from_iter(characters);
            match parse(&text) {
                Ok(field) => assert_eq!(field.data_type, text.trim()),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 1000);
    }

    #[test]
    fn nesting_stops_at_the_limit() {
        let nested = |depth| format!("{}int{}", "array<".repeat(depth), ">".repeat(depth));
        assert!(parse(&nested(Field::MAX_DEPTH)).is_ok());
        for depth in [Field::MAX_DEPTH + 1, 1_000_000] {
            assert!(parse(&nested(depth)).unwrap_err().contains("past the limit"));
        }
    }
}
