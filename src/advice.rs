//! Ways out that the command line words with a flag, and the window with the name of a control.
//!
//! Errors are public texts, and the reasons of rejected records are stored as texts. So these cannot carry a value as
//! a warning does: they end in the command line's wording, and the window exchanges that ending.

use std::fmt;

#[derive(Clone, Copy)]
pub(crate) struct Advice {
    on_command_line: &'static str,
    in_window: &'static str,
}

macro_rules! advice {
    ($($name:ident: $on_command_line:literal, $in_window:literal;)*) => {
        impl Advice {
            $(pub const $name: Self = Self { on_command_line: $on_command_line, in_window: $in_window };)*
            const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

advice! {
    MEND_AND_IMPORT: "Mend it, and import again with --skip-duplicates",
        "Mend it, and import again with “Leave out events that the archive has already”";
    IMPORT_AS_ITS_OWN: "If it has events of its own, import it with --skip-duplicates",
        "If it has events of its own, import it with “Leave out events that the archive has already”";
    FOLLOW_WITHOUT_DUPLICATES: "To leave them out, remove this source and follow it with --skip-duplicates",
        "To leave them out, remove this source and import it with “Leave out events that the archive has already”";
    OTHER_FORMAT: "Name another format with --format", "Choose another “Format”";
    TEXT_FORMAT: "--format text reads each line as an event", "The “Format” text reads each line as an event";
    NO_FORMAT: "Leave --format out", "Leave “Format” to be detected";
    OTHER_TIME_FORMAT: "Correct --time-format, or leave it out", "Correct “Time format”, or leave it empty";
    YEAR_DAY_MONTH: "If that is their order, use --time-format '%Y-%d-%m'; if they are mistakes, '%Y-%m-%d'",
        "If that is their order, set “Time format” to %Y-%d-%m; if they are mistakes, to %Y-%m-%d";
    REREAD_DATES: "If that was wrong, `eventcloud reread` corrects their source with --time-format",
        "If that was wrong, click their file under “Sources” and set “Time format”";
    SETTLE_DATES: "Follow with --time-format to settle that",
        "To settle that, click their file under “Sources” and set “Time format”";
    CHOOSE_CORRELATION: "Choose it with --in", "Choose it in the count beside the tabs";
    ADD_CONDITION: "Write it as an expression, with --where", "Write it as an expression, with “Condition” on the left";
    SUGGEST_CORRELATIONS: "`eventcloud model ARCHIVE --suggest` proposes some", "The Model view proposes some";
    BROKER_PASSWORD: "Check the name, and the password in EVENTCLOUD_BROKER_PASSWORD", "Check the name and the password";
    BROKER_USER: "Put USER@ before the host, and the password in EVENTCLOUD_BROKER_PASSWORD", "Put USER@ before the host, and give the password";
    BROKER_AUTHORITY: "Check the host's name, and give the certificate of its authority with --broker-ca",
        "Check the host's name, and choose the certificate of its authority under “Authority”";
    NAME_TIME_FIELD: "Name it with --time-field", "Choose it under “Time”";
    OTHER_TIME_FIELD: "If another field is the time, name it with --time-field", "If another field is the time, choose it under “Time”";
    PARTITION_ZONE: "Give the partitions' zone with --timezone, or take a longer period",
        "Set “Time zone” to that of the partitions, or take a longer period";
    REMEMBER_LONGER: "A longer --remember keeps them", "Remembering for longer keeps them";
}

impl Advice {
    /// `message` as the window shows it. Only its ending can change, so a user's text within it never does.
    pub fn for_window(message: &str) -> String {
        let reworded =
            |advice: &Self| Some(message.strip_suffix(advice.on_command_line)?.to_owned() + advice.in_window);
        Self::ALL.iter().find_map(reworded).unwrap_or_else(|| message.to_owned())
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.on_command_line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_names_no_flag_and_keeps_the_users_text() {
        for advice in Advice::ALL {
            let shown = Advice::for_window(&format!("`--format` is no time. {advice}"));
            assert_eq!(shown, format!("`--format` is no time. {}", advice.in_window));
            assert!(!advice.in_window.contains("--"));
        }
    }
}
