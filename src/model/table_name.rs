//! The name of the table that a source holds, and the patterns that match it.

use std::sync::LazyLock;

use regex::Regex;

const PACKED: [&str; 5] = ["gz", "zst", "bz2", "xz", "snappy"];
const EXTENSIONS: [&str; 17] = [
    "csv", "tsv", "txt", "tab", "dat", "psv", "xlsx", "xlsm", "xls", "ods", "parquet", "json", "jsonl", "ndjson",
    "xml", "log", "xes",
];

fn without_extension(mut name: &str) -> &str {
    let is_known = |ending: &str| PACKED.iter().chain(&EXTENSIONS).any(|known| known.eq_ignore_ascii_case(ending));
    while let Some((stem, _)) = name.rsplit_once('.').filter(|(stem, ending)| !stem.is_empty() && is_known(ending)) {
        name = stem;
    }
    name
}

/// `orders_2024-03` for `export/orders_2024-03.csv.gz`. The parts of a partitioned table are named after their folder,
/// and a topic after its last level that is no wildcard.
pub(crate) fn table_name(source: &str) -> &str {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^(?:(?:part|data|chunk)[-_.]?[0-9].*|[0-9_-]+|[^=]+=.*|[#+]|\.*)$").expect("a valid pattern")
    });
    let mut steps = source.rsplit(['/', '\\']).map(without_extension);
    let own = steps.clone().next().unwrap_or(source);
    steps.find(|step| !PART.is_match(step)).unwrap_or(own)
}

/// `orders` for `orders_2024-03`, `orders (2)` and `2024-03 orders`: what next month's export will share with this one.
pub(crate) fn table_stem(table: &str) -> &str {
    static EDITION: LazyLock<Regex> = LazyLock::new(|| {
        let month =
            "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|tember|ober|ember)?";
        let edition = format!(r"(?:[-_ .]+(?:{month}|[qvw]?[0-9]+(?:t[0-9]+z?)?|copy)| ?\([0-9]+\)|[0-9]{{4,}})");
        Regex::new(&format!(r"(?i)^(?:[0-9]+[-_ .]+)*(.+?){edition}*$")).expect("a valid pattern")
    });
    EDITION.captures(table).and_then(|found| found.get(1)).map_or(table, |stem| stem.as_str())
}

/// Whether `pattern` names the table, or its file with as much of the path as the pattern has.
pub(super) fn is_match(pattern: &str, source: &str) -> bool {
    let (pattern, path) = (pattern.to_lowercase().replace('\\', "/"), source.to_lowercase().replace('\\', "/"));
    let start = path.rmatch_indices('/').nth(pattern.matches('/').count()).map_or(0, |(slash, _)| slash + 1);
    let tail = &path[start..];
    let table = table_name(&path);
    [table, table_stem(table), tail, without_extension(tail)].iter().any(|name| fits(&pattern, name))
}

/// `*` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    between.and_then(|name| middle.split('*').try_fold(name, |name, part| Some(name.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_keeps_its_name_from_export_to_export() {
        for source in [
            "export/orders.csv",
            r"C:\export\orders_2024-03.csv.gz",
            "orders (2).xlsx",
            "2024-03-01 orders.csv",
            "orders_March_2024.csv",
            "shop.sqlite/orders",
            "lake/orders/year=2024/part-0001.snappy.parquet",
        ] {
            assert_eq!(table_stem(table_name(source)), "orders", "{source}");
            assert!(is_match("Orders*", source) && !is_match("*items", source), "{source}");
        }
        assert!(is_match("web1/*.log", "logs/web1/app.log") && !is_match("web1/*", "logs/web2/app.log"));
    }
}
