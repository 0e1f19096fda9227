//! What the names of tables and columns suggest. Values decide wherever they can; these lists break the ties.

use crate::index::words::name_words;
use crate::wording::singular;

const CASE_NOUNS: &str = "order ticket request invoice claim patient incident application session shipment trace job \
    delivery booking loan transaction payment issue visit trip task contract complaint reservation build";
const KEY_WORDS: &str = "id ids key no nr num number ref reference guid uuid code pk fk sk nummer sysid";
/// Things that take part in many cases, and are none themselves.
const PARTIES: &str = "customer client user buyer account member contact person people employee staff agent rep vendor supplier seller merchant carrier partner company organization organisation org product article material sku category brand store shop branch site plant warehouse location region country city address department team group project tenant driver vehicle doctor provider assignee requester submitter reporter owner author resource kunde kunden lieferant lieferanten artikel mitarbeiter";
const SYNONYMS: [&str; 5] = [
    "customer client user buyer",
    "vendor supplier",
    "employee staff agent rep user assignee owner",
    "product article item material sku",
    "organization organisation org company",
];
/// A date that is planned, or a property of its thing.
const PLAN_WORDS: &str = "due estimated estimate est expected planned plan scheduled promised promise required desired wanted target deadline limit expiry expires expire expiration valid validity effective until birth birthday dob born dod death eta etd forecast sla next faellig fallig falligkeit geburt geburtsdatum geplant soll wunsch termin frist";
/// A date that tells about the row, and not about its thing.
const UPKEEP_WORDS: &str = "synced sync loaded load extracted extract exported export etl fivetran airbyte ingested imported snapshot modified updated update changed viewed last lastmodified modstamp geandert aedat upddt";
const TIME_WORDS: &str = "at on date time timestamp ts dt dat datetime utc datum zeit zeitpunkt am sys";
const FILLER_WORDS: &str = "raw stg src tbl dim fact fct dataset data export table dump all";
const LINE_WORDS: &str = "item line position pos detail row";
const HISTORY_WORDS: &str =
    "history log event change changelog audit tracking transition status activity trail verlauf";
const ACTIVITY_NAMES: &str = "activity activityname event eventname eventtype conceptname action operation step stepname ereignis aktivitat vorgangsart level severity";
const STATE_WORDS: &str = "status state stage phase type milestone task";
/// What counts the rows of any table.
const COUNTER_WORDS: &str = "row record entry seq sequence index serial";
/// SAP's technical names of columns and of tables, with what they stand for.
const SAP_COLUMNS: [(&str, &str); 7] = [
    ("kunnr kunag kunwe kunrg", "customer no"),
    ("lifnr", "vendor no"),
    ("matnr", "material no"),
    ("vbeln", "document no"),
    ("vgbel aubel", "preceding document no"),
    ("ebeln", "purchase order no"),
    ("banfn", "requisition no"),
];
const SAP_TABLES: [(&str, &str); 13] = [
    ("kna1", "customers"),
    ("lfa1", "vendors"),
    ("mara", "materials"),
    ("vbak", "sales orders"),
    ("vbap", "sales order items"),
    ("likp", "deliveries"),
    ("lips", "delivery items"),
    ("vbrk", "invoices"),
    ("vbrp", "invoice items"),
    ("eban", "requisitions"),
    ("ekko", "purchase orders"),
    ("ekpo", "purchase order items"),
    ("rbkp", "vendor invoices"),
];

fn words_of(name: &str, glossary: &[(&str, &str)]) -> Vec<String> {
    let known = glossary.iter().find(|(names, _)| names.split(' ').any(|known| known.eq_ignore_ascii_case(name)));
    name_words(known.map_or(name, |(_, meaning)| meaning))
}

pub(super) fn is_in(list: &str, word: &str) -> bool {
    let word = singular(word);
    list.split(' ').any(|known| known == word || singular(known) == word)
}

/// The words of a name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Name(pub Vec<String>);

impl Name {
    /// `custid` and `o_orderkey` are two words each.
    pub fn of_column(name: &str) -> Self {
        let mut words = words_of(name, &SAP_COLUMNS);
        if words.len() > 1 && words[0].len() == 1 {
            words.remove(0);
        }
        let is_word = |word: &str| is_in("paid unpaid prepaid valid invalid void grid liquid android uuid guid", word);
        let split = |word: &str| {
            let ending = ["id", "key", "nr", "nummer"]
                .into_iter()
                .find(|end| word.len() > end.len() + 2 && word.ends_with(end))?;
            Some([word[..word.len() - ending.len()].to_owned(), ending.to_owned()]).filter(|_| !is_word(word))
        };
        if let Some(parts) = words.last().and_then(|last| split(last)) {
            words.splice(words.len() - 1.., parts);
        }
        Self(words)
    }

    pub fn of_table(name: &str) -> Self {
        let words = words_of(name, &SAP_TABLES);
        let telling = Vec::from_iter(words.iter().filter(|word| !is_in(FILLER_WORDS, word)).cloned());
        Self(if telling.is_empty() { words } else { telling })
    }

    fn has(&self, list: &str) -> bool {
        self.0.iter().any(|word| is_in(list, word))
    }

    fn ends_in(&self, list: &str) -> bool {
        self.0.last().is_some_and(|word| is_in(list, word))
    }

    /// What a key is of: `order` in `order_id`, and nothing in `id`.
    pub fn subject(&self) -> &[String] {
        let end = self.0.iter().rposition(|word| !is_in(KEY_WORDS, word)).map_or(0, |last| last + 1);
        &self.0[..end]
    }

