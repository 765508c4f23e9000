//! `eval`, on sets small enough to count by hand.

use crate::common::*;

/// Two photos each of two people, and one of a third that is filed under the second.
fn people() -> tempfile::TempDir {
    let folder = folder();
    for (name, photo) in [
        ("A/A_0001", "obama-1"),
        ("A/A_0002", "obama-2"),
        ("B/B_0001", "biden"),
        ("B/B_0002", "biden"),
        ("B/B_0003", "collins"),
    ] {
        write(
            &folder,
            &format!("images/{name}.jpg"),
            std::fs::read(example(&format!("{photo}.jpg"))).unwrap(),
        );
    }
    folder
}

#[test]
fn folds_of_pairs_from_lfws_format_and_from_a_table() {
    let folder = people();
    write(&folder, "pairs.txt", "2\t1\r\nA\t1\t2\r\nA\t1\tB\t1\r\n\r\nB\t1\t2\r\nA\t2\tB\t3\r\n");
    write(
        &folder,
        "pairs.csv",
        "Fold;Same;A;B\nx;TRUE;obama-1.jpg;obama-2.jpg\nx;no;obama-1.jpg;biden.jpg\ny;1E+00;biden.jpg;biden.jpg\ny;0,0;obama-2.jpg;collins.jpg",
    );
    for list in ["pairs.txt", "pairs.csv"] {
        let report = facerec!(folder, "eval", "pairs", list, "--plot", "<roc>.svg").lines.remove(0);
        assert_eq!([&report["folds"], &report["same_pairs"], &report["different_pairs"]], [2, 2, 2]);
        assert_eq!([&report["accuracy"], &report["auc"]], [1.0, 1.0]);
    }
    assert!(std::fs::read_to_string(folder.path().join("<roc>.svg")).unwrap().contains("false accept rate"));
    write(&folder, "pairs.txt", "2\t1\nA\t1\t2\nA\t1\tB\t1\n");
    facerec!(folder, "eval", "pairs", "pairs.txt").assert_fails_with(&["announces 4 pairs and has 2"]);
    write(&folder, "pairs.csv", "biden.jpg,biden.jpg,1\nbiden.jpg,collins.jpg,maybe");
    facerec!(folder, "eval", "pairs", "pairs.csv").assert_fails_with(&["line 2", "maybe"]);
    write(
        &folder,
        "pairs.csv",
        "a,b,same,fold\nbiden.jpg,biden.jpg,1,1\nbiden.jpg,collins.jpg,0,2\nTotal,,1,3",
    );
    facerec!(folder, "eval", "pairs", "pairs.csv")
        .assert_fails_with(&["line 4", "a photo's name is missing"]);
}

#[test]
fn all_pairs_rank_1_and_ages_over_a_folder_of_people() {
    let folder = people();
    write(&folder, "ages.csv", "Ages\n\nFile;Age (years)\nA\\A_0001.jpg;0,5\nB/B_0001.jpg;n/a\n");
    write(&folder, "others/twin.jpg", std::fs::read(example("obama-1.jpg")).unwrap());
    let report = facerec!(
        folder,
        "eval",
        "people",
        "images",
        "--ages",
        "ages.csv",
        "--distractors",
        "others",
        "--plot-ages",
        "ages.svg"
    )
    .lines
    .remove(0);
    assert_eq!([&report["people"], &report["same_pairs"], &report["different_pairs"]], [2, 4, 6]);
    assert!(report["rank1"].as_f64() >= Some(0.8) && report["rank1_with_distractors"].as_f64() <= Some(0.75));
    let age = facerec!(folder, "embed", "obama-1.jpg").lines[0]["age"].as_f64().unwrap();
    assert!((report["age_error"].as_f64().unwrap() - (age - 0.5)).abs() < 1e-3);
}

#[test]
fn planned_attempts_are_counted_by_their_ending() {
    let folder = folder();
    let line = |enroll: &str, frame: &str| {
        format!(r#"{{"group": "g", "enroll": ["{enroll}.jpg", "obama-1.jpg"], "frames": ["{frame}.jpg"]}}"#)
    };
    write(
        &folder,
        "plan",
        [line("obama-1", "obama-2"), line("obama-1", "biden"), line("biden", "biden")].join("\n"),
    );
    let report = facerec!(folder, "eval", "attempts", "plan", "--liveness", "off").lines.remove(0);
    assert_eq!(
        report,
        serde_json::json!({ "group": "g", "attempts": 3, "accepted": 1, "causes": { "no_match": 1, "not_enrolled": 1 } })
    );
}
