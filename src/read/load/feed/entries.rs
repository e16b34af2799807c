//! What feeds of every format hold.

pub struct Feed {
    pub title: String,
    /// HTML.
    pub about: String,
    /// The address of its older entries.
    pub next: Option<String>,
    pub entries: Vec<FeedEntry>,
}

pub struct FeedEntry {
    pub title: String,
    pub link: Option<String>,
    /// As it is written.
    pub date: Option<String>,
    pub author: Option<String>,
    /// HTML, as is `content`.
    pub summary: Option<String>,
    pub content: Option<String>,
    /// The addresses of files such as a podcast's episode.
    pub attachments: Vec<String>,
}
