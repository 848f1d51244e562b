//! A glossary's CSV, as spreadsheets save it and as they open it.

use crate::project::Project;

const CLEAN: &str = "name,description,category,synonyms\nCafé sales,\"Drinks, and \"\"food\"\"\",Money,Takings\nChurn,\"Who left,\nper month\",,\n";

fn imported(content: &[u8], flags: &[&str]) -> Project {
    let project = Project::empty();
    project.write("catalog.toml", "");
    project.write("terms.csv", content);
    project.run(&[&["glossary", "import", "sales", "terms.csv"], flags].concat()).exits(0);
    project
}

#[test]
fn every_way_of_saving_a_sheet_gives_the_same_glossary() {
    let expected = imported(CLEAN.as_bytes(), &[]).export();
    assert!(expected.contains(r#"Drinks, and \"food\""#) && expected.contains("terms/takings"));
    let delimited = |by: &str| {
        CLEAN.replace(", ", "\0 ").replace(",\nper", "\0\nper").replace(',', by).replace('\0', ",")
    };
    let texts = [
        format!("\u{feff}{CLEAN}").replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        format!("```csv\n{CLEAN}```\n"),
        format!("sep=;\n{}", delimited(";")),
        format!("Our terms,,,\n\n{CLEAN},,,\n\n"),
        CLEAN.replace("name,description,category,synonyms", " Term ,DEFINITION,Category,Synonym,"),
    ];
    for text in texts {
        assert_eq!(imported(text.as_bytes(), &[]).export(), expected, "{text:?}");
    }
    let unicode_text: Vec<u8> =
        format!("\u{feff}{}", delimited("\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(imported(&unicode_text, &[]).export(), expected);

    let western: Vec<u8> = CLEAN.chars().map(|c| u8::try_from(c).unwrap()).collect();
    let project = imported(&western, &["--encoding", "windows-1252"]);
    assert_eq!(project.export(), expected);
    project
        .run(&["glossary", "import", "sales", "terms.csv"])
        .exits(1)
        .says("--encoding windows-1252");
}

#[test]
fn an_exported_cell_is_never_a_formula_and_comes_back_as_it_was() {
    let project = imported(b"name\n", &[]);
    for (number, text) in
        ["=1+1", "+1", "-1", "@SUM(A1)", "'=1", "＝1", "a\",=1"].into_iter().enumerate()
    {
        let (name, description) = (format!("--name={text}"), format!("--description={text}"));
        project
            .run(&["glossary", "add", &format!("sales/t{number}"), &name, &description])
            .exits(0);
    }
    let sheet = project.run(&["glossary", "export", "sales"]).exits(0).out;
    let cells: Vec<String> = csv::Reader::from_reader(sheet.as_bytes())
        .into_records()
        .flat_map(|row| row.unwrap().iter().map(String::from).collect::<Vec<_>>())
        .collect();
    assert!(
        cells.contains(&"'=1+1".into())
            && !cells.iter().any(|cell| cell.starts_with(['=', '+', '-', '@', '＝'])),
        "{sheet}"
    );
    assert_eq!(imported(sheet.as_bytes(), &[]).export(), project.export());
}

#[test]
fn a_name_is_the_same_however_its_accents_are_encoded() {
    let project = imported("name,category\nTea,Caf\u{e9}\nCake,Cafe\u{301}\n".as_bytes(), &[]);
    assert_eq!(project.search("type=category"), ["Caf\u{e9}"]);
}

#[test]
fn one_name_in_several_categories_is_several_terms_and_stays_so() {
    let sheet = "name,category,description\nRate,Savings,Paid\nRate,Loans,Charged\nRate,,Any
                 Fee,Savings > General,Of savings\nFee,Loans > General,Of loans\n";
    let project = imported(sheet.as_bytes(), &[]);
    assert_eq!(project.search("type=term displayname=rate").len(), 3);
    assert_eq!(project.search("type=category displayname=general").len(), 2);
    assert_eq!(project.search("type=term parent=loans charged"), ["Rate"]);
    let import = |sheet: &str| {
        project.write("terms.csv", sheet);
        project.run(&["glossary", "import", "sales", "terms.csv"])
    };
    import(sheet).exits(0).says("Nothing to change");
    import(&project.run(&["glossary", "export", "sales"]).out).exits(0).says("Nothing to change");
    import("name,category,description\nRate,Loans,Owed\n").exits(0).says("Made 1 change");
    assert_eq!(project.search("type=term parent=loans owed"), ["Rate"]);
    import("name,category\nRate,Cards\nLimit,Cards\n").exits(0);
    assert_eq!(project.search("type=term displayname=rate").len(), 4);
    import("name,category,description\nLimit,Loans,Of loans\n").exits(0);
    assert_eq!(project.search("type=term parent=loans displayname=limit"), ["Limit"]);
    import("name,category,description\nLimit,Cards,Of cards\n")
        .exits(1)
        .says("put `limit` in an `id` column");
    import("name,category\nRate,Loans\nrate,loans\n").exits(1).says("is already at terms.csv:2");
}
