//! A sum that counts a table's row once for each of its steps says so.

use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says};

#[test]
fn a_sum_over_the_steps_of_a_row_names_the_way_out() {
    let rows = "id,ordered_at,shipped_at,Amount\n1,2024-03-01 10:00,2024-03-02 10:00,10\n2,2024-03-01 11:00,2024-03-03 10:00,5\n";
    let model = "[[source]]\nmatch = 'orders*'\nsteps = { ordered_at = 'Ordered', shipped_at = 'Shipped' }\n\
                 [[correlation]]\nname = 'order'\nkeys = { '*' = 'id' }\n";
    let folder = Folder::new();
    folder.write("model.toml", model).import("orders.csv", rows, &["--model", "model.toml"]);
    let said = |question: &[&str]| folder.run(&[&question[..1], &[ARCHIVE], &question[1..]].concat()).stderr;
    let way_out = r#"sum(Amount where type = "Ordered")"#;
    for question in [
        &["table", "--rank=1", "--measure=sum(Amount)"][..],
        &["table", "--in=order", "--measure=sum(sum(Amount))"],
        &["query", "from * | window tumbling 1w | aggregate total = sum(Amount)"],
    ] {
        assert_says(&said(question), &["counts a row more than once", way_out]);
    }
    for question in [
        &["table", "--rank=1", "--measure", way_out][..],
        &["table", "--rank=1", "--measure=sum(Ordered.Amount)"],
        &["table", "--rank=1", "--measure=sum(Amount)", "--by=type"],
        &["table", "--rank=1", "--measure=sum(Amount)", "type=Shipped"],
        &["table", "--in=order", "--measure=sum(Amount)"],
        &["query", "from Ordered | window tumbling 1w | aggregate total = sum(Amount)"],
    ] {
        assert_eq!(said(question), "", "{question:?}");
    }
    assert_eq!(folder.ask("table", &["--rank=1", "--measure", way_out])["rows"], json!([[15]]));
}
