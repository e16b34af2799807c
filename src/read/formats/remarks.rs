//! Counts what a converter left out or could not show as the file's own program would.

use std::cell::RefCell;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    RowsPastLimit,
    MissingParts,
    TrackedChanges,
    DeletedWords,
    HiddenWords,
    HiddenRows,
    HiddenColumns,
    UncalculatedFormulas,
    UndecodedSigns,
    Embedded,
    Pictures,
}

#[derive(Default)]
pub struct Remarks(RefCell<BTreeMap<Remark, usize>>);

impl Remarks {
    pub fn add(&self, remark: Remark, count: usize) {
        if count > 0 {
            *self.0.borrow_mut().entry(remark).or_default() += count;
        }
    }

    pub fn notices(&self) -> Vec<String> {
        self.0.borrow().iter().map(|(remark, count)| format!("{}: {count}.", remark.label())).collect()
    }
}

impl Remark {
    fn label(self) -> &'static str {
        match self {
            Self::RowsPastLimit => "Rows left out at the ends of sheets, because the workbook is too large",
            Self::MissingParts => "Parts that the file names but lacks, so it is damaged",
            Self::TrackedChanges => "Tracked changes, shown as if they were accepted",
            Self::DeletedWords => "Words that those changes delete, left out",
            Self::HiddenWords => "Hidden words, left out",
            Self::HiddenRows => "Rows that the file hides, shown here",
            Self::HiddenColumns => "Columns that the file hides, shown here",
            Self::UncalculatedFormulas => "Formulas with no saved result, shown as they are written",
            Self::UndecodedSigns => "Signs of a picture font that could not be decoded, shown as \u{fffd}",
            Self::Embedded => "Embedded files and objects, not read",
            Self::Pictures => "Pictures, of which only a label is read",
        }
    }
}
