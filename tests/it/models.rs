//! Applying models: declared types, and the thesis's XML.

use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, counts, each, imported, project_file};

#[test]
fn the_thesis_xml_declares_the_order_example() {
    let folder = Folder::new();
    folder.ask("import", &[&project_file("tests/examples/order/events.xml")]);
    assert_eq!(
        folder.ask("model", &["--apply", &project_file("tests/examples/order/model.xml")])["warnings"],
        json!([])
    );
    assert_eq!(folder.totals("Madrid and Vienna", &[]), [0, 1, 1]);
    assert_eq!(
        folder.ask("show", &["AllOrderInformation=T2000"])["metrics"],
        json!({"ReactionTime": 9000.0, "MadridArrivals": 1})
    );
    let printed = folder.text(&["model", ARCHIVE]);
    assert_says(&printed, &["summary = \"sum\""]);
    assert_eq!(
        folder.write("again.toml", &printed).ask("model", &["--apply", "again.toml"])["correlations"]["AllOrderInformation"]
            ["instances"],
        1
    );
}

#[test]
fn thesis_selectors_reach_any_depth_and_mistakes_name_their_line() {
    let folder = imported(
        "a.xml",
        "<events><Read at='2024-03-01'><Head><Box id='1'/></Head><T>2</T><T>6</T></Read></events>",
        &[],
    );
    let selector = "<EventObjectDataSelector eventObjectTypeUri='x://Read'><XPathSelector>//T</XPathSelector></EventObjectDataSelector>";
    let model = |kind: &str, set: &str| {
        format!(
            "<any>\n<CORRELATIONSET identifier='s'><CorrelationData eventtypeUri='e://a/Read'><XPathSelector>//Box/@id</XPathSelector></CorrelationData></CORRELATIONSET>\n\
             <metric identifier='M' correlationSetIdentifier='{set}'><Expression>{{v}} * 1</Expression><Variable identifier='v'><{kind}>{selector}</{kind}></Variable></metric></any>"
        )
    };
    for (kind, expected) in
        [("Average", 4.0), ("Deviation", 2.0), ("ForeCast", 10.0), ("Max", 6.0), ("Sum", 8.0), ("Value", 6.0)]
    {
        folder.write("m.xml", model(kind, "s")).ask("model", &["--apply", "m.xml"]);
        assert_eq!(folder.ask("show", &["s=1"])["metrics"]["M"].as_f64(), Some(expected), "{kind}");
    }
    assert_says(
        &folder.write("m.xml", model("Sum", "ss")).error(&["model", ARCHIVE, "--apply", "m.xml"]),
        &["m.xml, line 3", "Did you mean `s`?"],
    );
    assert_says(
        &folder.write("m.xml", model("Avrage", "s")).error(&["model", ARCHIVE, "--apply", "m.xml"]),
        &["line 3", "`Average`"],
    );
}

const TYPES: &str = r#"
type = [
    { name = "Move", attributes = { Id = { kind = "integer", required = true } } },
    { name = "Start", parent = "Move", attributes = { City = "text" }, allow_undeclared = false },
    { name = "End", parent = "Move" },
    { name = "Visible", of = ["End", "Note"] },
]
correlation = [{ name = "move", keys = { Move = "Id" } }]
metric = [{ name = "Moves", on = "move", value = "count(Move)" }]
"#;
const EVENTS: &str =
    "type,Id,City,Extra\nStart,1,Rome,\nEnd,1,Graz,x\nNote,,Linz,\nEnd,,Linz,\nEnd,one,,\nStart,2,Rome,x\n";

#[test]
fn types_inherit_attributes_and_correlations() {
    let folder = Folder::new();
    let report = folder.write("m.toml", TYPES).import("a.csv", EVENTS, &["--model", "m.toml"]);
    assert_eq!(counts(&report), [3, 0, 3]);
    let rejected = folder.ask("rejected", &[]);
    assert_eq!(each(&rejected, "/line"), json!([5, 6, 7]));
    assert_says(
        &rejected.to_string(),
        &["requires `Id`", "declares `Id` as integer", "does not declare `Extra`", "Linz"],
    );

    assert_eq!(folder.ask("show", &["move=1"])["metrics"]["Moves"], 2);
    assert_eq!((folder.totals("*", &["--type", "Move"]), folder.totals("type=Visible", &[])), ([2, 1, 0], [2, 1, 0]));
    assert_eq!(folder.totals("Visible.City=Linz", &[]), [1, 0, 0]);
    assert_says(&folder.error(&["table", ARCHIVE, "--by", "Visible.Extra"]), &["not all members"]);
}

#[test]
fn stored_events_outlive_a_stricter_model() {
    let folder = imported("a.csv", EVENTS, &[]);
    let applied = folder.write("m.toml", TYPES).ask("model", &["--apply", "m.toml"]);
    assert_eq!(applied["events"], 6);
    assert_says(&applied["warnings"].to_string(), &["3 events already stored", "first event 4"]);
    assert_says(
        &folder
            .write("m.toml", TYPES.replace("name = \"Move\",", "name = \"Move\", parent = \"End\","))
            .error(&["model", ARCHIVE, "--apply", "m.toml"]),
        &["own ancestor"],
    );
}
