//! The worked examples of the EventCloud thesis.

use serde_json::json;

use crate::support::{Folder, each, project_file};

fn permutations(items: &[usize]) -> Vec<Vec<usize>> {
    if items.is_empty() {
        return vec![Vec::new()];
    }
    let starting_with = |&first: &usize| {
        let others: Vec<usize> = items.iter().copied().filter(|item| *item != first).collect();
        permutations(&others).into_iter().map(move |rest| [vec![first], rest].concat())
    };
    items.iter().flat_map(starting_with).collect()
}

#[test]
fn the_order_example_is_the_same_in_all_24_arrival_orders() {
    let xml = std::fs::read_to_string(project_file("tests/examples/order/events.xml")).unwrap();
    let events: Vec<&str> = xml.lines().filter(|line| line.contains("<DateTime>")).collect();
    let model = project_file("tests/examples/order/model.toml");
    let orders = permutations(&[0, 1, 2, 3]);
    assert_eq!(orders.len(), 24);
    for (number, order) in orders.iter().enumerate() {
        // Cut into one, two or four imports, in turn.
        let folder = Folder::new();
        for part in order.chunks([4, 2, 1][number % 3]) {
            let body: String = part.iter().map(|&event| events[event]).collect();
            folder.import("events.xml", format!("<events>{body}</events>"), &["--model", &model]);
        }
        let all = folder.ask("search", &["*"]);
        assert_eq!(all["total"], json!({"rank1": 4, "rank2": 3, "rank3": 1}), "{order:?}");
        assert_eq!(all["hits"][7]["metrics"], json!({"ReactionHours": 2.5}), "{order:?}");
        assert_eq!(
            all["hits"][7]["keys"],
            json!({"demandToShipment": ["16123"], "shipmentInfo": ["14554"], "transportInfo": ["T2000"]})
        );
        assert_eq!(folder.totals("Madrid", &[]), [2, 2, 1]);
        assert_eq!(folder.totals("Madrid and Vienna", &[]), [0, 1, 1]);
        assert_eq!(folder.totals("ProductA and MegaTrans and Acceptor=Jane Smith", &[]), [0, 0, 1]);
    }
}

#[test]
fn the_durations_example_has_three_metric_levels() {
    let folder = Folder::new();
    folder.ask(
        "import",
        &[
            &project_file("tests/examples/durations/events.csv"),
            "--model",
            &project_file("tests/examples/durations/model.toml"),
        ],
    );
    let found = folder.ask("search", &["Vienna and London", "--sort", "time"]);
    assert_eq!(found["query"], "vienna AND london");
    assert_eq!(each(&found["hits"], "/metrics/Hours"), json!([16.0, 20.0, 17.0]));
    assert_eq!(
        found["metrics"],
        json!([{"correlation": "transportInfo", "name": "Hours",
                "result": {"count": 3, "avg": 53.0 / 3.0, "min": 16.0, "max": 20.0, "sum": 53.0},
                "overall": {"count": 4, "avg": 15.25, "min": 8.0, "max": 20.0, "sum": 61.0}}])
    );
}
