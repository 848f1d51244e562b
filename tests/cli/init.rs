//! `init`, and the sample.

use crate::project::Project;

#[test]
fn the_sample_is_the_one_that_the_repositorys_own_configuration_syncs() {
    let project = Project::empty();
    std::fs::create_dir(project.path("examples")).unwrap();
    for file in ["catalog.toml", "examples/shop.db"] {
        std::fs::copy(file, project.path(file)).unwrap();
    }
    assert_eq!(project.sync(0), "created 9");
    assert_eq!(project.export(), Project::shop().export());
}

#[test]
fn init_overwrites_nothing() {
    for file in ["catalog.toml", "shop.db"] {
        let project = Project::empty();
        project.write(file, "mine");
        project.run(&["init", "--sample"]).exits(1).says(&format!("{file} already exists"));
        assert_eq!(
            (project.read(file), project.path("").read_dir().unwrap().count()),
            (b"mine".to_vec(), 1)
        );
    }
}

#[test]
fn a_plain_init_leads_on_to_a_source() {
    let project = Project::empty();
    project.run(&["sync"]).exits(2).says("tributary init");
    project.run(&["init"]).exits(0);
    project.run(&["sync"]).exits(2).says("has no source yet");
}

#[test]
fn a_urls_password_is_kept_out_of_the_configuration() {
    let project = Project::empty();
    project
        .run(&["init", "postgres://reader:p@ss%25$@127.0.0.1:1/My-Shop?sslmode=require"])
        .exits(0)
        .never_says("p@ss");
    let config = String::from_utf8(project.read("catalog.toml")).unwrap();
    let source = "[sources.my-shop]\nconnector = \"sql\"\nurl = \"postgres://reader@127.0.0.1:1/My-Shop?sslmode=require\"\nschedule = \"15m\"\n";
    assert!(
        config.contains(&format!("{source}password = \"${{file:secrets/my-shop}}\"")),
        "{config}"
    );
    assert_eq!(
        (project.read("secrets/my-shop"), project.read("secrets/.gitignore")),
        (b"p@ss%$\n".to_vec(), b"*\n".to_vec())
    );
}

#[test]
fn a_password_is_kept_out_however_its_name_is_spelled() {
    for url in [
        "postgres://reader@127.0.0.1:1/shop?pass_word=hunter2",
        "mysql://reader@127.0.0.1:1/shop?charset=utf8&Pass-Word=hunter2",
        "host=127.0.0.1 port=1 user=reader dbname=shop PASS_WORD=hunter2",
    ] {
        let project = Project::empty();
        project.run(&["init", url]).exits(0);
        let config = String::from_utf8(project.read("catalog.toml")).unwrap();
        assert!(!config.contains("hunter2"), "{config}");
        assert_eq!(project.read("secrets/shop"), b"hunter2\n");
    }
}

#[test]
fn a_file_is_found_from_a_configuration_in_another_folder() {
    let mut project = Project::embedded();
    project.sql("CREATE TABLE t (x)");
    project.run(&["init", "db.sqlite", "--config", "elsewhere/catalog.toml"]).exits(0);
    project.env.push(("TRIBUTARY_CONFIG", "elsewhere/catalog.toml".into()));
    assert_eq!(project.sync(0), "created 2");
    assert!(project.path("elsewhere/.tributary/catalog.db").exists());
}
