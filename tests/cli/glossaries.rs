//! The names of a glossary's parts.

use crate::project::Project;

#[test]
fn two_parts_of_one_kind_under_one_parent_have_different_names() {
    let project = Project::shop();
    let glossary = |arguments: &[&str]| project.run(&[&["glossary"], arguments].concat());
    glossary(&["add", "bank"]).exits(0);
    glossary(&["add", "category:bank/loans", "--name", "Rate"]).exits(0);
    glossary(&["add", "bank/rate", "--name", "Rate"]).exits(0);
    glossary(&["add", "bank/fee", "--name", "Fee"]).exits(0);

    let taken = "there is already a term called";
    glossary(&["add", "bank/other", "--name", "Rate"]).exits(1).says(taken);
    glossary(&["update", "bank/fee", "--name", "RATE"]).exits(1).says(taken);
    glossary(&["update", "bank/fee", "--name", "Rate", "--category", "loans"]).exits(0);
    glossary(&["update", "bank/rate", "--category", "loans"]).exits(1).says(taken);
}

#[test]
fn namesakes_from_a_file_can_be_edited() {
    let project = Project::shop();
    project.write("terms.csv", "id,name\na,Rate\nb,Rate\n");
    project.run(&["glossary", "import", "bank", "terms.csv"]).exits(0);
    project.run(&["glossary", "update", "bank/b", "--description", "Of loans"]).exits(0);
}
