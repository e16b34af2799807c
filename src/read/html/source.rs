//! A parsed page, with what has been found out about it.

use url::Url;

use super::content::ChosenContent;
use super::panels::Panels;
use super::posts::Post;
use super::tree::FlatTree;

#[derive(Clone, Copy)]
pub struct ParsedPage<'a> {
    pub tree: &'a FlatTree<'a>,
    pub content: &'a ChosenContent,
    pub panels: &'a Panels,
    pub posts: &'a [Post],
    /// What relative links start from.
    pub base: &'a Url,
}
