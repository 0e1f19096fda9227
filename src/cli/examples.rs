//! The examples that end each command's help. A test runs them on the sample, as `m.ecloud`.

use clap::Command;

const EXAMPLES: &[(&str, &[&str])] = &[
    ("demo", &["m.ecloud"]),
    (
        "import",
        &[
            "shop.ecloud orders.csv --key OrderId",
            "web.ecloud logs/ --timezone Europe/Vienna",
            "erp.ecloud sample-data/shop --auto",
            "erp.ecloud sample-data/shop/orders.csv --replace orders.csv",
        ],
    ),
    (
        "follow",
        &[
            "web.ecloud logs/ --key client",
            "shop.ecloud --listen 0 --commit-every 10s --commit-every Alarm=1",
            "shop.ecloud orders.csv -o live.sqlite --query 'orders=from * | window tumbling 60s | aggregate n = count()'",
        ],
    ),
    ("info", &["m.ecloud"]),
    ("search", &["m.ecloud 'Tosalumn Vienna London duration>2d' --rank 3"]),
    ("show", &["m.ecloud 17", "m.ecloud AllOrderInformation=20475"]),
    ("table", &["m.ecloud --in AllOrderInformation --by Carrier --measure 'avg(duration)' -o carriers.xlsx"]),
    ("chart", &["m.ecloud --in AllOrderInformation --metric duration --boxes Carrier -o carriers.svg"]),
    ("export", &["m.ecloud FAILED --in AllOrderInformation -o failed.xes", "m.ecloud --lake lake"]),
    (
        "flow",
        &[
            "m.ecloud FAILED --in AllOrderInformation",
            "m.ecloud --in AllOrderInformation --figure median -o map.svg",
            "m.ecloud --in AllOrderInformation --table paths --sort 'total wait:desc'",
        ],
    ),
    (
        "findings",
        &["m.ecloud 'London Loss>0' --in AllOrderInformation", "m.ecloud --in AllOrderInformation --metric duration"],
    ),
    (
        "compare",
        &[
            "m.ecloud Carrier:Transit --in AllOrderInformation",
            "m.ecloud London Madrid --in AllOrderInformation -o sides.html",
        ],
    ),
    ("query", &["m.ecloud 'from TransportStart | window tumbling 7d | aggregate n = count() by Carrier'"]),
    ("alerts", &["m.ecloud -o alerts.csv"]),
    (
        "report",
        &[
            "m.ecloud Review --add-text 'Nothing was late.'",
            "m.ecloud Review --from 2006-08 --to 2006-08 -o august.html",
        ],
    ),
    ("notes", &["m.ecloud AllOrderInformation=20475 --star --text 'The logger is broken'"]),
    ("patterns", &["web.ecloud 'severity>=warning'", "web.ecloud --from '2024-03-01 10:00' --before"]),
    ("story", &["m.ecloud -o story.md"]),
    ("waterfall", &["m.ecloud AllOrderInformation=20475 -o waterfall.svg"]),
    ("clocks", &["web.ecloud --apply"]),
    ("model", &["shop.ecloud --suggest > model.toml", "shop.ecloud --apply model.toml"]),
    ("reread", &["shop.ecloud orders.csv --timezone Europe/Vienna"]),
    ("remove", &["shop.ecloud orders.csv"]),
    ("backup", &["shop.ecloud copy.ecloud"]),
    ("rejected", &["shop.ecloud --limit 10"]),
    ("check", &["shop.ecloud --repair"]),
    ("completions", &["bash > eventcloud.bash"]),
    (
        "simulate",
        &[
            "orders -o orders.jsonl --model orders.toml",
            "clicks -o - --cases 100 --rate 200 --disorder 5m",
            "shop -o tables --cases 100",
            "incident -o incident-logs --cases 100",
        ],
    ),
];

pub(super) fn added_to(program: Command) -> Command {
    program.mut_subcommands(|command| {
        let own = EXAMPLES.iter().filter(|(name, _)| *name == command.get_name());
        let lines: String = own
            .flat_map(|(name, examples)| examples.iter().map(move |example| format!("\n  eventcloud {name} {example}")))
            .collect();
        let before = command.get_after_help().map_or(String::new(), |help| format!("{help}\n\n"));
        command.after_help(format!("{before}Examples:{lines}"))
    })
}
