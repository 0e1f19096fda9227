//! Extraction by pointing.

use eventcloud::{Progress, expression_for};
use serde_json::json;

use super::open;
use crate::support::{each, imported};

/// The text without its `«` and `»`, and the bytes between the two.
fn pointed(marked: &str) -> (String, std::ops::Range<usize>) {
    let (start, end) = (marked.find('«').unwrap(), marked.find('»').unwrap() - '«'.len_utf8());
    (marked.replace(['«', '»'], ""), start..end)
}

fn found(expression: &str, text: &str) -> Vec<String> {
    regex::Regex::new(expression).unwrap().captures_iter(text).map(|own| own["value"].to_owned()).collect()
}

#[test]
fn a_value_in_one_line_is_found_in_its_like_and_not_in_others() {
    for (example, like, unlike) in [
        ("Answered with status 503 in «3006» ms", "Answered with status 200 in «7.5» ms", "Logged in 5 times"),
        ("status: 200 len: «1893» time: 0.24", "status: 404 len: «9» time: 1.5", "strlen: 4"),
        ("user=«ann» role=admin", "x user=«bob.b@shop» id=1", "superuser=root"),
        ("[instance: «b900-4a1»] VM Started", "[instance: «77-f»] Took 3 s", "instance 5"),
        ("shop/app-1 0/0/1/«637»/638 200", "shop/app-2 0/0/12/«30»/31 201", "shop/app-2 0/0"),
        ("from 10.0.0.1:«4711» closed", "from 192.0.2.77:«80» closed", "from ann closed"),
        ("cannot open «my own file» for reading", "cannot open «x» for reading", "cannot open x"),
        ("said \"«hello there»\" twice", "said \"«a, b»\" twice", "said hello twice"),
        ("from 3 to 4, then from «5» to 6", "from 1 to 2, then from «9» to 0", "from 3 to 4"),
        ("«4711» jobs are waiting", "«3» jobs are done", "there are 3 jobs"),
        ("Größe «12» Bytes", "Größe «7» Bytes", "Größe x"),
        ("failed\n\tat Pool.java:«188»)", "x\n\tat Other.java:«7»)", "Pool.java"),
        ("failed\n«java.io.IOException»: closed", "at: 1\n«KeyError»: 'a'\n\tat b", "query: took\n3 ms"),
        ("took «12»ms", "took «140»ms", "took long"),
    ] {
        let (text, value) = pointed(example);
        let expression = expression_for(&text, value).unwrap();
        for (text, value) in [example, like].map(pointed) {
            assert_eq!(found(&expression, &text), [&text[value]], "{expression} in {text}");
        }
        assert!(found(&expression, unlike).is_empty(), "{expression} in {unlike}");
    }
}

#[test]
fn any_selection_gives_an_expression_that_can_be_read() {
    let (letters, mut random) =
        (Vec::from_iter("ab1 2.=:[](){}\\^$*+?|-&~#\"é\t\n".chars()), fastrand::Rng::with_seed(1));
    for _ in 0..150 {
        let text: String = (0..random.usize(1..24)).map(|_| letters[random.usize(..letters.len())]).collect();
        let [a, b] = [(); 2].map(|()| text.floor_char_boundary(random.usize(..=text.len())));
        let selected = text[a.min(b)..a.max(b)].trim();
        let expression = expression_for(&text, a.min(b)..a.max(b));
        assert_eq!(expression.is_none(), selected.is_empty() || selected.contains('\n'));
        expression.iter().for_each(|own| assert!(regex::Regex::new(own).is_ok(), "{own} for {text:?}"));
    }
}

#[test]
fn the_preview_counts_what_the_model_then_extracts() {
    let line =
        |second: u32, message: &str| format!("2024-03-01 10:00:0{second},000 INFO [main] shop.Till - {message}\n");
    let log = [line(0, "sold in 12 ms"), line(1, "opened"), line(2, "sold in 7 ms"), line(3, "paid in 12 ms")].concat();
    let folder = imported("a.log", log, &[]);
    let (archive, progress) = (open(&folder), Progress::default());
    let expression = expression_for("sold in 12 ms", 8..10).unwrap();
    let preview = archive.preview_extraction(&expression, &progress).unwrap();
    assert_eq!((preview.tried, preview.matched, preview.distinct), (4, 3, 2));
    assert_eq!(
        Vec::from_iter(preview.examples.iter().map(|(value, count, _)| (value.as_str(), *count))),
        [("12", 2), ("7", 1)]
    );
    assert_eq!(archive.preview_extraction("refund (?<value>.+)", &progress).unwrap().matched, 0);
    assert!(["(", "no group"].iter().all(|own| archive.preview_extraction(own, &progress).is_err()));
    assert!(
        ["", "two words", "1st", "Time"].iter().all(|name| archive.model_with_extraction(&expression, name).is_err())
    );

    let model = archive.model_with_extraction(&expression, "millis").unwrap();
    let mut writer = eventcloud::Writer::open(archive.path()).unwrap();
    writer.apply_model(&model, &progress).unwrap();
    writer.finish(&progress).unwrap();
    assert_eq!(each(&folder.events(), "/2/millis"), json!([12, null, 7, 12]));
}
