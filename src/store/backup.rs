//! A copy of the database as of one commit, whatever is being written to it.

use std::path::Path;

use super::{DRAFT_FILE, Store, database};
use crate::error::{Error, Result};
use crate::files::{DATABASE_FILE, rename_durably};

impl Store {
    /// Copies the database in `folder` to the empty folder `target`, where it appears whole or not at all.
    pub fn back_up(folder: &Path, target: &Path) -> Result<()> {
        let draft = Path::new(".").join(target).join(DRAFT_FILE);
        std::fs::write(&draft, "").map_err(Error::io("write", &draft))?;
        // SQLite first takes back what a killed writer has left half done, which no copy of the file would.
        let connection = database::open(folder)?;
        connection.execute("VACUUM INTO CAST(? AS TEXT)", [draft.as_os_str().as_encoded_bytes()])?;
        let synced = std::fs::File::options().write(true).open(&draft).and_then(|file| file.sync_all());
        synced.and_then(|()| rename_durably(&draft, &target.join(DATABASE_FILE))).map_err(Error::io("write in", target))
    }
}
