use std::fs;

use crate::Fixture;

#[test]
fn every_file_is_built_in_and_draws_the_figures_that_it_names() {
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/topologies")).unwrap() {
        let path = file.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let source = fs::read_to_string(&path).unwrap();
        let fixture = Fixture::with("unrelated", "");
        assert_eq!(fixture.prints(&format!("init {name}")), source);
        assert!(
            fixture
                .prints("init --help")
                .contains(&format!("- {name}:"))
        );

        // It takes minutes, and has no flag that shortens it.
        if name == "sma" {
            fixture.prints("check sma --dry");
            continue;
        }
        fixture.prints(&format!("run {name} --engine sim --out out --contests 5"));
        for figure in source
            .split_whitespace()
            .filter(|it| it.starts_with("figures/"))
        {
            let figure = format!("out/{}.svg", figure.trim_end_matches([',', '.']));
            assert!(
                fixture.file(&figure).contains("simulated"),
                "{name}: {figure}"
            );
        }
    }
}

#[test]
fn init_alone_prints_the_starter() {
    let fixture = Fixture::with("unrelated", "");
    assert_eq!(fixture.prints("init"), fixture.prints("init starter"));
}

#[test]
fn a_misspelt_name_gets_the_right_one() {
    let fixture = Fixture::with("unrelated", "");
    fixture.refuses("init dule", &["duel"]);
    fixture.refuses("run dule", &["did you mean `duel`?"]);
}