    pub fn is_key(&self) -> bool {
        self.ends_in(KEY_WORDS) || (self.0.len() > 1 && ["id", "fk"].contains(&self.0[0].as_str()))
    }

    /// Whether any table might have a column of this name, each for a thing of its own.
    pub fn is_generic(&self) -> bool {
        self.subject().is_empty() || self.is_counter() || (self.0.len() == 1 && self.has("name title type status"))
    }

    /// `row_id` or `seq_no`.
    pub fn is_counter(&self) -> bool {
        matches!(self.subject(), [word] if is_in(COUNTER_WORDS, word))
    }

    pub fn is_party(&self) -> bool {
        self.subject().iter().rfind(|word| !is_in("master list", word)).is_some_and(|word| is_in(PARTIES, word))
    }

    pub fn is_address(&self) -> bool {
        self.ends_in("ip addr address host hostname rhost port mac node server") || self.has("ip")
    }

    pub fn is_case(&self) -> bool {
        ["case", "case concept name", "trace", "process instance"].contains(&self.subject().join(" ").as_str())
    }

    /// `order` for `sales_order_id`. Only known nouns, since the plural of any other might be wrong.
    pub fn case_noun(&self) -> Option<&str> {
        self.request_noun().or(self.subject().last().map(String::as_str).filter(|word| is_in(CASE_NOUNS, word)))
    }

    /// What a log's key is of, if programs pass it on: `request` for `reqId`, `rid` and `X-Request-ID`.
    pub fn request_noun(&self) -> Option<&'static str> {
        let is_id = self.is_key() || self.0.len() == 1;
        match self.subject().last()?.as_str() {
            "req" | "rid" | "rq" if is_id => Some("request"),
            "request" | "correlation" | "corr" if self.is_key() => Some("request"),
            "trace" if is_id => Some("trace"),
            "transaction" | "txn" | "tx" if self.is_key() => Some("transaction"),
            _ => None,
        }
    }

    pub fn is_request_id(&self) -> bool {
        self.request_noun().is_some()
    }

    pub fn is_plan(&self) -> bool {
        let is_compound = |word: &String| {
            ["wunsch", "soll", "fällig", "fallig"].iter().any(|start| word.starts_with(start))
                || ["termin", "frist"].iter().any(|end| word.ends_with(end))
        };
        self.has(PLAN_WORDS)
            || self.0.iter().any(is_compound)
            || (self.has("requested") && self.has("delivery ship"))
            || self.ends_in("from to by")
    }

    pub fn is_upkeep(&self) -> bool {
        self.has(UPKEEP_WORDS)
    }

    pub fn is_timelike(&self) -> bool {
        self.has(TIME_WORDS)
            || self.0.iter().any(|word| ["dat", "date", "dt", "datum"].iter().any(|end| word.ends_with(end)))
    }

    /// `time` or `event_timestamp`, which say that the row is an event, and not which.
    pub fn is_bare_time(&self) -> bool {
        ["", "Event"].contains(&self.step_label().as_str()) && !self.has("date")
    }

    pub fn is_lines(&self) -> bool {
        self.ends_in(LINE_WORDS)
    }

    pub fn is_history(&self) -> bool {
        self.has(HISTORY_WORDS)
    }

    pub fn is_activity(&self) -> bool {
        ACTIVITY_NAMES.split(' ').any(|known| known == self.0.concat())
    }

    pub fn is_state(&self) -> bool {
        let last = self.0.iter().rfind(|word| !is_in("name label", word));
        last.is_some_and(|word| is_in(STATE_WORDS, word)) && !self.has("old previous prev from before")
    }

    /// Whether this column is named after that table: `order_id`, `ord_no` or `sales_order` after `orders`.
    pub fn refers_to(&self, table: &Self) -> bool {
        let subject = Vec::from_iter(self.subject().iter().filter(|word| !is_in("id fk", word)));
        let nouns = Vec::from_iter(table.0.iter().filter(|word| !is_in("header head master list", word)));
        let Some((own, noun)) = subject.last().zip(nouns.last()) else { return false };
        let (own, noun) = (singular(own), singular(noun));
        let initials: String = nouns.iter().filter_map(|word| word.chars().next()).collect();
        own == noun
            || (self.is_key() && own.len() >= 3 && noun.starts_with(&*own))
            || (self.is_key() && nouns.len() > 1 && own == initials)
            || (noun.len() > own.len() && noun.len() >= 5 && own.len() >= 5 && noun.ends_with(&*own))
    }

    /// Like `refers_to`, under another word for the same party.
    pub fn may_refer_to(&self, table: &Self) -> bool {
        self.is_key() && SYNONYMS.iter().any(|list| table.ends_in(list) && Self(self.subject().to_vec()).ends_in(list))
    }

    /// Whether two keys are of one thing: `order_no` and `OrderId`, or `sales_order_id` and `order_id`.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let (own, other) = (self.subject(), other.subject());
        !own.is_empty() && !other.is_empty() && (own.ends_with(other) || other.ends_with(own))
    }

    /// `Order approved` for `order_approved_at`. Empty for a bare `date`.
    pub fn step_label(&self) -> String {
        Self(self.0.iter().filter(|word| !TIME_WORDS.split(' ').any(|known| known == *word)).cloned().collect()).label()
    }

    /// In sentence case.
    pub fn label(&self) -> String {
        let text = self.0.join(" ");
        let mut letters = text.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }

    /// `invoice` for the table `raw_invoices`.
    pub fn noun(&self) -> String {
        self.0
            .iter()
            .rfind(|word| !is_in("header head master list", word))
            .map_or("row".into(), |word| singular(word).into())
    }
}
